package ack

// order is a key by which delayed produces queue, and the index slot that is that queue's.
type order interface {
	key(*Delayed) int64
	slot() int
}

type offsetOrder struct{}

func (offsetOrder) key(d *Delayed) int64 { return d.Required }
func (offsetOrder) slot() int            { return 0 }

type deadlineOrder struct{}

func (deadlineOrder) key(d *Delayed) int64 { return int64(d.Deadline) }
func (deadlineOrder) slot() int            { return 1 }

// queue is a heap. Offsets need one too: a retried idempotent batch waits for its original offset.
type queue[O order] []*Delayed

func (q *queue[O]) Len() int { return len(*q) }

func (q *queue[O]) Less(i, j int) bool {
	var o O
	a, b := (*q)[i], (*q)[j]
	if o.key(a) != o.key(b) {
		return o.key(a) < o.key(b)
	}
	return a.arrival < b.arrival
}

func (q *queue[O]) Swap(i, j int) {
	var o O
	s := *q
	s[i], s[j] = s[j], s[i]
	s[i].index[o.slot()], s[j].index[o.slot()] = i, j
}

func (q *queue[O]) Push(x any) {
	var o O
	d := x.(*Delayed)
	d.index[o.slot()] = len(*q)
	*q = append(*q, d)
}

func (q *queue[O]) Pop() any {
	last := len(*q) - 1
	d := (*q)[last]
	(*q)[last] = nil
	*q = (*q)[:last]
	return d
}
