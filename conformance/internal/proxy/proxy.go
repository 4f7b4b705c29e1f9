// Package proxy puts a network that can be cut between processes on one Linux host.
//
// Every node advertises a proxy's port in place of its own. The proxy finds out which
// process made each connection, and so which link it belongs to, without reading any of it.
package proxy

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Fault slows one direction of a link.
type Fault struct {
	Delay time.Duration
	// Rate may be nil, or shared with other links.
	Rate *Rate
}

// Rate is a number of bytes a second.
type Rate struct {
	Bytes int64
	free  time.Time // when all that has been sent so far is through
}

type link struct{ from, to kafka.BrokerID }

// Network is the proxies of one cluster.
type Network struct {
	mu        sync.Mutex
	changed   *sync.Cond
	closed    bool
	owners    map[int]kafka.BrokerID // by process id
	ports     map[int]kafka.BrokerID // the nodes' own
	dialed    map[link]bool
	cuts      map[link]bool
	faults    map[link]Fault
	latency   time.Duration
	out, in   map[kafka.BrokerID]*Rate // the bandwidth of each node
	listeners []net.Listener
	sockets   map[net.Conn]bool
}

// New returns a network in which this process is the clients' node.
func New() *Network {
	n := &Network{
		owners: map[int]kafka.BrokerID{os.Getpid(): kafka.Clients}, ports: map[int]kafka.BrokerID{},
		dialed: map[link]bool{}, cuts: map[link]bool{}, faults: map[link]Fault{}, sockets: map[net.Conn]bool{},
		out: map[kafka.BrokerID]*Rate{}, in: map[kafka.BrokerID]*Rate{},
	}
	n.changed = sync.NewCond(&n.mu)
	return n
}

// Address returns a port's address on loopback.
func Address(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// listen avoids the ports of outgoing connections, one of which could take a broker's while it is down.
func listen() (l net.Listener, port int, err error) {
	for range 100 {
		port = 20000 + rand.IntN(12000)
		if l, err = net.Listen("tcp4", Address(port)); err == nil {
			break
		}
	}
	return l, port, err
}

// Add returns a free port for a node to listen on, and the port of a proxy in front of that.
func (n *Network) Add(node kafka.BrokerID) (port, advertised int, err error) {
	probe, port, err := listen()
	if err != nil {
		return 0, 0, err
	}
	defer probe.Close() //nolint:errcheck // it was never used
	front, advertised, err := listen()
	if err != nil {
		return 0, 0, err
	}
	n.change(func() { n.listeners, n.ports[port] = append(n.listeners, front), node })
	go func() {
		for {
			conn, err := front.Accept()
			if err != nil {
				return
			}
			go n.serve(conn, node, port)
		}
	}()
	return port, advertised, nil
}

// Own says that a process is a node. Connections from any other process are refused.
func (n *Network) Own(pid int, node kafka.BrokerID) {
	n.change(func() {
		n.owners[pid] = node
		delete(n.dialed, link{node, kafka.Quorum})
	})
}

// Registering reports whether a broker's newest process has tried to reach the metadata store.
func (n *Network) Registering(broker kafka.BrokerID) (dialed bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.dialed[link{broker, kafka.Quorum}]
}

// Cut stalls the link between two nodes, both ways.
func (n *Network) Cut(a, b kafka.BrokerID) {
	n.change(func() { n.cuts[link{a, b}], n.cuts[link{b, a}] = true, true })
}

// Mend ends one cut.
func (n *Network) Mend(a, b kafka.BrokerID) {
	n.change(func() { delete(n.cuts, link{a, b}); delete(n.cuts, link{b, a}) })
}

// SetLatency delays every link, one way. No heal ends that.
func (n *Network) SetLatency(d time.Duration) { n.change(func() { n.latency = d }) }

// SetBandwidth limits a node to so many bytes a second in each direction. No heal ends that.
func (n *Network) SetBandwidth(node kafka.BrokerID, bytes int64) {
	n.change(func() { n.out[node], n.in[node] = &Rate{Bytes: bytes}, &Rate{Bytes: bytes} })
}

// IsCut reports whether the link between two nodes is cut.
func (n *Network) IsCut(a, b kafka.BrokerID) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.cuts[link{a, b}]
}

// Slow replaces the fault on what one node sends to another.
func (n *Network) Slow(from, to kafka.BrokerID, fault Fault) {
	n.change(func() { n.faults[link{from, to}] = fault })
}

// Heal ends every cut and fault.
func (n *Network) Heal() { n.change(func() { clear(n.cuts); clear(n.faults) }) }

// Close closes every proxy and connection.
func (n *Network) Close() {
	n.change(func() {
		n.closed = true
		for _, l := range n.listeners {
			_ = l.Close()
		}
		for conn := range n.sockets {
			_ = conn.Close()
		}
	})
}

func (n *Network) change(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
	n.changed.Broadcast()
}
