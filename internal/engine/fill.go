package engine

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// FillBatchBytes is the default size of filler's batches, and that of a producer's batch.size.
const FillBatchBytes = 16 << 10

// Fill has the fields of isrsim.Fill.
type Fill struct {
	Topic      string
	Partitions []int
	Bytes      int64
	BatchBytes int
	Held       map[kafka.BrokerID]int64
}

// fillIDs numbers all the filler of a cluster.
type fillIDs struct {
	source client.Source
	left   int64
}

// filling is one partition's part in a [Fill].
type filling struct {
	leader    *replica.Partition
	followers []*replica.Partition
	held      []int64
	machines  []*Machine // of them all
}

// Fill gives partitions data that was there before, in no time.
func (c *Cluster) Fill(f Fill) error {
	f.Partitions, f.Held, f.BatchBytes = slices.Clone(f.Partitions), maps.Clone(f.Held), cmp.Or(f.BatchBytes, FillBatchBytes)
	if err := limit.CheckFill(f.Bytes, f.BatchBytes); err != nil {
		return asInvalid(err)
	}
	return c.act(func(c *Cluster) error {
		all, err := c.planFill(f)
		if err != nil {
			return fmt.Errorf("fill topic %.260q: %w", f.Topic, err)
		}
		for _, one := range all {
			c.fill(f, one)
		}
		return nil
	})
}

// planFill finds every mistake before any log is changed.
func (c *Cluster) planFill(f Fill) (all []filling, err error) {
	topic, err := c.Topic(f.Topic)
	if err != nil {
		return nil, err
	}
	numbers := slices.Compact(slices.Sorted(slices.Values(f.Partitions)))
	for n := 0; len(f.Partitions) == 0 && n < topic.Partitions; n++ {
		numbers = append(numbers, n)
	}
	var segments int64
	for _, n := range numbers {
		one, err := c.planFilling(f, PartitionOf(f.Topic, n))
		if err != nil {
			return nil, err
		}
		segmentBytes := max(min(one.leader.Config().SegmentBytes, math.MaxInt32), f.BatchBytes)
		if segments += f.Bytes / int64(segmentBytes) * int64(len(one.machines)); segments > limit.Batches {
			return nil, Invalid("that is more than the limit of %d segments: raise segment.bytes", limit.Batches)
		}
		all = append(all, one)
	}
	return all, needMemory(segments * limit.SegmentBytes)
}

func (c *Cluster) planFilling(f Fill, tp kafka.TopicPartition) (one filling, err error) {
	state, err := c.Partition(tp)
	if err != nil {
		return one, err
	}
	running := func(id kafka.BrokerID) (*Machine, *replica.Partition) {
		if m := c.FindMachine(id); m != nil && c.world.State(id) == driver.Running && slices.Contains(state.Replicas, id) {
			return m, m.Process.Replica(tp)
		}
		return nil, nil
	}
	m, leader := running(state.Leader)
	if leader == nil || !leader.IsLeader() {
		return one, Invalid("%v has no leader that is at work", tp)
	}
	one.leader, one.machines = leader, []*Machine{m}
	for _, id := range state.Replicas {
		held, listed := f.Held[id]
		m, follower := running(id)
		switch {
		case id == state.Leader || !listed && (follower == nil || m.stalls[tp] || !slices.Contains(state.ISR, id)):
		case follower != nil && !follower.IsLeader() && follower.Level(leader):
			if !listed {
				held = f.Bytes
			}
			one.followers, one.held, one.machines = append(one.followers, follower), append(one.held, held), append(one.machines, m)
		case listed:
			return one, Invalid("broker %v can hold a part of %v only if it is running and has all that the leader had before", id, tp)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(f.Held)) {
		switch held := f.Held[id]; {
		case id == state.Leader || !slices.Contains(state.Replicas, id):
			return one, Invalid("held names broker %v, which is no follower of %v", id, tp)
		case held < 0 || held > f.Bytes:
			return one, Invalid("broker %v can hold from 0 to %s, not %d bytes", id, phrase.ExactSize(f.Bytes), held)
		}
	}
	return one, nil
}

func (c *Cluster) fill(f Fill, one filling) {
	ids, count := &c.fillIDs, (f.Bytes+int64(f.BatchBytes)-1)/int64(f.BatchBytes)
	if ids.left < count {
		*ids = fillIDs{client.Source{ID: c.clients.NewSource()}, limit.FillRecords}
	}
	ids.left -= count
	for _, m := range one.machines {
		m.Process.Filling(one.leader.Name())
	}
	one.leader.Fill(c.world.Now(), replica.Filler{First: ids.source.Take(int(count)), Bytes: f.Bytes, BatchBytes: int32(f.BatchBytes)}, one.followers, one.held)
	for _, m := range one.machines {
		m.Process.Filled(one.leader.Name())
	}
}
