package isrsim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
)

// Topic describes a topic to create.
type Topic struct {
	// Replicas has a list of brokers for each partition, with the preferred leader first.
	Replicas [][]kafka.BrokerID
	// Without Replicas, Kafka places them. Zero is num.partitions, or
	// default.replication.factor. As in Kafka, both are 1 unless the cluster sets them.
	Partitions, ReplicationFactor int
	// Settings are the topic's own, such as "min.insync.replicas".
	Settings kafka.Settings
}

// TopicState is a topic at one moment.
type TopicState struct {
	Name string
	// ID tells the topic from an earlier one of the same name.
	ID         int64
	Settings   kafka.Settings
	Partitions []PartitionState
}

// TopicHandle refers to a topic by its name. While there is none, its calls fail with [kafka.ErrUnknownTopicOrPartition].
type TopicHandle struct {
	cluster *Cluster
	name    string
}

// CreateTopic creates a topic, and returns once every follower is fetching from its
// leader. It does not wait for brokers that are down, paused or cut off.
func (c *Cluster) CreateTopic(ctx context.Context, name string, topic Topic) (*TopicHandle, error) {
	t := c.Topic(name)
	err := c.administer(ctx, func(_ *driver.World, done func(error)) error {
		request, err := c.newTopic(name, topic)
		if err == nil {
			c.operator.CreateTopic(request, done)
		}
		return err
	}, t.replicating(new(0)))
	if err != nil {
		return nil, fmt.Errorf("create topic %.260q: %w", name, err)
	}
	return t, nil
}

func (c *Cluster) newTopic(name string, topic Topic) (request control.NewTopic, err error) {
	request = control.NewTopic{Name: name}
	if err = kafka.CheckTopicName(name); err != nil {
		return request, asInvalid(err)
	}
	if request.Settings, err = c.settings(c.config.Profile.CheckSetting, kafka.TopicScope, topic.Settings); err != nil {
		return request, err
	}
	maps.DeleteFunc(request.Settings, func(_, value string) bool { return value == "" })
	if len(topic.Replicas) > 0 {
		if topic.Partitions != 0 || topic.ReplicationFactor != 0 {
			return request, invalid("give a topic either its replicas, or its partitions and replication factor")
		}
		request.Replicas, err = c.assignment(topic.Replicas)
		return request, err
	}
	request.Partitions = cmp.Or(topic.Partitions, c.config.Broker.NumPartitions)
	request.ReplicationFactor = cmp.Or(topic.ReplicationFactor, c.config.Broker.DefaultReplicationFactor)
	if request.ReplicationFactor < 1 || request.ReplicationFactor > len(c.machines) {
		return request, invalid("%w: replication.factor must be from 1 to the number of brokers, %d, not %d",
			kafka.ErrInvalidReplicationFactor, len(c.machines), request.ReplicationFactor)
	}
	return request, checkPartitions(request.Partitions)
}

func checkPartitions(count int) error {
	if count < 1 || count > limit.Partitions {
		return invalid("%w: partitions must be from 1 to %d, not %d", kafka.ErrInvalidPartitions, limit.Partitions, count)
	}
	return nil
}

// assignment returns the cluster's own copy of lists of replicas, all of which must be its brokers.
func (c *Cluster) assignment(lists [][]kafka.BrokerID) (own [][]kafka.BrokerID, err error) {
	for _, replicas := range lists {
		for _, id := range replicas {
			if _, err := c.machine(id); err != nil {
				return nil, fmt.Errorf("%w: %w", kafka.ErrInvalidReplicaAssignment, err)
			}
		}
		own = append(own, slices.Clone(replicas))
	}
	return own, nil
}

// Topic returns a handle, whether or not the topic exists.
func (c *Cluster) Topic(name string) *TopicHandle { return &TopicHandle{c, name} }

// Topics returns the state of every topic, by name.
func (c *Cluster) Topics() (states []TopicState) {
	c.inspect(func(*driver.World) {
		for _, topic := range c.store.Image().Topics() {
			states = append(states, c.topicState(topic))
		}
	})
	return states
}

// Name returns the topic's name.
func (t *TopicHandle) Name() string { return t.name }

// Partition returns a handle, whether or not the partition exists.
func (t *TopicHandle) Partition(n int) *Partition {
	return t.cluster.Partition(kafka.TopicPartition{Topic: t.name, Partition: int32(min(max(n, math.MinInt32), math.MaxInt32))})
}

// State returns the topic as the metadata store has it.
func (t *TopicHandle) State() (state TopicState, err error) {
	err = t.cluster.do(func(*driver.World) error {
		topic, err := t.stored()
		if err == nil {
			state = t.cluster.topicState(topic)
		}
		return err
	})
	return state, err
}

func (c *Cluster) topicState(topic *metadata.Topic) TopicState {
	state := TopicState{Name: topic.Name, ID: topic.ID, Settings: maps.Clone(topic.Settings)}
	for n := range topic.Partitions {
		tp := kafka.TopicPartition{Topic: topic.Name, Partition: int32(n)}
		if stored := c.store.Image().Partition(tp); stored != nil {
			state.Partitions = append(state.Partitions, c.partitionState(tp, stored))
		}
	}
	return state
}

