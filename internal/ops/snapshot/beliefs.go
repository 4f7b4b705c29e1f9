package snapshot

import (
	"slices"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Beliefs is where the nodes of a simulated cluster act on what the metadata store no longer says. No paste shows it.
type Beliefs struct {
	// Store is "down" or "paused", or empty if the metadata store is at work.
	Store string
	// Misdirecting has the brokers that tell clients of wrong leaders.
	Misdirecting []Misdirection
	// StaleLeaders has the partitions whose leader knows an older version of their znode.
	StaleLeaders []StaleLeader
	// StaleReaders has the consumers that read from a follower outside the ISR.
	StaleReaders []StaleReader
}

// Misdirection is what one broker has wrong. Named is the leader that it gives for the first of the partitions.
type Misdirection struct {
	Broker, Named kafka.BrokerID
	Partitions    []kafka.TopicPartition
}

// StaleLeader is the state of a partition as its leader knows it.
type StaleLeader struct {
	Partition kafka.TopicPartition
	Believed  *kafka.PartitionState
}

// StaleReader is a group that reads a partition from a follower. Behind is from that follower's HW to the leader's.
type StaleReader struct {
	Group     string
	Partition kafka.TopicPartition
	Follower  kafka.BrokerID
	Behind    int64
	// Consumers are those of the group that run.
	Consumers []engine.Consume
}

func examineBeliefs(c *engine.Cluster) (b Beliefs) {
	if state := c.World().State(kafka.Quorum); state != driver.Running {
		b.Store = state.String()
	}
	if b.StaleReaders = staleReaders(c); b.Store == "" && c.Settled() {
		b.Misdirecting = misdirections(c)
		if c.Setup().Profile.Metadata() == kafka.ZooKeeper {
			b.StaleLeaders = staleLeaders(c)
		}
	}
	return b
}

func misdirections(c *engine.Cluster) (all []Misdirection) {
	stored := c.UsersImage()
	seen := map[*metadata.Image]Misdirection{c.Store().Image(): {}} // most brokers share one
	for _, m := range c.Machines() {
		if c.World().State(m.ID) != driver.Running || !m.Process.Listening() {
			continue
		}
		image := m.Process.Image()
		wrong, ok := seen[image]
		if !ok {
			wrong = compareLeaders(stored, image)
			seen[image] = wrong
		}
		if wrong.Broker = m.ID; wrong.Partitions != nil {
			all = append(all, wrong)
		}
	}
	return all
}

func compareLeaders(stored, believed *metadata.Image) (wrong Misdirection) {
	for tp, state := range stored.Partitions() {
		named := kafka.NoBroker
		if known := believed.Partition(tp); known != nil {
			named = known.Leader
		}
		if named != state.Leader && stored.AliveEpoch(state.Leader) != kafka.NoEpoch {
			if wrong.Partitions == nil {
				wrong.Named = named
			}
			wrong.Partitions = append(wrong.Partitions, tp)
		}
	}
	return wrong
}

// staleLeaders leaves out a leader that the controller cannot reach, since news may be waiting for it.
func staleLeaders(c *engine.Cluster) (stale []StaleLeader) {
	for tp, state := range c.Store().Image().Partitions() {
		m := c.FindMachine(state.Leader)
		if m == nil {
			continue
		}
		if r := m.Process.Replica(tp); r != nil && r.IsLeader() && r.State().PartitionEpoch < state.PartitionEpoch && c.Informed(m) {
			stale = append(stale, StaleLeader{tp, r.State()})
		}
	}
	return stale
}

func staleReaders(c *engine.Cluster) (stale []StaleReader) {
	c.EachFollowerRead(func(group string, tp kafka.TopicPartition, follower kafka.BrokerID) {
		if state := c.Store().Image().Partition(tp); state != nil && !slices.Contains(state.ISR, follower) {
			_, committed, _ := c.Offsets(tp, state.Leader)
			if _, hw, _ := c.Offsets(tp, follower); hw < committed {
				stale = append(stale, StaleReader{group, tp, follower, committed - hw, c.RunningConsumers(group)})
			}
		}
	})
	return stale
}
