package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// A tape is a session and the lines that made it. Its invariant is that running those lines
// afresh gives the same cluster, which is what makes undo and save exact.
type tape struct {
	options script.Options // the overrides of the cluster's line, and the output
	steps   []script.Line  // as they will replay
	now     time.Duration  // at their end
	files   *files

	session *script.Session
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

// An outlet is a session's output, which is shut while the session replays.
type outlet struct {
	to   io.Writer
	shut bool
}

func (o *outlet) Write(p []byte) (int, error) {
	if o.shut {
		return len(p), nil
	}
	return o.to.Write(p)
}

func (o *outlet) Paint(style, text string) string {
	return narrate.Paint(o.to, narrate.Style(style), text)
}

func newTape(options script.Options) *tape {
	t := &tape{files: &files{}}
	options.ReadFile = t.files.read
	t.options, t.session = options, script.NewSession(options)
	return t
}

func (t *tape) started() bool { return slices.ContainsFunc(t.steps, acts) }

// rewind replays steps in a new session, which takes the place of the old one only if it gets to their end.
func (t *tape) rewind(ctx context.Context, steps []script.Line) error {
	out := &outlet{to: t.options.Output, shut: true}
	options := t.options
	options.Output = out
	session := script.NewSession(options)
	for _, s := range steps {
		if !acts(s) {
			continue
		}
		if err := session.Run(ctx, &script.Scenario{Lines: []script.Line{s}}); err != nil {
			return errors.Join(err, session.Close())
		}
	}
	old := t.session
	t.session, t.steps, t.now, t.stale, out.shut = session, steps, markOf(session.Cluster()).time, false, false
	return old.Close()
}

// catchUp makes the session what the steps say.
func (t *tape) catchUp(ctx context.Context) error {
	if !t.stale {
		return nil
	}
	return t.rewind(ctx, t.steps)
}

// run runs a line, which is printed first if echo is set. One that is interrupted or refused leaves no trace.
func (t *tape) run(ctx context.Context, line script.Line, echo bool) (err error) {
	if line.Command == nil {
		t.record(line)
		return nil
	}
	before, known := markOf(t.session.Cluster()), len(t.session.Scenario().Lines)
	if echo {
		err = t.session.Run(ctx, &script.Scenario{Lines: []script.Line{line}})
	} else {
		err = t.session.Exec(ctx, line.String())
	}
	failed := errors.Is(err, script.ErrFailed)
	if err != nil && !failed {
		t.stale = markOf(t.session.Cluster()) != before
		return err
	}
	for _, line := range t.session.Scenario().Lines[known:] { // a default cluster's line may have come first
		if c, ok := line.Command.(*script.Cluster); ok {
			line.Command = t.pinned(*c)
		} else if failed {
			line = passing(line)
		}
		t.record(line)
	}
	t.now = t.session.Cluster().Now()
	return err
}

// record drops a line's guard, since the version is pinned.
func (t *tape) record(line script.Line) {
	line.Number, line.Guard = 0, script.Guard{}
	t.steps = append(t.steps, line)
}

// A mark differs once anything has happened to a cluster.
type mark struct {
	time   time.Duration
	events int64
	digest string
}

func markOf(c *isrsim.Cluster) mark {
	if c == nil {
		return mark{}
	}
	r := c.Report()
	return mark{r.Simulated, r.Events, r.Digest}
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
	return undone, t.rewind(ctx, slices.Clip(t.steps[:keep]))
}
