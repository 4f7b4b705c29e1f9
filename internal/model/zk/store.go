package zk

import (
	"fmt"
	"path"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Store is ZooKeeper, with an image of what its znodes say. It decides nothing.
type Store struct {
	env      node.Env
	server   *server.Server
	image    metadata.Draft
	planRead bool
	// original has what a partition's replicas were before they last grew, until they shrink or the plan ends.
	original map[kafka.TopicPartition][]kafka.BrokerID
}

func newStore(env node.Env, config control.Config) *Store {
	s := &Store{env: env, original: map[kafka.TopicPartition][]kafka.BrokerID{}}
	paths := []string{brokersPath, topicsPath, deletionsPath, topicConfigsPath, brokerConfigsPath, configChangesPath, isrChangesPath}
	if config.Dirs > 1 {
		paths = append(paths, dirEventsPath)
	}
	s.server = server.NewServer(env, observer{s}, paths...)
	return s
}

// Accept implements [node.Process].
func (s *Store) Accept(conn node.Conn) node.Handler { return s.server.Accept(conn) }

// Crashed implements [control.Store]. The controller is a broker, and keeps its seat.
func (s *Store) Crashed() {}

// Restart implements [control.Store].
func (s *Store) Restart(env node.Env) {
	s.env = env
	s.server.Restart(env)
}

// Image implements [control.Store].
func (s *Store) Image() *metadata.Image { return s.image.Publish() }

// BrokerSettings implements [control.Store].
func (s *Store) BrokerSettings(id kafka.BrokerID) kafka.Settings {
	return value[kafka.Settings](s.server.Lookup(brokerConfigPath(id)))
}

// Controller implements [control.Store].
func (s *Store) Controller() (kafka.BrokerID, int32) {
	return controllerID(s.server.Lookup(controllerPath)), int32(value[epochNode](s.server.Lookup(controllerEpochPath)))
}

// Lookup returns a znode as it is now, for the user looking in.
func (s *Store) Lookup(p string) server.Result { return s.server.Lookup(p) }

// List returns the names of a znode's children, for the user looking in.
func (s *Store) List(p string) []string { return s.server.List(p) }

// Plan returns the moves in [PlanPath], which are read-only, and whether a controller
// has taken them in. Without that znode there are none.
func (s *Store) Plan() (moves []control.Move, read bool) {
	moves = value[planNode](s.server.Lookup(PlanPath))
	return moves, moves != nil && s.planRead
}

// Original returns the replicas that a moving partition had before its move, which no znode tells before Kafka 2.4.
func (s *Store) Original(tp kafka.TopicPartition) []kafka.BrokerID {
	state := s.image.Partition(tp)
	if state == nil {
		return nil
	}
	if original := s.original[tp]; original != nil {
		return original
	}
	return state.Replicas
}

func controllerID(r server.Result) kafka.BrokerID {
	if r.Err != nil {
		return kafka.NoBroker
	}
	return value[controllerNode](r).id
}

// observer turns the server's writes into the store's image and events.
type observer struct{ *Store }

func (o observer) Read(p string, note any) {
	if p == PlanPath && note == (planTaken{}) {
		o.planRead = true
	}
	if note == (deletionBegun{}) {
		o.forget(path.Base(p))
	}
}

// forget takes a topic out of the image. Its znodes last until every replica is deleted, but its records are given up now.
func (o observer) forget(name string) {
	if o.image.Topic(name) != nil {
		o.image.RemoveTopic(name)
		o.env.Emit(&event.TopicDeleted{Topic: name})
	}
}

func (o observer) Wrote(what server.Notification, n server.Node) {
	deleted := what.Change == server.Deleted
	reason, _ := what.Note.(why)
	switch data := n.Data.(type) {
	case brokerNode:
		if deleted {
			o.unregistered(data.id, what.Note)
		} else {
			o.image.SetBroker(metadata.Broker{ID: data.id, Rack: data.rack, Epoch: n.Created})
			o.env.Emit(&event.MembershipChanged{Broker: data.id, Membership: event.Registered})
		}
	case epochNode:
		id, epoch := o.Controller()
		o.env.Emit(&event.ControllerElected{Controller: id, Epoch: epoch})
	case topicNode:
		if name := path.Base(what.Path); deleted {
			o.forget(name)
		} else if what.Change == server.Created || o.image.Topic(name) != nil {
			o.assigned(name, n.Created, data, reason)
		}
	case stateNode:
		assignments := value[topicNode](o.server.Lookup(topicPath(data.partition.Topic)))
		if !deleted && o.image.Topic(data.partition.Topic) != nil && int(data.partition.Partition) < len(assignments) {
			o.changed(data.partition, join(assignments[data.partition.Partition], data, n.Version), reason)
		}
	case kafka.Settings:
		if path.Dir(what.Path) == topicConfigsPath && !deleted {
			o.image.SetTopicSettings(path.Base(what.Path), data)
		}
	case planNode:
		if deleted {
			clear(o.original)
		}
		o.planRead = what.Note == planTaken{} || what.Change == server.DataChanged && o.planRead
	}
}

func (o observer) unregistered(id kafka.BrokerID, note any) {
	e := &event.MembershipChanged{Broker: id, Membership: event.Unregistered, Reason: "its znode was deleted"}
	if end, ok := note.(server.SessionEnd); ok && end.Expired {
		e.Membership, e.Reason = event.SessionExpired, fmt.Sprintf("nothing was heard from it for %v", end.Timeout)
	} else if ok {
		e.Reason = "it closed its ZooKeeper session"
	}
	o.image.RemoveBroker(id)
	o.env.Emit(e)
}

func (o observer) assigned(name string, id int64, assignments topicNode, reason why) {
	settings := value[kafka.Settings](o.server.Lookup(topicConfigPath(name)))
	o.image.SetTopic(&metadata.Topic{Name: name, ID: id, Partitions: len(assignments), Settings: settings})
	for n, a := range assignments {
		tp := kafka.TopicPartition{Topic: name, Partition: int32(n)}
		if old := o.image.Partition(tp); old != nil && !a.equal(assignment{old.Replicas, old.Adding, old.Removing}) {
			if len(a.replicas) > len(old.Replicas) {
				o.original[tp] = old.Replicas
			}
			state := *old
			state.Replicas, state.Adding, state.Removing = a.replicas, a.adding, a.removing
			o.changed(tp, &state, reason)
		}
	}
}

func (o observer) changed(tp kafka.TopicPartition, state *kafka.PartitionState, reason why) {
	old := o.image.Partition(tp)
	if old == nil || len(state.Replicas) < len(old.Replicas) {
		delete(o.original, tp)
	}
	o.image.SetPartition(tp, state)
	o.env.Emit(&event.PartitionChanged{Partition: tp, Old: old, New: state, Election: reason.election, Reason: reason.reason})
}
