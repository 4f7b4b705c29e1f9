package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
)

// PartitionOf names a topic's partition. A number that does not fit names one that cannot exist.
func PartitionOf(topic string, n int) kafka.TopicPartition {
	return kafka.TopicPartition{Topic: topic, Partition: int32(min(max(n, math.MinInt32), math.MaxInt32))}
}

// Readiness is how far new partitions must have got before the call that makes them returns.
type Readiness bool

const (
	// Led is when Kafka answers, or a moment later: the brokers know of them, and their leaders take records.
	Led Readiness = false
	// Replicating waits for each follower's first fetch too, which comes after the poll that it has parked.
	Replicating Readiness = true
)

// CreateTopic creates a topic.
func (c *Cluster) CreateTopic(ctx context.Context, topic control.NewTopic, until Readiness) error {
	topic.Replicas, topic.Settings = control.CloneAssignment(topic.Replicas), maps.Clone(topic.Settings)
	err := c.administer(ctx, func(c *Cluster, done func(error)) error {
		request, err := c.CheckTopic(topic)
		if err == nil {
			c.operator.CreateTopic(request, done)
		}
		return err
	}, c.topicReady(topic.Name, 0, until))
	if err != nil {
		return fmt.Errorf("create topic %.260q: %w", topic.Name, err)
	}
	return nil
}

// CheckTopic returns a copy of a new topic, with its defaults filled in. It may be called only inside [Cluster.Look].
func (c *Cluster) CheckTopic(topic control.NewTopic) (request control.NewTopic, err error) {
	request = control.NewTopic{Name: topic.Name}
	if err = kafka.CheckTopicName(topic.Name); err != nil {
		return request, asInvalid(err)
	}
	if topic.Name == "__cluster_metadata" && c.setup.Profile.Metadata() == kafka.KRaft {
		return request, Invalid("%w: %s is the name of the quorum's own log", kafka.ErrInvalidRequest, topic.Name)
	}
	if request.Settings, err = c.settings(c.setup.Profile.CheckSetting, kafka.TopicScope, topic.Settings); err != nil {
		return request, err
	}
	maps.DeleteFunc(request.Settings, func(_, value string) bool { return value == "" })
	if err := c.checkTogether(request.Settings, nil); err != nil {
		return request, err
	}
	if len(topic.Replicas) > 0 {
		if topic.Partitions != 0 || topic.ReplicationFactor != 0 {
			return request, Invalid("give a topic either its replicas, or its partitions and replication factor")
		}
		request.Replicas, err = c.assignment(topic.Replicas)
		return request, cmp.Or(err, c.roomFor(len(topic.Replicas), len(topic.Replicas[0])))
	}
	request.Partitions = cmp.Or(topic.Partitions, c.setup.Broker.NumPartitions)
	request.ReplicationFactor = cmp.Or(topic.ReplicationFactor, c.setup.Broker.DefaultReplicationFactor)
	if request.ReplicationFactor < 1 || request.ReplicationFactor > len(c.machines) {
		return request, Invalid("%w: replication.factor must be from 1 to the number of brokers, %d, not %d",
			kafka.ErrInvalidReplicationFactor, len(c.machines), request.ReplicationFactor)
	}
	return request, cmp.Or(checkPartitions(request.Partitions), c.roomFor(request.Partitions, request.ReplicationFactor))
}

func checkPartitions(count int) error {
	if count < 1 || count > limit.Partitions {
		return Invalid("%w: partitions must be from 1 to %d, not %d", kafka.ErrInvalidPartitions, limit.Partitions, count)
	}
	return nil
}

// assignment returns the cluster's own copy of lists of replicas, all of which must be its brokers.
func (c *Cluster) assignment(lists [][]kafka.BrokerID) (own [][]kafka.BrokerID, err error) {
	for _, replicas := range lists {
		for _, id := range replicas {
			if _, err := c.Machine(id); err != nil {
				return nil, fmt.Errorf("%w: %w", kafka.ErrInvalidReplicaAssignment, err)
			}
		}
		own = append(own, slices.Clone(replicas))
	}
	return own, nil
}

// GrowTopic gives a topic so many partitions in all. replicas is empty, or has a list for each new one.
func (c *Cluster) GrowTopic(ctx context.Context, name string, partitions int, replicas [][]kafka.BrokerID, until Readiness) error {
	replicas = control.CloneAssignment(replicas)
	var existing int
	c.Inspect(func() {
		if topic := c.store.Image().Topic(name); topic != nil {
			existing = topic.Partitions
		}
	})
	return c.changeTopic(ctx, "grow", name, func(c *Cluster, done func(error)) error {
		own, err := c.assignment(replicas)
		if first := c.store.Image().Partition(PartitionOf(name, 0)); first != nil && partitions > existing {
			err = cmp.Or(err, c.roomFor(min(partitions-existing, limit.Partitions+1), len(first.Replicas)))
		}
		if err = cmp.Or(checkPartitions(partitions), err); err == nil {
			c.operator.CreatePartitions(name, partitions, own, done)
		}
		return err
	}, c.topicReady(name, existing, until))
}

// ConfigureTopic changes a topic's settings, and returns once its brokers have them.
func (c *Cluster) ConfigureTopic(ctx context.Context, name string, changes kafka.Settings) error {
	changes = maps.Clone(changes)
	return c.changeTopic(ctx, "configure", name, func(c *Cluster, done func(error)) error {
		own, err := c.settings(c.setup.Profile.CheckChange, kafka.TopicScope, changes)
		if err == nil {
			err = c.checkTogether(c.store.Image().Topic(name).Settings, own)
		}
		if err == nil {
			c.keyLoads(name, own)
			c.operator.AlterTopicSettings(name, own, done)
		}
		return err
	}, func() bool {
		topic := c.store.Image().Topic(name)
		return topic == nil || c.allInformed(func(m *Machine) bool { return c.hasSettings(m, topic) })
	})
}

