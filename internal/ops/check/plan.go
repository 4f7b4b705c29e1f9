package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/tool/reassign"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// Figures are what the operator states about a plan, beside the snapshot's throttle. Nil is unknown.
type Figures struct {
	// Size and WriteRate are those of each partition that the plan names.
	Size, WriteRate *int64
	// Bandwidth and DiskSize are those of each broker.
	Bandwidth, DiskSize *int64
}

// step is one partition's part in a plan.
type step struct {
	*partition
	// from is where it would be without the plan. added are the replicas of to that have yet to be created.
	from, to, added brokerList
}

// vetting is a plan that is being judged.
type vetting struct {
	*cluster
	Figures
	*verdict.Verdict
	// steps are the entries whose partitions are shown, in order.
	steps []step
	// explained has the partitions that a row says will not move.
	explained map[kafka.TopicPartition]bool
	// usable has the brokers that could take a replica: those that are up, unless the plan empties them.
	usable brokerList
}

// Plan vets a reassignment before it starts.
func Plan(ctx context.Context, s *snapshot.Snapshot, moves []kafka.Move, figures Figures) (*verdict.Verdict, error) {
	c, err := newCluster(s)
	if err != nil {
		return nil, err
	}
	v := &verdict.Verdict{Yes: "the plan may run", No: "the plan should not run"}
	return v, c.vet(ctx, v, moves, figures)
}

func (c *cluster) vet(ctx context.Context, answer *verdict.Verdict, moves []kafka.Move, figures Figures) error {
	v := &vetting{cluster: c, Figures: figures, Verdict: answer, explained: map[kafka.TopicPartition]bool{}}
	var found findings
	for _, move := range slices.SortedFunc(slices.Values(moves), func(a, b kafka.Move) int { return a.Partition.Compare(b.Partition) }) {
		if p := c.known.Find(move.Partition); p != nil && len(p.Replicas) > 0 {
			v.steps = append(v.steps, step{p, c.design(p), move.Replicas, brokers.Without(move.Replicas, p.Replicas...)})
		} else {
			found.add(move.Partition, unknownPartition, "")
		}
	}
	loads := v.loads()
	v.usable = brokers.Where(brokers.Without(c.ids, c.down...), func(id kafka.BrokerID) bool { return !loads[id].emptied() })
	for _, s := range v.steps {
		v.judge(&found, s)
	}
	run, err := v.play(ctx, &found)
	if err != nil {
		return err
	}
	v.Rows = append(v.Rows, found.rows()...)
	wanted := brokers.Where(c.down, func(id kafka.BrokerID) bool { return loads[id].replicasAfter > 0 })
	if slices.ContainsFunc(found.all, func(f *finding) bool { return f.flaw == deadBroker }) {
		if _, err = c.checkStarts(ctx, answer, wanted, verdict.Warning); err != nil {
			return err
		}
	}
	v.checkZNode(moves)
	v.checkRoom(loads)
	if err = v.time(ctx, loads); err != nil {
		return err
	}
	v.addSoundRows()
	v.missRacks()
	c.missMinISR(answer, func(t *topic) bool { return found.has(t.name, lowerFactor) })
	c.qualify(answer, run)
	return nil
}

// play runs the plan on the rebuilt cluster, without its data, to see what the release's tool and controller make of it.
func (v *vetting) play(ctx context.Context, found *findings) (sample, error) {
	if v.steps == nil {
		return sample{}, nil
	}
	run, targets := v.sampleSteps()
	b, err := v.rebuild(ctx, run, v.ids)
	if err != nil {
		return run, err
	}
	defer b.close()
	var moves []kafka.Move
	var unlike []kafka.TopicPartition
	for i, p := range run.members {
		if targets[p] != nil {
			moves = append(moves, kafka.Move{Partition: b.names[i], Replicas: targets[p]})
		}
		if b.unlike[b.names[i]] {
			unlike = append(unlike, p.ID)
		}
	}
	missState(v.Verdict, unlike)

	b.section("The plan. The logs here are nearly empty, so this shows how it ends, and not when.")
	additional := len(v.targets) > 0 && v.profile.Has(rule.ReassignToolUsesAPI)
	refusal := b.engine().Reassign(ctx, reassign.Options{Moves: moves, Additional: additional}).Err
	b.scenario.Lines = append(b.scenario.Lines, script.Line{Command: &script.Reassign{Moves: moves, Additional: additional}})
	v.Scenario = b.scenario
	if refusal != nil {
		v.tellRefusal(b, refusal)
		return run, b.failure(ctx)
	}
	if additional {
		v.Rows = append(v.Rows, verdict.Row{
			Level: verdict.Warning, Cause: "move-running", Fix: "Wait, or give kafka-reassign-partitions --additional.",
			Text: fmt.Sprintf("%s already moving, so the tool refuses a plain --execute.", phrase.Count(len(v.targets), "partition")+phrase.Pick(len(v.targets), " is", " are")),
		})
	}
	stuck := v.await(ctx, b, moves)
	for i, member := range run.of {
		if i < len(v.steps) && stuck[b.names[member]] && !v.explained[v.steps[i].ID] {
			found.add(v.steps[i].ID, neverEnds, "")
		}
	}
	return run, b.failure(ctx)
}

