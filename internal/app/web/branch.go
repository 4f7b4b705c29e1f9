package web

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/lang/textfile"
)

const (
	// aftermath is waited after an action, so that its effects can be seen.
	aftermath  = time.Minute
	branchNote = "# From here on the run is your own."
)

// Action is a command to give at one moment of a run.
type Action struct {
	// Line is the line that is running at that moment, or any past the end.
	Line int `json:"line"`
	// Began is whether that line has done anything yet, and Elapsed how long it has run.
	Began   bool          `json:"began"`
	Elapsed time.Duration `json:"elapsed"`
	Command string        `json:"command"`
}

// branch cuts a scenario at an action's moment, so that all before it happens as it did,
// and adds the action. It returns the new text, and the action's line in it.
func (a Action) branch(text string) (string, int, error) {
	action, err := script.ParseLine(a.Command)
	switch {
	case err != nil:
		return "", 0, err
	case action.Command == nil:
		return "", 0, errors.New("give a command, such as crash 1")
	case a.Line < 0 || a.Elapsed < 0:
		return "", 0, fmt.Errorf("there is no moment %v into line %d", a.Elapsed, a.Line)
	}
	lines := textfile.Lines(strings.TrimRight(text, "\r\n"))
	at := min(max(a.Line-1, 0), len(lines))
	kept, dropped := slices.Clone(lines[:at]), lines[at:]
	if a.Line > 0 && len(dropped) > 0 && (a.Began || is[*script.Cluster](dropped[0])) {
		kept, dropped = append(kept, interrupt(dropped[0], a.Elapsed)...), dropped[1:]
	}
	// Comments that led up to what is dropped would be told of the action.
	for len(kept) > 0 && !is[script.Command](kept[len(kept)-1]) {
		kept, dropped = kept[:len(kept)-1], append([]string{kept[len(kept)-1]}, dropped...)
	}
	if slices.ContainsFunc(dropped, func(line string) bool { return strings.TrimSpace(line) != "" && !is[*script.Wait](line) }) &&
		!slices.Contains(kept, branchNote) {
		kept = append(kept, "", branchNote)
	}
	kept = append(kept, strings.TrimSpace(a.Command))
	actedAt := len(kept)
	if !is[*script.Wait](a.Command) {
		kept = append(kept, script.Line{Command: &script.Wait{Duration: aftermath}}.String())
	}
	return strings.Join(kept, "\n") + "\n", actedAt, nil
}

func is[T script.Command](text string) bool {
	line, _ := script.ParseLine(text) // a mistake is reported when the scenario runs
	_, ok := line.Command.(T)
	return ok
}

// interrupt returns lines that do what a line does, and return after elapsed. Only
// waits and produces can be left half way. Any other command runs to its end.
func interrupt(text string, elapsed time.Duration) (lines []string) {
	line, err := script.ParseLine(text)
	if err != nil {
		return []string{text}
	}
	switch command := line.Command.(type) {
	case *script.Wait, *script.WaitUntil:
	case *script.Produce:
		command.Async = true
		lines = []string{line.String()}
	default:
		return []string{text}
	}
	if elapsed > 0 {
		lines = append(lines, script.Line{Guard: line.Guard, Command: &script.Wait{Duration: elapsed}}.String())
	}
	return lines
}
