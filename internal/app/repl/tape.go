package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// A tape is a session and the lines that made it. Its invariant is that running those lines
// afresh gives the same cluster, which is what makes save exact. Undo forks the cluster at an earlier mark.
type tape struct {
	options script.Options // the overrides of the cluster's line, and the output
	steps   []script.Line  // as they will replay
	marks   []script.Mark  // before each step, and after the last
	now     time.Duration  // at their end
	files   *files

	session *script.Session
	begun   []script.Mark // before each command of the line that is running
	// stale is set while the session has done more than the steps say.
	stale bool
}

// acts reports whether a line can change the cluster.
func acts(line script.Line) bool {
	switch line.Command.(type) {
	case nil, *script.Show, *script.Expect:
		return false
	}
	return true
}

func newTape(options script.Options) *tape {
	t := &tape{files: &files{}, marks: []script.Mark{{}}}
	options.ReadFile, options.Rewindable = t.files.read, true
	options.Trace = func(script.Line) func(error) {
		t.begun = append(t.begun, t.session.Mark())
		return func(error) {}
	}
	t.options, t.session = options, script.NewSession(options)
	return t
}

func (t *tape) started() bool { return slices.ContainsFunc(t.steps, acts) }

// rewind goes back to where the session stood after so many steps. If ctx ends first, nothing has changed.
func (t *tape) rewind(ctx context.Context, steps int) error {
	session, err := t.marks[steps].Fork(ctx, t.options)
	if err != nil {
		return err
	}
	old := t.session
	t.session, t.steps, t.marks, t.now, t.stale = session, t.steps[:steps], t.marks[:steps+1], 0, false
	if session.Cluster() != nil {
		t.now = session.Cluster().Now()
	}
	return old.Close()
}

// catchUp makes the session what the steps say.
func (t *tape) catchUp(ctx context.Context) error {
	if !t.stale {
		return nil
	}
	return t.rewind(ctx, len(t.steps))
}

// run runs a line, which is printed first if echo is set. One that is interrupted or refused leaves no trace.
func (t *tape) run(ctx context.Context, line script.Line, echo bool) (err error) {
	if line.Command == nil {
		t.record(line, t.marks[len(t.steps)])
		return nil
	}
	before, known := t.marks[len(t.steps)], len(t.session.LinesFrom(0))
	if t.begun = nil; echo {
		err = t.session.Run(ctx, &script.Scenario{Lines: []script.Line{line}})
	} else {
		err = t.session.Exec(ctx, line.String())
	}
	failed := errors.Is(err, script.ErrFailed)
	if err != nil && !failed {
		t.stale = t.session.Closed() || !t.session.Mark().Same(before)
		return err
	}
	after := append(t.begun, t.session.Mark())[1:]
	for i, line := range t.session.LinesFrom(known) { // a default cluster's line may have come first
		if c, ok := line.Command.(*script.Cluster); ok {
			line.Command = t.pinned(*c)
		} else if failed {
			line = passing(line)
		}
		t.record(line, after[i])
	}
	t.now = t.session.Cluster().Now()
	return err
}

// record drops a line's guard, since the version is pinned.
func (t *tape) record(line script.Line, after script.Mark) {
	line.Number, line.Guard = 0, script.Guard{}
	t.steps, t.marks = append(t.steps, line), append(t.marks, after)
}

// pinned writes into a cluster's line all that the flags and the defaults decided.
func (t *tape) pinned(c script.Cluster) *script.Cluster {
	running := t.session.Cluster()
	settings := kafka.Settings{}
	maps.Copy(settings, c.Settings)
	maps.Copy(settings, t.options.Settings)
	c.Kafka, c.Seed, c.Settings = running.Profile().Version().String(), new(running.Seed()), settings
	return &c
}

// passing returns a line that does what a failed check did, and does not fail.
func passing(line script.Line) script.Line {
	instead := script.Line{Comment: fmt.Sprintf("# did not hold: %v", line)}
	if wait, ok := line.Command.(*script.WaitUntil); ok {
		instead.Command = &script.Wait{Duration: cmp.Or(wait.Within, 10*time.Minute)}
	}
	return instead
}

// undo takes back the last n steps that act, with all that follows them, and returns those steps.
func (t *tape) undo(ctx context.Context, n int) (undone []script.Line, err error) {
	keep := len(t.steps)
	for i, s := range slices.Backward(t.steps) {
		if acts(s) && len(undone) < n {
			keep, undone = i, append(undone, s)
		}
	}
	if len(undone) == 0 {
		return nil, errors.New("there is nothing to undo")
	}
	return undone, t.rewind(ctx, keep)
}