// sampleSteps returns the partitions to run, the plan's first and then those that are moving already.
func (v *vetting) sampleSteps() (run sample, targets map[*partition]brokerList) {
	var all []*partition
	targets = map[*partition]brokerList{}
	for _, s := range v.steps {
		all, targets[s.partition] = append(all, s.partition), s.to
	}
	for _, p := range v.partitions {
		if v.targets[p.ID] != nil && targets[p] == nil {
			all = append(all, p)
		}
	}
	var kind func(*partition) string
	if len(all) > mostWhole {
		kind = func(p *partition) string {
			to := targets[p]
			key := v.kind(p, func(id kafka.BrokerID) byte { return byte(slices.Index(to, id)) })
			return fmt.Sprint(key, len(to), len(brokers.Within(to, v.down)), brokers.Subset(to, v.ids))
		}
	}
	// A rebuilt sample must be in order, and the steps must keep their places in run.of.
	run = sampleOf(all, kind)
	members := slices.Clone(run.members)
	slices.SortFunc(run.members, func(a, b *partition) int { return a.ID.Compare(b.ID) })
	for i, member := range run.of {
		run.of[i], _ = slices.BinarySearchFunc(run.members, members[member].ID, func(p *partition, id kafka.TopicPartition) int { return p.ID.Compare(id) })
	}
	return run, targets
}

func (v *vetting) tellRefusal(b *bench, refusal error) {
	b.scenario.Lines = append(b.scenario.Lines, script.Line{Command: &script.Expect{Check: script.Check{
		Conditions: []script.Condition{{Key: "error", Want: script.Value{Texts: []string{kafka.CodeOf(refusal).Error()}}}},
	}}})
	r := verdict.Row{Level: verdict.Unsafe, Cause: "refused", Text: fmt.Sprintf("kafka-reassign-partitions refuses the plan, with: %.300v", refusal)}
	if len(v.explained) == 0 && len(v.targets) > 0 {
		r.Fix = `Wait for the running moves. "isrsim doctor" says what they wait for.`
	}
	v.Rows = append(v.Rows, r)
}

// await lets the moves run, and returns those that do not end.
func (v *vetting) await(ctx context.Context, b *bench, moves []kafka.Move) (stuck map[kafka.TopicPartition]bool) {
	if slices.ContainsFunc(v.steps, func(s step) bool { return !v.settled(s.partition) }) {
		b.do(ctx, &script.Heal{}) // replicas that are merely behind catch up
	}
	for _, patience := range []time.Duration{30 * time.Second, 5 * time.Minute} {
		b.do(ctx, &script.Wait{Duration: patience})
		stuck = map[kafka.TopicPartition]bool{}
		image := b.engine().Image()
		for _, move := range moves {
			state := image.Partition(move.Partition)
			if added := brokers.Without(move.Replicas, v.down...); !slices.Equal(state.Replicas, move.Replicas) || len(state.Adding) > 0 || !brokers.Subset(added, state.ISR) && state.Leader != kafka.NoBroker {
				stuck[move.Partition] = true
			}
		}
		if len(stuck) == 0 {
			break
		}
	}
	for _, move := range moves {
		b.note(script.Subject{Kind: script.OfPartition, Partition: move.Partition}, "replicas", "isr")
	}
	return stuck
}

// addSoundRows gives a row to each topic that has none.
func (v *vetting) addSoundRows() {
	told := map[string]bool{}
	for _, r := range v.Rows {
		told[r.Topic] = true
	}
	changed := map[string][]kafka.TopicPartition{}
	copies := map[string]int{}
	for _, s := range v.steps {
		if topic := s.ID.Topic; slices.Equal(s.from, s.to) {
			changed[topic] = slices.Clip(changed[topic])
		} else {
			changed[topic], copies[topic] = append(changed[topic], s.ID), copies[topic]+len(s.added)
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(changed)) {
		if told[topic] {
			continue
		}
		text := "It is where the plan would put it already."
		if n := len(changed[topic]); n > 0 {
			text = fmt.Sprintf("%s %s, with %s.", phrase.Count(n, "partition"), phrase.Pick(n, "changes", "change"), phrase.Count(copies[topic], "new replica"))
		}
		v.Rows = append(v.Rows, verdict.Row{Topic: topic, Level: verdict.OK, Partitions: changed[topic], Text: text})
	}
}

// bytes returns a partition's size, which for one in the plan may be stated.
func (f Figures) bytes(p *partition) (bytes int64, known bool) {
	if size := cmp.Or(f.Size, p.Size); size != nil {
		return *size, true
	}
	return p.Bytes()
}
