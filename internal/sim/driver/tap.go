package driver

import (
	"github.com/isrsim/isrsim/event"
)

// Tap has f see every later event, after [Config.Observe] and under its rules. In the
// simulated driver f may also set timers. Unlike a listener it costs no clone, and stays for good.
func (w *World) Tap(f func(event.Event)) {
	before := w.d.observe
	w.d.observe = func(e event.Event) {
		if before != nil {
			before(e)
		}
		f(e)
	}
}

// Done is closed when the driver closes.
func (d *Driver) Done() <-chan struct{} { return d.ctx.Done() }
