package isrsim

import (
	"context"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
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
	err := c.engine().CreateTopic(ctx, control.NewTopic{
		Name: name, Replicas: topic.Replicas, Partitions: topic.Partitions, ReplicationFactor: topic.ReplicationFactor, Settings: topic.Settings,
	}, engine.Replicating)
	if err != nil {
		return nil, err
	}
	return c.Topic(name), nil
}

// Topic returns a handle, whether or not the topic exists.
func (c *Cluster) Topic(name string) *TopicHandle { return &TopicHandle{c, name} }

// Topics returns the state of every topic, by name. It leaves out __consumer_offsets
// if the brokers created that on first use; [Cluster.Topic] reaches it all the same.
func (c *Cluster) Topics() (states []TopicState) {
	c.engine().Inspect(func() {
		for _, topic := range c.engine().UsersImage().Topics() {
			states = append(states, c.topicState(topic))
		}
	})
	return states
}

// Name returns the topic's name.
func (t *TopicHandle) Name() string { return t.name }

// Partition returns a handle, whether or not the partition exists.
func (t *TopicHandle) Partition(n int) *Partition {
	return t.cluster.Partition(engine.PartitionOf(t.name, n))
}

// State returns the topic as the metadata store has it.
func (t *TopicHandle) State() (state TopicState, err error) {
	err = t.cluster.engine().Look(func() error {
		topic, err := t.cluster.engine().Topic(t.name)
		if err == nil {
			state = t.cluster.topicState(topic)
		}
		return err
	})
	return state, err
}

func (c *Cluster) topicState(topic *metadata.Topic) TopicState {
	state := TopicState{Name: topic.Name, ID: topic.ID, Settings: maps.Clone(topic.Settings)}
	image := c.engine().Store().Image()
	for n := range topic.Partitions {
		tp := kafka.TopicPartition{Topic: topic.Name, Partition: int32(n)}
		if stored := image.Partition(tp); stored != nil {
			state.Partitions = append(slices.Grow(state.Partitions, topic.Partitions-n), c.partitionState(tp, stored))
		}
	}
	return state
}

// Grow gives the topic so many partitions in all, and returns as [Cluster.CreateTopic]
// does. replicas has a list for each new partition; without it, Kafka places them.
func (t *TopicHandle) Grow(ctx context.Context, partitions int, replicas ...[]kafka.BrokerID) error {
	return t.cluster.engine().GrowTopic(ctx, t.name, partitions, replicas, engine.Replicating)
}

// Configure changes the topic's settings, and returns once its brokers have them. An empty value removes a setting.
func (t *TopicHandle) Configure(ctx context.Context, changes kafka.Settings) error {
	return t.cluster.engine().ConfigureTopic(ctx, t.name, changes)
}

// Delete deletes the topic, and returns once the brokers have removed its logs. Its records do not count as lost.
func (t *TopicHandle) Delete(ctx context.Context) error {
	return t.cluster.engine().DeleteTopic(ctx, t.name)
}
