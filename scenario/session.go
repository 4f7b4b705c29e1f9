package scenario

import (
	"context"

	"github.com/isrsim/isrsim"
	language "github.com/isrsim/isrsim/internal/lang/script"
)

// Session runs commands against one cluster, which its first command starts. Make one with
// [NewSession]. It is for one goroutine at a time, though its cluster is for any number.
type Session struct {
	inside *language.Session
}

// NewSession returns a session with no cluster yet. Close it when it is done.
func NewSession(options Options) *Session { return &Session{language.NewSession(options.inside())} }

// Exec runs one line, as typed at a prompt, and fails as [Session.Run] does.
// It does not repeat the line in the output, and writes any warning there.
func (s *Session) Exec(ctx context.Context, line string) error {
	return exported(s.inside.Exec(ctx, line))
}

// Run checks all of a scenario and then runs it. It carries on after an expect that
// fails, and stops at any other error. The error is an [Errors]: it wraps [ErrFailed] if
// a check failed, and the context's error if that ended the run. What Kafka refuses is no error.
func (s *Session) Run(ctx context.Context, scenario *Scenario) error {
	return exported(s.inside.Run(ctx, scenario.open()))
}

// Cluster returns the session's cluster, or nil before the first command. Any goroutine may call it.
func (s *Session) Cluster() *isrsim.Cluster { return s.inside.Cluster() }

// Scenario returns the lines that have run so far, without those that were refused as mistakes.
// What Go code did to the cluster is not in it.
func (s *Session) Scenario() *Scenario { return seal(s.inside.Scenario()) }

// Close closes the cluster.
func (s *Session) Close() error { return s.inside.Close() }
