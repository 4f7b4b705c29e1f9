package zk

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/control"
	"github.com/isrsim/isrsim/internal/metadata"
	"github.com/isrsim/isrsim/internal/placement"
	"github.com/isrsim/isrsim/internal/topics"
	"github.com/isrsim/isrsim/internal/zookeeper"
	"github.com/isrsim/isrsim/kafka"
)

// survey reads the live brokers and one topic, as an image without partitions. An error from use fails the run.
func (t *tool) survey(name string, use func(*metadata.Image, zookeeper.Result) error) {
	t.readBrokers(false, func(brokers []metadata.Broker) {
		t.ask(zookeeper.Get(topicPath(name)), func(r zookeeper.Result) {
			image := &metadata.Image{}
			for _, b := range brokers {
				image = image.WithBroker(b)
			}
			if assignments := value[topicNode](r); assignments != nil {
				image = image.WithTopic(&metadata.Topic{Name: name, ID: r.Created, Partitions: len(assignments)})
			}
			if err := use(image, r); err != nil {
				t.fail(err)
			}
		})
	})
}

// CreateTopic implements [control.Admin]. It waits for the controller to give the partitions leaders.
func (a *Admin) CreateTopic(wanted control.NewTopic, done func(error)) {
	wanted.Replicas, wanted.Settings = topics.CloneAssignment(wanted.Replicas), maps.Clone(wanted.Settings)
	a.run(done, func(t *tool) {
		t.survey(wanted.Name, func(image *metadata.Image, _ zookeeper.Result) error {
			topic, err := topics.CheckNew(image, a.config.Broker, wanted)
			if err != nil {
				return err
			}
			if len(topic.Replicas) > 0 {
				err = topics.CheckRegistered(image, topic.Replicas...)
			} else {
				topic.Replicas, err = placement.ZooKeeper(a.env.Rand(), image.Brokers(), topic.Partitions, topic.ReplicationFactor)
			}
			if err != nil {
				return err
			}
			assignments := assignAll(topic.Replicas)
			// The settings come first, so that they are there when the controller sees the topic.
			create := zookeeper.Multi(zookeeper.Create(topicConfigPath(topic.Name), topic.Settings), zookeeper.Create(topicPath(topic.Name), assignments))
			t.ask(create, func(r zookeeper.Result) {
				if r.Err != nil {
					t.fail(fmt.Errorf("%w: topic %q already exists", kafka.ErrTopicAlreadyExists, topic.Name))
				}
			})
			t.awaitLeader(topic.Name, len(assignments)-1)
			return nil
		})
	})
}

func assignAll(lists [][]kafka.BrokerID) topicNode {
	assignments := make(topicNode, len(lists))
	for i, replicas := range lists {
		assignments[i].replicas = replicas
	}
	return assignments
}

// awaitLeader waits for a new partition's state. The controller writes those of one topic together.
func (t *tool) awaitLeader(name string, partition int) {
	tp := kafka.TopicPartition{Topic: name, Partition: int32(partition)}
	t.await(statePath(tp), fmt.Sprintf("a controller to give %v a leader", tp), exists)
}

// CreatePartitions implements [control.Admin].
func (a *Admin) CreatePartitions(name string, count int, replicas [][]kafka.BrokerID, done func(error)) {
	replicas = topics.CloneAssignment(replicas)
	a.run(done, func(t *tool) {
		t.ask(zookeeper.Get(PlanPath), func(plan zookeeper.Result) {
			t.survey(name, func(image *metadata.Image, r zookeeper.Result) error {
				added, err := placeGrowth(image, name, value[topicNode](r), value[planNode](plan), count, replicas)
				if err != nil {
					return err
				}
				t.ask(zookeeper.Set(topicPath(name), slices.Concat(value[topicNode](r), assignAll(added)), r.Version), func(r zookeeper.Result) {
					if len(value[topicNode](r)) != count {
						t.fail(fmt.Errorf("%w: topic %s changed while it was being grown", kafka.ErrInvalidRequest, name))
					}
				})
				t.awaitLeader(name, count-1)
				return nil
			})
		})
	})
}

// placeGrowth checks a request for more partitions, and returns their replicas.
func placeGrowth(image *metadata.Image, name string, old topicNode, plan planNode, count int, replicas [][]kafka.BrokerID) ([][]kafka.BrokerID, error) {
	topic, err := topics.Find(image, name)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(old, assignment.moving) || slices.ContainsFunc(plan, func(m control.Move) bool { return m.Partition.Topic == name }) {
		return nil, fmt.Errorf("%w: topic %s cannot grow while it is being reassigned", kafka.ErrReassignmentInProgress, name)
	}
	if err := topics.CheckGrowth(topic, len(old[0].replicas), count, replicas); err != nil {
		return nil, err
	}
	if len(replicas) > 0 {
		return replicas, topics.CheckRegistered(image, replicas...)
	}
	return placement.ZooKeeperGrowth(image.Brokers(), old[0].replicas, len(old), count)
}

// DeleteTopic implements [control.Admin]. If it times out, the deletion still goes on.
func (a *Admin) DeleteTopic(name string, done func(error)) {
	a.run(done, func(t *tool) {
		t.survey(name, func(image *metadata.Image, old zookeeper.Result) error {
			if _, err := topics.Find(image, name); err != nil {
				return err
			}
			if !a.config.Broker.DeleteTopics {
				return fmt.Errorf("%w: delete.topic.enable is false", kafka.ErrTopicDeletionDisabled)
			}
			t.do(zookeeper.Create(deletionPath(name), nil))
			t.await(topicPath(name), "the topic's reassignments to end and all its brokers to delete it; it stays marked for deletion",
				func(r zookeeper.Result) bool { return r.Created != old.Created })
			return nil
		})
	})
}

// AlterTopicSettings implements [control.Admin].
func (a *Admin) AlterTopicSettings(name string, changes kafka.Settings, done func(error)) {
	changes = maps.Clone(changes)
	a.run(done, func(t *tool) {
		t.alterSettings(topicConfigPath(name), changes, fmt.Errorf("%w: there is no topic %q", kafka.ErrUnknownTopicOrPartition, name))
	})
}

// AlterBrokerSettings implements [control.Admin]. The broker need not be alive.
func (a *Admin) AlterBrokerSettings(id kafka.BrokerID, changes kafka.Settings, done func(error)) {
	changes = maps.Clone(changes)
	a.run(done, func(t *tool) { t.alterSettings(brokerConfigPath(id), changes, nil) })
}

// alterSettings rewrites a znode of settings, and leaves the notification that brokers watch for.
// A missing znode is created, unless there is an error for that.
func (t *tool) alterSettings(path string, changes kafka.Settings, missing error) {
	t.ask(zookeeper.Get(path), func(old zookeeper.Result) {
		if old.Err != nil && missing != nil {
			t.fail(missing)
			return
		}
		settings := topics.Apply(value[kafka.Settings](old), changes)
		write := zookeeper.Set(path, settings, old.Version)
		if old.Err != nil {
			write = zookeeper.Create(path, settings)
		}
		notify := zookeeper.CreateSequential(configChangesPath+"/config_change_", configChangeNode(path))
		t.ask(zookeeper.Multi(write, notify), func(r zookeeper.Result) {
			if r.Err != nil {
				t.alterSettings(path, changes, missing)
			}
		})
	})
}
