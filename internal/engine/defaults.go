package engine

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

// ConfigureBroker changes the dynamic settings of a broker or of [kafka.AllBrokers], and returns once they have them.
func (c *Cluster) ConfigureBroker(ctx context.Context, id kafka.BrokerID, changes kafka.Settings) error {
	changes = maps.Clone(changes)
	return c.administer(ctx, func(c *Cluster, done func(error)) error {
		check := c.setup.Profile.CheckChange
		if id == kafka.AllBrokers {
			check = func(_ kafka.Scope, name, value string) (string, error) {
				return c.setup.Profile.CheckDefault(name, value)
			}
		} else if _, err := c.Machine(id); err != nil {
			return err
		}
		checked, err := c.settings(check, kafka.BrokerScope, changes)
		if err != nil {
			return err
		}
		changed := control.ApplySettings(c.store.BrokerSettings(id), checked)
		if id != kafka.AllBrokers {
			changed = c.setup.Profile.WithDefaults(changed, c.store.BrokerSettings(kafka.AllBrokers))
		}
		if _, err = c.setup.Profile.BrokerConfig(c.setup.Settings, changed); err != nil {
			return asInvalid(err)
		}
		c.operator.AlterBrokerSettings(id, checked, done)
		return nil
	}, func() bool {
		return !slices.ContainsFunc(c.machines, func(m *Machine) bool { return (id == m.ID || id == kafka.AllBrokers) && c.awaitsSettings(m) })
	})
}

func (c *Cluster) awaitsSettings(m *Machine) bool {
	want, err := c.setup.Profile.BrokerConfig(c.setup.Settings, c.DynamicSettings(m.ID))
	return err == nil && c.informed(m) && !reflect.DeepEqual(want, m.Process.Config())
}

// DynamicSettings returns those that a broker should go by, with the defaults for all. The world must be stopped.
func (c *Cluster) DynamicSettings(id kafka.BrokerID) kafka.Settings {
	return c.setup.Profile.WithDefaults(c.store.BrokerSettings(id), c.store.BrokerSettings(kafka.AllBrokers))
}

// BrokerDefaults returns the settings of [kafka.AllBrokers].
func (c *Cluster) BrokerDefaults() (defaults kafka.Settings) {
	c.Inspect(func() { defaults = maps.Clone(c.store.BrokerSettings(kafka.AllBrokers)) })
	return defaults
}
