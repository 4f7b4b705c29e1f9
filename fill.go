package isrsim

import (
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Fill is data that was there before the run began.
type Fill struct {
	Topic string
	// Partitions are the numbers of those to fill. Empty is all.
	Partitions []int
	// Bytes is how much each partition gets.
	Bytes int64
	// BatchBytes is the size of each batch, which holds one record. Zero is 16 KiB.
	BatchBytes int
	// Held gives some followers only so many of the bytes, rounded down to whole batches.
	Held map[kafka.BrokerID]int64
}

// Fill puts data on the disks of a partition's leader and of its followers in sync, in no time and next to no memory.
// Any other follower, and one that is stalled, gets only what Held gives it, and must fetch the rest as it would any records.
//
// No producer sent these records, so they count as neither sent nor acknowledged. Once committed, they count if they are lost.
func (c *Cluster) Fill(fill Fill) error { return c.engine().Fill(engine.Fill(fill)) }

// Stall keeps a broker from fetching some partitions, even after a restart, until [Cluster.Unstall] or [Cluster.Heal].
// It stands for a follower that is behind for a reason that is not known. The broker need not have the replicas yet.
func (c *Cluster) Stall(id kafka.BrokerID, partitions ...kafka.TopicPartition) error {
	return c.engine().Stall(id, partitions)
}

// Unstall lets a broker fetch some partitions again, or all if none is named.
func (c *Cluster) Unstall(id kafka.BrokerID, partitions ...kafka.TopicPartition) error {
	return c.engine().Unstall(id, partitions)
}
