// Package brokers treats lists of broker ids as sets that keep their order.
// Lists are shared between nodes and events, so no function changes its arguments.
// A list that it returns is new, or nil if it is empty, unless the function says otherwise.
package brokers

import (
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// Where returns the ids of which something holds.
func Where(ids []kafka.BrokerID, holds func(kafka.BrokerID) bool) (kept []kafka.BrokerID) {
	for _, id := range ids {
		if holds(id) {
			kept = append(kept, id)
		}
	}
	return slices.Clip(kept)
}

// Keep is [Where], but returns ids itself if it holds of them all. That spares a large cluster a list for each partition.
func Keep(ids []kafka.BrokerID, holds func(kafka.BrokerID) bool) []kafka.BrokerID {
	if slices.ContainsFunc(ids, func(id kafka.BrokerID) bool { return !holds(id) }) {
		return Where(ids, holds)
	}
	return ids
}

// Without returns the ids that are not among the others.
func Without(ids []kafka.BrokerID, others ...kafka.BrokerID) []kafka.BrokerID {
	return Where(ids, func(id kafka.BrokerID) bool { return !slices.Contains(others, id) })
}

// Within returns the ids that are among the others.
func Within(ids, others []kafka.BrokerID) []kafka.BrokerID {
	return Where(ids, func(id kafka.BrokerID) bool { return slices.Contains(others, id) })
}

// Sorted returns the ids of some lists, in order and each once.
func Sorted(lists ...[]kafka.BrokerID) []kafka.BrokerID {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Subset reports whether each of some ids is among all.
func Subset(some, all []kafka.BrokerID) bool {
	return !slices.ContainsFunc(some, func(id kafka.BrokerID) bool { return !slices.Contains(all, id) })
}

// Same reports whether two lists have the same ids, in any order.
func Same(a, b []kafka.BrokerID) bool { return Subset(a, b) && Subset(b, a) }
