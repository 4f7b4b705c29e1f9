// Package network carries messages between nodes over connections that behave
// like TCP's, and breaks the links under them. Both drivers use it. It is not
// safe for concurrent use.
package network

import (
	"math/rand/v2"
	"time"

	"github.com/isrsim/isrsim/internal/base/ring"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/internal/sim/timeline"
	"github.com/isrsim/isrsim/kafka"
)

// Tracer is told of each message as it arrives, and must not keep it.
type Tracer func(Delivery)

// Delivery is a message arriving.
type Delivery struct {
	From, To kafka.BrokerID
	Message  node.Message
	// Answer means that it goes to the node that opened the connection.
	Answer        bool
	Sent, Arrives time.Duration
}

// Network is every link and connection of one cluster.
type Network struct {
	// Trace may be nil.
	Trace Tracer
	// Congest, unless nil, is told of a node whose own bandwidth a message is about to take up.
	Congest func(kafka.BrokerID)

	clock   *timeline.Queue
	seed    uint64
	latency time.Duration
	spread  time.Duration // half of the greatest jitter

	sites map[kafka.BrokerID]*site
	links map[[2]kafka.BrokerID]*link
	// opened has the same links, and is quicker to go through.
	opened []*link
	// broad holds the faults on all of a node's links, oldest first, for the links that are not yet in use.
	broad []*rule
	// waiting holds the pipes that a cut, a delay or a rate keeps back, to be judged again when the faults change.
	waiting ring.Ring[*pipe]
}

// site is a node's machine, which outlives its processes.
type site struct {
	id      kafka.BrokerID
	host    *Host // nil while nothing listens
	in, out bucket
}

// link is one direction between two nodes.
type link struct {
	from, to *site
	back     *link // the other direction
	random   rand.PCG
	cut      bool
	loss     uint64 // out of certain
	delay    time.Duration
	bucket   *bucket // nil without a rate
}

// New returns a network without faults. A message takes the latency, and up to a tenth more.
func New(clock *timeline.Queue, seed uint64, latency time.Duration) *Network {
	latency = timeline.Add(0, latency)
	return &Network{
		clock: clock, seed: seed, latency: latency, spread: latency / 20,
		sites: map[kafka.BrokerID]*site{}, links: map[[2]kafka.BrokerID]*link{},
	}
}

// Stream returns the random stream that a seed gives to a pair of ids. Each link
// and node has its own, so that traffic in one place leaves the others' luck alone.
func Stream(seed uint64, a, b kafka.BrokerID) *rand.PCG {
	ids := uint64(uint32(a))<<32 | uint64(uint32(b))
	high := mix(mix(seed) ^ ids)
	return rand.NewPCG(high, mix(high^seed))
}

// mix is a step of SplitMix64, which makes neighbouring numbers unrelated.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (n *Network) site(id kafka.BrokerID) *site {
	s := n.sites[id]
	if s == nil {
		s = &site{id: id}
		n.sites[id] = s
	}
	return s
}

func (n *Network) link(from, to kafka.BrokerID) *link {
	if l := n.links[[2]kafka.BrokerID{from, to}]; l != nil {
		return l
	}
	both := new([2]link) // side by side, because each answer follows a request
	there, back := &both[0], &both[1]
	if from == to {
		n.open(there, there, from, to)
		return there
	}
	n.open(there, back, from, to)
	n.open(back, there, to, from)
	return there
}

func (n *Network) open(l, back *link, from, to kafka.BrokerID) {
	*l = link{from: n.site(from), to: n.site(to), back: back, random: *Stream(n.seed, from, to)}
	n.links[[2]kafka.BrokerID{from, to}], n.opened = l, append(n.opened, l)
	for _, r := range n.broad {
		r.apply(l)
	}
}

// Latency returns the least time that a message takes.
func (n *Network) Latency() time.Duration { return n.latency }
