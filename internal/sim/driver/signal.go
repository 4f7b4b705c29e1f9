package driver

import "sync/atomic"

// Signal tells one waiting caller that a node has its answer. The zero value is ready for use.
type Signal struct {
	fired  atomic.Bool
	waiter atomic.Pointer[bell]
}

// Fire ends the [Driver.BlockUntil] on s, or the next one. What was written before is visible after it.
func (s *Signal) Fire() {
	s.fired.Store(true)
	if b := s.waiter.Load(); b != nil {
		b.ring()
	}
}

// Fired reports whether s has fired since it was last awaited or reset.
func (s *Signal) Fired() bool { return s.fired.Load() }

// Reset forgets a Fire that nobody awaited.
func (s *Signal) Reset() { s.fired.Store(false) }

// bell wakes one goroutine. Ringing never blocks, and is not lost on one that is about to sleep.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
