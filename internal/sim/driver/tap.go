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

// Cue returns a function for a tap that needs to look at the cluster. Once that step is over, f is called as a listener is.
func (w *World) Cue(f func()) (cue func()) {
	audience := []*listener{{hear: func(event.Event) { f() }}}
	return func() { w.d.listeners.keep(notice{audience: audience}) }
}

// Done is closed when the driver closes.
func (d *Driver) Done() <-chan struct{} { return d.ctx.Done() }
