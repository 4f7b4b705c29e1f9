package driver

import (
	"context"
	"errors"
	"fmt"
)

// Guard is for [Config.Observe]. It has check called while no other process runs: at once, or
// soon in the live driver. An error closes the driver, and every later [ErrClosed] wraps it.
func (d *Driver) Guard(check func() error) {
	guard := func(*World) {
		if err := check(); err != nil {
			d.cancel(fmt.Errorf("%w, because %w", ErrClosed, err))
		}
	}
	if d.live == nil {
		guard(nil)
		return
	}
	d.group.Go(func() error {
		d.live.stopped(guard)
		return nil
	})
}

// whyClosed returns [ErrClosed], with a guard's reason if there is one.
func (d *Driver) whyClosed() error {
	if cause := context.Cause(d.ctx); errors.Is(cause, ErrClosed) {
		return cause
	}
	return ErrClosed
}
