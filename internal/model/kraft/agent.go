package kraft

import (
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// agent implements [control.Agent]. As in Kafka its three parts have a
// connection each, so that one of them can be stuck while the others carry on.
type agent struct {
	lifecycle *lifecycle
	proposals *proposals
}

func newAgent(env node.Env, profile *kafka.Profile, broker control.Broker) *agent {
	a := &agent{}
	a.proposals = newProposals(env, broker, a.BrokerEpoch)
	publisher := newPublisher(env, profile, broker, a.BrokerEpoch)
	a.lifecycle = newLifecycle(env, profile, broker, publisher)
	if dirs := broker.Dirs(); dirs != nil {
		publisher.dirs = newDirReports(env, broker, a.BrokerEpoch)
		dirs.OnFailure(a.lifecycle.dirFailed)
	}
	return a
}

// Receive has nothing to do: a KRaft controller never calls a broker.
func (a *agent) Receive(node.Conn, node.Message) {}

func (a *agent) BrokerEpoch() int64 { return a.lifecycle.epoch }

func (a *agent) AlterISR(change control.ISRChange, done func(*kafka.PartitionState, kafka.Error)) {
	a.proposals.submit(change, done)
}

func (a *agent) Shutdown(reason string) { a.lifecycle.shutDown(reason) }

func (a *agent) Awaited() string { return a.lifecycle.awaited() }
