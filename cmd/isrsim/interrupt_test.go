package main

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// endlessRun would take days, and little memory. The polls on a link with a fault cannot be skipped.
const endlessRun = "cluster brokers=20\ntopic t partitions=100 replication.factor=3\nlink quorum delay=1ms\nwait 8000h\n"

// interrupted runs the command, and ends its context soon after. One that does not heed that never returns.
func interrupted(t *testing.T, stdin io.Reader, args ...string) (status int, stdout, stderr string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(100*time.Millisecond, cancel).Stop()
	var out, errs strings.Builder
	status = execute(ctx, args, stdin, &out, &errs)
	return status, out.String(), errs.String()
}

func TestAnInterruptEndsALongRun(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	for _, c := range []struct{ args, stdin string }{
		{"run -", endlessRun},
		{"run - --live", endlessRun},
		{"run - --json", endlessRun},
		{"run - --html " + page, endlessRun},
		{"run -", "cluster brokers=100 broker.session.timeout.ms=1 broker.heartbeat.interval.ms=1"},
		{"run -", "topic t replicas=1,2,3\nproduce t-0 count=10000000"},
		{"run -", "cluster brokers=20\nlink quorum delay=1ms\nwait until lost=1 within=8000h"},
		{"compare - --kafka 2.8,4.4", endlessRun},
		{"compare - --kafka 2.8,4.4 --json", endlessRun},
		{"repl", endlessRun},
	} {
		status, stdout, stderr := interrupted(t, strings.NewReader(c.stdin), strings.Fields(c.args)...)
		assert.Equal(t, exitInterrupted, status, c)
		assert.Equal(t, "isrsim: interrupted\n", stderr, c)
		if strings.HasSuffix(c.args, "--json") {
			verdict := jsonVerdict{OK: true}
			require.NoError(t, json.Unmarshal([]byte(stdout), &verdict))
			assert.False(t, verdict.OK)
		}
	}
	assert.NoFileExists(t, page)
}

func TestAnInterruptEndsAWaitForInput(t *testing.T) {
	for _, args := range []string{"run -", "compare - --kafka 2.8,4.4", "explore -", "doctor -", "import -", "ui - --listen 127.0.0.1:0", "repl"} {
		stdin, keys := io.Pipe()
		status, _, stderr := interrupted(t, stdin, strings.Fields(args)...)
		require.NoError(t, keys.Close())
		assert.Equal(t, exitInterrupted, status, args)
		assert.Equal(t, "isrsim: interrupted\n", stderr, args)
	}
}

// cancelAt is an output that ends a context once it has been given some text.
type cancelAt struct {
	strings.Builder
	text   string
	cancel func()
}

func (w *cancelAt) Write(p []byte) (int, error) {
	if w.WriteString(string(p)); strings.Contains(w.String(), w.text) {
		w.cancel()
	}
	return len(p), nil
}

func TestAnInterruptedRunTellsWhatItGotTo(t *testing.T) {
	const loses = "topic t replicas=1\nproduce t-0 count=3\ndisk 1 fail\nwait 1m\n# marker\n"
	// After the first, it is the replays that are interrupted.
	for _, text := range []string{loses, loses + "link quorum delay=1ms\nwait 8000h"} {
		ctx, cancel := context.WithCancel(t.Context())
		out := &cancelAt{text: "marker", cancel: cancel}
		assert.Equal(t, exitInterrupted, execute(ctx, []string{"run", "-"}, strings.NewReader(text), out, io.Discard))
		assert.Contains(t, out.String(), "3 records acknowledged, 0 failed, 3 lost")
		cancel()
	}
}
