package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// roll is a rolling restart, and what came of playing it.
type roll struct {
	*cluster
	batches []brokerList
	batchOf map[kafka.BrokerID]int
	// rejoin has, for each batch, the time from its start until every partition was in sync again.
	rejoin []time.Duration
	harmed []injury
	// ailing has, by topic, the partitions that are offline or refuse acks=all before anything is stopped.
	ailing map[string]map[harm][]kafka.TopicPartition
}

// Roll plans a rolling restart, and says what blocks it.
func Roll(ctx context.Context, s *snapshot.Snapshot) (*verdict.Verdict, error) {
	c, err := newCluster(s)
	if err != nil {
		return nil, err
	}
	r := &roll{cluster: c, batchOf: map[kafka.BrokerID]int{}, ailing: map[string]map[harm][]kafka.TopicPartition{}}
	r.formBatches()
	v := &verdict.Verdict{
		Yes: fmt.Sprintf("the cluster may be rolled, in %d %s", len(r.batches), phrase.Pick(len(r.batches), "batch", "batches")),
		No:  "the cluster may not be rolled as it is",
	}
	run, err := r.play(ctx, v)
	if err == nil {
		err = r.findPassing(ctx, v)
	}
	if err != nil {
		return nil, err
	}
	times, err := r.timeToCatchUp(ctx, v)
	if err != nil {
		return nil, err
	}
	full, err := c.checkStarts(ctx, v, c.ids, verdict.Unsafe)
	if err != nil {
		return nil, err
	}
	r.report(v, times, full)
	r.tabulate(v, times)
	if err = c.tellCatchUp(ctx, v, r.harmed); err != nil {
		return nil, err
	}
	c.missMinISR(v, (*topic).replicated)
	if c.known.Controller == nil && c.known.Releases.Ask(snapshot.OnZooKeeper) == snapshot.Yes {
		miss(v, "the controller", `Restart it last, whatever its batch. To have it placed, add "get /controller" from the ZooKeeper shell, or use --bootstrap-server.`)
	} else if c.known.Controller == nil {
		v.Assumed = append(v.Assumed, "None of these brokers is the controller. If one is, restart it last.")
	}
	c.qualify(v, run)
	return v, nil
}

func (r *roll) isController(id kafka.BrokerID) bool {
	return r.known.Controller != nil && *r.known.Controller == id
}

// formBatches puts brokers together if they are in one rack and share no partition. Those that are
// down come first and then those that are behind, since nothing leans on them. The controller is last, so that it moves once.
func (r *roll) formBatches() {
	share, behind := map[[2]kafka.BrokerID]bool{}, map[kafka.BrokerID]bool{}
	for _, p := range r.partitions {
		for i, a := range p.Replicas {
			for _, b := range p.Replicas[:i] {
				share[[2]kafka.BrokerID{min(a, b), max(a, b)}] = true
			}
		}
		for _, id := range brokers.Without(r.awaited(p), p.Adding...) {
			behind[id] = true
		}
	}
	stage := func(id kafka.BrokerID) int {
		return slices.Index([]bool{slices.Contains(r.down, id), !r.isController(id), true}, true)
	}
	for _, id := range slices.SortedStableFunc(slices.Values(r.ids), func(a, b kafka.BrokerID) int {
		return cmp.Or(stage(a)-stage(b), cmp.Compare(r.rack(a), r.rack(b)))
	}) {
		at := slices.IndexFunc(r.batches, func(batch brokerList) bool {
			return stage(batch[0]) == stage(id) && r.rack(batch[0]) == r.rack(id) && !r.losesQuorum(append(slices.Clip(batch), id)) &&
				!slices.ContainsFunc(batch, func(other kafka.BrokerID) bool { return share[[2]kafka.BrokerID{min(id, other), max(id, other)}] })
		})
		if at < 0 {
			at, r.batches = len(r.batches), append(r.batches, nil)
		}
		r.batches[at] = append(r.batches[at], id)
	}
	inSync := func(batch brokerList) int {
		return slices.Index([]bool{slices.ContainsFunc(batch, func(id kafka.BrokerID) bool { return behind[id] }), true}, true)
	}
	slices.SortStableFunc(r.batches, func(a, b brokerList) int { return cmp.Or(stage(a[0])-stage(b[0]), inSync(a)-inSync(b)) })
	for n, batch := range r.batches {
		for _, id := range batch {
			r.batchOf[id] = n
		}
	}
}

