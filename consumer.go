package isrsim

import (
	"cmp"
	"time"

	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// CommitPolicy is when a consumer commits its offsets, which decides what a crash does to its records.
type CommitPolicy string

const (
	// AfterProcessing commits once all that a poll returned has been processed. A crash repeats records, and skips none.
	AfterProcessing CommitPolicy = "after"
	// AutoCommit is enable.auto.commit, with the work done on the polling thread. It commits
	// inside a poll, so a crash only repeats records. Before Kafka 0.9 a timer commits
	// instead, and a crash can skip the record that is being processed.
	AutoCommit CommitPolicy = "auto"
	// AutoCommitHandoff is enable.auto.commit, with the work handed to another thread.
	// It commits records that are still queued, so a crash skips them.
	AutoCommitHandoff CommitPolicy = "handoff"
)

// Consume describes a background consumer.
type Consume struct {
	// Group owns the committed offsets, and names the consumer in events and reports. Empty is "group".
	Group string
	Topic string
	// Partitions is what it reads. Empty is all of them, and those that the topic gains.
	Partitions []int
	// Processing is the time that each record takes.
	Processing time.Duration
	// Commit defaults to [AfterProcessing], or to [AutoCommit] if Settings has enable.auto.commit=true.
	Commit CommitPolicy
	// Settings are the consumer's, such as "auto.commit.interval.ms". Unless they have
	// auto.offset.reset, a group with no committed offset starts at the earliest,
	// and one that finds itself out of range goes to the latest.
	Settings kafka.Settings
}

// Consumer runs in the background, and behaves as the consumer of the cluster's release.
// [Cluster.Report] tells what it skipped and repeated, and what it read that was later lost.
type Consumer struct {
	cluster *Cluster
	config  client.ConsumerConfig
	client  *client.Consumer // the latest process
}

// ConsumerState is a consumer at one moment.
type ConsumerState struct {
	Running    bool
	Partitions []ConsumerPartition
}

// ConsumerPartition is a consumer's place in one partition.
type ConsumerPartition struct {
	Partition kafka.TopicPartition
	// Position follows the last record that a poll returned, and Committed is
	// where a restart would begin. Each is -1 until there is one.
	Position, Committed int64
}

// StartConsumer starts a background consumer on a topic that exists. Groups do not
// rebalance, so it may not share a partition with a running consumer of its group.
func (c *Cluster) StartConsumer(consume Consume) (*Consumer, error) {
	consumer := &Consumer{cluster: c}
	err := c.do(func(*driver.World) (err error) {
		if consumer.config, err = c.consumerConfig(consume); err != nil {
			return err
		}
		if err = consumer.checkAlone(); err == nil {
			consumer.client = c.clients.StartConsumer(consumer.config)
			c.consumers = append(c.consumers, consumer)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return consumer, nil
}

func (c *Cluster) consumerConfig(consume Consume) (config client.ConsumerConfig, err error) {
	chosen, count, err := c.Topic(consume.Topic).choose(consume.Partitions)
	if err = cmp.Or(err, checkDuration("processing time", consume.Processing)); err != nil {
		return config, err
	}
	settings, err := c.settings(c.config.Profile.CheckSetting, kafka.ConsumerScope, consume.Settings)
	if err != nil {
		return config, err
	}
	resolved, err := c.config.Profile.ConsumerConfig(settings)
	if err != nil {
		return config, asInvalid(err)
	}
	config = client.ConsumerConfig{
		ConsumerConfig: *resolved, Group: cmp.Or(consume.Group, "group"), Topic: consume.Topic,
		Partitions: chosen, Grows: chosen == nil, FirstOffset: "earliest",
		Processing: consume.Processing, Handoff: consume.Commit == AutoCommitHandoff,
	}
	for n := 0; config.Grows && n < count; n++ {
		config.Partitions = append(config.Partitions, int32(n))
	}
	if settings["auto.offset.reset"] != "" {
		config.FirstOffset = resolved.AutoOffsetReset
	}
	config.AutoCommit, err = consume.Commit.automatic(settings["enable.auto.commit"] != "", resolved.AutoCommit)
	return config, err
}

// automatic reconciles the policy with enable.auto.commit, if that was given.
func (p CommitPolicy) automatic(given, enabled bool) (bool, error) {
	automatic := p == AutoCommit || p == AutoCommitHandoff
	switch {
	case p == "":
		return given && enabled, nil
	case !automatic && p != AfterProcessing:
		return false, invalid("commit must be %s, %s or %s, not %.40q", AfterProcessing, AutoCommit, AutoCommitHandoff, p)
	case given && enabled != automatic:
		return false, invalid("commit=%s contradicts enable.auto.commit=%v: keep one", p, enabled)
	}
	return automatic, nil
}

func (c *Consumer) checkAlone() error {
	for _, other := range c.cluster.consumers {
		if other.client.Overlaps(c.config) {
			return invalid("a consumer of group %.80q is reading those partitions of %s already: stop it, or use another group",
				c.config.Group, c.config.Topic)
		}
	}
	return nil
}

// Group returns the name of the consumer's group.
func (c *Consumer) Group() string { return c.config.Group }

// State returns the consumer's state. Of one that has ended it tells where it got to.
func (c *Consumer) State() (state ConsumerState) {
	c.cluster.inspect(func(*driver.World) {
		state.Running = c.client.Running()
		for _, progress := range c.client.Progress() {
			state.Partitions = append(state.Partitions, ConsumerPartition(progress))
		}
	})
	return state
}

// Crash ends the consumer's process, with no chance to commit.
func (c *Consumer) Crash() error { return c.end((*client.Consumer).Crash) }

// Stop closes the consumer, which commits. With auto-commit that includes
// records that a poll has returned and that have not been processed.
func (c *Consumer) Stop() error { return c.end((*client.Consumer).Stop) }

func (c *Consumer) end(how func(*client.Consumer)) error {
	return c.cluster.do(func(*driver.World) error {
		if !c.client.Running() {
			return invalid("consumer %.80q is not running", c.config.Group)
		}
		how(c.client)
		return nil
	})
}

// Restart starts a consumer that has ended, from its group's committed offsets.
func (c *Consumer) Restart() error {
	return c.cluster.do(func(*driver.World) error {
		if c.client.Running() {
			return invalid("consumer %.80q is running: crash or stop it first", c.config.Group)
		}
		err := c.checkAlone()
		if err == nil {
			c.client = c.client.Restart()
		}
		return err
	})
}
