package script

import (
	"errors"
	"fmt"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
)

// ErrFailed is wrapped by the error of an expect that does not hold, and of a wait until that never does.
var ErrFailed = errors.New("check failed")

// Error is a mistake, a warning or a failed check, with its place in a scenario.
type Error struct {
	File string
	Line int // 0 if it is about no one line
	Err  error
}

// Error returns "file:line: cause", safe to print on a terminal.
func (e *Error) Error() string {
	text := e.Err.Error()
	switch {
	case e.File != "" && e.Line > 0:
		text = fmt.Sprintf("%s:%d: %s", e.File, e.Line, text)
	case e.File != "":
		text = e.File + ": " + text
	case e.Line > 0:
		text = fmt.Sprintf("line %d: %s", e.Line, text)
	}
	return phrase.Printable(text)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Errors is all the mistakes in a scenario, in the order of their lines.
type Errors []*Error

// Error returns a line for each.
func (es Errors) Error() string {
	var lines []string
	for _, e := range es[:min(len(es), maxMistakes)] {
		lines = append(lines, e.Error())
	}
	if len(es) > maxMistakes {
		lines = append(lines, "more mistakes follow")
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets [errors.Is] and [errors.As] see each.
func (es Errors) Unwrap() []error {
	errs := make([]error, len(es))
	for i, e := range es {
		errs[i] = e
	}
	return errs
}

func (es Errors) orNil() error {
	if len(es) == 0 {
		return nil
	}
	return es
}
