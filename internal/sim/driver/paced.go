package driver

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim/internal/sim/timeline"
)

// NewPaced returns a simulated driver whose time follows the wall clock, except
// that Wait and WaitUntil jump ahead. Steps keep their order however late they
// run, so a busy host causes no false timeout.
func NewPaced(cfg Config) *Driver {
	d := newDriver(context.Background(), cfg)
	p := &paced{stepper: stepper{d: d}, origin: time.Now(), sleeper: newSleeper()}
	d.mode = p
	d.spawn(p.pace)
	return d
}

// BeforeJump has f called, with no lock held, whenever a paced clock is about to
// jump. It replaces the previous f. Other drivers never call it.
func (d *Driver) BeforeJump(f func()) {
	if p, ok := d.mode.(*paced); ok {
		p.beforeJump.Store(&f)
	}
}

// maxCatchUp is how long catching up may take before the clock writes that time
// off. Otherwise a cluster that is slower than real time would fall ever further behind.
const maxCatchUp = 100 * time.Millisecond

type paced struct {
	stepper
	beforeJump atomic.Pointer[func()]
	neverJump  atomic.Bool
	waiters    []*waiter

	// The cluster's time was base when the wall clock showed origin.
	origin  time.Time
	base    time.Duration
	sleeper sleeper
	// jumped is how much time had passed in jumps, as of the cluster's time counted.
	jumped, counted time.Duration
}

// Jumped returns how much of a paced clock's time has passed in jumps, and 0 for any other. It is for a running node.
func (d *Driver) Jumped() time.Duration {
	p, ok := d.mode.(*paced)
	if !ok {
		return 0
	}
	p.countJumps(0)
	return p.jumped
}

func (p *paced) countJumps(change int) {
	now := p.d.clock.Now()
	if p.jumps > 0 {
		p.jumped += now - p.counted
	}
	p.counted, p.jumps = now, p.jumps+change
}

// wall returns the time that the cluster should have reached.
func (p *paced) wall() time.Duration {
	if p.jumps > 0 {
		return p.d.clock.Now()
	}
	return timeline.Add(p.base, time.Since(p.origin))
}

// rebase has the wall clock carry on from the cluster's time.
func (p *paced) rebase() {
	p.origin, p.base = time.Now(), p.d.clock.Now()
	p.sleeper.bell.ring()
}

func (p *paced) now() time.Duration {
	// Between steps nothing else moves the clock. Whoever holds the lock is keeping it up to date.
	if p.mu.TryLock() {
		if !p.d.closed() && !p.d.listeners.behind.Load() {
			p.d.clock.Advance(min(p.wall(), p.d.clock.Next()))
		}
		p.mu.Unlock()
	}
	return p.d.clock.Shown()
}

// catchUp runs what is due by the wall clock. From a listener it runs nothing.
func (p *paced) catchUp() {
	p.mu.Lock()
	began, target := time.Now(), p.wall()
	p.mu.Unlock()
	_ = p.run(context.Background(), goal{deadline: target, pacing: true}) // callers find out for themselves if the driver has closed

	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(began) > maxCatchUp {
		p.rebase()
	}
	p.alert()
}

// alert tells pace of an alarm that it would sleep through.
func (p *paced) alert() {
	if p.jumps == 0 {
		p.sleeper.wakeBy(p.d.clock.Next())
	}
}

// pace keeps time moving while nobody calls.
func (p *paced) pace() {
	for !p.d.closed() {
		p.catchUp()
		p.mu.Lock()
		next := p.d.clock.Next()
		if p.jumps > 0 {
			next = timeline.End
		}
		p.sleeper.until = next
		delay := next - p.wall()
		p.mu.Unlock()
		p.sleeper.sleep(p.d.ctx, delay)
	}
}

func (p *paced) do(f func(*World)) error {
	p.catchUp()
	defer func() { // if f or a listener panics, what f set going still has to run
		p.mu.Lock()
		defer p.mu.Unlock()
		p.alert()
	}()
	err := p.stepper.do(f)
	p.catchUp()
	return err
}

func (p *paced) await(ctx context.Context, s *Signal, limit time.Duration) error {
	if s.Fired() {
		return p.d.block(ctx, s, nil)
	}
	expired, w := newBell(), &waiter{signal: s}
	alarm := timeline.Alarm{Ringer: timeline.Func(func() {
		w.expired = true
		expired.ring()
	})}
	p.locked(func(*World) {
		p.waiters = append(p.waiters, w)
		p.d.clock.Set(&alarm, timeline.Add(p.wall(), limit))
		p.alert()
	})
	defer p.locked(func(*World) {
		p.waiters = slices.DeleteFunc(p.waiters, func(other *waiter) bool { return other == w })
		p.d.clock.Remove(&alarm)
	})
	return p.d.block(ctx, s, expired)
}

func (p *paced) wait(ctx context.Context, cond func() bool, d time.Duration) error {
	if p.neverJump.Load() {
		return p.sitOut(ctx, cond, d)
	}
	if f := p.beforeJump.Load(); f != nil && *f != nil {
		(*f)()
	}
	p.catchUp()
	p.locked(func(*World) { p.countJumps(+1) })
	defer p.locked(func(*World) {
		p.countJumps(-1)
		p.rebase()
	})
	return p.stepper.wait(ctx, cond, d)
}
