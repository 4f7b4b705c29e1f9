package client

import "slices"

// queue is a list that is taken from the front in constant time, and reuses its room.
type queue[T any] struct {
	room []T
	head int
}

func (q *queue[T]) len() int { return len(q.room) - q.head }

// items returns the contents, which are valid until the next change.
func (q *queue[T]) items() []T { return q.room[q.head:] }

func (q *queue[T]) front() *T { return &q.room[q.head] }

func (q *queue[T]) push(item T) { q.room = append(q.room, item) }

func (q *queue[T]) insert(at int, item T) { q.room = slices.Insert(q.room, q.head+at, item) }

func (q *queue[T]) pop() T {
	item := q.room[q.head]
	q.head++
	switch {
	case len(q.room) == 1:
		q.room[0] = *new(T)
		q.room, q.head = q.room[:0], 0
	case q.head*2 >= len(q.room):
		q.room, q.head = slices.Delete(q.room, 0, q.head), 0
	}
	return item
}
