package network

import (
	"time"

	"github.com/isrsim/isrsim/internal/sim/timeline"
)

// This file lets a driver skip the round trips of a connection that nothing disturbs.

// Other returns the far end.
func (e *End) Other() *End { return e.out.to }

// Alarm returns what delivers the messages that this end sends.
func (e *End) Alarm() *timeline.Alarm { return &e.out.alarm }

// InFlight returns how many messages of this end have yet to arrive.
func (e *End) InFlight() int { return e.out.segments.Len() }

// Sound reports whether this end's messages without records take the latency and no more, and leave no trace on the way.
func (e *End) Sound() bool {
	p, l := &e.out, e.out.link
	return !e.closed && p.net.Trace == nil && !l.cut && l.loss == 0 && l.delay == 0 && l.bucket == nil && l.clear(p.net.clock.Now())
}

// Flight returns the mean time that a message takes on a sound link, and the longest.
func (n *Network) Flight() (mean, longest time.Duration) {
	return n.latency + n.spread, n.latency + 2*n.spread
}

// Skip counts so many messages as sent, and returns how long they would have taken in all.
func (e *End) Skip(count int64) time.Duration { return e.out.flights(count) }

// Postpone has the one message that may be in flight count as sent that much later. The caller moves the alarm.
func (e *End) Postpone(d time.Duration) {
	if e.InFlight() > 0 {
		head := e.out.segments.Front()
		head.sent += d
		head.due += d
	}
}
