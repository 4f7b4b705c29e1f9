package driver

// longStep is how many events make a step long. One that gives a million replicas their roles takes seconds.
const longStep = 1024

// abandonIfClosed unwinds a long step of a simulated driver that has been closed, so that closing is quick and
// ends all growth. It is called between two events, so what was observed is whole, though the nodes stand in mid-step.
func (d *Driver) abandonIfClosed() {
	if d.emitted-d.emittedBeforeStep >= longStep && d.live == nil && d.closed() {
		d.abandoning = true
		panic("a step was abandoned outside the driver")
	}
}

// endAbandoned is deferred by whatever runs steps. Any other panic passes untouched.
func (d *Driver) endAbandoned() {
	if d.abandoning {
		d.abandoning = false
		_ = recover()
	}
}
