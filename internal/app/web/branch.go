package web

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/app/web/film"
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
	// Keep has the later lines run after the command. Otherwise it takes their place.
	Keep bool `json:"keep"`
	// Left is how much longer the line would have run.
	Left time.Duration `json:"left"`

	// stops is whether the run ends at the line after the action, which then needs its own aftermath.
	stops bool
}

// branch adds an action to a scenario, so that all before its moment happens as it did.
// It returns the new text, and the action's line in it.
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
	before, later := slices.Clone(lines[:at]), lines[at:]
	if a.Line > 0 && len(later) > 0 && (a.Began || is[*script.Cluster](later[0])) {
		done, rest := a.interrupt(later[0])
		if !a.Keep {
			rest = nil
		}
		before, later = append(before, done...), append(rest, later[1:]...)
	}
	if a.Keep && !slices.ContainsFunc(later, is[script.Command]) {
		before, later = append(before, later...), nil
	} else {
		// Comments that lead up to the later lines would be told of the action.
		for slices.ContainsFunc(before, is[script.Command]) && !is[script.Command](before[len(before)-1]) {
			before, later = before[:len(before)-1], append([]string{before[len(before)-1]}, later...)
		}
	}
	if !a.Keep {
		if slices.ContainsFunc(later, func(line string) bool { return strings.TrimSpace(line) != "" && !is[*script.Wait](line) }) &&
			!slices.Contains(before, branchNote) {
			before = append(before, "", branchNote)
		}
		later = nil
	}
	switch action.Command.(type) {
	case *script.Wait:
	case *script.Show, *script.Expect:
		if !a.Keep {
			later = withAftermath(later)
		}
	default:
		if a.stops {
			later = append(withAftermath(nil), later...)
		}
		later = withAftermath(later)
	}
	before = append(before, strings.TrimSpace(a.Command))
	return strings.Join(append(before, later...), "\n") + "\n", len(before), nil
}

// withAftermath makes sure that lines wait long enough, by a longer last wait or by one more.
func withAftermath(lines []string) []string {
	lines = slices.Clone(lines)
	short, last := aftermath, -1
	for i, text := range lines {
		line, _ := script.ParseLine(text) // a mistake is reported when the scenario runs
		if wait, ok := line.Command.(*script.Wait); ok {
			short -= wait.Duration
		}
		if line.Command != nil {
			last = i
		}
	}
	switch {
	case short <= 0:
	case last >= 0 && is[*script.Wait](lines[last]):
		line, _ := script.ParseLine(lines[last])
		line.Command.(*script.Wait).Duration += short
		lines[last] = line.Rewrite(lines[last])
	default:
		lines = append(lines, script.Line{Command: &script.Wait{Duration: aftermath}}.String())
	}
	return lines
}

func is[T script.Command](text string) bool {
	line, _ := script.ParseLine(text) // a mistake is reported when the scenario runs
	_, ok := line.Command.(T)
	return ok
}

// interrupt parts a line into what has been done by the action's moment, and the rest.
// Only waits and produces can be left half way. Any other command runs to its end.
func (a Action) interrupt(text string) (done, rest []string) {
	line, err := script.ParseLine(text)
	if err != nil {
		return []string{text}, nil
	}
	wait := func(d time.Duration) []string {
		if d <= 0 {
			return nil
		}
		return []string{script.Line{Guard: line.Guard, Command: &script.Wait{Duration: d}}.String()}
	}
	switch command := line.Command.(type) {
	case *script.Wait:
		if command.Duration -= a.Elapsed; command.Duration > 0 {
			return wait(a.Elapsed), []string{line.Rewrite(text)}
		}
	case *script.WaitUntil:
		return wait(a.Elapsed), []string{text}
	case *script.Produce:
		command.Async = true
		return append([]string{line.Rewrite(text)}, wait(a.Elapsed)...), wait(a.Left)
	}
	return []string{text}, nil
}

// inTime moves an action to where a run stopped, if that was before its line. It reports whether it did.
func (a *Action) inTime(show *Show) bool {
	lines := textfile.Lines(show.Text)
	first := show.ActedAt
	for _, run := range show.Runs {
		for _, problem := range run.Problems {
			if problem.Line <= 0 || problem.Line >= first {
				continue
			}
			if line := lines[problem.Line-1]; !is[script.Command](line) || is[*script.Expect](line) {
				continue
			}
			first = problem.Line
			a.Line, a.Began, a.Elapsed, a.stops = first, is[*script.WaitUntil](lines[first-1]), 0, true
			if at := slices.IndexFunc(run.Frames, func(f film.Frame) bool { return f.Line == first }); at >= 0 && a.Began {
				a.Elapsed = run.Frames[len(run.Frames)-1].Time - run.Frames[at].Time
			}
		}
	}
	return first < show.ActedAt
}
