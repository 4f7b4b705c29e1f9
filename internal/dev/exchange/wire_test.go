package exchange_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/dev/exchange"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/wire"
)

var update = flag.Bool("update", false, "write the section of the page of results")

func load(t testing.TB) (all []*exchange.Recording) {
	files, err := filepath.Glob("testdata/*.wire")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		r, err := exchange.Load(file)
		require.NoError(t, err)
		all = append(all, r)
	}
	return all
}

// serve starts the cluster of a recording. It needs a bubble.
func serve(t *testing.T, r *exchange.Recording) (*wire.Server, *exchange.Player) {
	cluster, err := script.ParseLine(exchange.Cluster + " " + r.Header(exchange.Cluster))
	require.NoError(t, err)
	options := wire.Options{InMemory: true, Users: map[string]string{}, Logf: func(string, ...any) {}}
	users := strings.Fields(r.Header(exchange.Users))
	for _, user := range users {
		options.Users[user], options.SuperUsers = exchange.Password(user), users[:1]
	}
	s := wire.ForTestWith(t, cluster.Command.(*script.Cluster).Config(script.Options{}), options)
	player := exchange.NewPlayer(s.Addrs(), s.Dial)
	t.Cleanup(player.HangUp)
	return s, player
}

// do carries out a scenario's command. No timeout in a recording is short, so a wait for something may take longer than it needs.
func do(t *testing.T, s *wire.Server, line string) {
	parsed, err := script.ParseLine(line)
	require.NoError(t, err)
	switch c := parsed.Command.(type) {
	case *script.Wait:
		time.Sleep(c.Duration)
	case *script.WaitUntil:
		time.Sleep(15 * time.Second)
	case *script.Fault:
		require.Contains(t, []event.FaultKind{event.Crash, event.Start}, c.Kind)
		if c.Kind == event.Crash {
			require.NoError(t, s.Crash(c.Broker))
		} else {
			require.NoError(t, s.Start(c.Broker))
		}
	default:
		require.Fail(t, "a recording can only wait, crash and start", line)
	}
}

// play returns isrsim's answer to a step, or "" if it is not a client's.
func play(t *testing.T, s *wire.Server, player *exchange.Player, step exchange.Step) string {
	switch step.Verb {
	case exchange.Sequence:
		player.HangUp()
	case exchange.Do:
		do(t, s, step.Text)
	}
	if step.Client == "" {
		return ""
	}
	answer, err := player.Play(t.Context(), step)
	if err != nil {
		return fmt.Sprintf("%q", err)
	}
	time.Sleep(exchange.Pause / 4)
	return answer
}

func TestWireAnswersAsKafkaDid(t *testing.T) {
	recordings, results, ran := load(t), newTally(), 0
	for _, r := range recordings {
		t.Run(r.Name, func(t *testing.T) {
			ran++
			synctest.Test(t, func(t *testing.T) { hold(t, r, results) })
		})
	}
	if ran < len(recordings) || t.Failed() {
		return
	}
	for i, d := range differences {
		assert.NotZero(t, results.met[i], "this difference no longer occurs, so take it off the list: %s", d.what)
	}
	if *update {
		require.NoError(t, os.WriteFile("testdata/results.txt", []byte(results.String()), 0o644))
	} else {
		assert.Equal(t, results.String(), exchange.Results, "run go generate ./internal/dev/exchange ./internal/dev/recorded")
	}
}

func hold(t *testing.T, r *exchange.Recording, results *tally) {
	s, player := serve(t, r)
	var sequence string
	for _, step := range r.Steps {
		if step.Verb == exchange.Sequence {
			sequence = step.Text
		}
		lines, err := compare(step.Answer, play(t, s, player, step))
		require.NoError(t, err)
		var listed []int
		for _, line := range lines {
			at := slices.IndexFunc(differences, func(d difference) bool { return d.explains(step, sequence, line) })
			if at >= 0 {
				listed = append(listed, at)
			} else {
				t.Errorf("testdata/%s.wire:%d (%s): %.400v\n%s", r.Name, step.Line, sequence, step, line)
			}
		}
		results.add(step, sequence, listed)
	}
}
