package wire

import (
	"context"
	"strings"
	"testing"

	"github.com/isrsim/isrsim"
)

// ForTest serves a new cluster on free loopback ports until the test ends. If the
// test fails, it logs any records that were lost, and how.
func ForTest(t testing.TB, config isrsim.Config) *Server {
	t.Helper()
	return ForTestWith(t, config, Options{})
}

// ForSynctest is [ForTest] with no sockets, as a test in a [testing/synctest] bubble needs. Clients must connect with [Server.Dial].
//
// An answer that is due does not wait for the bubble's clock. If a mutex stops that clock for good,
// the process panics within seconds and says what to do. docs/reference/synctest.md has the details.
func ForSynctest(t testing.TB, config isrsim.Config) *Server {
	t.Helper()
	return ForTestWith(t, config, Options{InMemory: true})
}

// ForTestWith is [ForTest] with options, such as TLS, users and ACLs. In a bubble, set InMemory.
func ForTestWith(t testing.TB, config isrsim.Config, options Options) *Server {
	t.Helper()
	if options.Logf == nil {
		options.Logf = t.Logf
	}
	s, err := New(config, options)
	if err != nil {
		t.Fatalf("serve a cluster: %v", err)
	}
	t.Cleanup(func() {
		_ = s.Close() // it never fails
		if t.Failed() && s.Totals().Lost > 0 {
			s.logLosses(t)
		}
	})
	return s
}

func (s *Server) logLosses(t testing.TB) {
	const maxLines = 200
	for _, loss := range s.Report().Losses {
		t.Log(loss)
	}
	// The test's own context has ended before its clean-up.
	if replay, err := s.Scenario(context.Background()); err == nil && strings.Count(replay.String(), "\n") <= maxLines {
		t.Logf("\"isrsim run\" loses the same records with this scenario:\n%v", replay)
	}
}
