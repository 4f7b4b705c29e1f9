// Package zk is Kafka's control plane under ZooKeeper.
//
// ZooKeeper holds the truth, in the znodes of znodes.go. Every broker has an agent,
// which keeps it registered and obeys the controller, and a candidate, which bids for
// /controller. The winner runs a controller: it reads ZooKeeper into a cache, reacts to
// watches and requests one at a time, writes each decision to ZooKeeper, and then tells
// the brokers. Nobody tells a controller that it has been replaced.
//
// Read thread.go first, for how the code waits, and then controller.go.
package zk

import (
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
)

type plane struct{ config control.Config }

// New returns the ZooKeeper control plane. Its store is a [*Store], and its tools an [*Admin].
func New(config control.Config) control.Plane { return plane{config} }

func (p plane) NewStore(env node.Env) control.Store { return newStore(env, p.config) }

func (p plane) NewAgent(env node.Env, broker control.Broker) control.Agent {
	return newAgent(env, p.config, broker)
}

func (p plane) NewAdmin(env node.Env) control.Admin { return &Admin{env, p.config} }

// filter returns a new list of the items that pass a test.
func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
