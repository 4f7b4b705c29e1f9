package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/observe/checker"
	"github.com/isrsim/isrsim/internal/observe/metrics"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Look calls f with the world stopped, unless the cluster is closed. The journal does not
// see f, so on the manual clock f must change nothing: for that there is [Cluster.act].
func (c *Cluster) Look(f func() error) (err error) {
	if closed := c.driver.Do(func(*driver.World) { err = f() }); closed != nil {
		return closed
	}
	return err
}

// Inspect is [Cluster.Look] for a question that a closed cluster can answer too.
func (c *Cluster) Inspect(f func()) {
	c.driver.Inspect(func(*driver.World) {
		c.inspecting.Lock()
		defer c.inspecting.Unlock()
		f()
	})
}

// The rest of this file may be called only inside Look or Inspect.

// World returns the processes and the network.
func (c *Cluster) World() *driver.World { return c.world }

// Store returns the metadata store.
func (c *Cluster) Store() control.Store { return c.store }

// Clients returns the node in which every client runs.
func (c *Cluster) Clients() *client.Node { return c.clients }

// Checker returns the ledger of what has become of the records.
func (c *Cluster) Checker() *checker.Checker { return c.checker }

// Metrics returns the counts that are kept from the events.
func (c *Cluster) Metrics() *metrics.Metrics { return c.metrics }

// Events counts the events so far.
func (c *Cluster) Events() uint64 { return c.events }

// Digest returns the hash of every event so far, or "" after [Cluster.Forget].
func (c *Cluster) Digest() string {
	if c.digest == nil {
		return ""
	}
	return c.digest.String()
}

// Time returns the time on the clock, which stands still once the cluster has closed.
func (c *Cluster) Time() time.Duration {
	if c.endedAt >= 0 {
		return c.endedAt
	}
	return c.driver.Now()
}

// Machines returns every broker, by id.
func (c *Cluster) Machines() []*Machine { return c.machines }

// Machine returns one broker, or an error that names those there are.
func (c *Cluster) Machine(id kafka.BrokerID) (*Machine, error) {
	if m := c.FindMachine(id); m != nil {
		return m, nil
	}
	return nil, Invalid("there is no broker %v: the brokers are %s", id, kafka.FormatBrokers(c.ids()))
}

// FindMachine returns one broker, or nil.
func (c *Cluster) FindMachine(id kafka.BrokerID) *Machine {
	if at, ok := c.placeOf(id); ok {
		return c.machines[at]
	}
	return nil
}

func (c *Cluster) placeOf(id kafka.BrokerID) (int, bool) {
	return slices.BinarySearchFunc(c.machines, id, func(m *Machine, id kafka.BrokerID) int { return cmp.Compare(m.ID, id) })
}

func (c *Cluster) ids() []kafka.BrokerID {
	ids := make([]kafka.BrokerID, len(c.machines))
	for i, m := range c.machines {
		ids[i] = m.ID
	}
	return ids
}

// Topic returns a topic as the store has it.
func (c *Cluster) Topic(name string) (*metadata.Topic, error) {
	if topic := c.store.Image().Topic(name); topic != nil {
		return topic, nil
	}
	return nil, fmt.Errorf("%w: there is no topic %.260q", kafka.ErrUnknownTopicOrPartition, name)
}

// Partition returns a partition's state as the store has it, which the nodes share.
func (c *Cluster) Partition(tp kafka.TopicPartition) (*kafka.PartitionState, error) {
	if state := c.store.Image().Partition(tp); state != nil {
		return state, nil
	}
	topic, err := c.Topic(tp.Topic)
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w: there is no partition %v: the topic has 0 to %d", kafka.ErrUnknownTopicOrPartition, tp, topic.Partitions-1)
}

// Offsets reads a broker's log, even if the broker is down. They are 0 if it has no log, and -1 if there is no such broker.
func (c *Cluster) Offsets(tp kafka.TopicPartition, id kafka.BrokerID) (start, hw, leo int64) {
	m := c.FindMachine(id)
	if m == nil {
		return -1, -1, -1
	}
	if l := m.Disk.Log(tp); l != nil {
		return l.Start(), l.HighWatermark(), l.End()
	}
	return 0, 0, 0
}
