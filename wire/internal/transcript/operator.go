package transcript

import (
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/settings"
)

// placed returns the replicas of a topic's last partitions, so that a replay need not place them alike.
func (t *Transcript) placed(name string, from, to int) (replicas [][]kafka.BrokerID) {
	for n := from; n < to; n++ {
		state := t.engine.Store().Image().Partition(engine.PartitionOf(name, n))
		if state == nil {
			return nil
		}
		replicas = append(replicas, state.Replicas)
	}
	return replicas
}

// CreatedTopic implements [engine.Watcher].
func (t *Transcript) CreatedTopic(at time.Duration, topic control.NewTopic) {
	t.ownOffsets = t.ownOffsets || topic.Name == kafka.OffsetsTopic
	command := &script.Topic{Name: topic.Name, Replicas: t.placed(topic.Name, 0, topic.Partitions), Settings: topic.Settings}
	if command.Replicas == nil {
		command.Replicas, command.Partitions, command.ReplicationFactor = topic.Replicas, topic.Partitions, topic.ReplicationFactor
	}
	t.add(step{at: at, command: command})
}

// CreatedPartitions implements [engine.Watcher].
func (t *Transcript) CreatedPartitions(at time.Duration, topic string, had, count int) {
	if t.implicit(topic) {
		return
	}
	command := &script.AddPartitions{Topic: topic, Replicas: t.placed(topic, had, count)}
	if command.Replicas == nil {
		command.Count = count
	}
	t.add(step{at: at, command: command})
}

// DeletedTopic implements [engine.Watcher].
func (t *Transcript) DeletedTopic(at time.Duration, topic string) {
	if !t.implicit(topic) {
		t.add(step{at: at, command: &script.DeleteTopic{Topic: topic}})
	}
}

// AlteredTopic implements [engine.Watcher].
func (t *Transcript) AlteredTopic(at time.Duration, topic string, changes kafka.Settings) {
	if !t.implicit(topic) {
		t.add(step{at: at, command: &script.ConfigTopic{Topic: topic, Settings: maps.Clone(changes)}})
	}
}

// AlteredBroker implements [engine.Watcher].
func (t *Transcript) AlteredBroker(at time.Duration, id kafka.BrokerID, changes kafka.Settings) {
	if changes = settings.WithoutSecrets(changes); len(changes) > 0 {
		t.add(step{at: at, command: &script.ConfigBroker{Broker: id, Settings: changes}})
	}
}

// Elected implements [engine.Watcher].
func (t *Transcript) Elected(at time.Duration, tp kafka.TopicPartition, unclean bool) {
	if !t.implicit(tp.Topic) {
		t.add(step{at: at, command: &script.Elect{Partition: tp, Unclean: unclean}})
	}
}

// FailedOver implements [engine.Watcher].
func (t *Transcript) FailedOver(at time.Duration, to kafka.BrokerID) {
	command := &script.Failover{}
	if to != kafka.NoBroker {
		command.To = &to
	}
	t.add(step{at: at, command: command})
}

// Reassigned implements [engine.Watcher].
func (t *Transcript) Reassigned(at time.Duration, moves []control.Move) {
	moves = slices.DeleteFunc(slices.Clone(moves), func(m control.Move) bool { return t.implicit(m.Partition.Topic) })
	plan := &script.Reassign{Additional: true}
	for _, move := range moves {
		if move.Replicas != nil {
			plan.Moves = append(plan.Moves, kafka.Move{Partition: move.Partition, Replicas: slices.Clone(move.Replicas)})
		}
	}
	if cancelled := len(plan.Moves) < len(moves); cancelled {
		t.add(step{at: at, command: &script.ReassignCancel{PreserveThrottles: true}})
	}
	if len(plan.Moves) > 0 {
		t.add(step{at: at, command: plan})
	}
}
