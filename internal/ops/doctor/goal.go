package doctor

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// goal is what the fixes of a cause are for. Without reached, it is that the doctor no longer finds that cause.
type goal struct {
	says    string
	reached func(view, *Finding) bool
	// yields is set if another cause may stand in its way, so that a fix has done its part once its own cause is gone.
	yields bool
}

var (
	inSync    = goal{"in sync", view.inSync, true}
	moveEnded = goal{"the move is over", view.moveEnded, true}
	writable  = goal{says: "acks=all works", reached: func(v view, f *Finding) bool { return v.writable(f.subject()) }}

	goals = map[string]goal{
		NoLeader:    {says: "a leader is elected", reached: func(v view, f *Finding) bool { return v.led(f.Partition) }},
		UnderMinISR: writable, GroupsStopped: writable,
		UnderReplicated: inSync, StaleReads: inSync, DiskFull: inSync, DiskFailed: inSync, DiskTooSmall: inSync,
		TargetDown: moveEnded, ReplicaDown: moveEnded, CannotFetch: moveEnded, PlanUnnoticed: moveEnded,
		RetargetedMove: moveEnded, ThrottleTooLow: moveEnded, LargeBacklog: moveEnded,
		DeletionWaits:    {says: "the topic is deleted", reached: func(v view, f *Finding) bool { return v.image.Topic(f.Partition.Topic) == nil }},
		StoreDown:        {says: "the metadata store is at work"},
		StaleLeader:      {says: "the leader knows its partition's state"},
		StaleMetadata:    {says: "the broker names the right leaders"},
		LeftoverThrottle: {says: "no throttle is left"},
	}
)

func goalOf(f *Finding) goal {
	if f.notBegun {
		return goal{says: "the broker is up", reached: func(v view, f *Finding) bool { return len(brokers.Keep(f.Brokers, v.serves)) == len(f.Brokers) }}
	}
	if f.Cause == Undecided && f.Candidates != nil {
		return goals[f.Candidates[0]] // its last resort is the fix of that cause
	}
	return goals[f.Cause]
}

// view is a copy at one moment. It may be used only inside [engine.Cluster.Inspect].
type view struct {
	c       *engine.Cluster
	image   *metadata.Image
	planned map[kafka.TopicPartition]bool
}

func viewOf(c *engine.Cluster) view {
	v := view{c, c.Store().Image(), map[kafka.TopicPartition]bool{}}
	if store, ok := c.Store().(*zk.Store); ok {
		moves, _ := store.Plan()
		for _, move := range moves {
			v.planned[move.Partition] = true
		}
	}
	return v
}

// serves reports whether a broker is at work. The store goes on listing one for a while after it has died.
func (v view) serves(id kafka.BrokerID) bool {
	return v.image.AliveEpoch(id) != kafka.NoEpoch && v.c.World().State(id) == driver.Running
}

func (v view) led(tp kafka.TopicPartition) bool {
	state := v.image.Partition(tp)
	if state == nil || !v.serves(state.Leader) {
		return false
	}
	r := v.c.FindMachine(state.Leader).Process.Replica(tp)
	return r != nil && r.IsLeader()
}

func (v view) writable(tp kafka.TopicPartition) bool {
	if !v.led(tp) {
		return false
	}
	state := v.image.Partition(tp)
	least := v.c.FindMachine(state.Leader).Process.Replica(tp).Config().MinInsyncReplicas
	if v.c.Setup().Profile.Has(rule.MinISRCapped) {
		least = min(least, len(state.Replicas))
	}
	return len(brokers.Keep(state.ISR, v.serves)) >= least
}

// inSync reports whether a finding's brokers are in the ISR of its partition or, if it has none, of all theirs.
func (v view) inSync(f *Finding) bool {
	holds := func(tp kafka.TopicPartition, state *kafka.PartitionState) bool {
		ids := brokers.Within(f.Brokers, state.Replicas)
		return ids == nil || brokers.Subset(ids, state.ISR) && v.led(tp)
	}
	if slices.ContainsFunc(f.Brokers, func(id kafka.BrokerID) bool { return !v.serves(id) }) {
		return false
	}
	if f.Partition.Topic != "" {
		state := v.image.Partition(f.Partition)
		return state == nil || holds(f.Partition, state)
	}
	for tp, state := range v.image.Partitions() {
		if !holds(tp, state) {
			return false
		}
	}
	return true
}

func (v view) moveEnded(f *Finding) bool {
	state := v.image.Partition(f.Partition)
	return state == nil || !v.planned[f.Partition] && len(state.Adding)+len(state.Removing) == 0
}

// awaited returns the replicas that must be in sync for a finding's goal.
func awaited(f *Finding, state *kafka.PartitionState) []kafka.BrokerID {
	if f.Brokers == nil || goalOf(f).says == moveEnded.says {
		return brokers.Without(state.Replicas, state.Removing...)
	}
	return brokers.Within(f.Brokers, state.Replicas)
}

// lag returns how many offsets a replica is behind the longest log of its partition.
func (v view) lag(tp kafka.TopicPartition, id kafka.BrokerID) (lag int64) {
	_, _, own := v.c.Offsets(tp, id)
	for _, other := range v.image.Partition(tp).Replicas {
		_, _, leo := v.c.Offsets(tp, other)
		lag = max(lag, leo-max(own, 0))
	}
	return lag
}

// distance falls as some findings come nearer to their goals.
func (v view) distance(findings []*Finding) (sum int64) {
	add := func(f *Finding, tp kafka.TopicPartition, state *kafka.PartitionState) {
		for _, id := range brokers.Without(awaited(f, state), state.ISR...) {
			sum += 1 + v.lag(tp, id)
		}
	}
	for _, f := range findings {
		if state := v.image.Partition(f.subject()); state != nil {
			add(f, f.subject(), state)
		} else if f.Partition.Topic == "" {
			for tp, state := range v.image.Partitions() {
				add(f, tp, state)
			}
		}
	}
	return sum
}
