package network

import (
	"cmp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Fault is what is wrong with a link. The zero value is nothing.
type Fault struct {
	// Loss is the share of packets lost, from 0 to 1. At 1 the link holds its messages as a cut does.
	Loss float64
	// Delay is added to the latency.
	Delay time.Duration
	// Rate is in bytes a second, for each direction, and shared by all the links that the fault covers.
	Rate int64
	// OneWay spares what the peers send to the node.
	OneWay bool
}

// certain is a loss of 1. Scaling by a power of two is exact on every machine.
const certain = 1 << 32

// rule is a cut or a fault around one node.
type rule struct {
	node kafka.BrokerID
	cut  bool
	Fault
	in, out bucket
}

// Cut stops both directions between a node and its peers, or all others if none is named. Cuts add up.
func (n *Network) Cut(a kafka.BrokerID, peers ...kafka.BrokerID) {
	n.impose(&rule{node: a, cut: true}, peers)
}

// Link puts a fault on the links between a node and its peers, or all others if
// none is named. In each direction that it covers it replaces the earlier fault, but no cut.
func (n *Network) Link(a kafka.BrokerID, peers []kafka.BrokerID, f Fault) {
	n.impose(&rule{node: a, Fault: f, in: bucket{rate: f.Rate}, out: bucket{rate: f.Rate}}, peers)
}

// Heal ends every cut and fault. A lost packet still waits for its retransmission.
func (n *Network) Heal() {
	n.broad = nil
	for _, l := range n.opened {
		l.cut, l.loss, l.delay, l.bucket = false, 0, 0, nil
	}
	n.replan()
}

// Reachable reports whether messages can cross between two nodes in both directions.
func (n *Network) Reachable(a, b kafka.BrokerID) bool {
	l := n.link(a, b)
	return !l.blocked() && !l.back.blocked()
}

func (l *link) blocked() bool { return l.cut || l.loss == certain }

func (l *link) troubled() bool { return l.cut || l.loss > 0 || l.delay > 0 || l.limited() }

func (n *Network) impose(r *rule, peers []kafka.BrokerID) {
	for _, peer := range peers {
		l := n.link(r.node, peer)
		r.apply(l)
		r.apply(l.back)
	}
	if len(peers) == 0 {
		n.broad = append(slices.DeleteFunc(n.broad, r.supersedes), r)
		for _, l := range n.opened {
			r.apply(l)
		}
	}
	n.replan()
}

func (r *rule) supersedes(old *rule) bool {
	return old.node == r.node && old.cut == r.cut && old.OneWay == r.OneWay
}

// apply changes a link if the rule covers it. A node can always reach itself.
func (r *rule) apply(l *link) {
	outward, inward := l.from.id == r.node, l.to.id == r.node
	if outward == inward || inward && r.OneWay {
		return
	}
	if r.cut {
		l.cut = true
		return
	}
	l.loss, l.delay, l.bucket = 0, r.Delay, nil
	if r.Loss > 0 {
		l.loss = uint64(min(r.Loss, 1) * certain)
	}
	if r.Rate > 0 {
		if l.bucket = &r.in; outward {
			l.bucket = &r.out
		}
	}
}

// replan has every waiting pipe face the faults as they now are, keeping its turn and its progress.
func (n *Network) replan() {
	pipes, now := n.waiting.Members(), n.clock.Now()
	for _, p := range pipes {
		p.link.emptyBuckets()
	}
	for _, p := range pipes {
		switch p.state {
		case held:
			if !p.link.blocked() {
				p.fly()
				n.clock.Set(&p.alarm, p.arrival())
			}
		case draining:
			left := scale(int64(max(p.passage.end-now, 1)), p.passage.rate, int64(time.Second))
			p.passage.bytes = min(p.passage.bytes, left)
			if p.link.limited() && !p.link.blocked() {
				p.drain()
				continue
			}
			fallthrough
		default:
			p.fly()
			n.clock.Set(&p.alarm, now)
		}
	}
}

// Trouble is what is wrong with one direction of a link.
type Trouble struct {
	From, To kafka.BrokerID
	Cut      bool
	Fault
}

// Troubles lists the faults on the links that have been used, in order.
func (n *Network) Troubles() (troubles []Trouble) {
	for _, l := range n.opened {
		t := Trouble{From: l.from.id, To: l.to.id, Cut: l.cut, Fault: Fault{Loss: float64(l.loss) / certain, Delay: l.delay}}
		if l.bucket != nil {
			t.Rate = l.bucket.rate
		}
		if t.Cut || t.Fault != (Fault{}) {
			troubles = append(troubles, t)
		}
	}
	slices.SortFunc(troubles, func(a, b Trouble) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return troubles
}
