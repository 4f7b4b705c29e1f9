package isrsim

import (
	"context"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/kafka"
)

// Nodes is some brokers, or the metadata store, to which a fault is done at one moment.
//
// Its members are fixed when it is made, so the leader that you crash is the broker that you
// start. If there are none, as when a partition has no leader, each call fails with [ErrInvalid].
// A call that does not apply to one member does nothing to any.
type Nodes struct {
	cluster *engine.Cluster
	nodes   engine.Nodes
}

// Nodes returns some brokers. [kafka.Quorum] may be among them, and for a fault of the network [kafka.Clients].
func (c *Cluster) Nodes(ids ...kafka.BrokerID) *Nodes {
	return &Nodes{c.engine(), engine.Nodes{IDs: slices.Clone(ids)}}
}

// Rack returns the brokers of a rack. A fault passes over those to which it does not apply, such as one that is down already.
func (c *Cluster) Rack(name string) *Nodes { return &Nodes{c.engine(), c.engine().Rack(name)} }

// ControllerNode returns the broker that is the controller now. Under KRaft
// it returns the whole quorum: to lose only its leader, use [Cluster.Failover].
func (c *Cluster) ControllerNode() *Nodes { return &Nodes{c.engine(), c.engine().Controller()} }

// Leader returns the broker that leads the partition now, as the metadata store has it.
func (p *Partition) Leader() *Nodes {
	return &Nodes{p.cluster.engine(), p.cluster.engine().Leader(p.ID())}
}

// Coordinator returns the broker that coordinates the group now.
func (g *Group) Coordinator() *Nodes { return &Nodes{g.cluster, g.cluster.Coordinator(g.name)} }

// IDs returns the members, or the reason why there are none.
func (n *Nodes) IDs() ([]kafka.BrokerID, error) { return slices.Clone(n.nodes.IDs), n.nodes.Err }

// Crash is [Cluster.Crash] for each.
func (n *Nodes) Crash() error { return n.cluster.Strike(event.Crash, n.nodes) }

// Start is [Cluster.Start] for each.
func (n *Nodes) Start() error { return n.cluster.Strike(event.Start, n.nodes) }

// Stop is [Cluster.Stop] for all at once, and not one after another.
func (n *Nodes) Stop(ctx context.Context) error { return n.cluster.Stop(ctx, n.nodes) }

// Restart is [Cluster.Restart] for all at once, and not one after another.
func (n *Nodes) Restart(ctx context.Context) error { return n.cluster.Restart(ctx, n.nodes) }

// Pause is [Cluster.Pause] for each.
func (n *Nodes) Pause() error { return n.cluster.Strike(event.Pause, n.nodes) }

// Resume is [Cluster.Resume] for each.
func (n *Nodes) Resume() error { return n.cluster.Strike(event.Resume, n.nodes) }

// PowerOff is [Cluster.PowerOff] for each.
func (n *Nodes) PowerOff() error { return n.cluster.Strike(event.PowerOff, n.nodes) }

// Flush is [Cluster.Flush] for each.
func (n *Nodes) Flush() error { return n.cluster.Strike(event.Flush, n.nodes) }

// Cut is [Cluster.Cut] for each, but they stay connected to each other.
func (n *Nodes) Cut(from ...kafka.BrokerID) error { return n.cluster.Cut(n.nodes, from...) }

// Link is [Cluster.Link] for each, but it spares the links between them.
func (n *Nodes) Link(link Link) error {
	return n.cluster.Link(n.nodes, link.To, network.Fault{Loss: link.Loss, Delay: link.Delay, Rate: link.Rate, OneWay: link.OneWay})
}
