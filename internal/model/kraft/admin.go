package kraft

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// admin implements [control.Admin]. Like a run of a tool, each call has its own
// connection. It copies what it is given, since the controller keeps it.
type admin struct{ env node.Env }

func (a admin) CreateTopic(topic control.NewTopic, done func(error)) {
	topic.Replicas, topic.Settings = control.CloneAssignment(topic.Replicas), maps.Clone(topic.Settings)
	a.call(&createTopic{topic}, done)
}

func (a admin) CreatePartitions(topic string, count int, replicas [][]kafka.BrokerID, done func(error)) {
	a.call(&createPartitions{topic, count, control.CloneAssignment(replicas)}, done)
}

func (a admin) DeleteTopic(topic string, done func(error)) { a.call(&deleteTopic{topic}, done) }

func (a admin) AlterTopicSettings(topic string, changes kafka.Settings, done func(error)) {
	a.call(&alterTopicSettings{topic, maps.Clone(changes)}, done)
}

func (a admin) AlterBrokerSettings(id kafka.BrokerID, changes kafka.Settings, done func(error)) {
	a.call(&alterBrokerSettings{id, maps.Clone(changes)}, done)
}

func (a admin) Elect(tp kafka.TopicPartition, unclean bool, done func(error)) {
	a.call(&electLeader{tp, unclean}, done)
}

func (a admin) ElectAllPreferred(done func(error)) { a.call(&electAllPreferred{}, done) }

func (a admin) Failover(to kafka.BrokerID, done func(error)) {
	if to == kafka.NoBroker {
		a.call(&failover{}, done)
		return
	}
	node.After(a.env, 0, func() {
		done(fmt.Errorf("%w: under KRaft the quorum elects one of its own, so broker %v cannot be the controller: name no broker",
			kafka.ErrInvalidRequest, to))
	})
}

func (a admin) Reassign(moves []control.Move, done func([]error)) {
	moves = slices.Clone(moves)
	for i := range moves {
		moves[i].Replicas = slices.Clone(moves[i].Replicas)
	}
	a.callForEach(&alterReassignments{moves}, len(moves), done)
}

func (a admin) Env() node.Env { return a.env }

func (a admin) Survey(done func(control.Layout, error)) {
	a.ask(&survey{}, func(m node.Message) {
		if layout, ok := m.(*control.Layout); ok {
			done(*layout, nil)
		} else {
			done(control.Layout{}, errSilent)
		}
	})
}

var errSilent = fmt.Errorf("%w: the controller did not answer within %v", kafka.ErrRequestTimedOut, control.AdminTimeout)

func (a admin) call(request node.Message, done func(error)) {
	a.callForEach(request, 1, func(errs []error) { done(errs[0]) })
}

// callForEach sends a request that asks for n things.
func (a admin) callForEach(request node.Message, n int, done func([]error)) {
	a.ask(request, func(m node.Message) {
		if answer, ok := m.(*adminAnswer); ok {
			done(answer.errs)
		} else {
			done(slices.Repeat([]error{errSilent}, n))
		}
	})
}

func (a admin) ask(request node.Message, use func(node.Message)) {
	c := newChannel(a.env)
	c.call(request, kafka.Never, control.AdminTimeout, func(m node.Message) {
		c.close()
		use(m)
	})
}
