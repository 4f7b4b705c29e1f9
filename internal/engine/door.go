package engine

import (
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Door is a broker's socket server, through which real clients come in. It is part of the broker, so it
// knows what the broker believes, and nothing else of it. It may be used only inside [Cluster.Look].
type Door struct {
	cluster *Cluster
	machine *Machine
}

// Door returns the door of a broker that exists.
func (c *Cluster) Door(id kafka.BrokerID) Door { return Door{c, c.FindMachine(id)} }

// Dial opens a connection from the clients' node.
func (d Door) Dial(h node.Handler) node.Conn { return d.cluster.clients.Env().Dial(d.machine.ID, h) }

// Believes returns the broker's metadata.
func (d Door) Believes() *metadata.Image { return d.machine.Process.Image() }

// Watch tells f whether the door is open, now and whenever the running process opens or closes it.
func (d Door) Watch(f func(open bool)) { d.machine.Process.WatchPort(f) }
