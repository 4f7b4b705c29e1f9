package zk

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/placement"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// survey reads the live brokers and one topic, as an image without partitions. An error from use fails the run.
func (t *tool) survey(name string, use func(*metadata.Image, server.Result) error) {
	t.readBrokers(false, func(brokers []metadata.Broker) {
		t.ask(server.Get(topicPath(name)), func(r server.Result) {
			var image metadata.Draft
			for _, b := range brokers {
				image.SetBroker(b)
			}
			if assignments := value[topicNode](r); assignments != nil {
				image.SetTopic(&metadata.Topic{Name: name, ID: r.Created, Partitions: len(assignments)})
			}
			if err := use(image.Publish(), r); err != nil {
				t.fail(err)
			}
		})
	})
}

// CreateTopic implements [control.Admin]. It waits for the controller to give the partitions leaders.
func (a *Admin) CreateTopic(wanted control.NewTopic, done func(error)) {
	wanted.Replicas, wanted.Settings = control.CloneAssignment(wanted.Replicas), maps.Clone(wanted.Settings)
	a.run(done, func(t *tool) {
		t.survey(wanted.Name, func(image *metadata.Image, _ server.Result) error {
			topic, err := control.CheckNewTopic(image, a.config.Broker, wanted)
			if err != nil {
				return err
			}
			if len(topic.Replicas) > 0 {
				err = control.CheckRegistered(image, topic.Replicas...)
			} else {
				topic.Replicas, err = placement.ZooKeeper(a.env.Rand(), image.Brokers(), topic.Partitions, topic.ReplicationFactor)
			}
			if err != nil {
				return err
			}
			assignments := assignAll(topic.Replicas)
			// The settings come first, so that they are there when the controller sees the topic.
			create := server.Multi(server.Create(topicConfigPath(topic.Name), topic.Settings), server.Create(topicPath(topic.Name), assignments))
			t.ask(create, func(r server.Result) {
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
	replicas = control.CloneAssignment(replicas)
	a.run(done, func(t *tool) {
		t.ask(server.Get(PlanPath), func(plan server.Result) {
			t.survey(name, func(image *metadata.Image, r server.Result) error {
				added, err := placeGrowth(image, name, value[topicNode](r), value[planNode](plan), count, replicas)
				if err != nil {
					return err
				}
				t.ask(server.Set(topicPath(name), slices.Concat(value[topicNode](r), assignAll(added)), r.Version), func(r server.Result) {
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
	topic, err := control.FindTopic(image, name)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(old, assignment.moving) || slices.ContainsFunc(plan, func(m control.Move) bool { return m.Partition.Topic == name }) {
		return nil, fmt.Errorf("%w: topic %s cannot grow while it is being reassigned", kafka.ErrReassignmentInProgress, name)
	}
	if err := control.CheckGrowth(topic, len(old[0].replicas), count, replicas); err != nil {
		return nil, err
	}
	if len(replicas) > 0 {
		return replicas, control.CheckRegistered(image, replicas...)
	}
	return placement.ZooKeeperGrowth(image.Brokers(), old[0].replicas, len(old), count)
}

// DeleteTopic implements [control.Admin]. If it times out, the deletion still goes on.
func (a *Admin) DeleteTopic(name string, done func(error)) {
	a.run(done, func(t *tool) {
		t.survey(name, func(image *metadata.Image, old server.Result) error {
			if _, err := control.FindTopic(image, name); err != nil {
				return err
			}
			if !a.config.Broker.DeleteTopics {
				return fmt.Errorf("%w: delete.topic.enable is false", kafka.ErrTopicDeletionDisabled)
			}
			t.do(server.Create(deletionPath(name), nil))
			t.await(topicPath(name), "the topic's reassignments to end and all its brokers to delete it; it stays marked for deletion",
				func(r server.Result) bool { return r.Created != old.Created })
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
	t.ask(server.Get(path), func(old server.Result) {
		if old.Err != nil && missing != nil {
			t.fail(missing)
			return
		}
		settings := control.ApplySettings(value[kafka.Settings](old), changes)
		write := server.Set(path, settings, old.Version)
		if old.Err != nil {
			write = server.Create(path, settings)
		}
		notify := server.CreateSequential(configChangesPath+"/config_change_", configChangeNode(path))
		t.ask(server.Multi(write, notify), func(r server.Result) {
			if r.Err != nil {
				t.alterSettings(path, changes, missing)
			}
		})
	})
}
