package isrsim

import "github.com/isrsim/isrsim/kafka"

// Inject makes the next requests of one kind fail, or be late, whether a simulated client sends them or a real one.
// Injections wait in line: a request meets the oldest that applies to it, and no other. [Cluster.Heal] ends them all.
func (c *Cluster) Inject(injection kafka.Injection) error { return c.engine().Inject(injection) }

// Injections returns those that have not been used up, oldest first, each with what is left of its count.
func (c *Cluster) Injections() []kafka.Injection { return c.engine().Injections() }
