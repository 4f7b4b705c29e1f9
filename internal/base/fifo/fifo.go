// Package fifo is a queue that allocates only to grow.
package fifo

// Queue is first in, first out. The zero value is empty.
type Queue[T any] struct {
	ring    []T // its length is a power of two
	head, n int
}

// Over returns an empty queue that starts in the caller's memory, whose length must be a power of two.
func Over[T any](ring []T) Queue[T] { return Queue[T]{ring: ring} }

// Len returns how many values wait.
func (q *Queue[T]) Len() int { return q.n }

// Push adds v at the back.
func (q *Queue[T]) Push(v T) { *q.Extend() = v }

// Extend adds a zero value at the back, to be filled in where it lies.
func (q *Queue[T]) Extend() *T {
	if q.n == len(q.ring) {
		q.grow()
	}
	q.n++
	return q.At(q.n - 1)
}

// Front returns the oldest value of a queue that is not empty.
func (q *Queue[T]) Front() *T { return &q.ring[q.head] }

// At returns the value that has i others before it.
func (q *Queue[T]) At(i int) *T { return &q.ring[(q.head+i)&(len(q.ring)-1)] }

// Insert adds v behind the i oldest values, in a time that grows with i.
func (q *Queue[T]) Insert(i int, v T) {
	if q.n == len(q.ring) {
		q.grow()
	}
	q.head, q.n = (q.head-1)&(len(q.ring)-1), q.n+1
	for j := range i {
		*q.At(j) = *q.At(j + 1)
	}
	*q.At(i) = v
}

// Pop removes the oldest value of a queue that is not empty.
func (q *Queue[T]) Pop() T {
	v := q.ring[q.head]
	q.Discard()
	return v
}

// Discard is Pop without the copy.
func (q *Queue[T]) Discard() {
	var zero T
	q.ring[q.head] = zero
	q.head = (q.head + 1) & (len(q.ring) - 1)
	q.n--
}

// Clear empties the queue and gives up its memory.
func (q *Queue[T]) Clear() { *q = Queue[T]{} }

func (q *Queue[T]) grow() {
	ring := make([]T, max(1, 2*len(q.ring)))
	n := copy(ring, q.ring[q.head:])
	copy(ring[n:], q.ring[:q.head])
	q.ring, q.head = ring, 0
}
