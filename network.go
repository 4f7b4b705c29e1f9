package isrsim

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Link is what is wrong with a node's links.
type Link struct {
	// To names the other ends, among them [kafka.Quorum] and [kafka.Clients]. Empty is all.
	To []kafka.BrokerID
	// Loss is the share of packets lost, from 0 to 1. As in TCP, a loss shows as a delay.
	Loss float64
	// Delay is added to the latency.
	Delay time.Duration
	// Rate is in bytes a second, shared by these links. Zero is no limit.
	Rate int64
	// OneWay spares what the others send to this node.
	OneWay bool
}

// Cut stops all traffic, both ways, between a node and some others: brokers,
// [kafka.Quorum] or [kafka.Clients]. With none named they are the other brokers and
// the quorum, so clients still reach the node.
//
// Cuts add up. Nobody is told: connections stall, and deliver what they hold after
// [Cluster.Heal] unless a timeout has closed them.
func (c *Cluster) Cut(id kafka.BrokerID, from ...kafka.BrokerID) error {
	return c.Nodes(id).Cut(from...)
}

// Link puts a fault on a node's links, in place of any that they had. It ends no cut.
func (c *Cluster) Link(id kafka.BrokerID, link Link) error {
	return c.Nodes(id).Link(link)
}

// Heal ends every cut, link fault, stall and injection.
func (c *Cluster) Heal() error { return c.engine().Heal() }
