package network

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/base/ring"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/internal/sim/timeline"
)

// TCP's retransmission timeout doubles between these bounds.
const (
	minBackoff = 200 * time.Millisecond
	maxBackoff = 120 * time.Second
)

// smallMessage is the size in bytes of whatever is not [node.Sized].
const smallMessage = 100

type segmentKind uint8

const (
	data    segmentKind = iota
	opening             // of a connection on which nothing has been sent
	reset
)

type segment struct {
	kind      segmentKind
	message   node.Message
	sent, due time.Duration
}

func (s *segment) size() int64 {
	if m, ok := s.message.(node.Sized); ok {
		return int64(max(m.Size(), 1))
	}
	return smallMessage
}

// light reports whether the segment carries no records.
func (s *segment) light() bool {
	m, ok := s.message.(node.Sized)
	return !ok || m.Size() == 0
}

// pipeState says what the head of a pipe waits for.
type pipeState uint8

const (
	flying   pipeState = iota // the latency or a retransmission, if there is a head
	held                      // the end of a cut
	delayed                   // a fault's delay
	draining                  // its turn in the buckets
)

// pipe is one direction of a connection. Only its head is in the event queue, so
// order holds by construction. The head meets the faults that are in force when
// it is due, which is how a cut also holds what was in flight.
type pipe struct {
	net      *Network
	link     *link
	from, to *End
	alarm    timeline.Alarm
	jitter   jitter
	segments fifo.Queue[segment]
	first    [1]segment // where segments starts out: most pipes never carry two

	state   pipeState
	backoff time.Duration    // the head's last retransmission timeout
	passage passage          // the head's way through the buckets
	place   ring.Ring[*pipe] // in net.waiting, unless flying
}

func (p *pipe) init(n *Network, l *link, from, to *End) {
	p.net, p.link, p.from, p.to = n, l, from, to
	p.alarm.Ringer, p.segments = p, fifo.Over(p.first[:])
	n.clock.Rank(&p.alarm)
	p.jitter.number = l.random.Uint64()
	p.flights(0)
}

func (p *pipe) push(kind segmentKind, m node.Message, due time.Duration) {
	s := p.segments.Extend()
	s.kind, s.message, s.sent, s.due = kind, m, p.net.clock.Now(), due
	if p.segments.Len() == 1 {
		p.net.clock.Set(&p.alarm, due)
	}
}

// Ring delivers the head, unless a fault is in its way.
func (p *pipe) Ring() {
	if (p.link.troubled() || p.state != flying) && !p.crosses() {
		return
	}
	head := p.segments.Front()
	kind, m, sent := head.kind, head.message, head.sent
	p.segments.Discard()
	p.backoff, p.passage = 0, passage{}
	if p.segments.Len() > 0 {
		p.net.clock.Set(&p.alarm, p.segments.Front().due)
	}
	p.to.arrive(kind, m, sent)
}

// crosses takes the head past each fault in turn, or arranges its next attempt.
func (p *pipe) crosses() bool {
	l, head, now := p.link, p.segments.Front(), p.net.clock.Now()
	if p.state == draining {
		p.passage = passage{done: true}
	}
	p.fly()

	if l.blocked() {
		p.wait(held, timeline.End)
		p.giveUpIfClosed()
		return false
	}
	if at := timeline.Add(head.due, l.delay); at > now {
		p.wait(delayed, at)
		return false
	}
	if l.limited() && !p.passage.done && (!head.light() || !l.clear(now)) {
		p.drain()
		return false
	}
	if l.loss > 0 && l.random.Uint64()>>32 < l.loss {
		p.backoff = min(max(2*p.backoff, minBackoff), maxBackoff)
		p.net.clock.Set(&p.alarm, timeline.Add(now, p.backoff))
		p.giveUpIfClosed()
		return false
	}
	return true
}

func (p *pipe) fly() {
	p.state = flying
	p.place.Leave()
}

func (p *pipe) wait(state pipeState, until time.Duration) {
	p.state = state
	p.net.waiting.Add(&p.place, p)
	p.net.clock.Set(&p.alarm, until)
}

func (p *pipe) giveUpIfClosed() {
	if p.from.closed {
		p.abandon()
	}
}

// abandon drops what a closed sender will never send again. The reset takes the
// head's place, unless the peer never heard of the connection.
func (p *pipe) abandon() {
	if p.to.host == nil {
		p.drop()
		return
	}
	head := *p.segments.Front()
	p.segments.Clear()
	p.segments.Push(segment{kind: reset, sent: head.sent, due: head.due})
	p.passage = passage{}
}

// drop empties the pipe, and gives its share of the bandwidth to the others.
func (p *pipe) drop() {
	for p.segments.Len() > 0 {
		p.segments.Discard()
	}
	p.net.clock.Remove(&p.alarm)
	wasDraining := p.state == draining
	p.fly()
	p.backoff, p.passage = 0, passage{}
	if wasDraining {
		p.link.emptyBuckets()
		p.net.replan()
	}
}
