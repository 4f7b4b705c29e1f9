package isrsim

import (
	"context"

	"github.com/isrsim/isrsim/internal/bridge"
	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	bridge.New = func(ctx context.Context, config any) (any, error) { return simulate(ctx, config.(Config)) }
	bridge.Open = func(cluster any) *bridge.Cluster { return cluster.(*Cluster).inside() }
}

func (c *Cluster) inside() *bridge.Cluster {
	in := &bridge.Cluster{Driver: c.driver, Config: c.config, Paced: c.paced, Bandwidth: c.bandwidth, Admin: &c.operator}
	c.inspect(func(*driver.World) { in.Store, in.Clients = c.store, c.clients })
	in.Broker = func(id kafka.BrokerID) *broker.Broker {
		if at, ok := c.findMachine(id); ok {
			return c.machines[at].process
		}
		return nil
	}
	in.CheckTopic = func(t control.NewTopic) (control.NewTopic, error) {
		return c.newTopic(t.Name, Topic{Replicas: t.Replicas, Partitions: t.Partitions, ReplicationFactor: t.ReplicationFactor, Settings: t.Settings})
	}
	return in
}