// checkTogether refuses a topic's settings if, with some changes, they contradict each other.
func (c *Cluster) checkTogether(settings, changes kafka.Settings) error {
	all := kafka.Settings{}
	maps.Copy(all, settings)
	maps.Copy(all, changes)
	_, err := c.setup.Profile.TopicConfig(c.setup.Broker, all)
	return asInvalid(err)
}

// hasSettings reports whether a broker applies a topic's stored settings. It changes all its replicas together.
func (c *Cluster) hasSettings(m *Machine, topic *metadata.Topic) bool {
	for n := range topic.Partitions {
		if r := m.Process.Replica(kafka.TopicPartition{Topic: topic.Name, Partition: int32(n)}); r != nil {
			want, err := c.setup.Profile.TopicConfig(m.Process.Config(), topic.Settings)
			return err != nil || reflect.DeepEqual(want, r.Config())
		}
	}
	return true
}

// DeleteTopic deletes a topic, and returns once the brokers have removed its logs.
func (c *Cluster) DeleteTopic(ctx context.Context, name string) error {
	return c.changeTopic(ctx, "delete", name, func(c *Cluster, done func(error)) error {
		c.operator.DeleteTopic(name, done)
		return nil
	}, func() bool {
		return c.allInformed(func(m *Machine) bool { return !m.Disk.HasTopic(name) })
	})
}

// changeTopic is administer for a topic that must exist.
func (c *Cluster) changeTopic(ctx context.Context, verb, name string, start func(*Cluster, func(error)) error, caughtUp func() bool) error {
	err := c.administer(ctx, func(c *Cluster, done func(error)) error {
		if _, err := c.Topic(name); err != nil {
			return err
		}
		return start(c, done)
	}, caughtUp)
	if err != nil {
		return fmt.Errorf("%s topic %.260q: %w", verb, name, err)
	}
	return nil
}

// topicReady returns a test of whether the partitions from next on are up and running. It never looks at one twice.
func (c *Cluster) topicReady(name string, next int, until Readiness) func() bool {
	return func() bool {
		topic := c.store.Image().Topic(name)
		for ; topic != nil && next < topic.Partitions; next++ {
			if !c.ready(PartitionOf(name, next), until) {
				return false
			}
		}
		return topic == nil || c.allInformed(func(m *Machine) bool {
			known := m.Process.Image().Topic(name)
			return known != nil && known.Partitions >= topic.Partitions
		})
	}
}

// ready reports whether a partition's leader leads and, for [Replicating], has heard from every follower that could reach it.
func (c *Cluster) ready(tp kafka.TopicPartition, until Readiness) bool {
	state := c.store.Image().Partition(tp)
	if state == nil {
		return false
	}
	m := c.FindMachine(state.Leader)
	if m == nil || !c.informed(m) {
		return true
	}
	leader := m.Process.Replica(tp)
	if leader == nil || !leader.IsLeader() {
		return false
	}
	return until == Led || !slices.ContainsFunc(leader.State().Replicas, func(id kafka.BrokerID) bool {
		if f, follows := leader.Tracker().Follower(id); !follows || f.LEO != isr.Unknown {
			return false
		}
		m := c.FindMachine(id)
		return m != nil && c.informed(m) && c.world.Reachable(id, state.Leader)
	})
}

// Elect asks for a preferred or an unclean election, and returns once the new leader knows.
func (c *Cluster) Elect(ctx context.Context, tp kafka.TopicPartition, unclean bool) error {
	err := c.administer(ctx, func(c *Cluster, done func(error)) error {
		_, err := c.Partition(tp)
		if err == nil {
			c.operator.Elect(tp, unclean, done)
		}
		return err
	}, func() bool { return c.leaderKnows(tp, c.store.Image().Partition(tp)) })
	if err != nil {
		return fmt.Errorf("elect a leader of %v: %w", tp, err)
	}
	return nil
}

// ElectAllPreferred asks for a preferred election in every partition, and returns once the new leaders know.
func (c *Cluster) ElectAllPreferred(ctx context.Context) error {
	before := c.Image()
	refusal, err := ask(ctx, c, func(c *Cluster, done func(error)) error {
		c.operator.ElectAllPreferred(done)
		return nil
	})
	if err == nil && (refusal == nil || errors.Is(refusal, kafka.ErrPreferredLeaderNotAvailable)) {
		err = c.catchUp(ctx, func() bool {
			for tp, state := range c.store.Image().Partitions() {
				if old := before.Partition(tp); old != nil && old.Leader != state.Leader && !c.leaderKnows(tp, state) {
					return false
				}
			}
			return true
		})
	}
	if err = cmp.Or(err, refusal); err != nil {
		return fmt.Errorf("elect the preferred leaders: %w", err)
	}
	return nil
}

// leaderKnows reports whether a partition's leader has taken its role, or is not worth waiting for. state may be nil.
func (c *Cluster) leaderKnows(tp kafka.TopicPartition, state *kafka.PartitionState) bool {
	if state == nil {
		return true
	}
	m := c.FindMachine(state.Leader)
	if m == nil || !c.informed(m) {
		return true
	}
	r := m.Process.Replica(tp)
	return r != nil && r.IsLeader()
}
