package kraft

import (
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/kafka"
)

// index finds the partitions that an event concerns, so that it costs nothing for the others.
type index struct {
	partitions int
	hosted     map[kafka.BrokerID]partitionSet // as a replica, or in the ELR, where a move can leave one that it removed
	leading    map[kafka.BrokerID]int
	leaderless partitionSet
	imbalanced partitionSet // not led by their first replica
}

func newIndex() index {
	return index{
		hosted: map[kafka.BrokerID]partitionSet{}, leading: map[kafka.BrokerID]int{},
		leaderless: partitionSet{}, imbalanced: partitionSet{},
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
	for _, id := range brokers.Without(before, after...) {
		delete(x.hosted[id], tp)
	}
	for _, id := range brokers.Without(after, before...) {
		if x.hosted[id] == nil {
			x.hosted[id] = partitionSet{}
		}
		x.hosted[id].set(tp, true)
	}
	x.leaderless.set(tp, state != nil && state.Leader == kafka.NoBroker)
	x.imbalanced.set(tp, state != nil && state.Leader != state.Replicas[0])
}

type partitionSet map[kafka.TopicPartition]struct{}

func (s partitionSet) set(tp kafka.TopicPartition, member bool) {
	if member {
		s[tp] = struct{}{}
	} else {
		delete(s, tp)
	}
}

func (s partitionSet) sorted() []kafka.TopicPartition {
	return slices.SortedFunc(maps.Keys(s), kafka.TopicPartition.Compare)
}

// union keeps the order, and returns a itself if b adds nothing.

func union(a, b []kafka.BrokerID) []kafka.BrokerID {
	if extra := brokers.Without(b, a...); len(extra) > 0 {
		return slices.Concat(a, extra)
	}
	return a
}
