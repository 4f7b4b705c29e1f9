package engine

import (
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/outcome"
)

// AddInvariant has check called with every later event. Its first error becomes a violation of that name.
func (c *Cluster) AddInvariant(name string, check func(event.Event) error) error {
	if name == "" || check == nil {
		return Invalid("an invariant needs a name and a function")
	}
	broken := false
	c.Listen(func(e event.Event) {
		if broken {
			return
		}
		if err := check(e); err != nil {
			broken = true
			at, text := e.Stamp().Time, err.Error()
			c.Inspect(func() { // and not act, because the last events are heard after Close
				c.checker.Raise(at, outcome.Invariant(name), text)
				c.record(func(fork *Cluster) error {
					fork.checker.Raise(at, outcome.Invariant(name), text)
					return nil
				})
			})
		}
	})
	return nil
}
