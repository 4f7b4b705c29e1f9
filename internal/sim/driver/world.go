package driver

import (
	"math/rand/v2"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// State is what a node's process is doing.
type State uint8

// The states. A node that was never started is down.
const (
	Down State = iota
	Running
	Paused
)

// String returns "down", "running" or "paused".
func (s State) String() string { return [...]string{"down", "running", "paused"}[s] }

// World is the stopped cluster that [Driver.Do] lends. It must not be used outside Do.
type World struct{ d *Driver }

// machine is what a node keeps from one process to the next.
type machine struct {
	id      kafka.BrokerID
	random  *rand.Rand
	coin    *rand.PCG // tossed on resuming
	process *process  // the latest
}

// Now returns the time since the cluster started.
func (w *World) Now() time.Duration { return w.d.now() }

// Emit stamps an event and publishes it.
func (w *World) Emit(e event.Event) { w.d.emit(e) }

// Start calls boot to make a node's process, killing any that it has.
func (w *World) Start(id kafka.BrokerID, boot func(node.Env) node.Process) {
	w.Kill(id)
	d := w.d
	m := d.nodes[id]
	if m == nil {
		m = &machine{
			id:     id,
			random: rand.New(network.Stream(d.seed, id, kafka.NoBroker)),
			coin:   network.Stream(d.seed, kafka.NoBroker, id),
		}
		d.nodes[id] = m
	}
	m.process = newProcess(d, m)
	m.process.node = boot(m.process)
}

// State returns what a node is doing.
func (w *World) State(id kafka.BrokerID) State {
	if m := w.d.nodes[id]; m != nil {
		return m.process.state
	}
	return Down
}

// Kill ends a node's process, if it has one, and resets its connections.
func (w *World) Kill(id kafka.BrokerID) {
	if w.State(id) != Down {
		w.d.nodes[id].process.Exit()
	}
}

// Pause freezes a running process. Its messages and timers wait for it.
func (w *World) Pause(id kafka.BrokerID) {
	if w.State(id) == Running {
		w.d.nodes[id].process.pause()
	}
}

// Resume thaws a paused process. A seeded coin decides whether it first sees its
// overdue timers or its waiting messages, as its threads would race. It also orders its clients' connections.
func (w *World) Resume(id kafka.BrokerID) {
	if w.State(id) == Paused {
		w.d.nodes[id].process.resume()
	}
}

// Post calls f inside a node's process: at once if it is running, after Resume
// if it is paused, and never if it ends first. Posts keep their order.
func (w *World) Post(id kafka.BrokerID, f func()) {
	if w.State(id) != Down {
		w.d.nodes[id].process.post(f)
	}
}

// Delivered returns how many messages and timers have reached a process. Those that sleep has skipped or replayed do not count.
func (w *World) Delivered() int64 { return w.d.delivered }

// Cut stops both directions between a node and its peers, or all others if none is named.
func (w *World) Cut(a kafka.BrokerID, peers ...kafka.BrokerID) {
	w.d.wakeConnections(a)
	w.d.net.Cut(a, peers...)
}

// Link puts a fault on the links between a node and its peers, or all others if
// none is named, in place of the fault that they had.
func (w *World) Link(a kafka.BrokerID, peers []kafka.BrokerID, f network.Fault) {
	w.d.wakeConnections(a)
	w.d.net.Link(a, peers, f)
}

// SetBandwidth limits a node's own interface, in each direction. Zero lifts the limit, which Heal does not.
func (w *World) SetBandwidth(id kafka.BrokerID, bytesPerSecond int64) {
	w.d.wakeConnections(id)
	w.d.net.SetBandwidth(id, bytesPerSecond)
}

// Heal ends every cut and link fault.
func (w *World) Heal() { w.d.net.Heal() }

// Reachable reports whether the network lets two nodes talk, whatever their processes are doing.
func (w *World) Reachable(a, b kafka.BrokerID) bool { return w.d.net.Reachable(a, b) }

// Troubles lists the faults that are on the network's links.
func (w *World) Troubles() []network.Trouble { return w.d.net.Troubles() }

// Trace has f told of each message as it arrives, under the rules of [Config.Observe]. An event
// that f returns goes to the listeners alone, so that they can look at the cluster after
// that step. It is no part of the run: it wakes no waiter and changes no digest.
// So that f sees every message, no connection sleeps from now on.
func (w *World) Trace(f func(network.Delivery) event.Event) {
	for id := range w.d.nodes {
		w.d.wakeConnections(id)
	}
	w.d.net.Trace = func(delivery network.Delivery) {
		if e := f(delivery); e != nil {
			e.Stamp().Time = delivery.Arrives
			w.d.listeners.publish(e)
		}
	}
}
