package script

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	machine "github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// replayBudget bounds the events of all the replays of a run together: every change for a short run, the
// settings for a long one, and none for a very long one. It counts no wall time, so that the advice repeats.
func replayBudget(events int64) int64 { return min(max(6*events, 3_000_000), 30_000_000) }

// Advice is what replays of a scenario found out about one loss, or about diverged logs.
type Advice struct {
	// Remedies each prevent the loss. Two or more changes are combined only if no single one does.
	Remedies []Remedy
	// Tried counts the replays, and Untried those left out because the scenario is long.
	Tried, Untried int
}

// Remedy is a change with which a scenario was replayed, and did not have a loss.
type Remedy struct {
	// Changes are written as in a scenario, such as "acks=all" or "rule.leader-epochs=on".
	Changes []string
	Effect  Effect
	// Acked, Failed and Lost count the records of the whole replay.
	Acked, Failed, Lost int64
	// Processed, Skipped and Repeated count those of the group, if it is a remedy for an incident.
	Processed, Skipped, Repeated int64
	// Committed and Aborted count the transactions of the whole replay, if it is a remedy for an anomaly.
	Committed, Aborted int64
}

// Effect is how a remedy prevents a loss.
type Effect string

// The effects of a remedy.
const (
	Kept    Effect = "kept"    // as many records were acknowledged
	Refused Effect = "refused" // fewer were, and the producer was told of more failures
	Delayed Effect = "delayed" // fewer were, and the producer was still waiting at the end
	Agreed  Effect = "agreed"  // of a divergence: the members of the ISR hold the same records
)

var effects = map[Effect]string{
	Kept:    "the records are kept",
	Refused: "the producer gets an error instead of an acknowledgement",
	Delayed: "the producer is kept waiting instead of being acknowledged",
	Agreed:  "the ISR holds the same records",

	Averted:  "it does not happen",
	Softened: "it still happens, but nothing is skipped",
}

// String returns a line such as "acks=all: the records are kept (8 acknowledged, 0 failed, 0 lost)".
func (r Remedy) String() string {
	if r.Effect == Upheld {
		return fmt.Sprintf("%s: it does not happen (%s committed, %d aborted)", strings.Join(r.Changes, " "), phrase.Count(r.Committed, "transaction"), r.Aborted)
	}
	if r.Effect == Averted || r.Effect == Softened {
		return fmt.Sprintf("%s: %s (%d processed, %d skipped, %d repeated)", strings.Join(r.Changes, " "), effects[r.Effect], r.Processed, r.Skipped, r.Repeated)
	}
	return fmt.Sprintf("%s: %s (%d acknowledged, %d failed, %d lost)", strings.Join(r.Changes, " "), effects[r.Effect], r.Acked, r.Failed, r.Lost)
}

// String returns a heading, and a line for each remedy.
func (a Advice) String() string {
	lines := []string{"Replays of the scenario show what would have prevented this:"}
	if a.Tried == 0 && a.Untried > 0 {
		return "The scenario is too long to replay in search of what would have prevented this."
	} else if len(a.Remedies) == 0 {
		lines[0] = fmt.Sprintf("The scenario was replayed with %s, and nothing prevents this.", phrase.Count(a.Tried, "change"))
	}
	for _, remedy := range a.Remedies {
		lines = append(lines, "  "+remedy.String())
	}
	if a.Untried > 0 {
		lines = append(lines, fmt.Sprintf("%d more changes were not tried, because the scenario is long.", a.Untried))
	}
	return strings.Join(lines, "\n")
}

// Remedies returns advice for each loss in the report of a simulated run with those options. It replays
// the scenario, leniently, with safer settings and with each rule of newer versions: one change at a
// time, and then several. A remedy holds for this scenario and seed; it is not a proof for others.
func (s *Scenario) Remedies(ctx context.Context, options Options, report isrsim.Report) ([]Advice, error) {
	var goals []goal
	for _, loss := range report.Losses {
		goals = append(goals, func(replay isrsim.Report) (Remedy, bool) {
			return Remedy{Effect: effect(report, replay)}, prevents(report, replay, loss)
		})
	}
	return s.advise(ctx, options, report, goals, lossRounds)
}

// DivergenceRemedies is [Scenario.Remedies] for all the offsets at which replicas ended up with different records.
func (s *Scenario) DivergenceRemedies(ctx context.Context, options Options, report isrsim.Report) (Advice, error) {
	if report.Diverged == 0 {
		return Advice{}, nil
	}
	// A replica that is kept out of the ISR may still differ, but counts for nothing.
	agreed := func(replay isrsim.Report) (Remedy, bool) { return Remedy{Effect: Agreed}, replay.Diverged == 0 }
	advice, err := s.advise(ctx, options, report, []goal{agreed}, lossRounds)
	if err != nil {
		return Advice{}, err
	}
	return advice[0], nil
}

// A goal reports whether a replay is rid of some damage, and how.
type goal func(replay isrsim.Report) (Remedy, bool)

