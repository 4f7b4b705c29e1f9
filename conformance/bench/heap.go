package bench

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// eventHeap is the least that a simulator needs: a binary heap of values, by time and then by arrival.
type eventHeap []pendingEvent

type pendingEvent struct {
	at      time.Duration
	order   uint64
	message any
}

func (e *pendingEvent) before(other *pendingEvent) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

func (h *eventHeap) push(e pendingEvent) {
	*h = append(*h, e)
	events, i := *h, len(*h)-1
	for ; i > 0 && e.before(&events[(i-1)/2]); i = (i - 1) / 2 {
		events[i] = events[(i-1)/2]
	}
	events[i] = e
}

func (h *eventHeap) pop() pendingEvent {
	events, last := *h, len(*h)-1
	top, e, i := events[0], events[last], 0
	for child := 1; child < last; child = 2*i + 1 {
		if child+1 < last && events[child+1].before(&events[child]) {
			child++
		}
		if !events[child].before(&e) {
			break
		}
		events[i], i = events[child], child
	}
	events[i], *h = e, events[:last]
	return top
}

// bareHeap keeps 30 events pending. Each does nothing but schedule the next, at a random time.
func bareHeap(_ context.Context, scale Scale) (Sample, error) {
	var heap eventHeap
	var order uint64
	random := rand.NewPCG(1, 2)
	schedule := func(now time.Duration) {
		order++
		heap.push(pendingEvent{now + time.Duration(random.Uint64()>>44), order, random})
	}
	for range 30 {
		schedule(0)
	}
	n := scale.of(3_000_000)
	return timed(n, func() error {
		var now time.Duration
		for range n {
			e := heap.pop()
			if e.at < now {
				return errors.New("the heap went back in time")
			}
			now = e.at
			schedule(now)
		}
		return nil
	})
}
