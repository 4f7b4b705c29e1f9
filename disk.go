package isrsim

import "github.com/isrsim/isrsim/kafka"

// LimitDisk limits a broker's appends to so many bytes a second. Zero lifts the limit.
func (c *Cluster) LimitDisk(id kafka.BrokerID, bytesPerSecond int64) error {
	return c.engine().LimitDisk(id, bytesPerSecond)
}

// FailDisk destroys a broker's logs for good, and the broker halts. It cannot run again until [Cluster.WipeDisk].
func (c *Cluster) FailDisk(id kafka.BrokerID) error { return c.FailDir(id, AllDirs) }

// WipeDisk gives a broker that is down a blank disk.
func (c *Cluster) WipeDisk(id kafka.BrokerID) error { return c.WipeDir(id, AllDirs) }

// AllDirs stands for each of a broker's log directories, which are otherwise numbered from 1.
const AllDirs = 0

// ResizeDir gives a log directory room for so many bytes. Zero lifts the limit. A write that does not fit takes the
// directory offline, and the broker too if it has no other. The logs stay, and are served again after a restart with more room.
// From Kafka 4.0, a restart without it can empty their active segments.
func (c *Cluster) ResizeDir(id kafka.BrokerID, dir int, bytes int64) error {
	return c.engine().ResizeDir(id, dir, bytes)
}

// PreferDir has a broker create the logs of some partitions in one directory. It must not have them yet, and they need not exist.
func (c *Cluster) PreferDir(id kafka.BrokerID, dir int, partitions ...kafka.TopicPartition) error {
	return c.engine().PreferDir(id, dir, partitions)
}

// FailDir destroys the logs in one directory for good. The broker goes on with its others, unless under
// KRaft it has lost its metadata log, which is in directory 1 if metadata.log.dir is not set.
func (c *Cluster) FailDir(id kafka.BrokerID, dir int) error { return c.engine().FailDir(id, dir) }

// WipeDir gives a broker that is down a blank disk, of the same size, in place of one log directory.
func (c *Cluster) WipeDir(id kafka.BrokerID, dir int) error { return c.engine().WipeDir(id, dir) }

// DetachDir makes a log directory of a broker that is down unreadable, so that the broker starts with it offline. It keeps its logs.
func (c *Cluster) DetachDir(id kafka.BrokerID, dir int) error {
	return c.engine().SetDetached(id, dir, true)
}

// AttachDir undoes [Cluster.DetachDir]. The broker must be down.
func (c *Cluster) AttachDir(id kafka.BrokerID, dir int) error {
	return c.engine().SetDetached(id, dir, false)
}

// LogDir is one of a broker's log directories at one moment.
type LogDir struct {
	Number int
	// Offline says that the broker has given it up, and will not try it again before its next start.
	// Failed says that it has lost its logs, and Full that it has too little room for that start to use it.
	Offline, Failed, Full bool
	// Detached says that it cannot be read until [Cluster.AttachDir].
	Detached bool
	// Size is its capacity in bytes, or 0 for no limit. Used is the bytes of its
	// logs and, once it has a size, of the files that wait to be deleted.
	Size, Used int64
	Partitions []kafka.TopicPartition
}

// LogDirs returns a broker's log directories, even if it is down.
func (c *Cluster) LogDirs(id kafka.BrokerID) (dirs []LogDir, err error) {
	err = c.engine().Look(func() error {
		m, err := c.engine().Machine(id)
		if err != nil {
			return err
		}
		for _, state := range m.Disk.States() {
			dirs = append(dirs, LogDir(state))
		}
		return nil
	})
	return dirs, err
}
