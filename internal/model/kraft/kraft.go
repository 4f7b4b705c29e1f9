// Package kraft is Kafka's control plane without ZooKeeper.
//
// One controller decides everything and appends each decision to the metadata
// log. It tells nobody: every broker fetches that log for itself, and so acts on
// the cluster as it was at its last fetch. A broker lives by its heartbeats, and
// is fenced when they stop.
//
// Read the controller in this order:
//
//	change.go      how a partition's next state is built: every election is here
//	membership.go  registration, heartbeats, fencing and controlled shutdown
//	alter.go       a leader's request for a new ISR
//	elections.go   the elections that an operator or a timer starts
//	reassign.go    moving replicas
//	dirs.go        brokers with several log directories
//	recovery.go    the cure of the last known leader's election, which no release has
//	metalog.go     the log, which the brokers fetch through poll.go
//
// The broker's side is agent.go, lifecycle.go, publisher.go and proposals.go.
// sleep.go only saves work, and changes no outcome.
package kraft

import (
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
)

// New returns a KRaft control plane.
func New(config control.Config) control.Plane { return plane{config} }

type plane struct{ config control.Config }

func (p plane) NewStore(env node.Env) control.Store { return newController(env, p.config) }

func (p plane) NewAgent(env node.Env, broker control.Broker) control.Agent {
	return newAgent(env, p.config.Profile, broker)
}

func (p plane) NewAdmin(env node.Env) control.Admin { return admin{env} }
