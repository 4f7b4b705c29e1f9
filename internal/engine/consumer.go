package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// Consume has the fields of isrsim.Consume.
type Consume struct {
	Group, Topic string
	Member       string
	Partitions   []int
	Processing   time.Duration
	Commit       string
	Settings     kafka.Settings

	Output, TransactionalID string
}

// The values of isrsim.CommitPolicy.
const (
	commitAfter   = "after"
	commitAuto    = "auto"
	commitHandoff = "handoff"
)

// A first commit must create the offsets topic and find it. These allow for that, on a network of any latency.
const (
	lingerTime  = time.Second
	lingerTrips = 50
)

// Consumer runs in the background. It has no exported field, because isrsim.Consumer is defined as this type.
type Consumer struct {
	cluster *Cluster
	number  int // in cluster.consumers, by which a fork knows it
	asked   Consume
	config  client.ConsumerConfig
	client  *client.Consumer // the latest process
}

// StartConsumer starts a background consumer on a topic that exists.
func (c *Cluster) StartConsumer(consume Consume) (*Consumer, error) {
	consume.Partitions, consume.Settings = slices.Clone(consume.Partitions), maps.Clone(consume.Settings)
	return actFor(c, func(c *Cluster) (_ *Consumer, err error) {
		consumer := &Consumer{cluster: c, number: len(c.consumers), asked: consume}
		if consumer.config, err = c.consumerConfig(consume); err != nil {
			return nil, err
		}
		if err = consumer.start(); err != nil {
			return nil, err
		}
		if c.consumers = append(c.consumers, consumer); c.groupConsumers == nil {
			c.groupConsumers = map[string][]*Consumer{}
		}
		c.groupConsumers[consumer.Group()] = append(c.groupConsumers[consumer.Group()], consumer)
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
	settings, _ := JobSettings(c.setup.Profile, consume)
	settings, err = c.settings(ConsumerSettingCheck(c.setup.Profile, consume.Member), kafka.ConsumerScope, settings)
	if err != nil {
		return config, err
	}
	resolved, err := c.setup.Profile.ConsumerConfig(settings)
	if err != nil {
		return config, asInvalid(err)
	}
	if warning := RackWarning(resolved, c.setup.Broker); warning != "" && !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
	config = client.ConsumerConfig{
		ConsumerConfig: *resolved, Group: cmp.Or(consume.Group, "group"), Topic: consume.Topic,
		Member: consume.Member, FirstOffset: "earliest", Processing: consume.Processing, Handoff: consume.Commit == commitHandoff,
	}
	switch {
	case consume.Member == "":
		config.Partitions, config.Grows, config.Linger = chosen, chosen == nil, lingerTime+lingerTrips*c.setup.Latency
		for n := 0; config.Grows && n < count; n++ {
			config.Partitions = append(config.Partitions, int32(n))
		}
	case chosen != nil:
		return config, Invalid("a member gets its partitions from its group: give it a whole topic")
	default:
		config.InZooKeeper = c.setup.Profile.Has(rule.ZooKeeperConsumer)
		config.Assignors, err = CheckMember(c.setup.Profile, resolved, settings)
		err = cmp.Or(err, checkName("member", consume.Member))
	}
	if err = cmp.Or(err, checkName("group", config.Group)); err != nil {
		return config, err
	}
	if settings["auto.offset.reset"] != "" {
		config.FirstOffset = resolved.AutoOffsetReset
	}
	config.AutoCommit, err = commitsAutomatically(consume.Commit, settings["enable.auto.commit"] != "", resolved.AutoCommit)
	if err == nil {
		err = c.addOutput(&config, consume, settings)
	}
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

// start runs a new process, unless one that is running would be in its way.
func (c *Consumer) start() error {
	start := client.Start{Restart: c.client != nil, NewGroup: c.config.Output == nil && !c.cluster.checker.HasCommitted(c.Group())}
	for _, other := range c.cluster.groupConsumers[c.Group()] {
		switch {
		case other.Member() != c.Member():
		case other.client.Closing():
			start.After = append(start.After, other.client)
		case !other.client.Running():
		case c.Member() != "":
			return Invalid("group %.80q has a running member %.80q already: stop it, or use another name", c.Group(), c.Member())
		case overlap(c.config, other.config):
			return Invalid("a consumer of group %.80q is reading those partitions of %s already: stop it, use another group, or make both members",
				c.Group(), c.config.Topic)
		}
	}
	c.client = c.cluster.clients.StartConsumer(c.config, start)
	return nil
}

func overlap(a, b client.ConsumerConfig) bool {
	return a.Topic == b.Topic && (a.Grows || b.Grows || slices.ContainsFunc(a.Partitions, func(n int32) bool { return slices.Contains(b.Partitions, n) }))
}

// Group returns the name of the consumer's group.
func (c *Consumer) Group() string { return c.config.Group }

// Member returns its name in that group, or "" if it does not join.
func (c *Consumer) Member() string { return c.config.Member }

// Status returns whether the consumer runs, and whether it has ended and is still committing or leaving its group.
func (c *Consumer) Status() (running, closing bool) {
	c.cluster.Inspect(func() { running, closing = c.client.Running(), c.client.Closing() })
	return running, closing
}

// Progress returns where the consumer has got to. Without a coordinator, the committed offsets are as it last heard them.
func (c *Consumer) Progress() (progress []client.Progress) {
	committing := false
	c.cluster.Inspect(func() { progress, committing = c.client.Progress() })
	if group := c.cluster.Group(c.Group()); group.Loaded && !committing {
		for i, p := range progress {
			progress[i].Committed = -1
			if at, ok := slices.BinarySearchFunc(group.Offsets, p.Partition, func(o protocol.Offset, tp kafka.TopicPartition) int { return o.Partition.Compare(tp) }); ok {
				progress[i].Committed = group.Offsets[at].Offset
			}
		}
	}
	return progress
}

// Sources returns the broker that last served each partition.
func (c *Consumer) Sources() (sources map[kafka.TopicPartition]kafka.BrokerID) {
	c.cluster.Inspect(func() { sources = c.client.Sources() })
	return sources
}

func (c *Consumer) name() string {
	if c.Member() == "" {
		return fmt.Sprintf("consumer %.80q", c.Group())
	}
	return fmt.Sprintf("member %.80q of group %.80q", c.Member(), c.Group())
}

// Crash ends the consumer's process, with no chance to commit.
func (c *Consumer) Crash() error { return c.end(true) }

// Stop closes the consumer, which commits.
func (c *Consumer) Stop() error { return c.end(false) }

func (c *Consumer) end(crash bool) error {
	return c.act(func(c *Consumer) error {
		switch {
		case !c.client.Running():
			return Invalid("%s is not running", c.name())
		case crash:
			c.client.Crash()
		case c.client.Paused():
			return Invalid("%s is paused: resume it first, or crash it", c.name())
		default:
			c.client.Stop()
		}
		return nil
	})
}

// Restart starts a consumer that has ended, from its group's committed offsets.
func (c *Consumer) Restart() error {
	return c.act(func(c *Consumer) error {
		if c.client.Running() {
			return Invalid("%s is running: crash or stop it first", c.name())
		}
		return c.start()
	})
}

func (c *Consumer) act(change func(*Consumer) error) error {
	number := c.number
	return c.cluster.act(func(c *Cluster) error { return change(c.consumers[number]) })
}
