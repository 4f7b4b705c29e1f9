package isrsim

import (
	"context"
	"time"

	"github.com/isrsim/isrsim/event"
)

// Now returns the time on the cluster's clock, which started at 0.
func (c *Cluster) Now() (now time.Duration) {
	e := c.engine()
	e.Inspect(func() { now = e.Time() })
	return now
}

// Wait lets d pass on the cluster's clock. A simulated cluster, paced or not, jumps
// ahead as fast as it can. A live one sleeps.
func (c *Cluster) Wait(ctx context.Context, d time.Duration) error { return c.engine().Wait(ctx, d) }

// WaitUntil lets time pass until holds returns true, or returns [ErrTimeout] after
// within, for which zero is 10 minutes. holds is asked at once and after every
// event or change of a broker's metadata, and may call any method that does not wait.
//
// A simulated cluster with one caller stops at the very moment. A live one keeps
// going, so a state that soon passes may be missed.
func (c *Cluster) WaitUntil(ctx context.Context, within time.Duration, holds func() bool) error {
	return c.engine().WaitUntil(ctx, within, holds)
}

// Listen calls f with every later event, in order and one at a time, until stop is
// called. f may keep the event, read state and inject faults. A call that waits gets [ErrReentrant].
func (c *Cluster) Listen(f func(event.Event)) (stop func()) { return c.engine().Listen(f) }
