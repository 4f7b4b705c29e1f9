package isrsim

import (
	"context"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Partition refers to a partition by its name. While there is none, its calls fail with [kafka.ErrUnknownTopicOrPartition].
//
// Its requests go to the leader that the metadata store names, and are never
// retried. For a client that finds its own way, see [Cluster.StartProducer].
type Partition struct {
	cluster *Cluster
	id      kafka.TopicPartition
	via     *kafka.BrokerID
}

// PartitionState is a partition at one moment, as the metadata store has it. Brokers
// may not have heard yet: for what one believes, see [Partition.Replica].
type PartitionState struct {
	Partition kafka.TopicPartition
	kafka.PartitionState
	// These are from the log of that leader, even if it is down, and -1 without a leader.
	HW, LEO, LogStart int64
}

// Partition returns a handle, whether or not the partition exists.
func (c *Cluster) Partition(id kafka.TopicPartition) *Partition {
	return &Partition{cluster: c, id: id}
}

// ID returns the partition's name.
func (p *Partition) ID() kafka.TopicPartition { return p.id }

// Via returns a handle whose requests go to one broker, leader or not, as those of a client with stale metadata do.
func (p *Partition) Via(id kafka.BrokerID) *Partition { return &Partition{p.cluster, p.id, &id} }

// State returns the partition's state.
func (p *Partition) State() (state PartitionState, err error) {
	err = p.cluster.do(func(*driver.World) error {
		stored, err := p.stored()
		if err == nil {
			state = p.cluster.partitionState(p.id, stored)
		}
		return err
	})
	return state, err
}

func (c *Cluster) partitionState(tp kafka.TopicPartition, stored *kafka.PartitionState) PartitionState {
	state := PartitionState{Partition: tp, PartitionState: cloneState(stored), HW: -1, LEO: -1, LogStart: -1}
	if at, ok := c.findMachine(stored.Leader); ok {
		state.HW, state.LEO, state.LogStart = 0, 0, 0
		if l := c.machines[at].disk.Log(tp); l != nil {
			state.HW, state.LEO, state.LogStart = l.HighWatermark(), l.End(), l.Start()
		}
	}
	return state
}

// cloneState returns a state that the user may change. The original is shared by the nodes.
func cloneState(shared *kafka.PartitionState) kafka.PartitionState {
	s := *shared
	for _, list := range []*[]kafka.BrokerID{&s.Replicas, &s.ISR, &s.ELR, &s.LastKnownELR, &s.Adding, &s.Removing} {
		*list = slices.Clone(*list)
	}
	return s
}

// ElectPreferred makes the first replica the leader, and returns once that broker knows.
// Kafka refuses with [kafka.ErrElectionNotNeeded] or [kafka.ErrPreferredLeaderNotAvailable].
func (p *Partition) ElectPreferred(ctx context.Context) error { return p.elect(ctx, false) }

// ElectUnclean gives a partition that has no leader any live replica, which may lack committed
// records. Kafka refuses with [kafka.ErrElectionNotNeeded] or [kafka.ErrEligibleLeadersNotAvailable].
func (p *Partition) ElectUnclean(ctx context.Context) error { return p.elect(ctx, true) }

func (p *Partition) elect(ctx context.Context, unclean bool) error {
	c := p.cluster
	err := c.administer(ctx, func(_ *driver.World, done func(error)) error {
		_, err := p.stored()
		if err == nil {
			c.operator.Elect(p.id, unclean, done)
		}
		return err
	}, func(w *driver.World) bool {
		state := c.store.Image().Partition(p.id)
		return state == nil || c.allInformed(w, func(m *machine) bool {
			r := m.process.Replica(p.id)
			return m.id != state.Leader || r != nil && r.IsLeader()
		})
	})
	if err != nil {
		return fmt.Errorf("elect a leader of %v: %w", p.id, err)
	}
	return nil
}

func (p *Partition) stored() (*kafka.PartitionState, error) {
	if state := p.cluster.store.Image().Partition(p.id); state != nil {
		return state, nil
	}
	topic, err := p.cluster.Topic(p.id.Topic).stored()
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w: there is no partition %v: the topic has 0 to %d", kafka.ErrUnknownTopicOrPartition, p.id, topic.Partitions-1)
}

// target returns where a request goes, which is [kafka.NoBroker] if there is no leader.
func (p *Partition) target() (kafka.BrokerID, error) {
	state, err := p.stored()
	switch {
	case err != nil:
		return kafka.NoBroker, err
	case p.via == nil:
		return state.Leader, nil
	}
	_, err = p.cluster.machine(*p.via)
	return *p.via, err
}

// refusal describes a request that ended with one of Kafka's errors, and is nil for [kafka.NoError].
func (p *Partition) refusal(action string, broker kafka.BrokerID, code kafka.Error) error {
	switch {
	case code == kafka.NoError:
		return nil
	case broker == kafka.NoBroker:
		return fmt.Errorf("%s %v: %w", action, p.id, code)
	}
	return fmt.Errorf("%s %v on broker %v: %w", action, p.id, broker, code)
}
