package isrsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Status is what a broker's process is doing.
type Status string

// The statuses.
const (
	Running Status = "running"
	Paused  Status = "paused"
	Down    Status = "down"
)

// BrokerState is a broker at one moment.
type BrokerState struct {
	ID       kafka.BrokerID
	Rack     string
	Status   Status
	Fetchers int // how many fetcher threads it runs

	// The rest is as the metadata store has it, which takes a session timeout to notice a crash.
	Registered bool
	Fenced     bool  // only under KRaft
	Controller bool  // only under ZooKeeper
	Epoch      int64 // of its registration, or kafka.NoEpoch
	// Settings are those given to [Cluster.ConfigureBroker].
	Settings kafka.Settings
}

// machine is what a broker keeps from one process to the next.
type machine struct {
	id      kafka.BrokerID
	rack    string
	disk    *broker.Disk
	process *broker.Broker // the latest, which may have ended
}

// Broker returns a broker's state.
func (c *Cluster) Broker(id kafka.BrokerID) (state BrokerState, err error) {
	err = c.onBroker(id, func(w *driver.World, m *machine) error {
		state = c.brokerState(w, m)
		return nil
	})
	return state, err
}

// Brokers returns the state of every broker, by id.
func (c *Cluster) Brokers() (states []BrokerState) {
	c.inspect(func(w *driver.World) {
		for _, m := range c.machines {
			states = append(states, c.brokerState(w, m))
		}
	})
	return states
}

func (c *Cluster) brokerState(w *driver.World, m *machine) BrokerState {
	controller, _ := c.store.Controller()
	state := BrokerState{
		ID: m.id, Rack: m.rack, Status: Status(w.State(m.id).String()),
		Controller: controller == m.id, Epoch: kafka.NoEpoch, Settings: maps.Clone(c.store.BrokerSettings(m.id)),
	}
	if state.Status != Down {
		state.Fetchers = m.process.Fetchers()
	}
	if b, ok := c.store.Image().Broker(m.id); ok {
		state.Registered, state.Fenced, state.Epoch = true, b.Fenced, b.Epoch
	}
	return state
}

// Controller returns the active controller and its epoch: a broker under ZooKeeper,
// [kafka.Quorum] under KRaft, and [kafka.NoBroker] during an election.
func (c *Cluster) Controller() (id kafka.BrokerID, epoch int32) {
	c.inspect(func(*driver.World) { id, epoch = c.store.Controller() })
	return id, epoch
}

// Failover forces a change of controller. Under ZooKeeper the broker to wins the
// election. Give [kafka.NoBroker] to leave it open, and under KRaft.
func (c *Cluster) Failover(ctx context.Context, to kafka.BrokerID) error {
	refusal, err := ask(ctx, c, func(_ *driver.World, done func(error)) error {
		if to != kafka.NoBroker {
			if _, err := c.machine(to); err != nil {
				return err
			}
		}
		c.operator.Failover(to, done)
		return nil
	})
	return cmp.Or(err, refusal)
}

// AddBroker starts a new broker with a blank disk, and returns once it has
// registered. As in Kafka, no partition moves to it by itself. rack may be empty.
func (c *Cluster) AddBroker(ctx context.Context, id kafka.BrokerID, rack string) error {
	if err := c.mayBlock(ctx); err != nil {
		return err
	}
	err := c.do(func(w *driver.World) error {
		if _, exists := c.findMachine(id); exists || id < 0 {
			return invalid("a new broker's id must be 0 or more and none of %s, not %d", kafka.FormatBrokers(c.ids()), int32(id))
		}
		if len(c.machines) == limit.Brokers {
			return invalid("a cluster has at most %d brokers", limit.Brokers)
		}
		emitFault(w, event.Start, id, "broker %v is added", id)
		c.addMachine(w, id, rack)
		return nil
	})
	if err != nil {
		return err
	}
	return c.awaitRegistration(ctx, id)
}

