package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var writers = []string{"run acks-1 -q --html", "explore --acks 1 --out"}

func TestAFlagIsNotTakenForAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, writer := range writers {
		for _, name := range []string{"-", "--json"} {
			status, _, stderr := invoke(t, "", append(strings.Fields(writer), name)...)
			assert.Equal(t, exitBadInput, status, writer)
			assert.Contains(t, stderr, "takes the name of a file")
			assert.NoFileExists(t, name)
		}
	}
}

func TestOnlyAnEarlierResultIsReplacedUnasked(t *testing.T) {
	t.Chdir(t.TempDir())
	const mine = "# min-isr: my own notes\ncluster brokers=3\n"
	for _, writer := range writers {
		write := func(more ...string) (refused bool, text string) {
			status, _, stderr := invoke(t, "", append(strings.Fields(writer+" result"), more...)...)
			assert.Equal(t, status == exitBadInput, strings.Contains(stderr, "add --force"), stderr)
			data, err := os.ReadFile("result")
			require.NoError(t, err)
			return status == exitBadInput, string(data)
		}
		require.NoError(t, os.WriteFile("result", []byte(mine), 0o600))
		refused, text := write()
		assert.True(t, refused, writer)
		assert.Equal(t, mine, text)

		_, result := write("--force")
		assert.NotEqual(t, mine, result)
		for _, before := range []string{result + "\n", ""} {
			require.NoError(t, os.WriteFile("result", []byte(before), 0o600))
			refused, text = write()
			assert.False(t, refused, writer)
			assert.Equal(t, result, text)
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("no space left on device")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestOutputThatIsLostIsAnError(t *testing.T) {
	for _, args := range []string{"run acks-1", "run acks-1 --json", "list", "show acks-1", "versions", "help scenarios", "--help",
		"compare acks-1 --kafka 2.8,4.4", "explore --acks 1", "repl acks-1"} {
		var stderr strings.Builder
		assert.Equal(t, exitBadInput, execute(t.Context(), strings.Fields(args), strings.NewReader(""), fullDisk{}, &stderr), args)
		assert.Equal(t, 1, strings.Count(stderr.String(), errFull.Error()), "%s says %s", args, &stderr)
	}
}

func TestAnInterruptedRunForAPageTellsWhatItGotTo(t *testing.T) {
	t.Chdir(t.TempDir())
	const loses = "topic t replicas=1\nproduce t-0 count=3\ndisk 1 fail\nwait 1m\n# marker\n"
	// After the first, it is the recording that is interrupted.
	for _, text := range []string{loses, loses + "link quorum delay=1ms\nwait 8000h"} {
		ctx, cancel := context.WithCancel(t.Context())
		out := &cancelAt{text: "marker", cancel: cancel}
		assert.Equal(t, exitInterrupted, execute(ctx, []string{"run", "-", "--html", "a.html"}, strings.NewReader(text), out, io.Discard))
		assert.Contains(t, out.String(), "3 records acknowledged, 0 failed, 3 lost")
		assert.NoFileExists(t, "a.html")
		cancel()
	}
}
