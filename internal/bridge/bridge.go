// Package bridge lets packages wire and scenario into a cluster, without package isrsim exporting a way in.
package bridge

import (
	"context"

	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Open returns the inside of an *isrsim.Cluster. Package isrsim sets it.
var Open func(cluster any) *Cluster

// New is isrsim.New with a context, whose end gives up on the start. Package isrsim sets it.
var New func(ctx context.Context, config any) (cluster any, err error)

// Cluster is the inside of a cluster.
type Cluster struct {
	Driver    *driver.Driver
	Config    control.Config
	Paced     bool
	Bandwidth int64

	// The rest may be used only while the world is stopped.
	Store   control.Store
	Clients *client.Node
	// Admin is the cluster's own variable, so what is put there sees every operator's call.
	Admin *control.Surveyor
	// Broker returns the latest process of a broker, which may have ended, or nil.
	Broker func(kafka.BrokerID) *broker.Broker
	// CheckTopic checks a topic as Cluster.CreateTopic does, and fills in its defaults.
	CheckTopic func(control.NewTopic) (control.NewTopic, error)
}
