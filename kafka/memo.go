package kafka

import "sync/atomic"

// A memo keeps what was last worked out from the tables for a profile. Every broker, topic
// and client asks again, and so does each of a search's thousands of clusters.
type memo[T any] struct{ last atomic.Pointer[memoEntry[T]] }

type memoEntry[T any] struct {
	profile Profile
	value   T
}

// of returns the value that fill gives for p, which must not be changed.
func (m *memo[T]) of(p *Profile, fill func(*T)) *T {
	e := m.last.Load()
	if e == nil || e.profile != *p {
		e = &memoEntry[T]{profile: *p}
		fill(&e.value)
		m.last.Store(e)
	}
	return &e.value
}
