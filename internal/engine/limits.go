package engine

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/kafka"
)

// usage holds a whole cluster to the limits of package limit. To count is slow, so
// it keeps upper bounds, and counts only when one of them has passed its limit.
type usage struct {
	bound   size
	pending size // asked for, and not yet answered

	maxBatches int
	spare      int // appends until the batches are counted again

	memory memory.Meter
}

type size struct{ partitions, replicas int64 }

func (s size) plus(other size) size {
	return size{s.partitions + other.partitions, s.replicas + other.replicas}
}

func (s size) check() error { return limit.CheckSize(s.partitions, s.replicas) }

// reserve refuses growth past the limits.
func (c *Cluster) reserve(more size) error {
	u := &c.usage
	if u.bound.plus(more).check() != nil {
		u.bound = u.pending
		for _, state := range c.store.Image().Partitions() {
			u.bound = u.bound.plus(size{1, int64(len(state.Replicas))})
		}
	}
	if err := u.bound.plus(more).check(); err != nil {
		return asInvalid(err)
	}
	u.bound = u.bound.plus(more)
	return nil
}

// reserveMoves is reserve for the replicas that a plan adds, beside which the old ones stay for a while.
func (c *Cluster) reserveMoves(moves []kafka.Move) error {
	var more size
	for _, move := range moves {
		if len(move.Replicas) > limit.Brokers {
			return Invalid("the plan gives %v %d replicas, and the limit is %d brokers", move.Partition, len(move.Replicas), limit.Brokers)
		}
		state := c.store.Image().Partition(move.Partition)
		for _, id := range move.Replicas {
			if state != nil && !slices.Contains(state.Replicas, id) {
				more.replicas++
			}
		}
	}
	return c.reserve(more)
}

// grow makes a request for new partitions, unless they would pass the limits.
func (c *Cluster) grow(partitions, factor int, done func(error), request func(done func(error))) {
	u, more := &c.usage, size{int64(partitions), int64(partitions) * int64(factor)}
	if err := c.reserve(more); err != nil {
		done(fmt.Errorf("%w: %w", kafka.ErrInvalidPartitions, err))
		return
	}
	u.pending = u.pending.plus(more)
	request(func(err error) {
		u.pending = u.pending.plus(size{-more.partitions, -more.replicas})
		done(err)
	})
}

// SetMaxBatches lowers a limit that would take a test gigabytes to reach.
func (c *Cluster) SetMaxBatches(n int) {
	c.Inspect(func() { c.usage.maxBatches, c.usage.spare = n, n })
}

// needMemory refuses a call that would take more memory than the machine has left. That does not repeat,
// so it must be the error of the [call] itself, which keeps it out of the journal.
func needMemory(bytes int64) error { return asInvalid(memory.Before(bytes)) }

// roomFor is needMemory for new partitions. Those that may be past a limit are left to grow, which names it.
func (c *Cluster) roomFor(partitions, factor int) error {
	more := size{int64(partitions), int64(partitions) * int64(factor)}
	if withinLimits := c.usage.bound.plus(more).check() == nil; withinLimits {
		return needMemory(more.partitions*limit.PartitionBytes + more.replicas*limit.ReplicaBytes)
	}
	return nil
}

// eventBytes is about the most that a cluster grows by for one event, apart from its records' bytes.
const eventBytes = 2048

// checkMemory closes a cluster that is about to outgrow the machine. Whatever grows emits events.
func (c *Cluster) checkMemory() {
	if err := memory.Need(0); err != nil {
		c.driver.Guard(func() error {
			return fmt.Errorf("%w: use fewer partitions, brokers or clients, or lower retention.ms or retention.bytes", err)
		})
	}
}

// checkLogs closes a cluster whose logs pass the limit on batches. No check of a call could
// tell, since it depends on retention and on how long the loads are left to run.
func (c *Cluster) checkLogs() {
	u := &c.usage
	u.spare = u.maxBatches / 16
	c.driver.Guard(func() error {
		held := 0
		for _, m := range c.machines {
			held += m.Disk.Batches()
		}
		if held > u.maxBatches {
			return fmt.Errorf("its logs hold more than the limit of %d batches: raise batch, or lower retention.ms or retention.bytes", u.maxBatches)
		}
		return nil
	})
}