// ConfigureBroker changes settings that Kafka lets change while a broker runs, and
// returns once the broker has them. An empty value removes a setting.
func (c *Cluster) ConfigureBroker(ctx context.Context, id kafka.BrokerID, changes kafka.Settings) error {
	var m *machine
	resolve := func(dynamic kafka.Settings) (*kafka.BrokerConfig, error) {
		return c.config.Profile.BrokerConfig(c.config.Settings, dynamic)
	}
	return c.administer(ctx, func(_ *driver.World, done func(error)) (err error) {
		if m, err = c.machine(id); err != nil {
			return err
		}
		if changes, err = c.settings(c.config.Profile.CheckChange, kafka.BrokerScope, changes); err != nil {
			return err
		}
		merged := kafka.Settings{}
		maps.Copy(merged, c.store.BrokerSettings(id))
		maps.Copy(merged, changes)
		if _, err = resolve(merged); err != nil {
			return asInvalid(err)
		}
		c.operator.AlterBrokerSettings(id, changes, done)
		return nil
	}, func(w *driver.World) bool {
		want, err := resolve(c.store.BrokerSettings(id))
		return err != nil || !c.informed(w, m) || reflect.DeepEqual(want, m.process.Config())
	})
}

func (c *Cluster) addMachine(w *driver.World, id kafka.BrokerID, rack string) {
	m := &machine{id: id, rack: rack, disk: broker.NewDisk(id)}
	at, _ := c.findMachine(id)
	c.machines = slices.Insert(c.machines, at, m)
	c.clients.AddBootstrap(id)
	w.SetBandwidth(id, c.bandwidth)
	c.startProcess(w, m)
}

func (c *Cluster) startProcess(w *driver.World, m *machine) {
	w.Start(m.id, func(env node.Env) node.Process {
		config := broker.Config{Rack: m.rack, Profile: c.config.Profile, Settings: c.config.Settings, Plane: c.plane}
		m.process = broker.Start(env, config, m.disk)
		return m.process
	})
}

// awaitRegistration waits until the store, and every broker that hears from it, knows these brokers to be alive.
func (c *Cluster) awaitRegistration(ctx context.Context, ids ...kafka.BrokerID) error {
	const within = 10 * time.Minute
	pending := ids
	err := c.settle(ctx, within, func(w *driver.World) bool {
		for ; len(pending) > 0; pending = pending[1:] {
			if b, ok := c.store.Image().Broker(pending[0]); !ok || b.Fenced {
				return false
			}
			if !c.allInformed(w, func(m *machine) bool {
				b, ok := m.process.Image().Broker(pending[0])
				return ok && !b.Fenced && m.process.Listening()
			}) {
				return false
			}
		}
		return true
	})
	if errors.Is(err, ErrTimeout) && len(pending) > 0 {
		return fmt.Errorf("broker %v has not registered after %v, as when the network is cut, or too slow for the timeouts: %w", pending[0], within, err)
	}
	return err
}

// informed reports whether news from the control plane can reach a broker now, so that it is worth waiting for.
func (c *Cluster) informed(w *driver.World, m *machine) bool {
	controller, _ := c.store.Controller()
	if controller != kafka.NoBroker && (w.State(controller) != driver.Running || controller != m.id && !w.Reachable(controller, m.id)) {
		return false
	}
	return w.State(m.id) == driver.Running && w.Reachable(m.id, kafka.Quorum)
}

// allInformed reports whether something holds on every broker that is worth waiting for.
func (c *Cluster) allInformed(w *driver.World, holds func(*machine) bool) bool {
	return !slices.ContainsFunc(c.machines, func(m *machine) bool { return c.informed(w, m) && !holds(m) })
}

// onBroker is do for one broker.
func (c *Cluster) onBroker(id kafka.BrokerID, f func(*driver.World, *machine) error) error {
	return c.do(func(w *driver.World) error {
		m, err := c.machine(id)
		if err != nil {
			return err
		}
		return f(w, m)
	})
}

func (c *Cluster) machine(id kafka.BrokerID) (*machine, error) {
	if at, ok := c.findMachine(id); ok {
		return c.machines[at], nil
	}
	return nil, invalid("there is no broker %v: the brokers are %s", id, kafka.FormatBrokers(c.ids()))
}

func (c *Cluster) findMachine(id kafka.BrokerID) (int, bool) {
	return slices.BinarySearchFunc(c.machines, id, func(m *machine, id kafka.BrokerID) int { return cmp.Compare(m.id, id) })
}

func (c *Cluster) ids() []kafka.BrokerID {
	ids := make([]kafka.BrokerID, len(c.machines))
	for i, m := range c.machines {
		ids[i] = m.id
	}
	return ids
}
