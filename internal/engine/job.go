package engine

import (
	"cmp"

	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/kafka"
)

// JobSettings divides a job's settings between its consumer and its producer. One that both use goes to both.
func JobSettings(profile *kafka.Profile, consume Consume) (consumer, producer kafka.Settings) {
	if consume.Output == "" {
		return consume.Settings, nil
	}
	consumer, producer = kafka.Settings{}, kafka.Settings{}
	for name, value := range consume.Settings {
		ofConsumer, ofProducer := claim(profile, kafka.ConsumerScope, name), claim(profile, kafka.ProducerScope, name)
		if ofProducer == modelled || ofProducer > ofConsumer {
			producer[name] = value
		}
		if ofConsumer >= ofProducer {
			consumer[name] = value
		}
	}
	return consumer, producer
}

// The claims that a client can have on a setting.
const (
	unknown = iota
	unmodelled
	modelled
)

func claim(profile *kafka.Profile, scope kafka.Scope, name string) int {
	switch warning, err := profile.CheckSetting(scope, name, ""); {
	case err != nil:
		return unknown
	case warning != "":
		return unmodelled
	}
	return modelled
}

// CheckJob returns the configuration of a job's producer, or nil for a consumer that has no output.
func CheckJob(profile *kafka.Profile, consume Consume) (*kafka.ProducerConfig, error) {
	_, settings := JobSettings(profile, consume)
	switch {
	case consume.Output == "" && consume.TransactionalID != "":
		return nil, Invalid("a consumer with a transactional id needs a topic to write to")
	case consume.Output == "":
		return nil, nil
	case consume.Output == consume.Topic:
		return nil, Invalid("a job that writes to the topic that it reads would never end: give it another")
	case cmp.Or(consume.Commit, commitAfter) != commitAfter:
		return nil, Invalid("a job commits after it has written its output, so commit cannot be %.40s", consume.Commit)
	case consume.TransactionalID != "":
		return CheckTransactional(profile, Transactional{ID: consume.TransactionalID, Settings: settings})
	}
	config, err := profile.ProducerConfig(settings)
	return config, asInvalid(err)
}

// addOutput makes a job of a consumer that has an output.
func (c *Cluster) addOutput(config *client.ConsumerConfig, consume Consume, given kafka.Settings) error {
	producer, err := CheckJob(c.setup.Profile, consume)
	if producer == nil || err != nil {
		return err
	}
	topic, err := c.Topic(consume.Output)
	if err != nil {
		return err
	}
	if config.AutoCommit {
		return Invalid("a job commits after it has written its output, so enable.auto.commit cannot be true")
	}
	if consume.TransactionalID != "" && given["isolation.level"] == "" {
		config.IsolationLevel = kafka.ReadCommitted
	}
	config.Output = &client.Output{Topic: topic.Name, Partitions: topic.Partitions, Producer: *producer, TransactionalID: consume.TransactionalID}
	_, settings := JobSettings(c.setup.Profile, consume)
	_, err = c.settings(c.setup.Profile.CheckSetting, kafka.ProducerScope, settings)
	return err
}

// TransactionalID returns that of a job, or "" if it has none.
func (c *Consumer) TransactionalID() string {
	if c.config.Output == nil {
		return ""
	}
	return c.config.Output.TransactionalID
}

// Pause stops the consumer's process where it is, until [Consumer.Resume].
func (c *Consumer) Pause() error {
	return c.act(func(c *Consumer) error {
		switch {
		case c.config.InZooKeeper || c.config.OffsetsStorage == "zookeeper":
			return Invalid("%s uses ZooKeeper, and pausing such a consumer is not modelled", c.name())
		case !c.client.Running():
			return Invalid("%s is not running", c.name())
		case c.client.Paused():
			return Invalid("%s is paused already", c.name())
		}
		c.client.Pause()
		return nil
	})
}

// Resume lets a paused process go on.
func (c *Consumer) Resume() error {
	return c.act(func(c *Consumer) error {
		if !c.client.Paused() {
			return Invalid("%s is not paused", c.name())
		}
		c.client.Resume()
		return nil
	})
}

// Paused reports whether the consumer's process is paused.
func (c *Consumer) Paused() (paused bool) {
	c.cluster.Inspect(func() { paused = c.client.Paused() })
	return paused
}
