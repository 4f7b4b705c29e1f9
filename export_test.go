package isrsim

import "github.com/isrsim/isrsim/internal/sim/driver"

// SetMaxBatches lowers a limit that would take a test gigabytes to reach.
func SetMaxBatches(c *Cluster, n int) {
	c.inspect(func(*driver.World) { c.usage.maxBatches, c.usage.spare = n, n })
}
