package isrsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

const defaultWithin = 10 * time.Minute

var errNilContext = invalid("the context is nil: use context.Background()")

// Now returns the time on the cluster's clock, which started at 0.
func (c *Cluster) Now() (now time.Duration) {
	c.inspect(func(*driver.World) { now = c.now() })
	return now
}

func (c *Cluster) now() time.Duration {
	if c.endedAt >= 0 {
		return c.endedAt
	}
	return c.driver.Now()
}

// Wait lets d pass on the cluster's clock. A simulated cluster, paced or not, jumps
// ahead as fast as it can. A live one sleeps.
func (c *Cluster) Wait(ctx context.Context, d time.Duration) error {
	if err := c.mayWait(ctx, d); err != nil {
		return err
	}
	return c.driver.Wait(ctx, d)
}

// WaitUntil lets time pass until holds returns true, or returns [ErrTimeout] after
// within, for which zero is 10 minutes. holds is asked at once and after every
// event, and may call any method that does not wait.
//
// A simulated cluster with one caller stops at the very moment. A live one keeps
// going, so a state that soon passes may be missed.
func (c *Cluster) WaitUntil(ctx context.Context, within time.Duration, holds func() bool) error {
	if holds == nil {
		return invalid("WaitUntil needs a condition, and it is nil")
	}
	if err := c.mayWait(ctx, within); err != nil {
		return err
	}
	within = cmp.Or(within, defaultWithin)
	err := c.driver.WaitUntil(ctx, holds, within)
	if errors.Is(err, ErrTimeout) {
		return fmt.Errorf("the condition did not hold within %v: %w", within, err)
	}
	return err
}

// Listen calls f with every later event, in order and one at a time, until stop is
// called. f may keep the event, read state and inject faults. A call that waits gets [ErrReentrant].
func (c *Cluster) Listen(f func(event.Event)) (stop func()) {
	if f == nil {
		return func() {}
	}
	return c.driver.Listen(f)
}

func (c *Cluster) mayWait(ctx context.Context, d time.Duration) error {
	if d < 0 || d > limit.Wait {
		return invalid("a wait must be from 0 to the limit of %v, not %v", limit.Wait, d)
	}
	if left := kafka.Never - c.driver.Now(); d >= left {
		return invalid("a wait must be under %v, where the clock ends, not %v", left.Truncate(time.Hour), d)
	}
	return c.mayBlock(ctx)
}

// mayBlock lets a call that is going to wait fail before it has any effect.
func (c *Cluster) mayBlock(ctx context.Context) error {
	switch {
	case ctx == nil:
		return errNilContext
	case c.driver.InListener():
		return ErrReentrant
	}
	return ctx.Err()
}

// ask has start set a client to work, and waits for its answer. Every client has a timeout of its own.
func ask[T any](ctx context.Context, c *Cluster, start func(w *driver.World, answer func(T)) error) (T, error) {
	var none, result T
	var answered driver.Signal
	if err := c.mayBlock(ctx); err != nil {
		return none, err
	}
	err := c.do(func(w *driver.World) error {
		return start(w, func(value T) {
			result = value
			answered.Fire()
		})
	})
	if err == nil {
		err = c.driver.Await(ctx, &answered, kafka.Never)
	}
	if err != nil {
		return none, err
	}
	return result, nil
}

// administer runs an operator's tool, and then waits until the brokers have caught
// up with what it did. The change stands even if they never do, so that is no error.
func (c *Cluster) administer(ctx context.Context, start func(w *driver.World, done func(error)) error, caughtUp func(*driver.World) bool) error {
	refusal, err := ask(ctx, c, start)
	if err = cmp.Or(err, refusal); err != nil {
		return err
	}
	if err = c.settle(ctx, control.AdminTimeout, caughtUp); errors.Is(err, ErrTimeout) {
		return nil
	}
	return err
}

// settle waits for a state that may come without an event, by looking at growing intervals. A paced clock does not jump.
func (c *Cluster) settle(ctx context.Context, within time.Duration, reached func(*driver.World) bool) error {
	holds := func() (ok bool) {
		_ = c.driver.Do(func(w *driver.World) { ok = reached(w) }) // if the cluster is closed, the wait says so
		return ok
	}
	for start := c.driver.Now(); !holds(); {
		waited := c.driver.Now() - start
		if waited >= within {
			return ErrTimeout
		}
		var err error
		if step := max(waited/16, time.Millisecond); c.paced {
			err = c.driver.Await(ctx, new(driver.Signal), step)
		} else {
			err = c.driver.WaitUntil(ctx, holds, step)
		}
		if !errors.Is(err, ErrTimeout) {
			return err
		}
	}
	return nil
}
