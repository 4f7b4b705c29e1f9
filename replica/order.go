package replica

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// inHashOrder lists an ISR as Scala's mutable hash set does, which for ids below 8 is by id.
// Kafka builds a grown ISR in a smaller table than a shrunk one.
func inHashOrder(isr []kafka.BrokerID, grown bool) []kafka.BrokerID {
	buckets := 16
	if grown {
		buckets = 8
	}
	for len(isr) >= buckets*3/4 {
		buckets *= 2
	}
	hash := func(id kafka.BrokerID) int { return int(id ^ id>>16) }
	return slices.SortedFunc(slices.Values(isr), func(a, b kafka.BrokerID) int {
		return cmp.Or(cmp.Compare(hash(a)%buckets, hash(b)%buckets), cmp.Compare(hash(a), hash(b)))
	})
}