// Grow gives the topic so many partitions in all, and returns as [Cluster.CreateTopic]
// does. replicas has a list for each new partition; without it, Kafka places them.
func (t *TopicHandle) Grow(ctx context.Context, partitions int, replicas ...[]kafka.BrokerID) error {
	var existing int
	return t.change(ctx, "grow", func(topic *metadata.Topic, done func(error)) error {
		own, err := t.cluster.assignment(replicas)
		if err = cmp.Or(checkPartitions(partitions), err); err == nil {
			existing = topic.Partitions
			t.cluster.operator.CreatePartitions(t.name, partitions, own, done)
		}
		return err
	}, t.replicating(&existing))
}

// Configure changes the topic's settings, and returns once its brokers have them. An empty value removes a setting.
func (t *TopicHandle) Configure(ctx context.Context, changes kafka.Settings) error {
	c := t.cluster
	return t.change(ctx, "configure", func(_ *metadata.Topic, done func(error)) error {
		own, err := c.settings(c.config.Profile.CheckChange, kafka.TopicScope, changes)
		if err == nil {
			c.operator.AlterTopicSettings(t.name, own, done)
		}
		return err
	}, func(w *driver.World) bool {
		topic := c.store.Image().Topic(t.name)
		return topic == nil || c.allInformed(w, func(m *machine) bool { return c.hasSettings(m, topic) })
	})
}

// hasSettings reports whether a broker applies a topic's stored settings. It changes all its replicas together.
func (c *Cluster) hasSettings(m *machine, topic *metadata.Topic) bool {
	for n := range topic.Partitions {
		if r := m.process.Replica(kafka.TopicPartition{Topic: topic.Name, Partition: int32(n)}); r != nil {
			want, err := c.config.Profile.TopicConfig(m.process.Config(), topic.Settings)
			return err != nil || reflect.DeepEqual(want, r.Config())
		}
	}
	return true
}

// Delete deletes the topic, and returns once the brokers have removed its logs. Its records do not count as lost.
func (t *TopicHandle) Delete(ctx context.Context) error {
	c := t.cluster
	return t.change(ctx, "delete", func(_ *metadata.Topic, done func(error)) error {
		c.operator.DeleteTopic(t.name, done)
		return nil
	}, func(w *driver.World) bool {
		return c.allInformed(w, func(m *machine) bool {
			return !slices.ContainsFunc(m.process.Logs(), func(tp kafka.TopicPartition) bool { return tp.Topic == t.name })
		})
	})
}

// change is administer for a topic that must exist.
func (t *TopicHandle) change(ctx context.Context, verb string, start func(*metadata.Topic, func(error)) error, caughtUp func(*driver.World) bool) error {
	err := t.cluster.administer(ctx, func(_ *driver.World, done func(error)) error {
		topic, err := t.stored()
		if err != nil {
			return err
		}
		return start(topic, done)
	}, caughtUp)
	if err != nil {
		return fmt.Errorf("%s topic %.260q: %w", verb, t.name, err)
	}
	return nil
}

func (t *TopicHandle) stored() (*metadata.Topic, error) {
	if topic := t.cluster.store.Image().Topic(t.name); topic != nil {
		return topic, nil
	}
	return nil, fmt.Errorf("%w: there is no topic %.260q", kafka.ErrUnknownTopicOrPartition, t.name)
}

// replicating returns a test of whether the partitions from next on are up and running. It never looks at one twice.
func (t *TopicHandle) replicating(next *int) func(*driver.World) bool {
	c := t.cluster
	return func(w *driver.World) bool {
		topic := c.store.Image().Topic(t.name)
		for ; topic != nil && *next < topic.Partitions; *next++ {
			if !c.replicating(w, kafka.TopicPartition{Topic: t.name, Partition: int32(*next)}) {
				return false
			}
		}
		return topic == nil || c.allInformed(w, func(m *machine) bool {
			known := m.process.Image().Topic(t.name)
			return known != nil && known.Partitions >= topic.Partitions
		})
	}
}

// replicating reports whether a partition's leader has heard from every follower that could reach it.
func (c *Cluster) replicating(w *driver.World, tp kafka.TopicPartition) bool {
	state := c.store.Image().Partition(tp)
	if state == nil {
		return false
	}
	at, ok := c.findMachine(state.Leader)
	if !ok || !c.informed(w, c.machines[at]) {
		return true
	}
	leader := c.machines[at].process.Replica(tp)
	if leader == nil || !leader.IsLeader() {
		return false
	}
	return !slices.ContainsFunc(leader.Tracker().Followers(), func(f isr.Progress) bool {
		at, ok := c.findMachine(f.Follower)
		return f.LEO == isr.Unknown && ok && c.informed(w, c.machines[at]) && w.Reachable(f.Follower, state.Leader)
	})
}
