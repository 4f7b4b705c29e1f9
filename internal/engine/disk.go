package engine

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// checkDisks refuses disks that the release cannot have.
func (c Config) checkDisks(p *kafka.Profile) error {
	switch {
	case c.Dirs < 0 || c.Dirs > limit.Dirs:
		return Invalid("dirs must be from 1 to %d, not %d", limit.Dirs, c.Dirs)
	case c.Dirs > 1 && !p.Has(rule.OfflineDirs):
		return Invalid("dirs=%d needs rule.offline-dirs, which came with Kafka 1.0: this Kafka %v halts when any log directory fails, as it does with one", c.Dirs, p.Version())
	case c.Dirs > 1 && p.Metadata() == kafka.KRaft && !p.Has(rule.DirAssignments):
		return Invalid("dirs=%d under KRaft needs rule.dir-assignments, which came with Kafka 3.7, and this is %v: use a later version, or metadata=zookeeper", c.Dirs, p.Version())
	case c.RecoveryRate < 0:
		return Invalid("recovery must be a number of bytes a second, or 0 for no time at all, not %d", c.RecoveryRate)
	}
	return checkDuration("writeback", c.Writeback)
}

// LimitDisk limits a broker's appends. Zero lifts the limit.
func (c *Cluster) LimitDisk(id kafka.BrokerID, bytesPerSecond int64) error {
	return c.onBroker(id, func(c *Cluster, m *Machine) error {
		switch {
		case bytesPerSecond < 0:
			return Invalid("a disk's rate must be a number of bytes a second, or 0 for no limit, not %d", bytesPerSecond)
		case bytesPerSecond == 0:
			c.emitFault(event.Disk, id, "the disk of broker %v is back to full speed", id)
		default:
			text := fmt.Sprintf("the disk of broker %v slows to %s a second", id, phrase.ExactSize(bytesPerSecond))
			c.world.Emit(&event.Fault{Kind: event.Disk, Broker: id, Rate: bytesPerSecond, Text: text})
		}
		m.Disk.SetRate(bytesPerSecond)
		c.world.Post(id, m.Process.DiskRateChanged)
		return nil
	})
}

// ResizeDir sets the capacity of one log directory, or of each. Zero lifts the limit.
func (c *Cluster) ResizeDir(id kafka.BrokerID, dir int, bytes int64) error {
	return c.onDir(id, dir, func(c *Cluster, m *Machine, name string) error {
		text := fmt.Sprintf("%s has room for %s", name, phrase.Size(bytes))
		switch {
		case bytes < 0:
			return Invalid("a disk's size must be a number of bytes, or 0 for no limit, not %d", bytes)
		case bytes == 0:
			text = name + " has no limit on its size"
		}
		c.world.Emit(&event.Fault{Kind: event.Disk, Broker: id, Dir: dir, Resized: true, Size: bytes, Text: text})
		if m.Disk.Resize(dir, bytes); c.world.State(id) != driver.Down {
			m.Process.DiskResized()
		}
		return nil
	})
}

// PreferDir has a broker create the logs of some partitions in one directory.
func (c *Cluster) PreferDir(id kafka.BrokerID, dir int, partitions []kafka.TopicPartition) error {
	partitions = slices.Clone(partitions)
	return c.onDir(id, dir, func(_ *Cluster, m *Machine, _ string) error {
		if dir == broker.AllDirs {
			return Invalid("a preferred log directory counts from 1")
		}
		for _, tp := range partitions {
			if m.Disk.Log(tp) != nil {
				return Invalid("broker %v has a log of %v already, and a move between its directories is not modelled", id, tp)
			}
		}
		for _, tp := range partitions {
			m.Disk.Prefer(tp, dir)
		}
		return nil
	})
}

// FailDir destroys the logs in one directory, or in all.
func (c *Cluster) FailDir(id kafka.BrokerID, dir int) error {
	return c.onDir(id, dir, func(c *Cluster, m *Machine, name string) error {
		c.world.Emit(&event.Fault{Kind: event.Disk, Broker: id, Dir: dir, Failed: true, Text: name + " fails"})
		if c.world.State(id) != driver.Down {
			m.Process.LoseDir(dir)
		}
		m.Disk.Fail(dir, c.world.Emit)
		return nil
	})
}

// WipeDir gives a broker that is down a blank disk in place of one directory, or of each.
func (c *Cluster) WipeDir(id kafka.BrokerID, dir int) error {
	return c.onDir(id, dir, func(c *Cluster, m *Machine, _ string) error {
		if err := c.checkDown(id, "get a blank disk"); err != nil {
			return err
		}
		text := fmt.Sprintf("broker %v gets a blank disk", id)
		if dir != broker.AllDirs {
			text += fmt.Sprintf(" for log directory %d", dir)
		}
		c.world.Emit(&event.Fault{Kind: event.Disk, Broker: id, Dir: dir, Wiped: true, Text: text})
		m.Disk.Wipe(dir, c.world.Emit)
		return nil
	})
}

// SetDetached makes one log directory, or each, of a broker that is down unreadable, or readable again.
func (c *Cluster) SetDetached(id kafka.BrokerID, dir int, detached bool) error {
	return c.onDir(id, dir, func(c *Cluster, m *Machine, name string) error {
		kind, text := event.Attach, name+" is attached, with all that it had"
		if detached {
			kind, text = event.Detach, name+" is detached"
		}
		if err := c.checkDown(id, string(kind)+" a disk"); err != nil {
			return err
		}
		c.world.Emit(&event.Fault{Kind: kind, Broker: id, Dir: dir, Text: text})
		m.Disk.SetDetached(dir, detached)
		return nil
	})
}

// CheckDir refuses a number that is neither that of one of so many directories, nor 0 for all.
func CheckDir(dir, dirs int) error {
	if dirs = max(dirs, 1); dir < 0 || dir > dirs {
		return Invalid("there is no log directory %d: they count from 1, and the cluster has dirs=%d", dir, dirs)
	}
	return nil
}

// onDir is [Cluster.onBroker] for a log directory, which it names for a sentence.
func (c *Cluster) onDir(id kafka.BrokerID, dir int, f func(c *Cluster, m *Machine, name string) error) error {
	return c.onBroker(id, func(c *Cluster, m *Machine) error {
		switch err := CheckDir(dir, c.setup.Dirs); {
		case err != nil:
			return err
		case dir != broker.AllDirs:
			return f(c, m, fmt.Sprintf("log directory %d of broker %v", dir, id))
		case c.setup.Dirs > 1:
			return f(c, m, fmt.Sprintf("each disk of broker %v", id))
		}
		return f(c, m, fmt.Sprintf("the disk of broker %v", id))
	})
}

// OfflineReplicas returns a partition's replicas that the controller takes to be offline.
func (c *Cluster) OfflineReplicas(tp kafka.TopicPartition, state *kafka.PartitionState) []kafka.BrokerID {
	image := c.store.Image()
	// Under ZooKeeper only the controller remembers directories, and its own broker is the first that it tells.
	if id, _ := c.store.Controller(); c.setup.Dirs > 1 && c.FindMachine(id) != nil && c.world.State(id) != driver.Down {
		image = c.FindMachine(id).Process.Image()
	}
	return image.OfflineReplicas(tp, state.Replicas)
}
