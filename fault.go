package isrsim

import (
	"context"

	"github.com/isrsim/isrsim/kafka"
)

// Crash ends a broker's process at once, as kill -9 does. The page cache survives, so its logs lose nothing.
//
// Given [kafka.Quorum], it takes the metadata store down as a whole. Until [Cluster.Start] brings that back,
// with all that it had, nobody is fenced and no leader or ISR changes. For several brokers or a role, see [Nodes].
func (c *Cluster) Crash(id kafka.BrokerID) error { return c.Nodes(id).Crash() }

// Start starts a broker that is down, and returns at once. The broker keeps trying
// to register, which it cannot until the session of its last process has expired.
func (c *Cluster) Start(id kafka.BrokerID) error { return c.Nodes(id).Start() }

// Stop shuts a running broker down in good order, and returns once its process has
// ended. It first hands its leaderships over, unless controlled.shutdown.enable is false.
func (c *Cluster) Stop(ctx context.Context, id kafka.BrokerID) error { return c.Nodes(id).Stop(ctx) }

// Restart stops a broker, unless it is down, and starts it. It returns once the broker has registered again,
// or at once if the metadata store cannot hear it. It does not wait for the broker to rejoin its ISRs.
func (c *Cluster) Restart(ctx context.Context, id kafka.BrokerID) error {
	return c.Nodes(id).Restart(ctx)
}

// Pause freezes a running broker, as a long garbage collection does. Its connections stay open.
func (c *Cluster) Pause(id kafka.BrokerID) error { return c.Nodes(id).Pause() }

// Resume thaws a paused broker, which still believes all that it did before.
func (c *Cluster) Resume(id kafka.BrokerID) error { return c.Nodes(id).Resume() }

// PowerOff crashes a broker, if it is up, and loses every record that was only in its page cache.
func (c *Cluster) PowerOff(id kafka.BrokerID) error { return c.Nodes(id).PowerOff() }

// Flush writes a broker's page cache to its disk, as the operating system does sooner or later.
func (c *Cluster) Flush(id kafka.BrokerID) error { return c.Nodes(id).Flush() }

// LimitDisk limits a broker's appends to so many bytes a second. Zero lifts the limit.
func (c *Cluster) LimitDisk(id kafka.BrokerID, bytesPerSecond int64) error {
	return c.engine().LimitDisk(id, bytesPerSecond)
}

// FailDisk destroys a broker's logs for good, and the broker halts. It cannot run again until [Cluster.WipeDisk].
func (c *Cluster) FailDisk(id kafka.BrokerID) error { return c.engine().FailDisk(id) }

// WipeDisk gives a broker that is down a blank disk.
func (c *Cluster) WipeDisk(id kafka.BrokerID) error { return c.engine().WipeDisk(id) }
