package network

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/ring"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/internal/sim/timeline"
	"github.com/isrsim/isrsim/kafka"
)

// Receiver takes what arrives for a process. It may call back into the network.
type Receiver interface {
	// Arrive hands over a message, or nil when the peer has closed the connection.
	Arrive(*End, node.Message)
}

// Host is one process's presence on the network.
type Host struct {
	net      *Network
	site     *site
	receiver Receiver
	ends     ring.Ring[*End]
}

// Listen has new connections to a node go to r.
func (n *Network) Listen(id kafka.BrokerID, r Receiver) *Host {
	s := n.site(id)
	s.host = &Host{net: n, site: s, receiver: r}
	return s.host
}

// Close stops listening and resets every connection.
func (h *Host) Close() {
	if h.site.host == h {
		h.site.host = nil
	}
	for _, e := range h.ends.Members() {
		e.Close()
	}
}

// Dial opens a connection, which belongs to whatever process listens when it gets there.
// The caller gives the memory for both ends, so that it can keep its own state beside them, and gets the near one.
func (h *Host) Dial(to kafka.BrokerID, ends *[2]End) *End {
	near, far := &ends[0], &ends[1]
	l := h.net.link(h.site.id, to)
	near.out.init(h.net, l, near, far)
	far.out.init(h.net, l.back, far, near)
	if h.site.host != h {
		near.closed = true
		return near
	}
	near.dialled = true
	near.bind(h)
	near.out.push(opening, nil, near.out.arrival())
	return near
}

// End is one end of a connection.
type End struct {
	// Owner is for the receiver's use.
	Owner any

	host   *Host // nil until the connection has reached a process
	closed bool
	// dialled is set at the end that opened the connection, where answers arrive.
	dialled bool
	out     pipe
	place   ring.Ring[*End]
}

// Peer returns the node at the other end.
func (e *End) Peer() kafka.BrokerID { return e.out.link.to.id }

// Send sends a message, unless either end has closed.
func (e *End) Send(m node.Message) {
	p := &e.out
	if e.closed || p.to.closed || m == nil {
		return
	}
	if p.segments.Len() == 1 && p.segments.Front().kind == opening && p.backoff == 0 {
		p.drop() // there is no handshake: the message opens the connection
	}
	p.push(data, m, p.arrival())
}

// Close sends a reset behind what is on its way. Nothing more arrives at this end.
func (e *End) Close() {
	if !e.shut() {
		return
	}
	if p := &e.out; p.state == held || p.backoff > 0 {
		p.abandon()
	} else {
		p.push(reset, nil, p.arrival())
	}
}

// Traceless reports whether the connection has ended without reaching a process, and the network has no more use for it.
func (e *End) Traceless() bool {
	far := e.Other()
	return e.closed && far.host == nil && e.InFlight() == 0 && far.InFlight() == 0
}

// Refuse closes a connection that was never wanted. The round trip takes at
// least [node.MinRetry], so that a dialler cannot spin on a network without latency.
func (e *End) Refuse() {
	if p := &e.out; e.shut() {
		p.push(reset, nil, max(p.arrival(), timeline.Add(p.net.clock.Now(), node.MinRetry-p.net.latency)))
	}
}

func (e *End) bind(h *Host) {
	e.host = h
	h.ends.Add(&e.place, e)
}

// shut closes this end, and reports whether the other has yet to be told.
func (e *End) shut() bool {
	if e.closed {
		return false
	}
	e.closed = true
	e.place.Leave()
	other := e.out.to
	other.out.drop()
	return !other.closed
}

func (e *End) arrive(kind segmentKind, m node.Message, sent time.Duration) {
	n := e.out.net
	if kind == reset {
		if e.shut(); e.host != nil {
			e.host.receiver.Arrive(e, nil)
		}
		return
	}
	if e.host == nil {
		listening := e.out.link.from.host
		if listening == nil {
			e.Refuse()
			return
		}
		e.bind(listening)
	}
	if kind == data {
		if n.Trace != nil {
			n.Trace(Delivery{From: e.Peer(), To: e.host.site.id, Message: m, Answer: e.dialled, Sent: sent, Arrives: n.clock.Now()})
		}
		e.host.receiver.Arrive(e, m)
	}
}
