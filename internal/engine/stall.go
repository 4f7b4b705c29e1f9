package engine

import (
	"maps"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Stall keeps a broker from fetching some partitions.
func (c *Cluster) Stall(id kafka.BrokerID, partitions []kafka.TopicPartition) error {
	if len(partitions) == 0 {
		return Invalid("a stall needs the partitions that broker %v is not to fetch", id)
	}
	return c.changeStalls(id, slices.Clone(partitions), true)
}

// Unstall ends a broker's stalls of some partitions, or of all if none is named.
func (c *Cluster) Unstall(id kafka.BrokerID, partitions []kafka.TopicPartition) error {
	return c.changeStalls(id, slices.Clone(partitions), false)
}

func (c *Cluster) changeStalls(id kafka.BrokerID, partitions []kafka.TopicPartition, stalled bool) error {
	return c.onBroker(id, func(c *Cluster, m *Machine) error {
		for _, tp := range partitions {
			if _, err := c.Partition(tp); err != nil {
				return err
			}
		}
		c.world.Emit(&event.Stalled{Broker: id, Partitions: partitions, Ended: !stalled})
		if len(partitions) == 0 {
			c.endStalls(m)
		}
		for _, tp := range partitions {
			c.setStall(m, tp, stalled)
		}
		return nil
	})
}

func (c *Cluster) endStalls(m *Machine) {
	for _, tp := range slices.SortedFunc(maps.Keys(m.stalls), kafka.TopicPartition.Compare) {
		c.setStall(m, tp, false)
	}
}

func (c *Cluster) setStall(m *Machine, tp kafka.TopicPartition, stalled bool) {
	if m.stalls[tp] = stalled; !stalled {
		delete(m.stalls, tp)
	}
	if c.world.State(m.ID) != driver.Down {
		m.Process.StallChanged(tp)
	}
}

// Stalled reports whether the broker is kept from fetching a partition.
func (m *Machine) Stalled(tp kafka.TopicPartition) bool { return m.stalls[tp] }
