package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// A setup is a scenario as one version runs it. Copies share lines and settings, so those are replaced and never changed.
type setup struct {
	name     string
	cluster  script.Cluster // with the options' overrides
	lines    []script.Line  // one for each of the scenario's, with no command if it is left out
	profile  *kafka.Profile // before any change
	readFile func(string) ([]byte, error)
}

// versionOf returns the version that a scenario names, or the default.
func versionOf(s *script.Scenario) string {
	for _, line := range s.Lines {
		if c, ok := line.Command.(*script.Cluster); ok && c.Kafka != "" {
			return c.Kafka
		}
	}
	return kafka.DefaultVersion
}

func setUp(scenarios [2]*script.Scenario, options Options) (pair [2]setup, err error) {
	for i, s := range scenarios {
		version, err := kafka.ParseVersion(cmp.Or(options.Kafka[i], versionOf(s)))
		if err != nil {
			return pair, err
		}
		side := setup{name: s.Name, lines: slices.Clone(s.Lines), readFile: options.Scenario.ReadFile}
		for n, line := range s.Lines {
			side.lines[n].Guard, side.lines[n].Command = script.Guard{}, nil
			if !line.Guard.Allows(version) {
				continue
			}
			switch c := line.Command.(type) {
			case *script.Cluster:
				side.cluster = *c
			case *script.Expect, *script.Show:
			default:
				side.lines[n].Command = c
			}
		}
		c := &side.cluster
		c.Kafka, c.Seed, c.Settings = version.String(), cmp.Or(options.Scenario.Seed, c.Seed), with(c.Settings, options.Scenario.Settings)
		if side.profile, err = kafka.NewProfile(c.Kafka, c.Metadata, c.Settings); err != nil {
			return pair, err
		}
		pair[i] = side
	}
	if v := pair[0].profile.Version(); v == pair[1].profile.Version() && options.Setting == "" {
		return pair, fmt.Errorf("%s and %s are both Kafka %v: give two different versions", options.Kafka[0], options.Kafka[1], v)
	}
	return pair, nil
}

func with(base, overrides kafka.Settings) kafka.Settings {
	all := kafka.Settings{}
	maps.Copy(all, base)
	maps.Copy(all, overrides)
	return all
}

// A run is what came of a setup.
type run struct {
	kafka   string
	seed    uint64
	events  int64
	facts   *facts
	outcome Outcome
	// steady is whether the scenario fixes how many records there are, so that counts can be compared.
	steady bool
	story  []string // for each line
}

// A storyWriter gathers the narration of one line.
type storyWriter struct {
	strings.Builder
	painter narrate.Painter
}

func (w *storyWriter) Paint(style, text string) string {
	if w.painter == nil {
		return text
	}
	return w.painter.Paint(style, text)
}

// play runs the setup a line at a time. story is nil for a replay.
func (s setup) play(ctx context.Context, story *storyWriter) (*run, error) {
	r := &run{facts: newFacts(), steady: true, story: make([]string, len(s.lines))}
	var output io.Writer
	if story != nil {
		output = story
	}
	session := script.NewSession(script.Options{Output: output, Listener: r.facts.observe, ReadFile: s.readFile})
	defer session.Close() //nolint:errcheck // closing a simulated cluster does not fail
	if err := session.Run(ctx, script.New(&s.cluster)); err != nil {
		return nil, err
	}
	c := session.Cluster()
	report := c.Report()
	for step, line := range s.lines {
		if line.Command == nil {
			continue
		}
		if story != nil {
			story.Reset()
		}
		r.begin(step, line.Command, report.Simulated)
		err := session.Run(ctx, &script.Scenario{Name: s.name, Lines: []script.Line{line}})
		if err != nil && !errors.Is(err, script.ErrFailed) && !errors.Is(err, isrsim.ErrInvalid) || errors.Is(err, memory.ErrExhausted) {
			return nil, err
		}
		report = c.Report()
		r.facts.violated(report.Violations)
		if errs, ok := errors.AsType[script.Errors](err); ok {
			r.facts.add(subject{aspect: "command", step: step, consequence: true}, report.Simulated, "", "the command fails: "+errs[0].Err.Error(), "the command succeeds")
		}
		if story != nil {
			r.story[step] = story.String()
		}
	}
	r.facts.harmed(report.Violations)
	r.kafka, r.seed, r.events, r.outcome = report.Kafka, report.Seed, report.Events, outcomeOf(report, c.Topics())
	return r, nil
}

func (r *run) begin(step int, command script.Command, now time.Duration) {
	r.facts.step, r.facts.producing = step, false
	switch c := command.(type) {
	case *script.Wait, *script.WaitUntil:
		return
	case *script.Produce:
		r.facts.producing = !c.Async && r.steady
	case *script.Load, *script.Consume:
		r.steady = false
	}
	r.facts.act(now)
}

func (r *run) storyFrom(step int) []string {
	if text := strings.Join(r.story[step:], ""); text != "" {
		return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	return []string{}
}

// valid reports whether the version accepts the setup's rules and settings.
func (s setup) valid() bool {
	all := script.New(&s.cluster)
	all.Lines = append(all.Lines, s.lines...)
	_, err := all.Check(script.Options{ReadFile: s.readFile})
	return err == nil
}
