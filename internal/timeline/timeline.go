// Package timeline is the event queue: a clock, and the alarms that are set on it.
package timeline

import (
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// End is the end of time, at which no alarm rings.
const End = kafka.Never

// Add returns t+d, taking a negative d for zero and stopping at [End].
func Add(t, d time.Duration) time.Duration { return min(t+min(max(d, 0), End), End) }

// Alarm rings once for each time that it is set. It must not be copied once set.
//
// Nearly every timeout is stopped or put off before it is due, so neither
// touches the heap: the alarm's entry stays, and is corrected if it reaches the top.
type Alarm struct {
	Ringer Ringer
	due    key           // order is 0 while the alarm is stopped
	queued time.Duration // the time of its entry
	ticket ticket        // of its entry, or 0 if it has none
}

// Ringer is what an alarm calls. Unlike a closure, an owner that embeds its alarm is no more memory to visit.
type Ringer interface{ Ring() }

// Func is a function as a [Ringer].
type Func func()

// Ring calls f.
func (f Func) Ring() { f() }

// Stop keeps the alarm from ringing.
func (a *Alarm) Stop() { a.due.order = 0 }

func (a *Alarm) stopped() bool { return a.due.order == 0 }

// Queue is a clock that starts at zero. Only Now is safe for concurrent use.
type Queue struct {
	now   atomic.Int64
	heap  heap
	order uint64
}

// Now returns the time.
func (q *Queue) Now() time.Duration { return time.Duration(q.now.Load()) }

// Len returns the size of the heap, which may include stopped alarms.
func (q *Queue) Len() int { return len(q.heap.entries) }

// Advance moves the clock forward to t, ringing nothing.
func (q *Queue) Advance(t time.Duration) {
	if t > q.Now() {
		q.now.Store(int64(t))
	}
}

// Set has a ring at the given time, or now if that has passed, instead of when it would have.
func (q *Queue) Set(a *Alarm, at time.Duration) {
	if at >= End {
		a.Stop()
		return
	}
	q.order++
	a.due = key{max(at, q.Now()), q.order}
	switch h := &q.heap; {
	case a.ticket != 0:
		if a.due.at < a.queued {
			h.up(h.places[a.ticket], a.entry())
		}
	case len(h.entries) > 0 && h.entries[0].alarm.stopped():
		// As a rule that alarm has just rung. Taking over its entry spares a pop and a push.
		top := h.entries[0].alarm
		a.ticket, top.ticket = top.ticket, 0
		h.down(a.entry())
	default:
		h.push(a)
	}
}

// Remove stops an alarm that will not be used again, and frees its entry at once.
func (q *Queue) Remove(a *Alarm) {
	a.Stop()
	if h := &q.heap; a.ticket != 0 {
		h.up(h.places[a.ticket], entry{alarm: a, ticket: a.ticket}) // no key is before the zero one
		h.pop()
	}
}

// Next returns when the next alarm rings, or [End].
func (q *Queue) Next() time.Duration {
	for h := &q.heap; len(h.entries) > 0; {
		switch top := &h.entries[0]; top.alarm.due.order {
		case 0:
			h.pop()
		case top.order:
			return top.at
		default:
			h.down(top.alarm.entry())
		}
	}
	return End
}

// Step moves the clock to the next alarm and rings it, unless that is later than limit.
func (q *Queue) Step(limit time.Duration) bool {
	at := q.Next()
	if at > limit || at == End {
		return false
	}
	q.Advance(at)
	a := q.heap.entries[0].alarm
	a.Stop()
	a.Ringer.Ring()
	return true
}
