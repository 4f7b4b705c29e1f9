package kraft

import (
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

// alterDefaults changes the settings of all brokers. The controller goes by them too, for the topics that have none of their own.
func (c *controller) alterDefaults(changes kafka.Settings) error {
	old := c.log.brokerSettings[kafka.AllBrokers]
	defaults := control.ApplySettings(old, changes)
	config, err := c.profile.BrokerConfig(c.static, defaults)
	if err != nil {
		return err
	}
	c.config = config
	c.log.setBrokerSettings(kafka.AllBrokers, defaults)
	for _, topic := range c.log.image.Publish().Topics() {
		_ = c.resolveTopic(topic) // as on a broker, one whose settings no longer fit together keeps the old
		if defaults[minISRSetting] != old[minISRSetting] {
			c.clearELRs(topic)
		}
	}
	return nil
}
