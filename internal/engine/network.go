package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/kafka"
)

// Cut stops all traffic between some nodes and others. With no others named they are the other brokers and the quorum.
func (c *Cluster) Cut(nodes Nodes, from ...kafka.BrokerID) error {
	from = slices.Clone(from)
	return c.act(func(c *Cluster) error {
		peers, err := c.peersOf(nodes, from, kafka.Quorum)
		if err != nil {
			return err
		}
		for _, id := range nodes.IDs {
			text := fmt.Sprintf("%s is cut from %s", nodeName(id), kafka.FormatBrokers(peers))
			c.world.Emit(&event.Fault{Kind: event.Cut, Broker: id, Peers: slices.Clone(peers), Text: text})
			c.world.Cut(id, peers...)
		}
		return nil
	})
}

// Link puts a fault on some nodes' links to others, or to all others if none is named.
func (c *Cluster) Link(nodes Nodes, to []kafka.BrokerID, f network.Fault) error {
	to = slices.Clone(to)
	return c.act(func(c *Cluster) error {
		peers, err := c.peersOf(nodes, to, kafka.Quorum, kafka.Clients)
		if err = cmp.Or(err, checkLinkFault(f)); err != nil {
			return err
		}
		where := " to " + kafka.FormatBrokers(peers)
		if len(to) == 0 && len(nodes.IDs) == 1 {
			peers, where = nil, "" // which covers the brokers that are added later too
		}
		for _, id := range nodes.IDs {
			text := fmt.Sprintf("the links of %s%s %s", nodeName(id), where, describeLinkFault(f))
			c.world.Emit(&event.Fault{Kind: event.Link, Broker: id, Peers: slices.Clone(peers), Loss: f.Loss, Delay: f.Delay, Rate: f.Rate, OneWay: f.OneWay, Text: text})
			c.world.Link(id, peers, f)
		}
		return nil
	})
}

// Heal ends every cut, link fault, stall and injection.
func (c *Cluster) Heal() error {
	return c.act(func(c *Cluster) error {
		c.emitFault(event.Heal, kafka.NoBroker, "the network heals")
		c.world.Heal()
		c.injections.clear()
		for _, m := range c.machines {
			c.endStalls(m)
		}
		return nil
	})
}

// peersOf returns the far ends of some nodes' links: those named, or else all the other brokers and these nodes.
func (c *Cluster) peersOf(nodes Nodes, named []kafka.BrokerID, others ...kafka.BrokerID) ([]kafka.BrokerID, error) {
	if err := nodes.check(); err != nil {
		return nil, err
	}
	for _, end := range slices.Concat(nodes.IDs, named) {
		if c.FindMachine(end) == nil && end != kafka.Quorum && end != kafka.Clients {
			return nil, Invalid("there is no node %v: the nodes are %s, quorum and clients", end, kafka.FormatBrokers(c.ids()))
		}
	}
	if both := brokers.Within(nodes.IDs, named); len(both) > 0 {
		return nil, Invalid("%s has no link to itself", nodeName(both[0]))
	}
	if len(named) == 0 {
		named = brokers.Without(append(c.ids(), others...), nodes.IDs...)
	}
	if len(named) == 0 {
		return nil, Invalid("%.80s leaves no node for the other side", kafka.FormatBrokers(nodes.IDs))
	}
	return named, nil
}

func checkLinkFault(l network.Fault) error {
	if inRange := l.Loss >= 0 && l.Loss <= 1; !inRange {
		return Invalid("a link's loss must be from 0 to 1, not %v", l.Loss)
	}
	if l.Rate < 0 {
		return Invalid("a link's rate must be a number of bytes a second, or 0 for no limit, not %d", l.Rate)
	}
	return checkDuration("a link's delay", l.Delay)
}

// describeLinkFault completes "the links".
func describeLinkFault(l network.Fault) string {
	var faults []string
	if l.Loss > 0 {
		faults = append(faults, fmt.Sprintf("lose %.4g%% of packets", l.Loss*100))
	}
	if l.Delay > 0 {
		faults = append(faults, fmt.Sprintf("take %v longer", l.Delay))
	}
	if l.Rate > 0 {
		faults = append(faults, fmt.Sprintf("carry %s a second", phrase.ExactSize(l.Rate)))
	}
	switch {
	case len(faults) == 0:
		return "are sound again"
	case l.OneWay:
		return strings.Join(faults, " and ") + ", outbound only"
	}
	return strings.Join(faults, " and ")
}

func nodeName(id kafka.BrokerID) string {
	if id < 0 {
		return "node " + id.String()
	}
	return "broker " + id.String()
}
