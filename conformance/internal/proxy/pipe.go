package proxy

import (
	"bytes"
	"net"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

const (
	chunkBytes = 16 << 10
	// window is how many chunks a stalled link takes before the sender blocks.
	window = 256
)

// A pipe is one direction of a connection.
type pipe struct {
	link
	chunks chan chunk
	// abandoned says that the sender closed during a cut, so what it had sent never arrives.
	abandoned bool
}

type chunk struct {
	data []byte
	sent time.Time
}

func (n *Network) serve(near net.Conn, node kafka.BrokerID, port int) {
	defer n.track(near)()
	caller, ok := n.caller(near)
	if !ok {
		return
	}
	n.change(func() { n.dialed[link{caller, node}] = true })
	out := n.read(near, link{caller, node})
	defer out.drain()
	if !n.open(out) {
		return
	}
	far, err := net.Dial("tcp4", Address(port))
	if err != nil {
		return
	}
	defer n.track(far)()
	back := n.read(far, link{node, caller})
	defer back.drain()
	go n.write(near, back)
	n.write(far, out)
}

func (n *Network) caller(conn net.Conn) (kafka.BrokerID, bool) {
	// The kernel's table can change while it is read, and a new process may not be known yet.
	for range 5 {
		if node, ok := n.owner(conn); ok {
			return node, true
		}
		time.Sleep(5 * time.Millisecond)
	}
	return kafka.NoBroker, false
}

// track makes Close close a socket, and returns what closes it sooner.
func (n *Network) track(conn net.Conn) func() {
	n.change(func() { n.sockets[conn] = true })
	return func() {
		_ = conn.Close()
		n.change(func() { delete(n.sockets, conn) })
	}
}

func (n *Network) read(from net.Conn, l link) *pipe {
	p := &pipe{link: l, chunks: make(chan chunk, window)}
	go func() {
		defer close(p.chunks)
		for buffer := make([]byte, chunkBytes); ; {
			size, err := from.Read(buffer)
			if size > 0 {
				p.chunks <- chunk{bytes.Clone(buffer[:size]), time.Now()}
			}
			if err != nil {
				n.change(func() { p.abandoned = n.cuts[l] })
				return
			}
		}
	}()
	return p
}

func (p *pipe) drain() {
	go func() {
		for range p.chunks { // so that the reader can end
		}
	}()
}

func (n *Network) write(to net.Conn, p *pipe) {
	defer to.Close() //nolint:errcheck // either end may have closed it
	for c := range p.chunks {
		time.Sleep(time.Until(n.arrival(p.link, c)))
		if !n.open(p) {
			return
		}
		if _, err := to.Write(c.data); err != nil {
			return
		}
	}
	n.open(p) // a cut holds the news of a close too
}

// open waits out a cut, and reports whether the pipe's data is still to be delivered.
func (n *Network) open(p *pipe) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.cuts[p.link] && !n.closed {
		n.changed.Wait()
	}
	return !n.closed && !p.abandoned
}

func (n *Network) arrival(l link, c chunk) time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	fault, through := n.faults[l], c.sent
	for _, rate := range []*Rate{n.out[l.from], fault.Rate, n.in[l.to]} {
		if rate == nil {
			continue
		}
		if rate.free.After(through) {
			through = rate.free
		}
		through = through.Add(time.Duration(len(c.data)) * time.Second / time.Duration(rate.Bytes))
		rate.free = through
	}
	return through.Add(n.latency + fault.Delay)
}
