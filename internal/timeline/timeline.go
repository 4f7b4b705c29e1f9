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
	Ring func()
	due  key // order is 0 while the alarm is stopped
	slot int // one more than its index in the heap, or 0
}

// Stop keeps the alarm from ringing.
func (a *Alarm) Stop() { a.due.order = 0 }

// key orders alarms by time, and those of one instant as they were set.
type key struct {
	at    time.Duration
	order uint64
}

func (k key) before(other key) bool {
	return k.at < other.at || k.at == other.at && k.order < other.order
}

// An entry is never later than its alarm.
type entry struct {
	key
	alarm *Alarm
}

// Queue is a clock that starts at zero. Only Now is safe for concurrent use.
type Queue struct {
	now   atomic.Int64
	heap  []entry
	order uint64
}

// Now returns the time.
func (q *Queue) Now() time.Duration { return time.Duration(q.now.Load()) }

// Len returns the size of the heap, which may include stopped alarms.
func (q *Queue) Len() int { return len(q.heap) }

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
	switch {
	case a.slot == 0:
		q.heap = append(q.heap, entry{})
		q.up(len(q.heap)-1, entry{a.due, a})
	case a.due.at < q.heap[a.slot-1].at:
		q.up(a.slot-1, entry{a.due, a})
	}
}

// Remove stops an alarm that will not be used again, and frees its entry at once.
func (q *Queue) Remove(a *Alarm) {
	a.Stop()
	if a.slot != 0 {
		q.up(a.slot-1, entry{key{at: -1}, a})
		q.pop()
	}
}

// Next returns when the next alarm rings, or [End].
func (q *Queue) Next() time.Duration {
	for len(q.heap) > 0 {
		switch top := &q.heap[0]; top.alarm.due.order {
		case top.order:
			return top.at
		case 0:
			q.pop()
		default:
			q.down(entry{top.alarm.due, top.alarm})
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
	a := q.heap[0].alarm
	a.Stop()
	a.Ring()
	return true
}

func (q *Queue) pop() {
	last := len(q.heap) - 1
	q.heap[0].alarm.slot = 0
	e := q.heap[last]
	q.heap[last].alarm = nil
	q.heap = q.heap[:last]
	if last > 0 {
		q.down(e)
	}
}

// up puts e at index i or above.
func (q *Queue) up(i int, e entry) {
	for i > 0 {
		parent := (i - 1) / 2
		if !e.before(q.heap[parent].key) {
			break
		}
		q.put(i, q.heap[parent])
		i = parent
	}
	q.put(i, e)
}

// down replaces the top with e.
func (q *Queue) down(e entry) {
	heap, i := q.heap, 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child].key) {
			child++
		}
		if !heap[child].before(e.key) {
			break
		}
		q.put(i, heap[child])
		i = child
	}
	q.put(i, e)
}

func (q *Queue) put(i int, e entry) {
	q.heap[i] = e
	e.alarm.slot = i + 1
}
