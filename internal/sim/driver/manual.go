package driver

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/isrsim/isrsim/internal/sim/timeline"
)

// NewManual returns a simulated driver whose time moves only while a call is
// blocked. It starts no goroutine, and with one caller a seed repeats exactly.
func NewManual(cfg Config) *Driver {
	d := newDriver(context.Background(), cfg)
	d.mode = &stepper{d: d}
	return d
}

// Quiet returns how long a manual clock has nothing to run, so that a caller who looks at intervals can leave out
// the looks that would see the same. It is 0 on any other clock, and on one that may not sleep.
func (d *Driver) Quiet() time.Duration {
	s, manual := d.mode.(*stepper)
	if !manual || d.sleepless {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return d.clock.Next() - d.clock.Now()
}

// burstSteps is how many steps run before other goroutines get their turn.
const burstSteps = 2048

// checkSteps is how many run before a cancelled context does. One step of a large cluster can take many milliseconds.
const checkSteps = 16

// stepper runs the event queue on its callers' goroutines.
type stepper struct {
	d     *Driver
	mu    sync.Mutex // guards the whole world
	jumps int        // calls that have taken a paced clock off the wall clock
}

// goal says when to stop stepping, which is at the deadline if not before.
type goal struct {
	deadline time.Duration
	signal   *Signal     // once it has fired
	event    bool        // after a step that emitted one
	pacing   bool        // if a jump has begun
	before   func() bool // asked before each step
}

type outcome uint8

const (
	unfinished outcome = iota
	yielding
	met
	timedOut
)

func (s *stepper) now() time.Duration { return s.d.clock.Shown() }

func (s *stepper) awaitIdle() { s.locked(func(*World) {}) }

func (s *stepper) do(f func(*World)) error { return s.d.conclude(s.locked(f)) }

func (s *stepper) locked(f func(*World)) (ran, emitted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.d.closed() {
		return false, false
	}
	defer s.d.endAbandoned()
	s.d.emittedBeforeStep = s.d.emitted
	return true, s.d.lend(f)
}

func (s *stepper) await(ctx context.Context, signal *Signal, limit time.Duration) error {
	return s.run(ctx, goal{deadline: timeline.Add(s.now(), limit), signal: signal})
}

func (s *stepper) wait(ctx context.Context, cond func() bool, d time.Duration) error {
	g := goal{deadline: timeline.Add(s.now(), d), event: cond != nil}
	for cond == nil || !cond() {
		if err := s.run(ctx, g); err != nil {
			return lastChance(err, cond)
		}
	}
	return nil
}

// lastChance forgives a deadline at which cond holds.
func lastChance(err error, cond func() bool) error {
	if err == ErrDeadline && cond != nil && cond() { //nolint:errorlint // the driver does not wrap its own errors
		return nil
	}
	return err
}

// run steps until the goal is met, telling the listeners as it goes.
func (s *stepper) run(ctx context.Context, g goal) error {
	d := s.d
	for {
		result := s.burst(ctx, g)
		told := !d.listeners.behind.Load() || d.listeners.flush(ctx.Done(), d.ctx.Done())
		if result == met {
			return nil
		}
		if err := d.interrupted(ctx); err != nil {
			return err
		}
		switch {
		case !told:
			return ErrInListener
		case result == timedOut:
			return ErrDeadline
		case result == yielding:
			runtime.Gosched()
		}
	}
}

func (s *stepper) burst(ctx context.Context, g goal) outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.d
	switch {
	case g.signal != nil && g.signal.Fired(), g.pacing && s.jumps > 0:
		return met
	case d.interrupted(ctx) != nil:
		return unfinished
	}
	defer d.endAbandoned()
	emitted := d.emitted
	for i := range burstSteps {
		due := i%checkSteps == checkSteps-1 || d.emitted-d.emittedBeforeStep >= longStep
		if d.listeners.behind.Load() || due && d.interrupted(ctx) != nil {
			return unfinished
		}
		if g.before != nil && g.before() {
			return met
		}
		d.emittedBeforeStep = d.emitted
		if !d.clock.Step(g.deadline) {
			if g.deadline < timeline.End {
				d.clock.Advance(g.deadline)
			}
			return timedOut
		}
		if g.signal != nil && g.signal.Fired() || g.event && d.emitted != emitted {
			return met
		}
	}
	return yielding
}
