package driver

import (
	"context"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/sim/timeline"
)

// Lead says how far a paced clock may run ahead of the wall clock.
type Lead struct {
	// Until is the cluster's time past which no step is taken, and Gap the longest that may pass between two steps.
	Until, Gap time.Duration
	// Enough is asked between steps, with the world stopped.
	Enough func() bool
}

// RunAhead takes a paced driver's coming steps now, as a jump that ends at the last of them. It stops
// early if it has woken a caller, which should have its turn first. It reports whether it took any step.
func (d *Driver) RunAhead(lead Lead) (stepped bool) {
	p := d.mode.(*paced)
	p.catchUp()
	done := func() bool {
		next := d.clock.Next()
		return next > min(lead.Until, timeline.Add(d.clock.Now(), lead.Gap)) || next == timeline.End || lead.Enough() ||
			slices.ContainsFunc(p.waiters, (*waiter).woken)
	}
	p.locked(func(*World) {
		if stepped = !done(); stepped {
			p.countJumps(+1)
		}
	})
	if !stepped {
		return false
	}
	defer p.locked(func(*World) {
		p.countJumps(-1)
		p.origin, p.base = time.Now(), d.clock.Now()
		p.alert()
	})
	_ = p.run(context.Background(), goal{deadline: lead.Until, before: done}) // the caller finds out for itself if the driver has closed
	return true
}

// waiter is a caller that is blocked on a paced driver.
type waiter struct {
	signal  *Signal
	expired bool
}

func (w *waiter) woken() bool { return w.expired || w.signal.Fired() }

// NeverJump has a paced driver's waits take their time by the wall clock, so that
// real clients live through them. That costs nothing in a [testing/synctest] bubble.
func (d *Driver) NeverJump() { d.mode.(*paced).neverJump.Store(true) }

// sitOut is a wait that does not jump. It looks at cond at growing intervals, which do not depend on how goroutines race.
func (p *paced) sitOut(ctx context.Context, cond func() bool, d time.Duration) error {
	p.catchUp()
	for start := p.now(); cond == nil || !cond(); {
		waited := p.now() - start
		if waited >= d {
			return ErrDeadline
		}
		step := d - waited
		if cond != nil {
			step = min(step, max(waited/8, time.Millisecond), 250*time.Millisecond)
		}
		if err := p.await(ctx, new(Signal), step); err != ErrDeadline { //nolint:errorlint // the driver does not wrap its own errors
			return err
		}
		p.catchUp()
	}
	return nil
}
