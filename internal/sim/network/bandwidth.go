package network

import (
	"math/bits"
	"time"

	"github.com/isrsim/isrsim/internal/sim/timeline"
	"github.com/isrsim/isrsim/kafka"
)

// bucket is bandwidth that several links share. The heads of their pipes go
// through it one at a time, in the order they came, so a bulk transfer delays everything else.
type bucket struct {
	rate int64         // bytes a second; 0 is no limit
	free time.Duration // when all that it has taken on is through
}

// ampleRate is the rate from which a message without records takes none of a bucket's time, though it still waits its turn.
const ampleRate = 1 << 20

// passage is a head's progress through its link's buckets.
type passage struct {
	done  bool
	bytes int64 // what was left when it was planned; 0 before then
	rate  int64 // of the slowest bucket
	end   time.Duration
}

// SetBandwidth limits a node's own interface, in each direction. Zero lifts the limit, which Heal does not.
func (n *Network) SetBandwidth(id kafka.BrokerID, bytesPerSecond int64) {
	s := n.site(id)
	s.in.rate, s.out.rate = max(bytesPerSecond, 0), max(bytesPerSecond, 0)
	n.replan()
}

func (l *link) limited() bool {
	return l.bucket != nil || l.from != l.to && l.from.out.rate|l.to.in.rate != 0
}

func (l *link) buckets() [3]*bucket { return [3]*bucket{&l.from.out, l.bucket, &l.to.in} }

// clear reports whether the link's buckets let a message without records straight through.
func (l *link) clear(now time.Duration) bool {
	for _, b := range l.buckets() {
		if b != nil && b.rate != 0 && (b.rate < ampleRate || b.free > now) {
			return false
		}
	}
	return true
}

// emptyBuckets forgets what the link's buckets have taken on, ahead of a replan.
func (l *link) emptyBuckets() {
	for _, b := range l.buckets() {
		if b != nil {
			b.free = 0
		}
	}
}

// drain books what is left of the head in each bucket, and waits for the last of them.
func (p *pipe) drain() {
	head, now, bytes := p.segments.Front(), p.net.clock.Now(), p.passage.bytes
	if bytes == 0 {
		bytes = head.size()
	}
	p.passage = passage{bytes: bytes, end: now}
	if n, l := p.net, p.link; n.Congest != nil && !head.light() {
		if l.from.out.rate != 0 {
			n.Congest(l.from.id)
		}
		if l.to.in.rate != 0 {
			n.Congest(l.to.id)
		}
	}
	for _, b := range p.link.buckets() {
		if b == nil || b.rate == 0 {
			continue
		}
		if b.rate < ampleRate || !head.light() {
			b.free = timeline.Add(max(b.free, now), time.Duration(scale(bytes, int64(time.Second), b.rate)))
		}
		p.passage.end = max(p.passage.end, b.free)
		if p.passage.rate == 0 || b.rate < p.passage.rate {
			p.passage.rate = b.rate
		}
	}
	p.wait(draining, p.passage.end)
}

// scale returns a×b/c, rounded up, and no more than [timeline.End].
func scale(a, b, c int64) int64 {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high >= uint64(c) {
		return int64(timeline.End)
	}
	quotient, remainder := bits.Div64(high, low, uint64(c))
	return int64(min(quotient, uint64(timeline.End)-1) + min(remainder, 1))
}
