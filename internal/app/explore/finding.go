package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Finding is a run that broke an invariant.
type Finding struct {
	// Name is the invariant: the loss of an acknowledged record or a divergence if there is one, or else the first.
	Name outcome.Invariant
	// Violations has that one first.
	Violations []outcome.Violation
	Totals     outcome.Totals
	// Story tells what became of the records, and is empty if the invariant is about none.
	Story string
	// Flaw is the known flaw of Kafka that explains it, or nil.
	Flaw      *Flaw
	Writeback Writeback

	space *Space
	// Its replays skip and tolerate what its run did.
	skipping  bool
	tolerated []outcome.Invariant

	setup  []script.Command
	faults []script.Command
	ending []script.Command // a recovery that failed, and the expectations
}

// Finding returns the gravest of what the run has broken so far, or nil. If it has met a known flaw and
// could not skip it, the finding is what the same commands break with every cure on.
func (r *Run) Finding() *Finding {
	if r.judge(); r.judgement.despite != nil {
		return r.judgement.despite
	}
	return r.finding("")
}

// FindingOf is of the named invariant, or of the gravest if the name is empty.
func (r *Run) FindingOf(name outcome.Invariant) *Finding {
	r.judge()
	return r.finding(name)
}

// finding does not ask whether a flaw is to blame, which takes replays.
func (r *Run) finding(name outcome.Invariant) *Finding {
	r.catchUp()
	violations, breaches := r.standing()
	if name == "" && len(violations) > 0 {
		if name = r.damage(); name == "" {
			name = violations[0].Name
		}
	}
	at := slices.IndexFunc(violations, func(v outcome.Violation) bool { return v.Name == name && !v.Undone })
	if at < 0 {
		at = slices.IndexFunc(violations, func(v outcome.Violation) bool { return v.Name == name })
	}
	if at < 0 {
		return nil
	}
	first := violations[at]
	f := &Finding{
		Name: name, Violations: slices.Insert(slices.Delete(violations, at, at+1), 0, first), Totals: r.Cluster().Totals(),
		Story: r.story(first), Flaw: r.judgement.flaws[breaches[at]], skipping: r.judgement.skipping, tolerated: r.judgement.tolerated,
		space: r.space, setup: r.script[:r.setup], faults: r.script[r.setup:],
	}
	if name == NoRecovery {
		f.faults, f.ending = r.script[r.setup:r.mending], mergeWaits(r.script[r.mending:])
	}
	f.ending = append(f.ending, r.expectations(f)...)
	return f
}

// grave reports whether the damage still shows.
func (f *Finding) grave() bool {
	return f.Name == outcome.AckedRecordLost && f.Totals.Lost > 0 || f.Name == outcome.LogsDiverge && f.Totals.Diverged > 0 ||
		slices.Contains(txnInvariants, f.Name) && !f.Violations[0].Undone
}

func (r *Run) story(v outcome.Violation) string {
	report := r.Cluster().Report()
	if at := slices.IndexFunc(report.Anomalies, func(a outcome.Anomaly) bool { return a.Name == v.Name && a.Time == v.Time }); at >= 0 {
		return report.Anomalies[at].String()
	}
	if at := slices.IndexFunc(report.Incidents, func(i outcome.Incident) bool {
		return i.Loss != nil && i.Loss.Partition == v.Partition || v.Name == RecordSkipped && i.Skipped > 0 || v.Name == CommitLost && i.Kind == outcome.CommitLost
	}); at >= 0 {
		return report.Incidents[at].String()
	}
	if losses := report.Losses; v.Name == outcome.AckedRecordLost && len(losses) > 0 {
		// The run may have skipped others.
		return slices.MinFunc(losses, func(a, b outcome.Loss) int { return cmp.Compare((a.Time - v.Time).Abs(), (b.Time - v.Time).Abs()) }).String()
	}
	if len(v.Records) > 0 {
		if story, ok := r.Cluster().Partition(v.Partition).Story(v.Records[0].First); ok {
			return story.String()
		}
	}
	return ""
}

