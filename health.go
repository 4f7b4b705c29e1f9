package isrsim

import (
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// Health lists the partitions that are in trouble, in order, as the metadata store has them. Like
// Kafka's metrics, it counts a partition without a leader as offline and as nothing else.
type Health struct {
	// Offline has no leader that the store believes alive.
	Offline []kafka.TopicPartition
	// UnderMinISR refuses acks=all.
	UnderMinISR []kafka.TopicPartition
	// UnderReplicated has a replica out of its ISR. One that a move is adding does not count, from Kafka 2.4.
	UnderReplicated []kafka.TopicPartition
}

// Health looks at every partition, apart from those of internal topics that were created on first use.
func (c *Cluster) Health() Health {
	h := c.engine().Health()
	return Health{slices.Clone(h.Offline), slices.Clone(h.UnderMinISR), slices.Clone(h.UnderReplicated)}
}

// Advertised returns what a broker would tell a client of the partition, which may be long out of date. The
// broker need not hold a replica. The error is [kafka.ErrBrokerNotAvailable] if its port is closed, and
// [kafka.ErrUnknownTopicOrPartition] if it has not heard of the partition. It takes no time.
func (p *Partition) Advertised(id kafka.BrokerID) (kafka.PartitionState, error) {
	state, err := p.cluster.engine().Advertised(p.ID(), id)
	return cloneState(&state), err
}
