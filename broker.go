package isrsim

import (
	"context"
	"maps"

	"github.com/isrsim/isrsim/internal/engine"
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

// Broker returns a broker's state.
func (c *Cluster) Broker(id kafka.BrokerID) (state BrokerState, err error) {
	err = c.engine().Look(func() error {
		m, err := c.engine().Machine(id)
		if err == nil {
			state = c.brokerState(m)
		}
		return err
	})
	return state, err
}

// Brokers returns the state of every broker, by id.
func (c *Cluster) Brokers() (states []BrokerState) {
	c.engine().Inspect(func() {
		for _, m := range c.engine().Machines() {
			states = append(states, c.brokerState(m))
		}
	})
	return states
}

func (c *Cluster) brokerState(m *engine.Machine) BrokerState {
	store := c.engine().Store()
	controller, _ := store.Controller()
	state := BrokerState{
		ID: m.ID, Rack: m.Rack, Status: Status(c.engine().World().State(m.ID).String()),
		Controller: controller == m.ID, Epoch: kafka.NoEpoch, Settings: maps.Clone(store.BrokerSettings(m.ID)),
	}
	if state.Status != Down {
		state.Fetchers = m.Process.Fetchers(c.engine().Checker().Implicit().Names()...)
	}
	if b, ok := store.Image().Broker(m.ID); ok {
		state.Registered, state.Fenced, state.Epoch = true, b.Fenced, b.Epoch
	}
	return state
}

// Controller returns the active controller and its epoch: a broker under ZooKeeper,
// [kafka.Quorum] under KRaft, and [kafka.NoBroker] during an election.
func (c *Cluster) Controller() (id kafka.BrokerID, epoch int32) {
	c.engine().Inspect(func() { id, epoch = c.engine().Store().Controller() })
	return id, epoch
}

// StoreStatus returns what the metadata store, which is the node [kafka.Quorum], is doing.
func (c *Cluster) StoreStatus() (status Status) {
	c.engine().Inspect(func() { status = Status(c.engine().World().State(kafka.Quorum).String()) })
	return status
}

// Failover forces a change of controller. Under ZooKeeper the broker to wins the
// election. Give [kafka.NoBroker] to leave it open, and under KRaft.
func (c *Cluster) Failover(ctx context.Context, to kafka.BrokerID) error {
	return c.engine().Failover(ctx, to)
}

// ElectPreferred is [Partition.ElectPreferred] for every partition that its first replica does not lead. If some
// cannot have that leader, the error is [kafka.ErrPreferredLeaderNotAvailable], and the other elections stand.
func (c *Cluster) ElectPreferred(ctx context.Context) error { return c.engine().ElectAllPreferred(ctx) }

// AddBroker starts a new broker with a blank disk, and returns once it has
// registered. As in Kafka, no partition moves to it by itself. rack may be empty.
func (c *Cluster) AddBroker(ctx context.Context, id kafka.BrokerID, rack string) error {
	return c.engine().AddBroker(ctx, id, rack)
}

// ConfigureBroker changes settings that Kafka lets change while a broker runs, and
// returns once the broker has them. An empty value removes a setting. For [kafka.AllBrokers]
// it changes the default, which holds on each broker that has no such setting of its own.
func (c *Cluster) ConfigureBroker(ctx context.Context, id kafka.BrokerID, changes kafka.Settings) error {
	return c.engine().ConfigureBroker(ctx, id, changes)
}
