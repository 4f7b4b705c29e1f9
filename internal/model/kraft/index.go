package kraft

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/kafka"
)

// index finds the partitions that an event concerns, so that it costs nothing for the others.
type index struct {
	partitions int
	hosted     map[kafka.BrokerID]partmap.Set // as a replica, or in the ELR, where a move can leave one that it removed
	leading    map[kafka.BrokerID]int
	leaderless partmap.Set
	imbalanced partmap.Set // not led by their first replica
}

func newIndex() index {
	return index{
		hosted: map[kafka.BrokerID]partmap.Set{}, leading: map[kafka.BrokerID]int{},
		leaderless: partmap.Set{}, imbalanced: partmap.Set{},
	}
}

// update takes a change of state. old is nil for a new partition, and state for a deleted one.
func (x *index) update(tp kafka.TopicPartition, old, state *kafka.PartitionState) {
	var before, after []kafka.BrokerID
	if old != nil {
		before = union(old.Replicas, old.ELR)
		x.partitions--
		x.leading[old.Leader]--
	}
	if state != nil {
		after = union(state.Replicas, state.ELR)
		x.partitions++
		x.leading[state.Leader]++
	}
	for _, id := range before {
		if !slices.Contains(after, id) {
			x.hosted[id].Put(tp, false)
		}
	}
	for _, id := range after {
		if x.hosted[id] == nil {
			x.hosted[id] = partmap.Set{}
		}
		if !slices.Contains(before, id) {
			x.hosted[id].Put(tp, true)
		}
	}
	x.leaderless.Put(tp, state != nil && state.Leader == kafka.NoBroker)
	x.imbalanced.Put(tp, state != nil && state.Leader != state.Replicas[0])
}

// union keeps the order, and returns a itself if b adds nothing.
func union(a, b []kafka.BrokerID) []kafka.BrokerID {
	if extra := brokers.Without(b, a...); len(extra) > 0 {
		return slices.Concat(a, extra)
	}
	return a
}
