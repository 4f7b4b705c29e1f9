package isrsim

import (
	"context"
	"slices"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Partition refers to a partition by its name. While there is none, its calls fail with [kafka.ErrUnknownTopicOrPartition].
//
// Its requests go to the leader that the metadata store names, and are never
// retried. For a client that finds its own way, see [Cluster.StartProducer].
type Partition struct {
	cluster *Cluster
	to      engine.Target
}

// PartitionState is a partition at one moment, as the metadata store has it. Brokers
// may not have heard yet: for what one believes, see [Partition.Replica].
type PartitionState struct {
	Partition kafka.TopicPartition
	kafka.PartitionState
	// These are from the log of that leader, even if it is down, and -1 without a leader.
	HW, LEO, LogStart int64
	// LSO, the last stable offset, is the HW or else the start of the oldest open transaction. A read_committed consumer stops there.
	LSO int64
	// OfflineReplicas are those whose broker or log directory the controller knows to be down.
	OfflineReplicas []kafka.BrokerID
}

// Partition returns a handle, whether or not the partition exists.
func (c *Cluster) Partition(id kafka.TopicPartition) *Partition {
	return &Partition{c, engine.Target{Partition: id}}
}

// ID returns the partition's name.
func (p *Partition) ID() kafka.TopicPartition { return p.to.Partition }

// Via returns a handle whose requests go to one broker, leader or not, as those of a client with stale metadata do.
func (p *Partition) Via(id kafka.BrokerID) *Partition {
	return &Partition{p.cluster, engine.Target{Partition: p.ID(), Via: &id}}
}

// State returns the partition's state.
func (p *Partition) State() (state PartitionState, err error) {
	err = p.cluster.engine().Look(func() error {
		stored, err := p.cluster.engine().Partition(p.ID())
		if err == nil {
			state = p.cluster.partitionState(p.ID(), stored)
		}
		return err
	})
	return state, err
}

func (c *Cluster) partitionState(tp kafka.TopicPartition, stored *kafka.PartitionState) PartitionState {
	state := PartitionState{Partition: tp, PartitionState: cloneState(stored)}
	state.OfflineReplicas = c.engine().OfflineReplicas(tp, stored)
	state.LogStart, state.HW, state.LEO = c.engine().Offsets(tp, stored.Leader)
	state.LSO = c.engine().LastStable(tp, stored.Leader)
	return state
}

// cloneState returns a state that the user may change. The original is shared by the nodes.
func cloneState(shared *kafka.PartitionState) kafka.PartitionState {
	s := *shared
	all := slices.Concat(s.Replicas, s.ISR, s.ELR, s.LastKnownELR, s.Adding, s.Removing)
	for _, list := range [...]*[]kafka.BrokerID{&s.Replicas, &s.ISR, &s.ELR, &s.LastKnownELR, &s.Adding, &s.Removing} {
		if n := len(*list); n > 0 {
			*list, all = all[:n:n], all[n:]
		} else {
			*list = slices.Clip(*list)
		}
	}
	return s
}

// ElectPreferred makes the first replica the leader, and returns once that broker knows.
// Kafka refuses with [kafka.ErrElectionNotNeeded] or [kafka.ErrPreferredLeaderNotAvailable].
func (p *Partition) ElectPreferred(ctx context.Context) error {
	return p.cluster.engine().Elect(ctx, p.ID(), false)
}

// ElectUnclean gives a partition that has no leader any live replica, which may lack committed
// records. Kafka refuses with [kafka.ErrElectionNotNeeded] or [kafka.ErrEligibleLeadersNotAvailable].
func (p *Partition) ElectUnclean(ctx context.Context) error {
	return p.cluster.engine().Elect(ctx, p.ID(), true)
}