// expectations returns the checks that hold because of the damage.
func (r *Run) expectations(f *Finding) (commands []script.Command) {
	expect := func(subject script.Subject, keys ...string) {
		check := script.Check{Subject: subject}
		for _, key := range keys {
			if value, err := r.session.Actual(subject, key); err == nil {
				check.Conditions = append(check.Conditions, script.Condition{Key: key, Want: value})
			}
		}
		commands = append(commands, &script.Expect{Check: check})
	}
	switch {
	case f.Name == NoRecovery:
		for _, p := range r.partitions() {
			expect(script.Subject{Kind: script.OfPartition, Partition: p}, "leader", "isr", "hw", "leo")
		}
		if len(r.members()) > 0 {
			expect(script.Subject{Kind: script.OfConsumer, Group: groupName}, "processed")
		}
	case f.Name == CommitLost:
		expect(script.Subject{Kind: script.OfConsumer, Group: groupName}, "lost-commits")
	case f.Name == RecordSkipped:
		expect(script.Subject{}, "skipped")
	case f.grave() && f.Name == outcome.AckedRecordLost:
		expect(script.Subject{}, "lost")
	case f.grave() && f.Name == outcome.LogsDiverge:
		expect(script.Subject{}, "diverged")
	default:
		// The language knows only the checker's own invariants.
		if line, err := script.ParseLine("expect violation=" + string(f.Name)); err == nil {
			commands = append(commands, line.Command)
		}
	}
	return commands
}

// Scenario returns the commands that lead to the violation, and ends by expecting it.
func (f *Finding) Scenario() *script.Scenario {
	commands := slices.Concat(f.setup, f.faults, f.ending)
	if f.space.Base == nil {
		commands = withOffsetsSetting(commands)
	}
	s := script.New(commands...)
	s.Lines = slices.Insert(s.Lines, 0, script.Line{Comment: fmt.Sprintf("%s: %s", f.Name, f.Violations[0].Text)})
	return s
}

// IsCounterexample reports whether a text begins as the scenario of a finding does.
func IsCounterexample(text string) bool {
	comment, ok := strings.CutPrefix(text, "# ")
	name, _, _ := strings.Cut(comment, ": ")
	if !ok || strings.ContainsAny(name, " \n") {
		return false
	}
	_, err := script.ParseLine("expect violation=" + name)
	return err == nil || name == string(NoRecovery) || name == string(RecordSkipped) || name == string(CommitLost)
}

// Commands counts those of the scenario.
func (f *Finding) Commands() int { return len(f.setup) + len(f.faults) + len(f.ending) }

// String gives the broken invariant, the story of the records and the scenario.
func (f *Finding) String() string {
	flaw := ""
	if f.Flaw != nil {
		flaw = fmt.Sprintf("This is a known flaw of Kafka, %s. %s", f.Flaw.Name, f.Flaw.Text)
	} else if f.despiteCures() {
		flaw = "The run met a known flaw of Kafka, and was replayed with every cure on. It then broke this invariant, " +
			"so either a cure falls short or there is another bug."
	}
	parts := []string{f.Violations[0].String(), strings.TrimSpace(f.Story), flaw, f.aboutWriteback(), f.Scenario().String()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// despiteCures reports whether the finding is from a replay that had cures which its space lacks.
func (f *Finding) despiteCures() bool {
	cluster := f.setup[0].(*script.Cluster)
	profile, err := kafka.NewProfile(cluster.Kafka, cluster.Metadata, cluster.Settings)
	return err == nil && slices.ContainsFunc(Flaws, func(flaw *Flaw) bool { return profile.Has(flaw.cure) && !f.space.Profile.Has(flaw.cure) })
}

// replay runs other commands, and returns their finding if they break the same invariant as badly.
// It stops as soon as they have.
func (f *Finding) replay(ctx context.Context, setup, faults []script.Command) *Finding {
	r := f.space.Start(ctx, setup)
	defer r.Close()
	r.judgement.skipping, r.judgement.tolerated = f.skipping, f.tolerated
	if r.until = func(r *Run) bool { return r.broke(f.Name) }; f.grave() {
		r.until = func(r *Run) bool { return r.damage() == f.Name }
	}
	for _, command := range faults {
		r.Do(command)
	}
	if f.Name == NoRecovery {
		r.Recover(true)
	}
	if r.err != nil || !r.done() {
		return nil
	}
	return r.FindingOf(f.Name)
}

// Replays reports whether the scenario alone breaks the invariant. It may not if something besides the run used the cluster.
func (f *Finding) Replays(ctx context.Context) bool { return f.replay(ctx, f.setup, f.faults) != nil }
