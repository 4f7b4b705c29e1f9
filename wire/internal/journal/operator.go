package journal

import (
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

// operator records each operator's call that succeeds, at the time that it was made.
type operator struct {
	control.Surveyor
	j *Journal
}

func (o operator) record(done func(error), command func() script.Command) func(error) {
	at := o.j.env.Now()
	return func(err error) {
		if err == nil {
			o.j.add(step{at: at, command: command()})
		}
		done(err)
	}
}

// placed returns the replicas of a topic's last partitions, so that a replay need not place them alike.
func (o operator) placed(name string, from, to int) (replicas [][]kafka.BrokerID) {
	for n := from; n < to; n++ {
		state := o.j.inside.Store.Image().Partition(kafka.TopicPartition{Topic: name, Partition: int32(n)})
		if state == nil {
			return nil
		}
		replicas = append(replicas, state.Replicas)
	}
	return replicas
}

func (o operator) CreateTopic(t control.NewTopic, done func(error)) {
	o.Surveyor.CreateTopic(t, o.record(done, func() script.Command {
		if replicas := o.placed(t.Name, 0, t.Partitions); replicas != nil {
			return &script.Topic{Name: t.Name, Replicas: replicas, Settings: t.Settings}
		}
		return &script.Topic{Name: t.Name, Replicas: t.Replicas, Partitions: t.Partitions, ReplicationFactor: t.ReplicationFactor, Settings: t.Settings}
	}))
}

func (o operator) CreatePartitions(name string, count int, replicas [][]kafka.BrokerID, done func(error)) {
	var had int
	if topic := o.j.inside.Store.Image().Topic(name); topic != nil {
		had = topic.Partitions
	}
	o.Surveyor.CreatePartitions(name, count, replicas, o.record(done, func() script.Command {
		if replicas := o.placed(name, had, count); replicas != nil {
			return &script.AddPartitions{Topic: name, Replicas: replicas}
		}
		return &script.AddPartitions{Topic: name, Count: count}
	}))
}

func (o operator) DeleteTopic(name string, done func(error)) {
	o.Surveyor.DeleteTopic(name, o.record(done, func() script.Command { return &script.DeleteTopic{Topic: name} }))
}

func (o operator) AlterTopicSettings(name string, changes kafka.Settings, done func(error)) {
	command := &script.ConfigTopic{Topic: name, Settings: maps.Clone(changes)}
	o.Surveyor.AlterTopicSettings(name, changes, o.record(done, func() script.Command { return command }))
}

func (o operator) AlterBrokerSettings(id kafka.BrokerID, changes kafka.Settings, done func(error)) {
	command := &script.ConfigBroker{Broker: id, Settings: maps.Clone(changes)}
	o.Surveyor.AlterBrokerSettings(id, changes, o.record(done, func() script.Command { return command }))
}

func (o operator) Elect(tp kafka.TopicPartition, unclean bool, done func(error)) {
	o.Surveyor.Elect(tp, unclean, o.record(done, func() script.Command { return &script.Elect{Partition: tp, Unclean: unclean} }))
}

func (o operator) Failover(to kafka.BrokerID, done func(error)) {
	command := &script.Failover{}
	if to != kafka.NoBroker {
		command.To = &to
	}
	o.Surveyor.Failover(to, o.record(done, func() script.Command { return command }))
}

func (o operator) Reassign(moves []control.Move, done func([]error)) {
	at := o.j.env.Now()
	o.Surveyor.Reassign(moves, func(errs []error) {
		plan, cancelled := &script.Reassign{Additional: true}, false
		for i, move := range moves {
			if errs[i] == nil && move.Replicas != nil {
				plan.Moves = append(plan.Moves, kafka.Move{Partition: move.Partition, Replicas: slices.Clone(move.Replicas)})
			}
			cancelled = cancelled || errs[i] == nil && move.Replicas == nil
		}
		if cancelled {
			o.j.add(step{at: at, command: &script.ReassignCancel{PreserveThrottles: true}})
		}
		if len(plan.Moves) > 0 {
			o.j.add(step{at: at, command: plan})
		}
		done(errs)
	})
}
