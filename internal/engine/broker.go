package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Machine is what a broker keeps from one process to the next.
type Machine struct {
	ID      kafka.BrokerID
	Rack    string
	Disk    *broker.Disk
	Process *broker.Broker // the latest, which may have ended

	stalls broker.Stalls
}

// Failover forces a change of controller.
func (c *Cluster) Failover(ctx context.Context, to kafka.BrokerID) error {
	refusal, err := ask(ctx, c, func(c *Cluster, done func(error)) error {
		if to != kafka.NoBroker {
			if _, err := c.Machine(to); err != nil {
				return err
			}
		}
		c.operator.Failover(to, done)
		return nil
	})
	return cmp.Or(err, refusal)
}

// AddBroker starts a new broker, and returns once it has registered.
func (c *Cluster) AddBroker(ctx context.Context, id kafka.BrokerID, rack string) error {
	if err := c.mayBlock(ctx); err != nil {
		return err
	}
	err := c.act(func(c *Cluster) error {
		if c.FindMachine(id) != nil || id < 0 {
			return Invalid("a new broker's id must be 0 or more and none of %s, not %d", kafka.FormatBrokers(c.ids()), int32(id))
		}
		if len(c.machines) == limit.Brokers {
			return Invalid("a cluster has at most %d brokers", limit.Brokers)
		}
		c.emitFault(event.Start, id, "broker %v is added", id)
		c.addMachine(id, rack)
		return nil
	})
	if err != nil {
		return err
	}
	return c.awaitRegistration(ctx, id)
}

func (c *Cluster) addMachine(id kafka.BrokerID, rack string) {
	disk := broker.DiskConfig{Dirs: c.setup.Dirs, Writeback: c.setup.Writeback, RecoveryRate: c.setup.RecoveryRate}
	m := &Machine{ID: id, Rack: rack, Disk: broker.NewDisk(id, disk), stalls: broker.Stalls{}}
	at, _ := c.placeOf(id)
	c.machines = slices.Insert(c.machines, at, m)
	c.clients.AddBootstrap(id)
	c.world.SetBandwidth(id, c.setup.Bandwidth)
	c.startProcess(m)
}

func (c *Cluster) startProcess(m *Machine) {
	c.world.Start(m.ID, func(env node.Env) node.Process {
		config := broker.Config{
			Rack: m.Rack, Profile: c.setup.Profile, Settings: c.setup.Settings, Resolved: c.setup.Broker, Plane: c.plane, Process: c.newProcess(),
			Injections: &c.injections, Stalls: m.stalls,
		}
		m.Process = broker.Start(env, config, m.Disk)
		return m.Process
	})
}

// awaitRegistration waits until the store, and every broker that hears from it, knows these brokers to be alive.
func (c *Cluster) awaitRegistration(ctx context.Context, ids ...kafka.BrokerID) error {
	pending := ids
	err := c.poll(ctx, defaultWithin, func() bool {
		for len(pending) > 0 && c.registered(pending[0]) {
			pending = pending[1:]
		}
		return len(pending) == 0
	})
	if errors.Is(err, driver.ErrDeadline) {
		return c.brokerOverdue(pending[0], "registered", defaultWithin)
	}
	return err
}

func (c *Cluster) registered(id kafka.BrokerID) bool {
	return c.store.Image().AliveEpoch(id) != kafka.NoEpoch && c.allInformed(func(m *Machine) bool {
		return m.Process.Image().AliveEpoch(id) != kafka.NoEpoch && m.Process.Listening()
	})
}

// informed reports whether news from the control plane can reach a broker now, so that it is worth waiting for.
func (c *Cluster) informed(m *Machine) bool {
	controller, _ := c.store.Controller()
	if controller != kafka.NoBroker && (c.world.State(controller) != driver.Running || controller != m.ID && !c.world.Reachable(controller, m.ID)) {
		return false
	}
	return c.world.State(m.ID) == driver.Running && c.world.State(kafka.Quorum) == driver.Running && c.world.Reachable(m.ID, kafka.Quorum)
}

// allInformed reports whether something holds on every broker that is worth waiting for.
func (c *Cluster) allInformed(holds func(*Machine) bool) bool {
	return !slices.ContainsFunc(c.machines, func(m *Machine) bool { return c.informed(m) && !holds(m) })
}
