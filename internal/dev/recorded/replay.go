package recorded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// Result is how the model compares with a recording.
type Result struct {
	// Differences has a sentence for each thing on which they disagree.
	Differences []string
	// Skipped has one for each command that the real cluster could not carry out.
	Skipped []string
	// Facts and Times count what was compared.
	Facts, Times int
	// Took is the model's time on the wall clock.
	Took time.Duration
	// Run is, for a schedule that races, the number of the run that was compared.
	Run int
}

// Agrees reports whether every command was carried out, and the model did the same.
func (r Result) Agrees() bool { return len(r.Differences) == 0 && len(r.Skipped) == 0 }

type replay struct {
	Result
	session *script.Session
	exec    func(ctx context.Context, line string) error
	// shown and printed have what the last command gave, if it is a show or a tool.
	shown, printed strings.Builder
	clock          Stopwatch
	history        History
	where          string
}

// Replay runs the recorded commands on the model, with that seed, and compares the outcome of each.
// A schedule that races has seeds of its own.
func (r *Recording) Replay(ctx context.Context, seed uint64) (Result, error) {
	if r.Races() && r.KnownDifference() != "" {
		return r.replayRace(ctx, censusRuns)
	} else if r.Races() {
		return r.replayRace(ctx, searchRuns)
	}
	p := &replay{}
	options := p.options()
	options.Seed = &seed
	options.ReadFile = func(name string) ([]byte, error) { return []byte(r.Files[name]), nil }
	p.session = script.NewSession(options)
	p.exec = p.session.Exec
	err := p.play(ctx, r.Steps)
	return p.Result, err
}

func (p *replay) options() script.Options {
	return script.Options{Output: &p.shown, ToolOutput: &p.printed, Quiet: true, Listener: p.clock.Observe}
}

func (p *replay) play(ctx context.Context, steps []Step) (err error) {
	began := time.Now()
	for i, step := range steps {
		p.where = fmt.Sprintf("step %d, %.60q", i+1, step.Line)
		if step.Skipped != "" {
			p.Skipped = append(p.Skipped, p.where+": "+step.Skipped)
		} else if err = p.step(ctx, step); err != nil {
			err = fmt.Errorf("%s: %w", p.where, err)
			break
		}
	}
	p.Took = time.Since(began)
	return errors.Join(err, p.session.Close())
}

func (p *replay) step(ctx context.Context, actual Step) error {
	line, err := script.ParseLine(actual.Line)
	if err != nil {
		return err
	}
	p.history.Note(line.Command)
	err = p.run(ctx, line.Command, actual)
	failed := errors.Is(err, script.ErrFailed)
	switch {
	case err != nil && !failed:
		return err
	case failed && actual.Failed == "":
		p.differ("it holds on Kafka, and in the model: %v", err)
	case !failed && actual.Failed != "":
		p.differ("it holds in the model, and on Kafka: %s", actual.Failed)
	}
	if actual.Error != "" {
		answer, err := p.session.Actual(script.Subject{}, "error")
		if err != nil {
			return err
		}
		p.compare("the answer", actual.Error, strings.Join(answer.Texts, ","))
	}
	if actual.Output != nil {
		p.compare("the output", anonymous(strings.Join(actual.Output, "\n")), anonymous(p.output()))
	}
	if actual.Facts != nil {
		if err := p.compareFacts(actual.Facts); err != nil {
			return err
		}
	}
	return p.compareTime(line.Command, actual, failed)
}

// proposals is how often the model may be asked for a plan.
const proposals = 500

// run carries out a command. A proposed plan is drawn at random, so the model is asked until it draws Kafka's, if it ever does.
func (p *replay) run(ctx context.Context, command script.Command, actual Step) error {
	_, random := command.(*script.ReassignGenerate)
	for n := 1; ; n++ {
		p.shown.Reset()
		p.printed.Reset()
		if err := p.exec(ctx, actual.Line); err != nil || !random || n == proposals || p.output() == strings.Join(actual.Output, "\n") {
			return err
		}
	}
}

func (p *replay) output() string {
	return strings.TrimSuffix(cmp.Or(p.printed.String(), p.shown.String()), "\n")
}

func (p *replay) compareFacts(actual map[string]string) error {
	state, err := Observe(p.session.Cluster(), p.history)
	if err != nil {
		return err
	}
	model, both := state.Facts(), maps.Clone(actual)
	maps.Copy(both, model)
	for _, subject := range slices.Sorted(maps.Keys(both)) {
		p.compare(subject, actual[subject], model[subject])
	}
	return nil
}

func (p *replay) compare(what, actual, model string) {
	if p.Facts++; actual != model {
		p.differ("%s\n    Kafka: %q\n    model: %q", what, actual, model)
	}
}

func (p *replay) differ(format string, args ...any) {
	p.Differences = append(p.Differences, p.where+": "+fmt.Sprintf(format, args...))
}

var topicID = regexp.MustCompile(`TopicId: [\w-]{22}\t`)

// anonymous hides topic ids, which Kafka draws at random.
func anonymous(output string) string { return topicID.ReplaceAllString(output, "TopicId: ID\t") }

// Verdict is "agrees", "differs" or "skipped".
func (r Result) Verdict() string {
	switch {
	case len(r.Differences) > 0:
		return "differs"
	case len(r.Skipped) > 0:
		return "skipped"
	}
	return "agrees"
}
