// Package compare runs one scenario on two versions of Kafka, or with two values of a setting, and finds
// where the runs part ways. Of two versions it finds by replays which rule or default makes the difference.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// Options says what to compare.
type Options struct {
	// Kafka has two versions. With a Setting it has one twice, or none for the scenario's own.
	Kafka [2]string
	// Setting, if it is not empty, is compared at two Values.
	Setting string
	Values  [2]string
	// Scenario gives both runs their Seed, Settings and ReadFile.
	Scenario script.Options
	// Painter, if set, paints the stories.
	Painter narrate.Painter
	// Progress, if set, is told what is being run.
	Progress func(doing string)
}

// Result is a comparison. Its pairs are in the order of [Options.Kafka].
type Result struct {
	Seed  uint64  `json:"seed"`
	Sides [2]Side `json:"sides"`
	// Parting is nil if nothing of substance differs on the way.
	Parting *Parting `json:"parting"`
	// SameOutcome leaves out counts that depend on timing: those of a scenario with a load or a consumer.
	SameOutcome bool    `json:"same_outcome"`
	Causes      []Cause `json:"causes"`
	// Tried counts the replays in search of causes, and Untried those left out because the scenario is long.
	Tried   int `json:"tried"`
	Untried int `json:"untried"`
	// Of two values of a setting, Seeds counts the other seeds that were tried, and Held those on which the runs differ likewise.
	Seeds int `json:"other_seeds,omitempty"`
	Held  int `json:"held_on,omitempty"`
}

// Side is one version's run.
type Side struct {
	Kafka string `json:"kafka"`
	// Setting is as in "acks=1", if a setting is compared.
	Setting string `json:"setting,omitempty"`
	// Story is the narration from the command at which the versions part.
	Story   []string `json:"story"`
	Outcome Outcome  `json:"outcome"`
}

// Parting is the first difference of substance.
type Parting struct {
	Line    int          `json:"line"`
	Command string       `json:"command"`
	What    [2]Happening `json:"what"`
}

// Happening is what one version does at the parting.
type Happening struct {
	// TimeMS is nil if the point is that something does not happen.
	TimeMS *int64 `json:"time_ms"`
	Text   string `json:"text"`
}

// Run compares the versions. It leaves out the scenario's expect and show commands, and carries on after a wait that fails.
func Run(ctx context.Context, s *script.Scenario, options Options) (*Result, error) {
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	scenarios, err := options.Scenarios(s)
	if err != nil {
		return nil, err
	}
	pair, err := setUp(scenarios, options)
	if err != nil {
		return nil, err
	}
	var runs [2]*run
	for i, side := range pair {
		options.Progress(fmt.Sprintf("running Kafka %v", side.profile.Version()))
		if runs[i], err = side.play(ctx, &storyWriter{painter: options.Painter}); err != nil {
			return nil, fmt.Errorf("on Kafka %v: %w", side.profile.Version(), err)
		}
	}
	result := &Result{Seed: runs[0].seed, SameOutcome: sameOutcome(runs[0], runs[1]), Causes: []Cause{}}
	first := part(runs[0], runs[1])
	for i, r := range runs {
		result.Sides[i] = Side{Kafka: r.kafka, Outcome: r.outcome, Story: []string{}}
		if options.Setting != "" {
			result.Sides[i].Setting = options.Setting + "=" + options.Values[i]
		}
		if first != nil {
			result.Sides[i].Story = r.storyFrom(first.step)
		}
	}
	if first != nil {
		line := scenarios[0].Lines[first.step]
		if at := slices.IndexFunc(s.Lines, func(l script.Line) bool { return l.Number == line.Number }); at >= 0 && line.Number > 0 {
			line = s.Lines[at] // as it is written, and not with either value
		}
		line.Comment = ""
		result.Parting = &Parting{Line: line.Number, Command: line.String(), What: first.what}
	}
	if first != nil || !result.SameOutcome {
		search := newSearch(pair, runs, options.Progress)
		if options.Setting != "" {
			result.Seeds, result.Held = search.repeats(ctx)
		} else {
			result.Causes, err = search.causes(ctx)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		result.Tried, result.Untried = search.tried, search.untried
	}
	return result, nil
}

// A fork is where two runs part.
type fork struct {
	step    int
	time    time.Duration
	subject subject
	agreed  int // how many facts about it the runs share before
	what    [2]Happening
}

// part returns the earliest fork of any subject, or nil.
func part(a, b *run) (first *fork) {
	for _, subject := range slices.Concat(a.facts.subjects, b.facts.subjects) {
		f := partOn(subject, a, b)
		if f != nil && (first == nil || f.before(first)) {
			first = f
		}
	}
	return first
}

// before puts what Kafka does in a command ahead of what is then found to follow from it.
func (f *fork) before(other *fork) bool {
	if f.step != other.step {
		return f.step < other.step
	}
	if f.subject.consequence != other.subject.consequence {
		return other.subject.consequence
	}
	return f.time < other.time
}

// partOn walks what two runs say about one subject. The order of the facts counts, and their times do not.
func partOn(subject subject, a, b *run) *fork {
	rest := [2][]*fact{a.facts.about[subject], b.facts.about[subject]}
	for agreed := 0; len(rest[0])+len(rest[1]) > 0; {
		switch {
		case alike(rest[0], rest[1]):
			rest[0], rest[1], agreed = rest[0][1:], rest[1][1:], agreed+1
		case len(rest[0]) > 0 && rest[0][0].passing:
			rest[0] = rest[0][1:]
		case len(rest[1]) > 0 && rest[1][0].passing:
			rest[1] = rest[1][1:]
		default:
			f := forkAt(rest)
			f.subject, f.agreed = subject, agreed
			return f
		}
	}
	return nil
}

// alike reports whether the next facts are the same episode. They are not if, by the command
// in which one happens, the other is over, or was well established before the scenario acted again.
func alike(a, b []*fact) bool {
	earlier := func(a, b []*fact) bool {
		return len(a) > 1 && a[1].step < b[0].step || a[0].standsAt > 0 && a[0].standsAt <= b[0].step
	}
	return len(a) > 0 && len(b) > 0 && a[0].value == b[0].value && !earlier(a, b) && !earlier(b, a)
}

func forkAt(rest [2][]*fact) *fork {
	var earliest *fact
	for _, facts := range rest {
		if len(facts) > 0 && (earliest == nil || cmp.Or(cmp.Compare(facts[0].step, earliest.step), cmp.Compare(facts[0].time, earliest.time)) < 0) {
			earliest = facts[0]
		}
	}
	f := &fork{step: earliest.step, time: earliest.time}
	for i, facts := range rest {
		f.what[i] = Happening{Text: earliest.otherwise}
		if len(facts) > 0 && facts[0].step == f.step {
			f.what[i] = Happening{new(facts[0].time.Round(time.Millisecond).Milliseconds()), facts[0].text}
		}
	}
	return f
}
