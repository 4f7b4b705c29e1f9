package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/textfile"
)

const historyKept = 1000

// history is the lines typed so far, the oldest first. Its file is a convenience,
// so one that cannot be read or written is done without.
type history struct {
	file  string // or ""
	lines []string
}

func loadHistory(file string) *history {
	h := &history{}
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		data, _ := os.ReadFile(file)
		for _, line := range textfile.Lines(phrase.Printable(string(data))) {
			h.Add(line)
		}
	}
	if len(h.lines) > 2*historyKept {
		h.lines = h.lines[len(h.lines)-historyKept:]
		_ = os.WriteFile(file, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600)
	}
	h.file = file
	return h
}

// Add appends to the file at once, so that two sessions keep each other's lines.
func (h *history) Add(line string) {
	if line = strings.TrimSpace(line); line == "" || h.Len() > 0 && h.At(0) == line {
		return
	}
	h.lines = append(h.lines, line)
	if h.file == "" || os.MkdirAll(filepath.Dir(h.file), 0o700) != nil {
		return
	}
	if f, err := os.OpenFile(h.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintln(f, line)
		_ = f.Close()
	}
}

func (h *history) Len() int { return len(h.lines) }

func (h *history) At(back int) string { return h.lines[len(h.lines)-1-back] }
