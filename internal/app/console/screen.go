// Package console is the command's terminal: colour, a line of progress and a line editor.
// Output that goes to a file or a pipe gets none of them.
package console

import (
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// Screen is standard output, which may share a terminal with a line of progress. It is safe for concurrent use.
type Screen struct {
	out    io.Writer
	colour bool
	status io.Writer // where progress goes, or nil if that is no terminal

	mu      sync.Mutex
	showing bool // a line of progress
}

// NewScreen returns a screen that writes to out, and shows progress on errs if that is a terminal.
func NewScreen(out, errs io.Writer) *Screen {
	s := &Screen{out: out, colour: wantsColour(isTerminal(out), os.Getenv)}
	// Behind a pipe there may be a pager, which a line of progress would scribble on.
	if isTerminal(errs) && !isPipe(out) {
		s.status = errs
	}
	return s
}

// wantsColour follows NO_COLOR, and CLICOLOR_FORCE for a pager.
func wantsColour(terminal bool, getenv func(string) string) bool {
	force := getenv("CLICOLOR_FORCE")
	return getenv("NO_COLOR") == "" && (terminal || force != "" && force != "0")
}

// isTerminal reports whether a stream is a terminal that understands escape sequences.
func isTerminal(stream any) bool {
	f, ok := fileOf(stream)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

func isPipe(w io.Writer) bool {
	f, ok := fileOf(w)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

func widthOf(w io.Writer) int {
	if f, ok := fileOf(w); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 80
}

// Write takes away any line of progress, and writes p.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clear()
	return s.out.Write(p)
}

// Paint returns text, which must be printable, in a style such as "1;31": the parameters of an ANSI SGR sequence.
// Each line is painted by itself, so that it can be cut out or indented.
func (s *Screen) Paint(style, text string) string {
	if !s.colour || style == "" {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = "\x1b[" + style + "m" + line + "\x1b[0m"
		}
	}
	return strings.Join(lines, "\n")
}
