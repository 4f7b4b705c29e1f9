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

// PowerOff crashes a broker, if it is up, and loses every record that was only in its page cache. See [Config] Writeback.
func (c *Cluster) PowerOff(id kafka.BrokerID) error { return c.Nodes(id).PowerOff() }

// Flush writes a broker's page cache to its disk, as the operating system does sooner or later.
func (c *Cluster) Flush(id kafka.BrokerID) error { return c.Nodes(id).Flush() }
