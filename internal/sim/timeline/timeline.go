// Package timeline is the event queue: a clock, and the alarms that are set on it.
package timeline

import (
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/kafka"
)

// End is the end of time, at which no alarm rings.
const End = kafka.Never

// Add returns t+d, taking a negative d for zero and stopping at [End].
func Add(t, d time.Duration) time.Duration { return min(t+min(max(d, 0), End), End) }

// Alarm rings once for each time that it is set. It must not be copied once set.
//
// Nearly every timeout is stopped or put off before it is due, so neither
// touches the queue: the alarm's entry stays, and is corrected when its turn comes.
type Alarm struct {
	Ringer Ringer
	due    key    // order is 0 while the alarm is stopped
	queued key    // of its entry
	rank   uint64 // 0 until it has one
	ticket ticket // of its entry, or 0 if it has none
	held   bool   // see [Queue.Hold]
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

// Queue is a clock that starts at zero. Only Shown is safe for concurrent use.
type Queue struct {
	now   time.Duration
	shown atomic.Int64
	// ahead is the rank of the first alarm that can still fall due in this instant, or 0 if none can.
	ahead uint64

	order, ranks, rung uint64

	// present has the alarms that were set for this instant. They have no ticket, and may have an entry too.
	present fifo.Queue[call]
	front   front
	heap    heap
}

// call stands for an alarm for as long as that is due with the same order.
type call struct {
	alarm *Alarm
	order uint64
}

// Now returns the time, which is in the past during [Queue.Replay].
func (q *Queue) Now() time.Duration { return q.now }

// Shown returns the time, which never goes back.
func (q *Queue) Shown() time.Duration { return time.Duration(q.shown.Load()) }

// Rung returns how many alarms have rung.
func (q *Queue) Rung() uint64 { return q.rung }

// Len returns the number of entries, which may include those of stopped alarms.
func (q *Queue) Len() int { return len(q.front) + len(q.heap.entries) }

// Advance moves the clock forward to the end of the instant t, ringing nothing.
func (q *Queue) Advance(t time.Duration) {
	if t >= q.now {
		q.show(t)
		q.ahead = 0
	}
}

// Settled reports whether the clock is at the end of its instant, and not among the alarms that fall due in it.
func (q *Queue) Settled() bool { return q.ahead == 0 }

func (q *Queue) show(t time.Duration) {
	if t > q.now {
		q.now = t
		q.shown.Store(int64(t))
	}
}

// Rank puts an alarm behind all that have been ranked, wherever they fall due together. Otherwise its first Set does.
func (q *Queue) Rank(a *Alarm) {
	q.ranks++
	a.rank = firstRank + q.ranks
}

// Set has a ring at the given time, or now if that has passed, instead of when it would have.
func (q *Queue) Set(a *Alarm, at time.Duration) {
	if at >= End {
		a.Stop()
		return
	}
	if a.rank == 0 {
		q.Rank(a)
	}
	if at > q.now {
		a.due = key{at, a.rank}
		q.place(a)
		return
	}
	q.order++
	if a.due = (key{q.now, q.order}); !a.held {
		q.present.Push(call{a, q.order})
	}
}

// place sees to it that an alarm has an entry no later than it is due.
func (q *Queue) place(a *Alarm) {
	switch {
	case a.held:
	case a.ticket == 0:
		q.enqueue(a)
	case a.due.before(a.queued) == 1:
		q.dequeue(a)
		q.enqueue(a)
	}
}

// enqueue gives an entry to an alarm that has none.
func (q *Queue) enqueue(a *Alarm) {
	f, h := &q.front, &q.heap
	switch {
	case len(*f) < frontSize && (len(h.entries) == 0 || a.due.before(h.entries[0].key) == 1):
		f.insert(a)
	case len(*f) == frontSize && a.due.before((*f)[0].key) == 1:
		last := (*f)[0]
		f.remove(last.alarm)
		h.push(last)
		f.insert(a)
	default:
		a.queued = a.due
		h.push(entry{key: a.due, alarm: a})
	}
}

func (q *Queue) dequeue(a *Alarm) {
	if a.ticket == inFront {
		q.front.remove(a)
	} else {
		q.heap.remove(a)
	}
}

// Remove stops an alarm that will not be used again, and frees its entry at once.
func (q *Queue) Remove(a *Alarm) {
	if a.Stop(); a.ticket != 0 {
		q.dequeue(a)
	}
}

// Next returns when the next alarm rings, or [End]. That alarm is then the first of the present, or else of the front.
func (q *Queue) Next() time.Duration {
	for ; q.present.Len() > 0; q.present.Discard() {
		if c := q.present.Front(); c.order == c.alarm.due.order {
			return c.alarm.due.at
		}
	}
	for len(q.front) > 0 || q.refill() {
		if e := &q.front[len(q.front)-1]; e.key == e.alarm.due && !e.alarm.held {
			return e.at
		}
		if a := q.front.pop(); !a.stopped() && !a.held {
			q.enqueue(a)
		}
	}
	return End
}

// refill moves the top of the heap to the empty front, and reports whether there was any. The alarms of a
// cluster that needs the heap may be out of the cache, and the processor fetches several at once in the last loop.
func (q *Queue) refill() bool {
	f := q.front[:min(len(q.heap.entries), refillSize)] // it has been full, or the heap would be empty
	for i := len(f) - 1; i >= 0; i-- {
		f[i] = q.heap.pop()
	}
	for i := range f {
		f[i].alarm.ticket = inFront
	}
	q.front = f
	return len(f) > 0
}

const refillSize = 16

// Step moves the clock to the next alarm and rings it, unless that is later than limit.
func (q *Queue) Step(limit time.Duration) bool {
	at := q.Next()
	if at > limit || at == End {
		return false
	}
	var a *Alarm
	if q.present.Len() > 0 {
		a = q.present.Pop().alarm
	} else {
		a = q.front.pop()
		q.show(at)
		q.ahead = a.rank + 1
	}
	a.Stop()
	q.rung++
	a.Ringer.Ring()
	return true
}
