package zk

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// obey handles a controller's request in its turn, unless it is stale. A deposed
// controller is obeyed until this broker has heard from a later one.
func (a *agent) obey(conn node.Conn, from sender, handle func(reply *node.Message)) {
	a.handler.put(func() {
		err := kafka.NoError
		var reply node.Message = &err
		switch {
		case from.brokerEpoch < a.epoch && a.has(rule.ControlRequestBrokerEpoch):
			err = kafka.ErrStaleBrokerEpoch
		case from.controllerEpoch < a.controllerEpoch:
			err = kafka.ErrStaleControllerEpoch
		}
		if err == kafka.NoError {
			a.controllerEpoch = from.controllerEpoch
			handle(&reply)
			a.awaitFetchers()
		} else {
			a.env.Emit(&event.ControllerRefused{Broker: a.id, Controller: from.controller, Err: err})
		}
		a.handler.then(func() { conn.Send(reply) })
	}, func(error) { conn.Close() })
}

// awaitFetchers adds the step in which Kafka ends its idle fetchers. One whose leader is silent keeps the thread until its request times out.
func (a *agent) awaitFetchers() {
	if !a.has(rule.FetcherFinishesRequest) {
		return
	}
	a.handler.wait(func(resume func(func())) {
		if ended := func() { resume(func() {}) }; !a.broker.AwaitFetchers(ended) {
			ended()
		}
	})
}

func (a *agent) onUpdateMetadata(request *updateMetadata) {
	a.controller, a.image = request.controller, request.image
	a.address()
	a.broker.SetImage(a.image)
}

// address has ISR changes go to the controller that it knows of, unless they go to one already. It reports whether they now do.
func (a *agent) address() bool {
	if a.addressed == kafka.NoBroker {
		a.addressed = a.controller
	}
	return a.addressed != kafka.NoBroker
}

// onLeaderAndISR takes each role that comes with a newer leader epoch.
func (a *agent) onLeaderAndISR(request *leaderAndISR, reply *node.Message) {
	a.settings.load(&a.handler, request.roles)
	a.handler.then(func() {
		var refused storageErrors
		for _, r := range request.roles {
			switch old := a.broker.State(r.partition); {
			case !slices.Contains(r.state.Replicas, a.id):
			case !a.admit(r):
				refused = append(refused, r.partition)
			case old == nil || r.state.LeaderEpoch > old.LeaderEpoch:
				a.take(r, old)
			}
		}
		if refused != nil {
			*reply = new(refused)
		}
	})
}

// take applies a role. Nobody can follow a leader that is not alive, so then the replica
// stays as it was: a follower keeps fetching from its old leader, and a leader keeps leading.
func (a *agent) take(r role, old *kafka.PartitionState) {
	_, alive := a.image.Broker(r.state.Leader)
	switch {
	case r.state.Leader == a.id:
		if !a.has(rule.AlterISR) {
			a.decidedIn[r.partition] = r.controllerEpoch
		}
		a.broker.Lead(r.partition, r.topicID, r.state)
	case alive:
		a.broker.Follow(r.partition, r.topicID, r.state, !a.stopping)
	case old == nil:
		idle := &kafka.PartitionState{Leader: kafka.NoBroker, LeaderEpoch: kafka.NoEpoch, Replicas: r.state.Replicas}
		a.broker.Follow(r.partition, r.topicID, idle, false)
	}
}

func (a *agent) onStopReplica(request *stopReplica, reply *node.Message) {
	for _, r := range request.replicas {
		switch {
		case a.outdates(r):
		case a.mayBeOffline(r.partition):
			*reply = new(kafka.ErrKafkaStorageError)
		case request.delete:
			delete(a.decidedIn, r.partition)
			a.broker.Delete(r.partition)
		default:
			a.broker.StopFetching(r.partition)
		}
	}
}

// outdates reports whether a replica's leader epoch is too new for it to be stopped.
func (a *agent) outdates(r stoppedReplica) bool {
	state := a.broker.State(r.partition)
	if state == nil || r.leaderEpoch == kafka.NoEpoch || !a.has(rule.StopReplicaLeaderEpoch) {
		return false
	}
	return r.leaderEpoch < state.LeaderEpoch || r.leaderEpoch == state.LeaderEpoch && !a.has(rule.StopReplicaInSameEpoch)
}
