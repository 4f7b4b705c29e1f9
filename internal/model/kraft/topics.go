package kraft

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/placement"
	"github.com/isrsim/isrsim/kafka"
)

const minISRSetting = "min.insync.replicas"

// topicConfig is the settings of a topic that matter to the controller.
type topicConfig struct {
	minISR  int
	unclean bool
}

func (c *controller) createTopic(request control.NewTopic) error {
	t, err := control.CheckNewTopic(c.log.image.Publish(), c.config, request)
	if err != nil {
		return err
	}
	states, err := c.newPartitions(t.Replicas, t.Partitions, t.ReplicationFactor)
	if err != nil {
		return err
	}
	topic := &metadata.Topic{Name: t.Name, ID: c.log.end(), Partitions: t.Partitions, Settings: control.ApplySettings(nil, t.Settings)}
	if err := c.setTopic(topic); err != nil {
		return err
	}
	c.addPartitions(topic, states, "the topic is created")
	return nil
}

func (c *controller) createPartitions(name string, count int, replicas [][]kafka.BrokerID) error {
	if !c.profile.Has(rule.KRaftReassignment) {
		return c.unsupported("add partitions")
	}
	topic, err := control.FindTopic(c.log.image.Publish(), name)
	if err != nil {
		return err
	}
	factor := len(c.log.image.Partition(kafka.TopicPartition{Topic: name}).Replicas)
	if err := control.CheckGrowth(topic, factor, count, replicas); err != nil {
		return err
	}
	states, err := c.newPartitions(replicas, count-topic.Partitions, factor)
	if err != nil {
		return err
	}
	grown := *topic
	grown.Partitions = count
	c.log.setTopic(&grown)
	c.addPartitions(&grown, states, "the topic grows")
	return nil
}

// newPartitions returns first states, placed unless lists says where. The active replicas are the ISR, and the first leads.
func (c *controller) newPartitions(lists [][]kafka.BrokerID, count, factor int) (states []*kafka.PartitionState, err error) {
	code := kafka.ErrInvalidReplicaAssignment
	if len(lists) == 0 {
		code = kafka.ErrInvalidReplicationFactor
		staying := slices.DeleteFunc(slices.Clone(c.log.image.Brokers()), func(b metadata.Broker) bool {
			return c.sessions[b.ID].handedOver != 0
		})
		lists, err = placement.Striped(c.env.Rand(), staying, count, factor)
	} else {
		err = control.CheckRegistered(c.log.image.Publish(), lists...)
	}
	if err != nil {
		return nil, err
	}
	states = make([]*kafka.PartitionState, 0, len(lists))
	for _, replicas := range lists {
		isr := brokers.Keep(replicas, c.isActive)
		if len(isr) == 0 {
			return nil, fmt.Errorf("%w: replicas %s are all fenced or shutting down, and at least one must be active",
				code, kafka.FormatBrokers(replicas))
		}
		states = append(states, &kafka.PartitionState{Leader: isr[0], Replicas: replicas, ISR: isr})
	}
	return states, nil
}

// addPartitions appends the last partitions of a topic.
func (c *controller) addPartitions(t *metadata.Topic, states []*kafka.PartitionState, reason string) {
	first := t.Partitions - len(states)
	c.log.records = slices.Grow(c.log.records, len(states))
	for i, state := range states {
		c.setPartition(kafka.TopicPartition{Topic: t.Name, Partition: int32(first + i)}, nil, state, "", reason)
	}
}

// deleteTopic waits for nobody. A broker that is away finds its stray logs when it returns.
func (c *controller) deleteTopic(name string) error {
	if !c.config.DeleteTopics {
		return fmt.Errorf("%w: delete.topic.enable is false", kafka.ErrTopicDeletionDisabled)
	}
	topic, err := control.FindTopic(c.log.image.Publish(), name)
	if err != nil {
		return err
	}
	for tp, state := range c.log.partitionsOf(topic) {
		c.index.update(tp, state, nil)
	}
	c.log.removeTopic(topic)
	delete(c.topicConfigs, name)
	c.env.Emit(&event.TopicDeleted{Topic: name})
	return nil
}

func (c *controller) alterTopicSettings(name string, changes kafka.Settings) error {
	old, err := control.FindTopic(c.log.image.Publish(), name)
	if err != nil {
		return err
	}
	topic := *old
	topic.Settings = control.ApplySettings(old.Settings, changes)
	if err := c.setTopic(&topic); err != nil {
		return err
	}
	if topic.Settings[minISRSetting] != old.Settings[minISRSetting] {
		c.clearELRs(&topic)
	}
	return nil
}

// clearELRs forgets who was eligible: under another minimum the HW may move on without them.
func (c *controller) clearELRs(topic *metadata.Topic) {
	for tp, old := range c.log.partitionsOf(topic) {
		if len(old.ELR) > 0 || len(old.LastKnownELR) > 0 {
			state := *old
			state.ELR, state.LastKnownELR = nil, nil
			state.PartitionEpoch++
			c.setPartition(tp, old, &state, "", "min.insync.replicas has changed")
		}
	}
}

func (c *controller) alterBrokerSettings(id kafka.BrokerID, changes kafka.Settings) error {
	if id == kafka.AllBrokers {
		return c.alterDefaults(changes)
	}
	if _, ok := c.log.image.Broker(id); !ok {
		return fmt.Errorf("%w: broker %v has never registered", kafka.ErrBrokerIDNotRegistered, id)
	}
	if _, ok := changes[minISRSetting]; ok && c.profile.Has(rule.EligibleLeaderReplicas) {
		// The ELR is safe only if leader and controller agree on the minimum.
		return fmt.Errorf("%w: min.insync.replicas cannot be set for one broker while ELR is on: set it on the topic", kafka.ErrInvalidConfig)
	}
	c.log.setBrokerSettings(id, control.ApplySettings(c.log.brokerSettings[id], changes))
	return nil
}

// setTopic appends a topic with new settings.
func (c *controller) setTopic(t *metadata.Topic) error {
	err := c.resolveTopic(t)
	if err == nil {
		c.log.setTopic(t)
	}
	return err
}

// resolveTopic reads a topic's settings against the controller's own defaults.
func (c *controller) resolveTopic(t *metadata.Topic) error {
	config, err := c.profile.TopicConfig(c.config, t.Settings)
	if err != nil {
		return err
	}
	c.topicConfigs[t.Name] = topicConfig{
		minISR:  config.MinInsyncReplicas,
		unclean: config.UncleanLeaderElection && c.profile.Has(rule.KRaftUncleanSetting),
	}
	return nil
}

func (c *controller) unsupported(what string) error {
	return fmt.Errorf("%w: the KRaft controller of Kafka %v cannot %s: use a later version, or ZooKeeper",
		kafka.ErrUnsupportedVersion, c.profile.Version(), what)
}
