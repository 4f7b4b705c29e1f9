package isrsim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Crash ends a broker's process at once, as kill -9 does. The page cache survives, so its logs lose nothing.
func (c *Cluster) Crash(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "crash", []driver.State{driver.Running, driver.Paused}, func(w *driver.World, _ *machine) {
		emitFault(w, event.Crash, id, "broker %v crashes", id)
		w.Kill(id)
	})
}

// Start starts a broker that is down, and returns at once. The broker keeps trying
// to register, which it cannot until the session of its last process has expired.
func (c *Cluster) Start(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "start", []driver.State{driver.Down}, func(w *driver.World, m *machine) {
		emitFault(w, event.Start, id, "broker %v starts", id)
		c.startProcess(w, m)
	})
}

// Stop shuts a running broker down in good order, and returns once its process has
// ended. It first hands its leaderships over, unless controlled.shutdown.enable is false.
func (c *Cluster) Stop(ctx context.Context, id kafka.BrokerID) error {
	const limit = time.Hour // far beyond every retry of a controlled shutdown
	if err := c.mayBlock(ctx); err != nil {
		return err
	}
	var ended func(*driver.World) bool
	err := c.onBrokerIn(id, "stop", []driver.State{driver.Running}, func(w *driver.World, m *machine) {
		emitFault(w, event.Stop, id, "broker %v is told to stop", id)
		process := m.process
		ended = func(w *driver.World) bool { return w.State(id) == driver.Down || m.process != process }
		process.Shutdown("it was told to stop")
	})
	if err != nil {
		return err
	}
	if err := c.settle(ctx, limit, ended); err != nil {
		return fmt.Errorf("wait for broker %v to stop: %w", id, err)
	}
	return nil
}

// Pause freezes a running broker, as a long garbage collection does. Its connections stay open.
func (c *Cluster) Pause(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "pause", []driver.State{driver.Running}, func(w *driver.World, _ *machine) {
		emitFault(w, event.Pause, id, "broker %v freezes", id)
		w.Pause(id)
	})
}

// Resume thaws a paused broker, which still believes all that it did before.
func (c *Cluster) Resume(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "resume", []driver.State{driver.Paused}, func(w *driver.World, _ *machine) {
		emitFault(w, event.Resume, id, "broker %v resumes", id)
		w.Resume(id)
	})
}

// PowerOff crashes a broker, if it is up, and loses every record that was only in its page cache.
func (c *Cluster) PowerOff(id kafka.BrokerID) error {
	return c.onBroker(id, func(w *driver.World, m *machine) error {
		emitFault(w, event.PowerOff, id, "broker %v loses power", id)
		w.Kill(id)
		m.disk.PowerLoss(w.Emit)
		return nil
	})
}

// Flush writes a broker's page cache to its disk, as the operating system does sooner or later.
func (c *Cluster) Flush(id kafka.BrokerID) error {
	return c.onBroker(id, func(w *driver.World, m *machine) error {
		emitFault(w, event.Flush, id, "the page cache of broker %v is written to its disk", id)
		m.disk.Flush(w.Now(), w.Emit)
		return nil
	})
}

// LimitDisk limits a broker's appends to so many bytes a second. Zero lifts the limit.
func (c *Cluster) LimitDisk(id kafka.BrokerID, bytesPerSecond int64) error {
	return c.onBroker(id, func(w *driver.World, m *machine) error {
		switch {
		case bytesPerSecond < 0:
			return invalid("a disk's rate must be a number of bytes a second, or 0 for no limit, not %d", bytesPerSecond)
		case bytesPerSecond == 0:
			emitFault(w, event.Disk, id, "the disk of broker %v is back to full speed", id)
		default:
			text := fmt.Sprintf("the disk of broker %v slows to %s a second", id, formatBytes(bytesPerSecond))
			w.Emit(&event.Fault{Kind: event.Disk, Broker: id, Rate: bytesPerSecond, Text: text})
		}
		m.disk.SetRate(bytesPerSecond)
		w.Post(id, m.process.DiskRateChanged)
		return nil
	})
}

// FailDisk destroys a broker's logs for good, and the broker halts. It cannot run again until [Cluster.WipeDisk].
func (c *Cluster) FailDisk(id kafka.BrokerID) error {
	return c.onBroker(id, func(w *driver.World, m *machine) error {
		w.Emit(&event.Fault{Kind: event.Disk, Broker: id, Failed: true, Text: fmt.Sprintf("the disk of broker %v fails", id)})
		if w.State(id) != driver.Down {
			m.process.Exit("its only log directory has failed")
		}
		m.disk.Fail(w.Emit)
		return nil
	})
}

// WipeDisk gives a broker that is down a blank disk.
func (c *Cluster) WipeDisk(id kafka.BrokerID) error {
	return c.onBrokerIn(id, "get a blank disk", []driver.State{driver.Down}, func(w *driver.World, m *machine) {
		w.Emit(&event.Fault{Kind: event.Disk, Broker: id, Wiped: true, Text: fmt.Sprintf("broker %v gets a blank disk", id)})
		m.disk.Wipe(w.Emit)
	})
}

// onBrokerIn is onBroker for a fault that makes sense only in some states.
func (c *Cluster) onBrokerIn(id kafka.BrokerID, verb string, states []driver.State, f func(*driver.World, *machine)) error {
	return c.onBroker(id, func(w *driver.World, m *machine) error {
		if state := w.State(id); !slices.Contains(states, state) {
			return invalid("broker %v cannot %s: it is %v, and must be %v", id, verb, state, states[0])
		}
		f(w, m)
		return nil
	})
}

func emitFault(w *driver.World, kind event.FaultKind, id kafka.BrokerID, format string, args ...any) {
	w.Emit(&event.Fault{Kind: kind, Broker: id, Text: fmt.Sprintf(format, args...)})
}

// formatBytes uses the largest unit in which a size is whole.
func formatBytes(n int64) string {
	unit := "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if n%1024 != 0 {
			break
		}
		n, unit = n/1024, larger
	}
	return fmt.Sprintf("%d %s", n, unit)
}
