package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Crash ends a broker's process at once.
func (c *Cluster) Crash(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "crash", []driver.State{driver.Running, driver.Paused}, func(c *Cluster, _ *Machine) {
		c.emitFault(event.Crash, id, "broker %v crashes", id)
		c.world.Kill(id)
	})
}

// Start starts a broker that is down, and returns at once.
func (c *Cluster) Start(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "start", []driver.State{driver.Down}, func(c *Cluster, m *Machine) {
		c.emitFault(event.Start, id, "broker %v starts", id)
		c.startProcess(m)
	})
}

// Stop shuts a broker down in good order, and returns once its process has ended.
func (c *Cluster) Stop(ctx context.Context, id kafka.BrokerID) error {
	const within = time.Hour // far beyond every retry of a controlled shutdown
	process, err := ask(ctx, c, func(c *Cluster, told func(*broker.Broker)) error {
		m, err := c.machineIn(id, "stop", driver.Running)
		if err == nil {
			c.emitFault(event.Stop, id, "broker %v is told to stop", id)
			m.Process.Shutdown("it was told to stop")
			told(m.Process)
		}
		return err
	})
	if err != nil {
		return err
	}
	ended := func() bool { return c.world.State(id) == driver.Down || c.FindMachine(id).Process != process }
	if err := c.poll(ctx, within, ended); err != nil {
		return fmt.Errorf("wait for broker %v to stop: %w", id, err)
	}
	return nil
}

// Pause freezes a running broker.
func (c *Cluster) Pause(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "pause", []driver.State{driver.Running}, func(c *Cluster, _ *Machine) {
		c.emitFault(event.Pause, id, "broker %v freezes", id)
		c.world.Pause(id)
	})
}

// Resume thaws a paused broker.
func (c *Cluster) Resume(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "resume", []driver.State{driver.Paused}, func(c *Cluster, _ *Machine) {
		c.emitFault(event.Resume, id, "broker %v resumes", id)
		c.world.Resume(id)
	})
}

// PowerOff crashes a broker, if it is up, and loses its page cache.
func (c *Cluster) PowerOff(id kafka.BrokerID) error {
	return c.onBroker(id, func(c *Cluster, m *Machine) error {
		c.emitFault(event.PowerOff, id, "broker %v loses power", id)
		c.world.Kill(id)
		m.Disk.PowerLoss(c.world.Emit)
		return nil
	})
}

// Flush writes a broker's page cache to its disk.
func (c *Cluster) Flush(id kafka.BrokerID) error {
	return c.onBroker(id, func(c *Cluster, m *Machine) error {
		c.emitFault(event.Flush, id, "the page cache of broker %v is written to its disk", id)
		m.Disk.Flush(c.world.Now(), c.world.Emit)
		return nil
	})
}

// LimitDisk limits a broker's appends. Zero lifts the limit.
func (c *Cluster) LimitDisk(id kafka.BrokerID, bytesPerSecond int64) error {
	return c.onBroker(id, func(c *Cluster, m *Machine) error {
		switch {
		case bytesPerSecond < 0:
			return Invalid("a disk's rate must be a number of bytes a second, or 0 for no limit, not %d", bytesPerSecond)
		case bytesPerSecond == 0:
			c.emitFault(event.Disk, id, "the disk of broker %v is back to full speed", id)
		default:
			text := fmt.Sprintf("the disk of broker %v slows to %s a second", id, phrase.ExactSize(bytesPerSecond))
			c.world.Emit(&event.Fault{Kind: event.Disk, Broker: id, Rate: bytesPerSecond, Text: text})
		}
		m.Disk.SetRate(bytesPerSecond)
		c.world.Post(id, m.Process.DiskRateChanged)
		return nil
	})
}

// FailDisk destroys a broker's logs, and the broker halts.
func (c *Cluster) FailDisk(id kafka.BrokerID) error {
	return c.onBroker(id, func(c *Cluster, m *Machine) error {
		c.world.Emit(&event.Fault{Kind: event.Disk, Broker: id, Failed: true, Text: fmt.Sprintf("the disk of broker %v fails", id)})
		if c.world.State(id) != driver.Down {
			m.Process.Exit("its only log directory has failed")
		}
		m.Disk.Fail(c.world.Emit)
		return nil
	})
}

// WipeDisk gives a broker that is down a blank disk.
func (c *Cluster) WipeDisk(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "get a blank disk", []driver.State{driver.Down}, func(c *Cluster, m *Machine) {
		c.world.Emit(&event.Fault{Kind: event.Disk, Broker: id, Wiped: true, Text: fmt.Sprintf("broker %v gets a blank disk", id)})
		m.Disk.Wipe(c.world.Emit)
	})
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

// onBrokerIn is onBroker for a fault that makes sense only in some states.
func (c *Cluster) onBrokerIn(id kafka.BrokerID, verb string, states []driver.State, f func(*Cluster, *Machine)) error {
	return c.act(func(c *Cluster) error {
		m, err := c.machineIn(id, verb, states...)
		if err == nil {
			f(c, m)
		}
		return err
	})
}

func (c *Cluster) machineIn(id kafka.BrokerID, verb string, states ...driver.State) (*Machine, error) {
	m, err := c.Machine(id)
	if state := c.world.State(id); err == nil && !slices.Contains(states, state) {
		return nil, Invalid("broker %v cannot %s: it is %v, and must be %v", id, verb, state, states[0])
	}
	return m, err
}

func (c *Cluster) emitFault(kind event.FaultKind, id kafka.BrokerID, format string, args ...any) {
	c.world.Emit(&event.Fault{Kind: kind, Broker: id, Text: fmt.Sprintf(format, args...)})
}