// A proposer returns the sets of changes to try on a scenario, the simplest first.
type proposer func(*kafka.Profile, []Command) [][]change

func lossRounds(profile *kafka.Profile, commands []Command) [][]change {
	return rounds(settingChanges(profile, commands), ruleChanges(profile))
}

func (s *Scenario) advise(ctx context.Context, options Options, report isrsim.Report, goals []goal, propose proposer) ([]Advice, error) {
	if len(goals) == 0 {
		return nil, nil
	}
	sc := newScope(Options{Kafka: options.Kafka, Seed: options.Seed, Settings: options.Settings, ReadFile: options.ReadFile, Lenient: true})
	lines := sc.walk(s)
	if len(sc.mistakes) > 0 {
		return nil, sc.mistakes
	}
	search := search{options: sc.options, report: report, goals: goals, advice: make([]Advice, len(goals)), budget: replayBudget(report.Events)}
	search.options.Settings = nil // they move to the cluster's line, where a change can override them
	for _, line := range lines {
		if c, ok := line.Command.(*Cluster); ok {
			line.Command = edited(c, func(c *Cluster) { c.Settings = merged(c.Settings, options.Settings) })
		}
		if line.Command != nil {
			search.commands = append(search.commands, line.Command)
		}
	}
	for _, round := range propose(sc.profile, search.commands) {
		if err := search.try(ctx, round); err != nil {
			return nil, err
		}
	}
	return search.advice, nil
}

// rounds returns the sets of changes to try, the simplest first.
func rounds(settings, rules []change) [][]change {
	var pairs, triples, mixed []change
	for i, a := range settings {
		for j, b := range settings[:i] {
			pairs = append(pairs, b.and(a))
			for _, c := range settings[:j] {
				triples = append(triples, c.and(b).and(a))
			}
		}
		for _, rule := range rules {
			mixed = append(mixed, a.and(rule))
		}
	}
	return [][]change{slices.Concat(settings, rules), pairs, triples, mixed}
}

type search struct {
	commands []Command
	options  Options
	report   isrsim.Report
	goals    []goal
	advice   []Advice // for each goal
	budget   int64
}

// try replays with each change, for the goals that have no remedy yet.
func (s *search) try(ctx context.Context, changes []change) error {
	var open []int
	for i, advice := range s.advice {
		if len(advice.Remedies) == 0 {
			open = append(open, i)
		}
	}
	if open == nil {
		return nil
	}
	for _, c := range changes {
		replay, ran := s.replay(ctx, c)
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, i := range open {
			advice := &s.advice[i]
			if !ran && s.budget <= 0 {
				advice.Untried++
			} else if ran {
				advice.Tried++
				if remedy, reached := s.goals[i](replay); reached {
					remedy.Changes, remedy.Acked, remedy.Failed, remedy.Lost = c.words, replay.Acked, replay.Failed, replay.Lost
					advice.add(remedy)
				}
			}
		}
	}
	return nil
}

// add leaves out a remedy that only adds to another.
func (a *Advice) add(r Remedy) {
	if !slices.ContainsFunc(a.Remedies, func(known Remedy) bool { return subset(known.Changes, r.Changes) }) {
		a.Remedies = append(a.Remedies, r)
	}
}

// replay reports false if the budget has run out, or the change makes the scenario invalid.
func (s *search) replay(ctx context.Context, c change) (isrsim.Report, bool) {
	if s.budget < s.report.Events {
		s.budget = 0
		return isrsim.Report{}, false
	}
	commands := make([]Command, len(s.commands))
	for i, command := range s.commands {
		commands[i] = c.edit(command)
	}
	// A wait that no longer comes true can make a replay far longer than the run was.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options, heard := s.options, int64(0)
	options.Listener = func(event.Event) {
		if heard++; heard > s.budget {
			cancel()
		}
	}
	report, err := New(commands...).Run(ctx, options)
	s.budget -= max(heard, report.Events)
	if errors.Is(err, machine.ErrExhausted) {
		s.budget = 0 // so that the report counts this change, and the rest, as untried
	}
	return report, err == nil
}

// prevents reports whether a replay is rid of one loss. A change shifts the timing of a
// load, so losing other records of that partition in place of these does not count.
func prevents(before, after isrsim.Report, loss outcome.Loss) bool {
	spare := -loss.Count
	for _, l := range before.Losses {
		if l.Partition == loss.Partition {
			spare += l.Count
		}
	}
	for _, l := range after.Losses {
		if l.Partition != loss.Partition {
			continue
		}
		if spare -= l.Count; spare < 0 || overlap(l, loss) {
			return false
		}
	}
	return true
}

func overlap(a, b outcome.Loss) bool {
	for _, x := range a.Records {
		for _, y := range b.Records {
			if int64(x.First) < int64(y.First)+y.Count && int64(y.First) < int64(x.First)+x.Count {
				return true
			}
		}
	}
	return false
}

func effect(before, after isrsim.Report) Effect {
	switch {
	case after.Acked >= before.Acked:
		return Kept
	case after.Failed > before.Failed:
		return Refused
	}
	return Delayed
}
