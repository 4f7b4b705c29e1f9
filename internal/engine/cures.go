package engine

import (
	"maps"

	"github.com/isrsim/isrsim/kafka"
)

// SwitchCures gives a running cluster the cures of some settings, which must otherwise switch the rules that it has.
// Only the explorer does this, to tell which part of a run a flaw is to blame for.
func (c *Cluster) SwitchCures(settings kafka.Settings) error {
	settings = maps.Clone(settings)
	return c.act(func(c *Cluster) error {
		own := c.setup.Profile // every node has this pointer, and no other cluster has
		cured, err := kafka.NewProfile(own.Version().String(), own.Metadata(), settings)
		if err == nil {
			*own = *cured
		}
		return err
	})
}
