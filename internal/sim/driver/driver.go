// Package driver runs nodes: it moves their messages, fires their timers and
// publishes their events. It holds no Kafka rule.
//
// The simulated driver ([NewManual], [NewPaced]) steps one event queue in virtual
// time. The live driver ([NewLive]) gives each process and each of its threads a
// goroutine, and takes its time from the time package.
package driver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/internal/sim/timeline"
	"github.com/isrsim/isrsim/kafka"
)

var (
	// ErrClosed is the result of a call that came after Close, or that Close cut short.
	ErrClosed = errors.New("the cluster is closed")
	// ErrDeadline is the result of a wait that reached its limit in cluster time.
	ErrDeadline = errors.New("the time limit passed on the cluster's clock")
	// ErrInListener is the result of a blocking call from a listener.
	ErrInListener = errors.New("a listener cannot make a call that waits: it may only read state and inject faults")
)

// Config is what every driver needs.
type Config struct {
	Seed uint64
	// Latency is the time one way, to which jitter adds up to a tenth. Zero is none.
	Latency time.Duration
	// Observe sees each event as it is emitted, stamped, and one at a time. It must
	// not keep the event, nor call anything of the driver but Now, Guard and Signal.Fire.
	Observe func(event.Event)
	// Sleepless runs every idle poll and periodic task. It is the reference that sleeping is tested against.
	Sleepless bool
}

// Driver runs one cluster. It is safe for concurrent use.
type Driver struct {
	mode  mode
	live  *live // nil in the simulated driver
	world World

	parent, ctx context.Context // ctx ends with the driver
	cancel      context.CancelCauseFunc
	group       errgroup.Group
	listeners   listeners

	seed    uint64
	observe func(event.Event)
	nodes   map[kafka.BrokerID]*machine

	sleepless bool
	replaying bool // a sleeping connection is catching up

	// shared guards what follows in the live driver, whose processes run in
	// parallel. In the simulated driver the stepper's lock covers everything.
	shared    sync.Mutex
	clock     timeline.Queue
	net       *network.Network
	spare     []*pair // see [conn.Release]
	emitted   uint64
	delivered int64

	emittedBeforeStep uint64
	abandoning        bool
}

// mode is what differs between the manual clock, the paced clock and the live driver.
type mode interface {
	now() time.Duration
	await(ctx context.Context, s *Signal, limit time.Duration) error
	// wait returns ErrDeadline after d, or nil once cond holds. cond may be nil.
	wait(ctx context.Context, cond func() bool, d time.Duration) error
	// awaitIdle returns once the calls into processes that are under way have ended.
	awaitIdle()
}

func newDriver(parent context.Context, cfg Config) *Driver {
	d := &Driver{parent: parent, seed: cfg.Seed, observe: cfg.Observe, nodes: map[kafka.BrokerID]*machine{}}
	d.ctx, d.cancel = context.WithCancelCause(parent)
	d.net = network.New(&d.clock, cfg.Seed, cfg.Latency)
	d.world.d, d.sleepless, d.net.Congest = d, cfg.Sleepless, d.wakeConnections
	return d
}

// Now returns the time since the cluster started. It never blocks, and may be called from anywhere.
func (d *Driver) Now() time.Duration { return d.mode.now() }

// Do calls f with the whole world stopped. f may call straight into a running
// process's objects, but not into the Driver, except for Now.
func (d *Driver) Do(f func(w *World)) error {
	// A call through the interface would make every caller's f escape to the heap.
	switch m := d.mode.(type) {
	case *stepper:
		return m.do(f)
	case *paced:
		return m.do(f)
	default:
		return d.live.do(f)
	}
}

// BlockUntil blocks until s has fired, and readies s to be used again. It returns
// [ErrDeadline] once limit has passed in cluster time.
func (d *Driver) BlockUntil(ctx context.Context, s *Signal, limit time.Duration) error {
	if d.InListener() {
		return ErrInListener
	}
	err := d.mode.await(ctx, s, limit)
	if err == nil {
		s.Reset()
	}
	return err
}

// Wait lets cluster time pass. A paced clock jumps.
func (d *Driver) Wait(ctx context.Context, duration time.Duration) error {
	if duration >= timeline.End-d.Now() {
		return fmt.Errorf("cannot wait %v: the cluster's clock ends at %v", duration, timeline.End)
	}
	if err := d.WaitUntil(ctx, nil, duration); !errors.Is(err, ErrDeadline) {
		return err
	}
	return nil
}

// WaitUntil lets cluster time pass until cond holds, or returns [ErrDeadline].
// cond is called with no lock held: at once, after each step that emitted an
// event or stirred, and at the deadline. It can miss a passing state only if something
// else moves the cluster meanwhile: another waiting goroutine, or the live driver.
func (d *Driver) WaitUntil(ctx context.Context, cond func() bool, within time.Duration) error {
	if d.InListener() {
		return ErrInListener
	}
	if err := d.interrupted(ctx); err != nil {
		return err
	}
	return d.mode.wait(ctx, cond, within)
}

// Close ends the cluster, releases every blocked caller with [ErrClosed], delivers
// the remaining events and waits for the driver's goroutines. Called from a listener
// it cannot wait: the rest follows when the listener returns.
func (d *Driver) Close() {
	d.cancel(nil)
	d.mode.awaitIdle()
	if d.listeners.flush(nil, nil) {
		_ = d.group.Wait() // no goroutine returns an error
	}
}

func (d *Driver) closed() bool { return d.ctx.Err() != nil || d.parent.Err() != nil }

// interrupted returns why a blocking call must end, if it must.
func (d *Driver) interrupted(ctx context.Context) error {
	if d.closed() {
		return d.whyClosed()
	}
	return ctx.Err()
}

// lend hands the stopped world to f, and reports whether f emitted an event.
func (d *Driver) lend(f func(*World)) bool {
	before := d.emitted
	f(&d.world)
	return d.emitted != before
}

// conclude ends a Do, once its locks are released.
func (d *Driver) conclude(ran, emitted bool) error {
	if !ran {
		return d.whyClosed()
	}
	if emitted {
		d.listeners.flush(nil, d.ctx.Done())
	}
	return nil
}

// spawn runs a loop that calls listeners. One of them may end the goroutine, as
// t.FailNow does, and then another takes over.
func (d *Driver) spawn(loop func()) {
	d.group.Go(func() error {
		returned := false
		defer func() {
			if !returned {
				d.spawn(loop)
			}
		}()
		loop()
		returned = true
		return nil
	})
}

// lock takes the state that processes share, and brings the live clock up to date.
func (d *Driver) lock() {
	if d.live != nil {
		d.live.lock()
	}
}

func (d *Driver) unlock() {
	if d.live != nil {
		d.live.unlock()
	}
}

// now is the time as a process sees it.
func (d *Driver) now() time.Duration {
	if d.live != nil {
		return d.live.now()
	}
	return d.clock.Now()
}

func (d *Driver) emit(e event.Event) {
	if d.live != nil {
		d.live.emit(e)
	} else {
		d.publish(e)
	}
}

func (d *Driver) publish(e event.Event) {
	if d.emitted%longStep == 0 {
		d.abandonIfClosed()
	}
	if d.replaying {
		panic(notIdle)
	}
	e.Stamp().Time = d.clock.Now()
	d.emitted++
	if d.observe != nil {
		d.observe(e)
	}
	d.listeners.publish(e)
}
