package importer

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// run plays the lines, and compares the outcome with the snapshot.
func (b *builder) run(ctx context.Context) (*Rebuilt, error) {
	session := script.NewSession(script.Options{Rewindable: true})
	if err := session.Run(ctx, &script.Scenario{Name: "the rebuilding scenario", Lines: b.lines}); err != nil {
		_ = session.Close() // it has nothing to save
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("this cluster cannot be simulated: %s", err.Error()))
	}
	r := &Rebuilt{lines: slices.Clip(b.lines), mark: session.Mark()}
	r.unused.Store(session)
	if b.stillStalled {
		r.CatchUp = []script.Command{&script.Heal{}}
	}
	var differing []string
	for check := range b.stateChecks {
		if failure := check.Compare(actual(session, check)); failure != nil {
			r.Differences = append(r.Differences, Difference{Partition: check.Subject.Partition, Text: failure.Error()})
			differing = append(differing, check.Subject.String())
		}
	}
	if differing != nil {
		b.caveat("Not rebuilt as shown: %s. The input may mix different moments, or be of another release.", doctor.Some(differing))
	}
	r.Assumed = b.caveats
	return r, nil
}

// miss is a check that does not hold on the rebuilt cluster, with those of its conditions that do.
type miss struct {
	failure error
	holding script.Check
}

// missed returns the checks of the pasted state, and by their places those that fail.
// It closes the session, since a large cluster leaves no room for the lines that expect it.
func (b *builder) missed(session *script.Session) (iter.Seq2[int, script.Check], map[int]miss) {
	defer session.Close() //nolint:errcheck // it has nothing to save
	causes, misses := b.causeChecks(), map[int]miss{}
	checks := func(yield func(int, script.Check) bool) {
		place := 0
		for _, some := range []iter.Seq[script.Check]{b.stateChecks, slices.Values(causes)} {
			for check := range some {
				if place++; !yield(place, check) {
					return
				}
			}
		}
	}
	for place, check := range checks {
		if holding, failure := sift(check, session); failure != nil {
			misses[place] = miss{failure, holding}
		}
	}
	return checks, misses
}

// expect ends the scenario with the pasted state.
func (b *builder) expect(checks iter.Seq2[int, script.Check], misses map[int]miss) {
	b.section("This is the pasted state.")
	for place, check := range checks {
		if m, missed := misses[place]; missed {
			b.addLines(comment("", "NOT REBUILT: "+m.failure.Error())...)
			check = m.holding
		}
		if check.Conditions != nil {
			b.add(&script.Expect{Check: check})
		}
	}
}

func actual(session *script.Session, check script.Check) script.Source {
	return func(key string) (script.Value, error) { return session.Actual(check.Subject, key) }
}

// sift returns the conditions that hold, and how the others fail.
func sift(check script.Check, session *script.Session) (script.Check, error) {
	failure := check.Compare(actual(session, check))
	if failure == nil {
		return check, nil
	}
	holding := script.Check{Subject: check.Subject}
	for _, c := range check.Conditions {
		if (script.Check{Subject: check.Subject, Conditions: []script.Condition{c}}).Holds(actual(session, check)) {
			holding.Conditions = append(holding.Conditions, c)
		}
	}
	return holding, failure
}

// stateChecks yields them one by one, since together they take a tenth as much memory as the cluster.
func (b *builder) stateChecks(yield func(script.Check) bool) {
	for _, id := range b.down {
		if !yield(wordCheck(script.Subject{Kind: script.OfBroker, Broker: id}, "state", "down")) {
			return
		}
	}
	for _, p := range b.shown {
		if !yield(partitionCheck(p)) {
			return
		}
	}
}

// causeChecks expects the causes that depend only on what has been rebuilt, and not on a stand-in.
func (b *builder) causeChecks() (checks []script.Check) {
	rebuilt := []string{doctor.NoLeader, doctor.UnderMinISR, doctor.TargetDown, doctor.ReplicaDown, doctor.PlanUnnoticed, doctor.ThrottleTooLow}
	var causes []string
	for _, f := range doctor.Diagnose(b.snapshot).Findings {
		pending := b.snapshot.Find(f.Partition) != nil && b.snapshot.Pending(b.snapshot.Find(f.Partition))
		if f.Candidates == nil && !pending && slices.Contains(rebuilt, f.Cause) && !slices.Contains(causes, f.Cause) {
			causes = append(causes, f.Cause)
			checks = append(checks, wordCheck(script.Subject{Kind: script.OfDoctor}, "cause", f.Cause))
		}
	}
	return checks
}

func wordCheck(subject script.Subject, key, word string) script.Check {
	return script.Check{Subject: subject, Conditions: []script.Condition{{Key: key, Want: script.Value{Texts: []string{word}}}}}
}

func partitionCheck(pasted *snapshot.Partition) script.Check {
	check := script.Check{Subject: script.Subject{Kind: script.OfPartition, Partition: pasted.ID}}
	want := func(known bool, key string, value script.Value) {
		if known {
			check.Conditions = append(check.Conditions, script.Condition{Key: key, Want: value})
		}
	}
	want(pasted.HasState, "leader", script.Value{Number: int64(max(pasted.Leader, 0)), None: pasted.Leader == kafka.NoBroker})
	want(pasted.Replicas != nil, "replicas", script.Value{Brokers: pasted.Replicas})
	want(pasted.HasState, "isr", script.Value{Brokers: pasted.ISR})
	want(len(pasted.ELR)+len(pasted.LastKnownELR) > 0, "elr", script.Value{Brokers: pasted.ELR})
	moving := len(pasted.Adding)+len(pasted.Removing) > 0
	want(moving, "adding", script.Value{Brokers: pasted.Adding})
	want(moving, "removing", script.Value{Brokers: pasted.Removing})
	return check
}

// suggest ends with lines to try.
func (b *builder) suggest() {
	var pending []kafka.Move
	for _, p := range b.shown {
		if p.Replicas != nil && b.snapshot.Pending(p) {
			pending = append(pending, kafka.Move{Partition: p.ID, Replicas: p.Wanted})
		}
	}
	heading, commands := "What if a broker dies now? Remove the # from these lines.", []script.Command{}
	if pending != nil {
		reassign := &script.Reassign{Moves: pending}
		if b.snapshot.Throttle != nil {
			reassign.Throttle = *b.snapshot.Throttle
		}
		heading, commands = "The plan has not begun. To rehearse it, remove the # from these lines.", append(commands, reassign)
	} else {
		commands = append(commands, &script.Load{Target: b.shown[0].ID.Topic, Rate: 10}, &script.Fault{Kind: event.Crash, Broker: b.up(b.ids)[0]})
	}
	b.section(heading)
	for _, command := range append(commands, &script.Wait{Duration: 4 * catchUpTime}, &script.Show{What: "topics"}, &script.Show{What: "doctor"}) {
		b.addLines(script.Line{Comment: "# " + script.Line{Command: command}.String()})
	}
}