// play restarts every batch in turn on the cluster as it is designed, and notes what is harmed all the same.
func (r *roll) play(ctx context.Context, v *verdict.Verdict) (sample, error) {
	whole, healed := r.recovered(r.partitions)
	run := sampleOf(healed, nil)
	if len(healed) > mostWhole {
		run = sampleOf(healed, func(p *partition) string {
			return whole.kind(p, func(id kafka.BrokerID) byte { // its turn among the replicas
				return byte(len(brokers.Where(p.Replicas, func(other kafka.BrokerID) bool { return r.batchOf[other] < r.batchOf[id] })))
			})
		})
	}
	b, err := whole.rebuild(ctx, run, r.ids)
	if err != nil {
		return run, err
	}
	defer b.close()
	harms := make([][]harm, len(run.members)) // by the place of the replica that was down
	inSync := script.Check{Conditions: []script.Condition{{Key: "offline"}, {Key: "under-replicated"}}}
	before := b.look()
	for n, batch := range r.batches {
		b.section("Batch %d.", n+1)
		b.do(ctx, fault(event.Stop, batch), b.notice())
		during := b.look()
		b.noteOutage(ctx, before, during)
		for i, p := range run.members {
			if harms[i] == nil {
				harms[i] = make([]harm, len(p.Replicas))
			}
			if at := slices.IndexFunc(p.Replicas, func(id kafka.BrokerID) bool { return r.batchOf[id] == n }); at >= 0 {
				harms[i][at] = fate{before: before[i], during: during[i]}.outage()
			}
		}
		started := b.session.Cluster().Now()
		b.do(ctx, fault(event.Start, batch), &script.WaitUntil{Check: inSync})
		r.rejoin = append(r.rejoin, b.session.Cluster().Now()-started)
		b.do(ctx, &script.Wait{Duration: 10 * time.Second}) // for every broker to hear of it
	}
	b.note(script.Subject{}, "lost")
	for i, p := range r.partitions {
		for at, h := range harms[run.of[i]] {
			if h != unharmed {
				r.harmed = append(r.harmed, injury{p, h, h, brokerList{healed[i].Replicas[at]}})
			}
		}
	}
	v.Scenario = b.scenario
	return run, b.failure(ctx)
}

// findPassing looks at the partitions that are short of replicas now, and tries each broker's stop on them.
func (r *roll) findPassing(ctx context.Context, v *verdict.Verdict) error {
	var doubtful []kafka.TopicPartition
	var first injury
	tried, designed := solo{}, len(r.harmed)
	for _, p := range r.partitions {
		if r.settled(p) {
			continue
		}
		asIs, err := tried.try(ctx, r.cluster, p, outage{})
		if err != nil {
			return err
		}
		if asIs.doubtful {
			doubtful = append(doubtful, p.ID)
		}
		if state, name := asIs.before.state, p.ID.Topic; state != unharmed {
			if r.ailing[name] == nil {
				r.ailing[name] = map[harm][]kafka.TopicPartition{}
			}
			r.ailing[name][state], first.partition = append(r.ailing[name][state], p.ID), cmp.Or(first.partition, p)
		}
		for _, id := range brokers.Without(p.Replicas, r.down...) {
			if in, err := tried.passing(ctx, r.cluster, p, outage{stop: brokerList{id}}); err != nil {
				return err
			} else if in.partition != nil {
				r.harmed = append(r.harmed, in)
			}
		}
	}
	missState(v, doubtful)
	if len(r.harmed) > 0 {
		first = r.harmed[0]
	}
	if designed > 0 || first.partition == nil {
		return nil
	}
	// The roll as designed harms nothing, so it is the first blocker that shows the answer.
	result, err := solo{}.try(ctx, r.cluster, first.partition, outage{stop: first.on})
	v.Scenario = result.scenario
	return err
}
