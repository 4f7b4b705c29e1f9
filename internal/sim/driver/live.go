package driver

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/timeline"
)

// NewLive returns a driver whose processes run in parallel, on the time package's
// clock. Cancelling ctx closes it.
//
// No goroutine waits for time to pass while it holds a mutex, so the driver also
// runs inside testing/synctest.
func NewLive(ctx context.Context, cfg Config) *Driver {
	d := newDriver(ctx, cfg)
	l := &live{d: d, origin: time.Now(), sleeper: newSleeper(), news: newBell()}
	d.mode, d.live, d.sleepless, d.net.Congest = l, l, true, nil
	d.group.Go(l.keepTime)
	d.spawn(l.tellListeners)
	return d
}

// live takes its locks in this order: a process's turn, world, Driver.shared.
type live struct {
	d      *Driver
	origin time.Time
	// world is held for reading by whatever runs, and for writing by Do.
	world sync.RWMutex
	news  bell // there are events for the listeners

	// These are guarded by Driver.shared.
	sleeper  sleeper
	watchers []bell // of WaitUntil, rung at each event
}

func (l *live) now() time.Duration { return time.Since(l.origin) }

func (l *live) lock() {
	l.d.shared.Lock()
	l.d.clock.Advance(l.now())
}

// unlock stays a call, so that [Driver.unlock] is small enough to be none in the simulated driver.
//
//go:noinline
func (l *live) unlock() { l.d.shared.Unlock() }

// ringDue moves what is due into mailboxes. It needs both world and Driver.shared.
func (l *live) ringDue() (next time.Duration) {
	clock := &l.d.clock
	for clock.Next() <= clock.Now() {
		clock.Step(clock.Now())
	}
	return clock.Next()
}

// dispatch follows each piece of work, so that a message without latency does not wait for keepTime.
func (l *live) dispatch() {
	l.lock()
	defer l.d.shared.Unlock()
	l.sleeper.wakeBy(l.ringDue())
}

// keepTime is the goroutine that plays the network and the timers.
func (l *live) keepTime() error {
	for {
		l.world.RLock()
		if l.d.closed() {
			l.world.RUnlock()
			return nil
		}
		l.lock()
		next := l.ringDue()
		l.sleeper.until = next
		l.d.shared.Unlock()
		l.world.RUnlock()
		l.sleeper.sleep(l.d.ctx, next-l.now())
	}
}

// emit publishes an event, and wakes those who wait for one.
func (l *live) emit(e event.Event) {
	l.lock()
	defer l.unlock()
	l.d.publish(e)
	if l.d.listeners.behind.Load() {
		l.news.ring()
	}
	l.ringWatchers()
}

func (l *live) ringWatchers() {
	for _, w := range l.watchers {
		w.ring()
	}
}

// tellListeners is the goroutine that delivers the events which no caller is waiting for.
func (l *live) tellListeners() {
	for {
		l.d.listeners.flush(nil, nil)
		select {
		case <-l.news:
		case <-l.d.ctx.Done():
			l.awaitIdle()
			l.d.listeners.flush(nil, nil)
			return
		}
	}
}

func (l *live) awaitIdle() { l.stopped(func(*World) {}) }

func (l *live) do(f func(*World)) error { return l.d.conclude(l.stopped(f)) }

func (l *live) stopped(f func(*World)) (ran, emitted bool) {
	l.world.Lock()
	defer l.world.Unlock()
	if l.d.closed() {
		return false, false
	}
	l.d.clock.Advance(l.now())
	defer l.dispatch()
	return true, l.d.lend(f)
}

func (l *live) await(ctx context.Context, s *Signal, limit time.Duration) error {
	expired := newBell()
	defer time.AfterFunc(min(limit, timeline.End), expired.ring).Stop()
	return l.d.block(ctx, s, expired)
}

func (l *live) wait(ctx context.Context, cond func() bool, within time.Duration) error {
	d, changed := l.d, newBell()
	deadline := time.NewTimer(min(within, timeline.End))
	defer deadline.Stop()
	if cond != nil {
		defer l.watch(changed)()
	}
	defer d.listeners.flush(ctx.Done(), d.ctx.Done())

	for cond == nil || !cond() {
		expired := false
		select {
		case <-changed:
		case <-deadline.C:
			expired = true
		case <-ctx.Done():
		case <-d.ctx.Done():
		}
		if err := d.interrupted(ctx); err != nil {
			return err
		}
		if expired {
			return lastChance(ErrDeadline, cond)
		}
	}
	return nil
}

func (l *live) watch(b bell) (stop func()) {
	l.d.shared.Lock()
	defer l.d.shared.Unlock()
	l.watchers = append(l.watchers, b)
	return func() {
		l.d.shared.Lock()
		defer l.d.shared.Unlock()
		l.watchers = slices.DeleteFunc(l.watchers, func(other bell) bool { return other == b })
	}
}
