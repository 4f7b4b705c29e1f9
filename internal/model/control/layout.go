package control

import (
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Surveyor is an [Admin] that can also read what the reassignment tool decides by.
type Surveyor interface {
	Admin
	Survey(done func(Layout, error))
	// Env returns the node in which the tools run.
	Env() node.Env
}

// Layout is where the replicas were when a tool asked. It is read-only.
type Layout struct {
	// Image has the brokers, the topics with their settings, and each partition's Replicas, Adding and Removing.
	Image *metadata.Image
	// Only under ZooKeeper: the moves in the plan's znode, and the dynamic settings of the live brokers.
	Plan           []Move
	BrokerSettings map[kafka.BrokerID]kafka.Settings
}
