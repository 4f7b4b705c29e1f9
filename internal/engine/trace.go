package engine

import (
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/network"
)

// Trace has f told of each message, as the driver's Trace does. That keeps connections awake,
// and so changes the count of steps by which the journal places its calls. A fork therefore traces too, for nobody.
func (c *Cluster) Trace(f func(network.Delivery) event.Event) error {
	err := c.act(func(c *Cluster) error {
		c.world.Trace(func(network.Delivery) event.Event { return nil })
		return nil
	})
	if err == nil {
		c.Inspect(func() { c.world.Trace(f) })
	}
	return err
}
