package driver

import (
	"context"
	"time"
)

// sleeper is a goroutine that sleeps until the next alarm is due by the wall clock.
type sleeper struct {
	until time.Duration // guarded as the event queue is
	bell  bell
	timer *time.Timer
}

func newSleeper() sleeper { return sleeper{bell: newBell(), timer: time.NewTimer(0)} }

// wakeBy cuts the sleep short if it would go past t.
func (s *sleeper) wakeBy(t time.Duration) {
	if t < s.until {
		s.until = t
		s.bell.ring()
	}
}

func (s *sleeper) sleep(ctx context.Context, d time.Duration) {
	// The limit keeps the timer's own deadline from overflowing.
	s.timer.Reset(min(d, 24*time.Hour))
	defer s.timer.Stop()
	select {
	case <-s.timer.C:
	case <-s.bell:
	case <-ctx.Done():
	}
}

// block waits for a signal while other goroutines move the cluster, and then for
// the listeners to hear what led to it.
func (d *Driver) block(ctx context.Context, s *Signal, expired bell) error {
	if !s.Fired() {
		fired := newBell()
		s.waiter.Store(&fired)
		defer s.waiter.Store(nil)
		if !s.Fired() {
			select {
			case <-fired:
			case <-expired:
			case <-ctx.Done():
			case <-d.ctx.Done():
			}
		}
	}
	if d.listeners.all.Load() != nil {
		d.mode.awaitIdle() // the step that fired the signal may have more to emit
		d.listeners.flush(ctx.Done(), d.ctx.Done())
	}
	if s.Fired() {
		return nil
	}
	if err := d.interrupted(ctx); err != nil {
		return err
	}
	return ErrDeadline
}
