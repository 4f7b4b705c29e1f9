package isrsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/network"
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
	return c.do(func(w *driver.World) error {
		if err := c.checkLinks(id, from); err != nil {
			return err
		}
		peers := slices.Clone(from)
		if len(peers) == 0 {
			peers = slices.DeleteFunc(append(c.ids(), kafka.Quorum), func(peer kafka.BrokerID) bool { return peer == id })
		}
		text := fmt.Sprintf("%s is cut from %s", nodeName(id), kafka.FormatBrokers(peers))
		w.Emit(&event.Fault{Kind: event.Cut, Broker: id, Peers: peers, Text: text})
		w.Cut(id, peers...)
		return nil
	})
}

// Link puts a fault on a node's links, in place of any that they had. It ends no cut.
func (c *Cluster) Link(id kafka.BrokerID, link Link) error {
	return c.do(func(w *driver.World) error {
		if err := cmp.Or(c.checkLinks(id, link.To), link.check()); err != nil {
			return err
		}
		peers, where := slices.Clone(link.To), ""
		if len(peers) > 0 {
			where = " to " + kafka.FormatBrokers(peers)
		}
		text := fmt.Sprintf("the links of %s%s %s", nodeName(id), where, link.describe())
		w.Emit(&event.Fault{Kind: event.Link, Broker: id, Peers: peers, Loss: link.Loss, Delay: link.Delay, Rate: link.Rate, OneWay: link.OneWay, Text: text})
		w.Link(id, peers, network.Fault{Loss: link.Loss, Delay: link.Delay, Rate: link.Rate, OneWay: link.OneWay})
		return nil
	})
}

// Heal ends every cut and every link fault.
func (c *Cluster) Heal() error {
	return c.do(func(w *driver.World) error {
		emitFault(w, event.Heal, kafka.NoBroker, "the network heals")
		w.Heal()
		return nil
	})
}

func (c *Cluster) checkLinks(id kafka.BrokerID, peers []kafka.BrokerID) error {
	for _, end := range append([]kafka.BrokerID{id}, peers...) {
		if _, ok := c.findMachine(end); !ok && end != kafka.Quorum && end != kafka.Clients {
			return invalid("there is no node %v: the nodes are %s, quorum and clients", end, kafka.FormatBrokers(c.ids()))
		}
	}
	if slices.Contains(peers, id) {
		return invalid("%s has no link to itself", nodeName(id))
	}
	return nil
}

func (l Link) check() error {
	if inRange := l.Loss >= 0 && l.Loss <= 1; !inRange {
		return invalid("a link's loss must be from 0 to 1, not %v", l.Loss)
	}
	if l.Rate < 0 {
		return invalid("a link's rate must be a number of bytes a second, or 0 for no limit, not %d", l.Rate)
	}
	return checkDuration("a link's delay", l.Delay)
}

// describe completes "the links".
func (l Link) describe() string {
	var faults []string
	if l.Loss > 0 {
		faults = append(faults, fmt.Sprintf("lose %.4g%% of packets", l.Loss*100))
	}
	if l.Delay > 0 {
		faults = append(faults, fmt.Sprintf("take %v longer", l.Delay))
	}
	if l.Rate > 0 {
		faults = append(faults, fmt.Sprintf("carry %s a second", formatBytes(l.Rate)))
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
