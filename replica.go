package isrsim

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/engine"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// ReplicaState is one broker's copy of a partition at one moment. No client of a real cluster could see all this.
type ReplicaState struct {
	Partition kafka.TopicPartition
	Broker    kafka.BrokerID

	LogStart, HW, LEO int64
	// LSO is the last stable offset, as this replica would work it out.
	LSO int64
	// Flushed is the offset below which a power loss takes nothing.
	Flushed int64
	Bytes   int64
	// Dir is the log directory that has it, from 1, or 0 if there is no log.
	Dir int
	// Epochs is the leader epoch cache, which is empty before Kafka 0.11.
	Epochs []log.EpochStart
	// Segments are the log's files. Their entries are shared with it, and must not be changed.
	Segments []log.Segment

	// Believes is the last state that the broker acted on, which may be long out of
	// date. It is nil if the broker is down or has been given no role.
	Believes *kafka.PartitionState
	// If the broker believes that it leads, Followers is what it knows of the others,
	// and WaitingProduces is how many produces wait for them.
	Followers       []isr.Progress
	WaitingProduces int
	// Proposed is the ISR that it has asked for, while it waits for the answer.
	Proposed []kafka.BrokerID
}

// Len returns how many records the log has, without transactions' markers. On a compacted topic that may be far fewer than it has offsets.
func (s ReplicaState) Len() (n int64) {
	for _, segment := range s.Segments {
		n += countRecords(segment.Entries, s.LogStart)
	}
	return n
}

func countRecords(entries []log.Entry, from int64) (n int64) {
	for _, e := range entries {
		if _, marker := e.Batch.Marker(); !marker {
			for _, count := range e.Runs(from) {
				n += int64(count)
			}
		}
	}
	return n
}

// Replica returns a broker's copy of the partition. Of a broker that is down it tells what the disk and the page cache hold.
func (p *Partition) Replica(id kafka.BrokerID) (state ReplicaState, err error) {
	err = p.cluster.engine().Look(func() error {
		m, err := p.cluster.engine().Machine(id)
		if err != nil {
			return err
		}
		state = ReplicaState{Partition: p.ID(), Broker: id}
		l := m.Disk.Log(p.ID())
		if l == nil {
			return p.checkAssigned(id)
		}
		state.LogStart, state.HW, state.LEO = l.Start(), l.HighWatermark(), l.End()
		state.LSO = l.LastStable()
		state.Flushed, state.Bytes, state.Dir = m.Disk.OnDisk(p.ID(), p.cluster.engine().World().Now()), l.Size(), m.Disk.DirOf(p.ID())
		state.Epochs, state.Segments = l.Epochs(), l.Segments()

		r := m.Process.Replica(p.ID())
		if p.cluster.engine().World().State(id) == driver.Down || r == nil || r.State() == nil {
			return nil
		}
		state.Believes = new(cloneState(r.State()))
		if r.IsLeader() {
			state.Followers, state.WaitingProduces = r.Tracker().Followers(), r.Purgatory().Len()
			if proposal := r.Proposal(); proposal != nil {
				state.Proposed = slices.Clone(proposal.ISR)
			}
		}
		return nil
	})
	return state, err
}

// checkAssigned tells a replica whose log is gone or not yet made, which counts as empty, from a broker that has no replica.
func (p *Partition) checkAssigned(id kafka.BrokerID) error {
	state, err := p.cluster.engine().Partition(p.ID())
	if err == nil && !slices.Contains(state.Replicas, id) {
		return fmt.Errorf("%w: broker %v has no replica of %v: brokers %s have",
			kafka.ErrUnknownTopicOrPartition, id, p.ID(), kafka.FormatBrokers(state.Replicas))
	}
	return err
}

// Records returns the whole of a broker's log, committed or not. Unlike [Partition.Fetch]
// it looks straight at the disk, takes no time, and does not count as reading.
func (p *Partition) Records(id kafka.BrokerID) ([]Record, error) {
	state, err := p.Replica(id)
	if n := state.Len(); n > limit.Unpacked {
		return nil, engine.Invalid("the log has %d records, and the limit is %d: read it with Fetch", n, limit.Unpacked)
	}
	if err != nil {
		return nil, err
	}
	var lists [][]log.Entry
	for _, segment := range state.Segments {
		lists = append(lists, segment.Entries)
	}
	return unpack(state.LogStart, lists...)
}
