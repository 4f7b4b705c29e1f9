package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

const defaultWithin = 10 * time.Minute

var errNilContext = Invalid("the context is nil: use context.Background()")

// Wait lets d pass on the cluster's clock.
func (c *Cluster) Wait(ctx context.Context, d time.Duration) error {
	if err := c.mayWait(ctx, d); err != nil {
		return err
	}
	return c.driver.Wait(ctx, d)
}

// WaitUntil lets time pass until holds returns true, or within has passed.
func (c *Cluster) WaitUntil(ctx context.Context, within time.Duration, holds func() bool) error {
	if holds == nil {
		return Invalid("WaitUntil needs a condition, and it is nil")
	}
	within = cmp.Or(within, defaultWithin)
	err := c.Await(ctx, within, holds)
	if errors.Is(err, driver.ErrDeadline) {
		return c.overdue("the condition does not hold", within, "")
	}
	return err
}

// Await is [Cluster.WaitUntil] for a caller with words of its own: at the limit it returns a bare [driver.ErrDeadline].
func (c *Cluster) Await(ctx context.Context, within time.Duration, holds func() bool) error {
	if err := c.mayWait(ctx, within); err != nil {
		return err
	}
	c.waiting.Add(1)
	defer c.waiting.Add(-1)
	return c.driver.WaitUntil(ctx, holds, within)
}

// MidWait reports whether the caller may be the condition of a wait, or a listener.
func (c *Cluster) MidWait() bool { return c.waiting.Load() > 0 || c.driver.InListener() }

// Listen calls f with every later event, until stop is called.
func (c *Cluster) Listen(f func(event.Event)) (stop func()) {
	if f == nil {
		return func() {}
	}
	return c.driver.Listen(f)
}

func (c *Cluster) mayWait(ctx context.Context, d time.Duration) error {
	if d < 0 || d > limit.Wait {
		return Invalid("a wait must be from 0 to the limit of %v, not %v", limit.Wait, d)
	}
	if left := kafka.Never - c.driver.Now(); d >= left {
		return Invalid("a wait must be under %v, where the clock ends, not %v", left.Truncate(time.Hour), d)
	}
	return c.mayBlock(ctx)
}

// mayBlock lets a call that is going to wait fail before it has any effect.
func (c *Cluster) mayBlock(ctx context.Context) error {
	switch {
	case ctx == nil:
		return errNilContext
	case c.driver.InListener():
		return driver.ErrInListener
	}
	return ctx.Err()
}

// ask has start set a client to work, and waits for its answer. Every client has
// a timeout of its own. start is a [call], and in a fork its answer goes to nobody.
func ask[T any](ctx context.Context, c *Cluster, start func(c *Cluster, answer func(T)) error) (T, error) {
	return askWithin(ctx, c, kafka.Never, start)
}

func askWithin[T any](ctx context.Context, c *Cluster, within time.Duration, start func(c *Cluster, answer func(T)) error) (T, error) {
	var none, result T
	var answered driver.Signal
	if err := c.mayBlock(ctx); err != nil {
		return none, err
	}
	err := c.Look(func() error {
		err := start(c, func(value T) {
			result = value
			answered.Fire()
		})
		if err == nil {
			c.record(func(fork *Cluster) error { return start(fork, func(T) {}) })
		}
		return err
	})
	if err == nil {
		err = c.driver.BlockUntil(ctx, &answered, within)
	}
	if err != nil {
		return none, err
	}
	return result, nil
}

// administer runs an operator's tool, and then waits until the brokers have caught
// up with what it did. The change stands even if they never do, so that is no error.
func (c *Cluster) administer(ctx context.Context, start func(c *Cluster, done func(error)) error, caughtUp func() bool) error {
	refusal, err := ask(ctx, c, start)
	if err = cmp.Or(err, refusal); err != nil {
		return err
	}
	return c.catchUp(ctx, caughtUp)
}

func (c *Cluster) catchUp(ctx context.Context, caughtUp func() bool) error {
	if err := c.poll(ctx, control.AdminTimeout, caughtUp); !errors.Is(err, driver.ErrDeadline) {
		return err
	}
	return nil
}

// poll waits for a state that may come without an event, by looking at growing intervals. A paced clock does not jump.
func (c *Cluster) poll(ctx context.Context, within time.Duration, reached func() bool) error {
	var seen uint64
	look := func(always bool) (ok bool) {
		_ = c.driver.Do(func(*driver.World) { // if the cluster is closed, the wait says so
			ok, seen = (always || seen != c.events) && reached(), c.events
		})
		return ok
	}
	// reached may visit every broker, so it is not asked each time that one of them gets metadata.
	holds, holdsAfterEvent := func() bool { return look(true) }, func() bool { return look(false) }
	interval := func(waited time.Duration) time.Duration { return max(waited/16, time.Millisecond) }
	for start := c.driver.Now(); !holds(); {
		waited := c.driver.Now() - start
		if waited >= within {
			return driver.ErrDeadline
		}
		step := interval(waited)
		for quiet := c.driver.Quiet(); step < quiet && waited+step < within; {
			step += interval(waited + step)
		}
		var err error
		if c.paced {
			err = c.driver.BlockUntil(ctx, new(driver.Signal), step)
		} else {
			err = c.driver.WaitUntil(ctx, holdsAfterEvent, step)
		}
		if !errors.Is(err, driver.ErrDeadline) {
			return err
		}
	}
	return nil
}
