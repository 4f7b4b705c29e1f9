package console

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const (
	keyCtrlC = 3
	// keyAbandon stands in for Ctrl-C, which term takes for the end of input.
	keyAbandon = 7
	mostListed = 120
)

// Editor reads lines from a terminal, with editing keys, history and completion.
type Editor struct {
	// Complete returns the words that could replace the last word of the text before the cursor.
	Complete func(text string) []string

	in       io.Reader
	out      io.Writer
	raw      func() (restore func(), err error)
	terminal *term.Terminal
}

// NewEditor returns an editor whose history is kept in a file, or nil unless both in and out are terminals.
func NewEditor(in io.Reader, out io.Writer, historyFile string) *Editor {
	if !isTerminal(in) || !isTerminal(out) {
		return nil
	}
	e := newEditor(in, out, historyFile)
	fd := int(in.(*os.File).Fd())
	e.raw = func() (func(), error) {
		state, err := term.MakeRaw(fd)
		return func() { _ = term.Restore(fd, state) }, err // it fails only if the terminal is gone
	}
	return e
}

func newEditor(in io.Reader, out io.Writer, historyFile string) *Editor {
	e := &Editor{in: in, out: out, raw: func() (func(), error) { return func() {}, nil }}
	e.terminal = term.NewTerminal(stream{keyboard{in}, out}, "")
	e.terminal.History = loadHistory(historyFile)
	e.terminal.AutoCompleteCallback = e.onKey
	return e
}

type stream struct {
	io.Reader
	io.Writer
}

type keyboard struct{ in io.Reader }

func (k keyboard) Read(p []byte) (int, error) {
	n, err := k.in.Read(p)
	for i, b := range p[:n] {
		if b == keyCtrlC {
			p[i] = keyAbandon
		}
	}
	return n, err
}

// ReadLine returns the next line, or [io.EOF] for Ctrl-D. The terminal is raw only meanwhile,
// so at other times Ctrl-C is a signal. After an error the editor is of no more use.
func (e *Editor) ReadLine(ctx context.Context, prompt string) (string, error) {
	e.terminal.SetPrompt(prompt)
	return e.read(ctx, e.terminal)
}

// Confirm asks a question whose answer is no unless it is yes. It has a terminal of its
// own, so that the answer stays out of the history and Ctrl-C ends the question.
func (e *Editor) Confirm(ctx context.Context, question string) bool {
	answer, err := e.read(ctx, term.NewTerminal(stream{e.in, e.out}, question+" [y/N] "))
	answer = strings.ToLower(strings.TrimSpace(answer))
	return err == nil && (answer == "y" || answer == "yes")
}

func (e *Editor) read(ctx context.Context, t *term.Terminal) (string, error) {
	restore, err := e.raw()
	if err != nil {
		return "", err
	}
	defer restore()
	_ = t.SetSize(widthOf(e.out), 1) // if it cannot write, nor can ReadLine
	line, err := UnlessDone(ctx, t.ReadLine)
	if err != nil {
		fmt.Fprint(e.out, "\r\n")
	}
	return line, err
}

func (e *Editor) onKey(line string, pos int, key rune) (string, int, bool) {
	switch {
	case key == keyAbandon && line == "":
		fmt.Fprintln(e.terminal, "quit or Ctrl-D leaves")
		return "", 0, true
	case key == keyAbandon:
		return "", 0, true
	case key != '\t' || e.Complete == nil:
		return "", 0, false
	}
	start := strings.LastIndexByte(line[:pos], ' ') + 1
	words := e.Complete(line[:pos])
	if len(words) == 0 {
		return line, pos, true
	}
	word := commonPrefix(words)
	if len(words) == 1 && !strings.ContainsAny(word[len(word)-1:], `=/\.`) && !strings.HasPrefix(line[pos:], " ") {
		word += " "
	}
	if len(word) <= pos-start && len(words) > 1 {
		fmt.Fprint(e.terminal, columns(words, widthOf(e.out)))
		return line, pos, true
	}
	return line[:start] + word + line[pos:], start + len(word), true
}

func commonPrefix(words []string) string {
	prefix := []rune(words[0])
	for _, word := range words {
		for !strings.HasPrefix(word, string(prefix)) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return string(prefix)
}

// columns lays words out down the page, as a shell does.
func columns(words []string, width int) string {
	var text strings.Builder
	shown, cell := words[:min(len(words), mostListed)], 0
	for _, word := range shown {
		cell = max(cell, len(word)+2)
	}
	across := max(1, width/cell)
	rows := (len(shown) + across - 1) / across
	for row := range rows {
		var line string
		for i := row; i < len(shown); i += rows {
			line += fmt.Sprintf("%-*s", cell, shown[i])
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if more := len(words) - len(shown); more > 0 {
		fmt.Fprintf(&text, "and %d more\n", more)
	}
	return text.String()
}
