package kraft

import (
	"maps"
	"slices"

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
	for _, id := range without(before, after...) {
		delete(x.hosted[id], tp)
	}
	for _, id := range without(after, before...) {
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

// The lists in a partition's state are shared, so these never change their arguments.

func without(list []kafka.BrokerID, ids ...kafka.BrokerID) []kafka.BrokerID {
	return filter(list, func(id kafka.BrokerID) bool { return !slices.Contains(ids, id) })
}

func filter(list []kafka.BrokerID, keep func(kafka.BrokerID) bool) []kafka.BrokerID {
	drop := func(id kafka.BrokerID) bool { return !keep(id) }
	switch {
	case !slices.ContainsFunc(list, keep):
		return nil
	case !slices.ContainsFunc(list, drop):
		return list
	}
	return slices.Clip(slices.DeleteFunc(slices.Clone(list), drop))
}

func union(a, b []kafka.BrokerID) []kafka.BrokerID {
	if extra := without(b, a...); len(extra) > 0 {
		return slices.Concat(a, extra)
	}
	return a
}

func sorted(list []kafka.BrokerID) []kafka.BrokerID { return slices.Sorted(slices.Values(list)) }

func containsAll(list, ids []kafka.BrokerID) bool { return len(without(ids, list...)) == 0 }
