package ack

import (
	"container/heap"
	"slices"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Admit returns the error, if any, with which a leader refuses a produce before
// appending it. Only acks=all is held to min.insync.replicas.
func Admit(level Level, isrSize, minISR int) kafka.Error {
	if level == All && isrSize < minISR {
		return kafka.ErrNotEnoughReplicas
	}
	return kafka.NoError
}

// Delayed is an appended batch whose producer waits for the followers. The caller
// owns it, leaves it alone while it is watched, and may reuse it once it is done.
type Delayed struct {
	Level    Level
	Required int64 // the offset after the batch
	Deadline time.Duration
	// Done is called exactly once.
	Done func(kafka.Error)

	arrival uint64 // breaks ties
	index   [2]int // in the two queues
}

// Purgatory holds one partition's delayed produces. Each leaves exactly once: by
// the HW, by its deadline, or by loss of leadership. The zero Purgatory is empty.
type Purgatory struct {
	*queues // nil until the first produce, as it stays on most replicas
}

type queues struct {
	byOffset   queue[offsetOrder]
	byDeadline queue[deadlineOrder]
	counting   []*Delayed // those that wait for a number of replicas, in place of byOffset
	arrivals   uint64
}

// Len returns how many produces are waiting.
func (p *Purgatory) Len() int {
	if p.queues == nil {
		return 0
	}
	return len(p.byDeadline)
}

// Watch parks a produce. It may be satisfied already, so call [Purgatory.Commit] next.
func (p *Purgatory) Watch(d *Delayed) {
	if p.queues == nil {
		p.queues = new(queues)
	}
	p.arrivals++
	d.arrival = p.arrivals
	heap.Push(&p.byDeadline, d)
	if d.Level == All {
		heap.Push(&p.byOffset, d)
	} else {
		p.counting = append(p.counting, d)
	}
}

// Commit answers the acks=all produces that the HW has passed, in order. If the ISR
// has fallen below min.insync.replicas since they were admitted, they are committed
// all the same, and get NOT_ENOUGH_REPLICAS_AFTER_APPEND.
func (p *Purgatory) Commit(hw int64, isrSize, minISR int) {
	err := kafka.NoError
	if isrSize < minISR {
		err = kafka.ErrNotEnoughReplicasAfterAppend
	}
	for p.Len() > 0 && len(p.byOffset) > 0 && p.byOffset[0].Required <= hw {
		p.complete(p.byOffset[0], err)
	}
}

// Count answers the produces that wait for a number of replicas, as under
// rule.acks-above-one. reached says how many ISR members have an offset.
func (p *Purgatory) Count(reached func(offset int64) int) {
	for i := 0; p.Len() > 0 && i < len(p.counting); {
		if d := p.counting[i]; reached(d.Required) >= int(d.Level) {
			p.complete(d, kafka.NoError)
		} else {
			i++
		}
	}
}

// Expire answers the produces whose deadline has come with REQUEST_TIMED_OUT.
func (p *Purgatory) Expire(now time.Duration) {
	for p.Len() > 0 && p.byDeadline[0].Deadline <= now {
		p.complete(p.byDeadline[0], kafka.ErrRequestTimedOut)
	}
}

// Resign answers every produce with NOT_LEADER_OR_FOLLOWER.
func (p *Purgatory) Resign() { p.Fail(kafka.ErrNotLeaderOrFollower) }

// Fail answers every produce with err.
func (p *Purgatory) Fail(err kafka.Error) {
	for p.Len() > 0 {
		p.complete(p.byDeadline[0], err)
	}
}

// Waiting returns the required offset of each waiting produce, in no particular order.
func (p *Purgatory) Waiting() []int64 {
	offsets := make([]int64, p.Len())
	for i := range offsets {
		offsets[i] = p.byDeadline[i].Required
	}
	return offsets
}

// complete takes d out of every queue before it calls back, so no other path can find it again.
func (p *Purgatory) complete(d *Delayed, err kafka.Error) {
	heap.Remove(&p.byDeadline, d.index[deadlineOrder{}.slot()])
	if d.Level == All {
		heap.Remove(&p.byOffset, d.index[offsetOrder{}.slot()])
	} else {
		p.counting = slices.DeleteFunc(p.counting, func(other *Delayed) bool { return other == d })
	}
	d.Done(err)
}
