package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/kafka"
)

// Cut stops all traffic between a node and some others. With none named they are the other brokers and the quorum.
func (c *Cluster) Cut(id kafka.BrokerID, from ...kafka.BrokerID) error {
	from = slices.Clone(from)
	return c.act(func(c *Cluster) error {
		if err := c.checkLinks(id, from); err != nil {
			return err
		}
		peers := from
		if len(peers) == 0 {
			peers = slices.DeleteFunc(append(c.ids(), kafka.Quorum), func(peer kafka.BrokerID) bool { return peer == id })
		}
		text := fmt.Sprintf("%s is cut from %s", nodeName(id), kafka.FormatBrokers(peers))
		c.world.Emit(&event.Fault{Kind: event.Cut, Broker: id, Peers: slices.Clone(peers), Text: text})
		c.world.Cut(id, peers...)
		return nil
	})
}

// Link puts a fault on a node's links to some others, or to all if none is named.
func (c *Cluster) Link(id kafka.BrokerID, to []kafka.BrokerID, f network.Fault) error {
	to = slices.Clone(to)
	return c.act(func(c *Cluster) error {
		if err := cmp.Or(c.checkLinks(id, to), checkLinkFault(f)); err != nil {
			return err
		}
		peers, where := slices.Clone(to), ""
		if len(peers) > 0 {
			where = " to " + kafka.FormatBrokers(peers)
		}
		text := fmt.Sprintf("the links of %s%s %s", nodeName(id), where, describeLinkFault(f))
		c.world.Emit(&event.Fault{Kind: event.Link, Broker: id, Peers: peers, Loss: f.Loss, Delay: f.Delay, Rate: f.Rate, OneWay: f.OneWay, Text: text})
		c.world.Link(id, peers, f)
		return nil
	})
}

// Heal ends every cut and every link fault.
func (c *Cluster) Heal() error {
	return c.act(func(c *Cluster) error {
		c.emitFault(event.Heal, kafka.NoBroker, "the network heals")
		c.world.Heal()
		return nil
	})
}

func (c *Cluster) checkLinks(id kafka.BrokerID, peers []kafka.BrokerID) error {
	for _, end := range append([]kafka.BrokerID{id}, peers...) {
		if c.FindMachine(end) == nil && end != kafka.Quorum && end != kafka.Clients {
			return Invalid("there is no node %v: the nodes are %s, quorum and clients", end, kafka.FormatBrokers(c.ids()))
		}
	}
	if slices.Contains(peers, id) {
		return Invalid("%s has no link to itself", nodeName(id))
	}
	return nil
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
