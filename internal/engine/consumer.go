package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/kafka"
)

// Consume has the fields of isrsim.Consume.
type Consume struct {
	Group, Topic string
	Partitions   []int
	Processing   time.Duration
	Commit       string
	Settings     kafka.Settings
}

// The values of isrsim.CommitPolicy.
const (
	commitAfter   = "after"
	commitAuto    = "auto"
	commitHandoff = "handoff"
)

// Consumer runs in the background. It has no exported field, because isrsim.Consumer is defined as this type.
type Consumer struct {
	cluster *Cluster
	number  int // in cluster.consumers, by which a fork knows it
	config  client.ConsumerConfig
	client  *client.Consumer // the latest process
}

// StartConsumer starts a background consumer on a topic that exists.
func (c *Cluster) StartConsumer(consume Consume) (*Consumer, error) {
	consume.Partitions, consume.Settings = slices.Clone(consume.Partitions), maps.Clone(consume.Settings)
	return actFor(c, func(c *Cluster) (_ *Consumer, err error) {
		consumer := &Consumer{cluster: c, number: len(c.consumers)}
		if consumer.config, err = c.consumerConfig(consume); err != nil {
			return nil, err
		}
		if err = consumer.checkAlone(); err != nil {
			return nil, err
		}
		consumer.client = c.clients.StartConsumer(consumer.config)
		c.consumers = append(c.consumers, consumer)
		return consumer, nil
	})
}

// Consumers returns every background consumer, in the order started.
func (c *Cluster) Consumers() (all []*Consumer) {
	c.Inspect(func() { all = slices.Clip(c.consumers) })
	return all
}

func (c *Cluster) consumerConfig(consume Consume) (config client.ConsumerConfig, err error) {
	chosen, count, err := c.choose(consume.Topic, consume.Partitions)
	if err = cmp.Or(err, checkDuration("processing time", consume.Processing)); err != nil {
		return config, err
	}
	settings, err := c.settings(c.setup.Profile.CheckSetting, kafka.ConsumerScope, consume.Settings)
	if err != nil {
		return config, err
	}
	resolved, err := c.setup.Profile.ConsumerConfig(settings)
	if err != nil {
		return config, asInvalid(err)
	}
	config = client.ConsumerConfig{
		ConsumerConfig: *resolved, Group: cmp.Or(consume.Group, "group"), Topic: consume.Topic,
		Partitions: chosen, Grows: chosen == nil, FirstOffset: "earliest",
		Processing: consume.Processing, Handoff: consume.Commit == commitHandoff,
	}
	for n := 0; config.Grows && n < count; n++ {
		config.Partitions = append(config.Partitions, int32(n))
	}
	if settings["auto.offset.reset"] != "" {
		config.FirstOffset = resolved.AutoOffsetReset
	}
	config.AutoCommit, err = commitsAutomatically(consume.Commit, settings["enable.auto.commit"] != "", resolved.AutoCommit)
	return config, err
}

// commitsAutomatically reconciles a policy with enable.auto.commit, if that was given.
func commitsAutomatically(policy string, given, enabled bool) (bool, error) {
	automatic := policy == commitAuto || policy == commitHandoff
	switch {
	case policy == "":
		return given && enabled, nil
	case !automatic && policy != commitAfter:
		return false, Invalid("commit must be %s, %s or %s, not %.40q", commitAfter, commitAuto, commitHandoff, policy)
	case given && enabled != automatic:
		return false, Invalid("commit=%s contradicts enable.auto.commit=%v: keep one", policy, enabled)
	}
	return automatic, nil
}

func (c *Consumer) checkAlone() error {
	for _, other := range c.cluster.consumers {
		if other.client.Overlaps(c.config) {
			return Invalid("a consumer of group %.80q is reading those partitions of %s already: stop it, or use another group",
				c.config.Group, c.config.Topic)
		}
	}
	return nil
}

// Group returns the name of the consumer's group.
func (c *Consumer) Group() string { return c.config.Group }

// State returns whether the consumer runs, and where it has got to.
func (c *Consumer) State() (running bool, progress []client.Progress) {
	c.cluster.Inspect(func() { running, progress = c.client.Running(), c.client.Progress() })
	return running, progress
}

// Crash ends the consumer's process, with no chance to commit.
func (c *Consumer) Crash() error { return c.end((*client.Consumer).Crash) }

// Stop closes the consumer, which commits.
func (c *Consumer) Stop() error { return c.end((*client.Consumer).Stop) }

func (c *Consumer) end(how func(*client.Consumer)) error {
	return c.act(func(c *Consumer) error {
		if !c.client.Running() {
			return Invalid("consumer %.80q is not running", c.config.Group)
		}
		how(c.client)
		return nil
	})
}

// Restart starts a consumer that has ended, from its group's committed offsets.
func (c *Consumer) Restart() error {
	return c.act(func(c *Consumer) error {
		if c.client.Running() {
			return Invalid("consumer %.80q is running: crash or stop it first", c.config.Group)
		}
		err := c.checkAlone()
		if err == nil {
			c.client = c.client.Restart()
		}
		return err
	})
}

func (c *Consumer) act(change func(*Consumer) error) error {
	number := c.number
	return c.cluster.act(func(c *Cluster) error { return change(c.consumers[number]) })
}
