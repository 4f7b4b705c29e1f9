package importer

import (
	"context"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/kafka"
)

// mostTried is the largest cluster that is run to see what was rebuilt.
const mostTried = 20_000

// expect ends the scenario with the pasted state.
func (b *builder) expect(ctx context.Context) error {
	built := &script.Scenario{Name: "the rebuilding scenario", Lines: b.lines}
	if _, err := built.Check(script.Options{}); err != nil {
		return fmt.Errorf("this cluster cannot be simulated: %s", err.Error())
	}
	var session *script.Session
	if len(b.partitions) > mostTried {
		b.caveat("With over %d partitions this has not been tried, so an expectation may fail. Choose some with --topic.", mostTried)
	} else {
		session = script.NewSession(script.Options{})
		defer session.Close() //nolint:errcheck // it has nothing to save
		if err := session.Run(ctx, built); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return fmt.Errorf("this cluster cannot be simulated: %s", err.Error())
		}
	}

	b.section("This is the pasted state.")
	var differing []string
	for _, check := range b.checks() {
		if session != nil {
			var failure error
			if check, failure = sift(check, session); failure != nil {
				b.addLines(comment("", "NOT REBUILT: "+failure.Error())...)
				differing = append(differing, check.Subject.String())
			}
		}
		if check.Conditions != nil {
			b.add(&script.Expect{Check: check})
		}
	}
	if differing != nil {
		b.caveat("Not as pasted: %s. See NOT REBUILT below. The paste may mix different moments, or be of another release.", doctor.Some(slices.Compact(differing)))
	}
	return nil
}

// sift returns the conditions that hold, and how the others fail.
func sift(check script.Check, session *script.Session) (script.Check, error) {
	actual := func(key string) (script.Value, error) { return session.Actual(check.Subject, key) }
	holding := script.Check{Subject: check.Subject}
	for _, c := range check.Conditions {
		if (script.Check{Subject: check.Subject, Conditions: []script.Condition{c}}).Holds(actual) {
			holding.Conditions = append(holding.Conditions, c)
		}
	}
	return holding, check.Compare(actual)
}

func (b *builder) checks() (checks []script.Check) {
	for _, id := range b.down {
		checks = append(checks, wordCheck(script.Subject{Kind: script.OfBroker, Broker: id}, "state", "down"))
	}
	for _, p := range b.partitions {
		if p.pasted != nil {
			checks = append(checks, b.partitionCheck(p))
		}
	}
	// The causes that depend only on what has been rebuilt, and not on a stand-in.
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

func (b *builder) partitionCheck(p *partition) script.Check {
	check, pasted := script.Check{Subject: script.Subject{Kind: script.OfPartition, Partition: p.id}}, p.pasted
	want := func(known bool, key string, value script.Value) {
		if known {
			check.Conditions = append(check.Conditions, script.Condition{Key: key, Want: value})
		}
	}
	want(pasted.HasState, "leader", script.Value{Number: int64(max(pasted.Leader, 0)), None: pasted.Leader == kafka.NoBroker})
	want(pasted.Replicas != nil, "replicas", script.Value{Brokers: pasted.Replicas})
	want(pasted.HasState, "isr", script.Value{Brokers: pasted.ISR})
	want(len(pasted.ELR) > 0, "elr", script.Value{Brokers: pasted.ELR})
	moving := len(pasted.Adding)+len(pasted.Removing) > 0
	want(moving, "adding", script.Value{Brokers: pasted.Adding})
	want(moving, "removing", script.Value{Brokers: pasted.Removing})
	return check
}

// suggest ends with lines to try.
func (b *builder) suggest() {
	var pending []kafka.Move
	for _, p := range b.partitions {
		if p.pasted != nil && p.pasted.Replicas != nil && b.snapshot.Pending(p.pasted) {
			pending = append(pending, kafka.Move{Partition: p.id, Replicas: p.pasted.Wanted})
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
		commands = append(commands, &script.Load{Target: b.topics[0].name, Rate: 10}, &script.Fault{Kind: event.Crash, Broker: b.up(b.ids)[0]})
	}
	b.section(heading)
	for _, command := range append(commands, &script.Wait{Duration: 4 * catchUpTime}, &script.Show{What: "topics"}, &script.Show{What: "doctor"}) {
		b.addLines(script.Line{Comment: "# " + script.Line{Command: command}.String()})
	}
}
