package console

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestColourFollowsTheTerminalAndTheEnvironment(t *testing.T) {
	for _, c := range []struct {
		terminal       bool
		noColor, force string
		want           bool
	}{{true, "", "", true}, {false, "", "", false}, {true, "1", "", false}, {false, "", "1", true}, {false, "", "0", false}, {true, "1", "1", false}} {
		env := map[string]string{"NO_COLOR": c.noColor, "CLICOLOR_FORCE": c.force}
		assert.Equal(t, c.want, wantsColour(c.terminal, func(name string) string { return env[name] }), "%+v", c)
	}
	assert.Equal(t, "\x1b[1ma\x1b[0m\n\x1b[1mb\x1b[0m\n", (&Screen{colour: true}).Paint("1", "a\nb\n"))
	assert.Equal(t, "a", (&Screen{}).Paint("1", "a"))
}

func TestProgressShowsOnlyForLongWorkAndMakesWayForOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		s := &Screen{out: &terminal, status: &terminal}
		stop := s.Progress(func() string { return "quick" })
		time.Sleep(progressDelay / 2)
		stop()
		assert.Empty(t, terminal.String())

		stop = s.Progress(func() string { return "slow" })
		time.Sleep(progressDelay + progressInterval/2)
		_, err := s.Write([]byte("a line\n"))
		require.NoError(t, err)
		time.Sleep(progressInterval)
		stop()
		const shown = eraseLine + "slow (0s; Ctrl-C stops)" + eraseLine
		assert.Equal(t, shown+"a line\n"+shown, terminal.String())
	})
}

func TestProgressGoesOnWhileTheWorkCannotSayWhereItIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		stop := (&Screen{status: &terminal}).Progress(func() string { time.Sleep(time.Minute); return "late" })
		time.Sleep(4 * time.Second)
		stop()
		assert.Contains(t, terminal.String(), "working (3s; Ctrl-C stops)")
	})
}

func TestPipedLinesEndInAnyWay(t *testing.T) {
	const text = "\ufeffa\r\n\r\nb\rcaf\xe9\n\nd"
	for _, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		lines := NewLines(in)
		for _, want := range []string{"a", "", "b", "café", "", "d"} {
			line, err := lines.ReadLine(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, line)
		}
		_, err := lines.ReadLine(t.Context())
		assert.ErrorIs(t, err, io.EOF)
	}
	for want, text := range map[string]string{"UTF-16": "\xff\xfea\x00\n\x00", "limit of 16 MiB": strings.Repeat("a", 16<<20+1)} {
		_, err := NewLines(strings.NewReader(text)).ReadLine(t.Context())
		assert.ErrorContains(t, err, want)
	}
}

func typeAt(keys, historyFile string) (*Editor, *strings.Builder) {
	var screen strings.Builder
	e := newEditor(iotest.OneByteReader(strings.NewReader(keys)), &screen, historyFile)
	e.Complete = func(text string) []string {
		typed := text[strings.LastIndexByte(text, ' ')+1:]
		return slices.DeleteFunc([]string{"count=", "crash", "consume", "consumer"}, func(w string) bool { return !strings.HasPrefix(w, typed) })
	}
	return e, &screen
}

func readAll(t *testing.T, e *Editor) (lines []string) {
	t.Helper()
	for {
		line, err := e.ReadLine(t.Context(), "> ")
		if err != nil {
			require.ErrorIs(t, err, io.EOF)
			return lines
		}
		lines = append(lines, line)
	}
}

func TestKeys(t *testing.T) {
	for keys, want := range map[string][]string{
		"cr\t1\r":                 {"crash 1"},
		"x cou\t3\r":              {"x count=3"},
		"con\t\r":                 {"consume"},
		"zz\t\r":                  {"zz"},
		"cr 1\x02\x02\t\r":        {"crash 1"},
		"oops\x03\x03heal\r":      {"heal"},
		"a\rb\r\x1b[A\x1b[A\r":    {"a", "b", "a"},
		"heal\r\x04not read\r":    {"heal"},
		"pasted\r\nlines\nhere\r": {"pasted", "lines", "here"},
	} {
		e, _ := typeAt(keys, "")
		assert.Equal(t, want, slices.DeleteFunc(readAll(t, e), func(line string) bool { return line == "" }), "%q", keys)
	}
	e, screen := typeAt("c\t", "")
	readAll(t, e)
	assert.Contains(t, screen.String(), "count=    crash     consume   consumer\r\n")
}

func TestOnlyYesConfirms(t *testing.T) {
	for keys, want := range map[string]bool{"y\r": true, " YES\r": true, "\r": false, "n\r": false, "y\x03": false, "\x04": false} {
		e, _ := typeAt(keys, "")
		assert.Equal(t, want, e.Confirm(t.Context(), "Sure?"), "%q", keys)
		assert.Zero(t, e.terminal.History.Len())
	}
}

func TestHistoryOutlivesTheSession(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "history")
	e, _ := typeAt("a\ra\r\rb\r", file)
	readAll(t, e)
	e, _ = typeAt("\x1b[A\x1b[A\r", file)
	assert.Equal(t, []string{"a"}, readAll(t, e))

	require.NoError(t, os.WriteFile(file, []byte(strings.Repeat("a\nb\n", 2*historyKept)), 0o600))
	assert.Equal(t, historyKept, loadHistory(file).Len())
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Len(t, data, 2*historyKept)
}

func TestAWaitForInputEndsWithItsContext(t *testing.T) {
	in, keys := io.Pipe()
	defer keys.Close() //nolint:errcheck // a pipe's Close does not fail
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := NewLines(in).ReadLine(ctx)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
