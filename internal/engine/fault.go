package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// processFault is something that is done to a broker's process at once.
type processFault struct {
	verb   string
	states []driver.State // in which it makes sense; nil is all
	text   string         // of its event
	strike func(*Cluster, *Machine)
}

var (
	isUp      = []driver.State{driver.Running, driver.Paused}
	isRunning = []driver.State{driver.Running}
)

var processFaults = map[event.FaultKind]processFault{
	event.Crash:  {"crash", isUp, "broker %v crashes", (*Cluster).kill},
	event.Start:  {"start", []driver.State{driver.Down}, "broker %v starts", (*Cluster).startProcess},
	event.Stop:   {"stop", isRunning, "broker %v is told to stop", func(_ *Cluster, m *Machine) { m.Process.Shutdown("it was told to stop") }},
	event.Pause:  {"pause", isRunning, "broker %v freezes", func(c *Cluster, m *Machine) { c.world.Pause(m.ID) }},
	event.Resume: {"resume", []driver.State{driver.Paused}, "broker %v resumes", func(c *Cluster, m *Machine) { c.world.Resume(m.ID) }},
	event.PowerOff: {"lose power", nil, "broker %v loses power", func(c *Cluster, m *Machine) {
		c.kill(m)
		m.Disk.PowerLoss(c.world.Now(), c.world.Emit)
	}},
	event.Flush: {"flush", nil, "the page cache of broker %v is written to its disk", func(c *Cluster, m *Machine) {
		m.Disk.Flush(c.world.Now(), c.world.Emit)
	}},
}

func (c *Cluster) kill(m *Machine) {
	c.world.Kill(m.ID)
	m.Disk.ForgetStarts(c.world.Emit)
}

// Strike does one of the faults of a process to some nodes, all at one moment.
func (c *Cluster) Strike(kind event.FaultKind, nodes Nodes) error {
	return c.act(func(c *Cluster) error {
		_, err := c.strike(kind, nodes)
		return err
	})
}

// strike returns the nodes that it has struck.
func (c *Cluster) strike(kind event.FaultKind, nodes Nodes) ([]kafka.BrokerID, error) {
	f := processFaults[kind]
	ids, err := c.struckAmong(nodes, f.verb, f.states)
	if kind == event.Flush && slices.Contains(ids, kafka.Quorum) {
		return nil, Invalid("the quorum has no page cache to flush: it keeps all that it has written")
	}
	for _, id := range ids {
		if id == kafka.Quorum {
			c.strikeStore(kind)
			continue
		}
		c.emitFault(kind, id, f.text, id)
		f.strike(c, c.FindMachine(id))
	}
	return ids, err
}

// strikeStore is strike for the metadata store as a whole, which loses nothing however it ends.
func (c *Cluster) strikeStore(kind event.FaultKind) {
	switch name := c.storeName(); kind {
	case event.Start:
		c.emitFault(kind, kafka.Quorum, "%s starts again, and gives every session a whole timeout", name)
		c.world.Start(kafka.Quorum, func(env node.Env) node.Process {
			c.store.Restart(env)
			return c.store
		})
	case event.Pause:
		c.emitFault(kind, kafka.Quorum, "%s freezes as a whole", name)
		c.world.Pause(kafka.Quorum)
	case event.Resume:
		c.emitFault(kind, kafka.Quorum, "%s resumes", name)
		c.world.Resume(kafka.Quorum)
	default:
		if c.world.State(kafka.Quorum) != driver.Down {
			c.emitFault(event.Crash, kafka.Quorum, "%s goes down as a whole: until it is back, no leader or ISR can change", name)
			c.world.Kill(kafka.Quorum)
			c.store.Crashed()
		}
	}
}

func (c *Cluster) storeName() string {
	if c.setup.Profile.Metadata() == kafka.ZooKeeper {
		return "ZooKeeper"
	}
	return "the KRaft quorum"
}

// Stop shuts some nodes down in good order, all at once, and returns once their processes have ended.
func (c *Cluster) Stop(ctx context.Context, nodes Nodes) error {
	const within = time.Hour // far beyond every retry of a controlled shutdown
	stopping, err := ask(ctx, c, func(c *Cluster, told func([]Machine)) error {
		ids, err := c.strike(event.Stop, nodes)
		if err == nil {
			var machines []Machine // as they are now, since someone else may start them again
			for _, id := range brokers.Without(ids, kafka.Quorum) {
				machines = append(machines, *c.FindMachine(id))
			}
			told(machines)
		}
		return err
	})
	if err != nil {
		return err
	}
	err = c.poll(ctx, within, func() bool {
		stopping = slices.DeleteFunc(stopping, func(m Machine) bool {
			return c.world.State(m.ID) == driver.Down || c.FindMachine(m.ID).Process != m.Process
		})
		return len(stopping) == 0
	})
	if errors.Is(err, driver.ErrDeadline) {
		return c.brokerOverdue(stopping[0].ID, "stopped", within)
	}
	return err
}

// Restart stops those of some nodes that are running, and starts them all. It returns once the brokers
// have registered again, apart from any that the metadata store cannot hear.
func (c *Cluster) Restart(ctx context.Context, nodes Nodes) error {
	if err := c.mayBlock(ctx); err != nil {
		return err
	}
	var ids, running []kafka.BrokerID
	err := c.Look(func() (err error) {
		ids, err = c.struckAmong(nodes, "restart", []driver.State{driver.Running, driver.Down})
		running = brokers.Where(ids, func(id kafka.BrokerID) bool { return c.world.State(id) == driver.Running })
		return err
	})
	if err == nil && len(running) > 0 {
		err = c.Stop(ctx, Nodes{IDs: running})
	}
	if err == nil {
		err = c.Strike(event.Start, Nodes{IDs: ids})
	}
	if err != nil {
		return err
	}
	ids = brokers.Without(ids, kafka.Quorum)
	err = c.poll(ctx, defaultWithin, func() bool {
		ids = brokers.Where(ids, func(id kafka.BrokerID) bool {
			return c.informed(c.FindMachine(id)) && (!c.FindMachine(id).Process.Listening() || !c.registered(id))
		})
		return len(ids) == 0
	})
	if errors.Is(err, driver.ErrDeadline) {
		return c.brokerOverdue(ids[0], "registered", defaultWithin)
	}
	return err
}

// onBroker is [Cluster.act] for one broker.
func (c *Cluster) onBroker(id kafka.BrokerID, f func(*Cluster, *Machine) error) error {
	return c.act(func(c *Cluster) error {
		m, err := c.Machine(id)
		if err != nil {
			return err
		}
		return f(c, m)
	})
}

func (c *Cluster) checkDown(id kafka.BrokerID, verb string) error {
	if _, err := c.Machine(id); err != nil {
		return err
	}
	return c.checkState(id, verb, []driver.State{driver.Down})
}

func (c *Cluster) emitFault(kind event.FaultKind, id kafka.BrokerID, format string, args ...any) {
	c.world.Emit(&event.Fault{Kind: kind, Broker: id, Text: fmt.Sprintf(format, args...)})
}
