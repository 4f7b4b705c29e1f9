package broker

import (
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// connection serves one client, follower or controller. As in Kafka it takes a
// request only when it has answered the last, so a produce that waits for the
// followers holds up those sent after it.
type connection struct {
	b      *Broker
	conn   node.Conn
	index  int // in b.connections
	serial int // how many the broker had accepted before it

	client       bool // and so neither a follower nor the controller
	busy, closed bool
	queued       []node.Message
	// timer ends the wait of the parked request. Between requests it starts the next queued one.
	timer  node.Timer
	parked interface{ expire() }
	// relayed is what the current request came in, if a real client sent it. strike is nil unless it has met an injection.
	relayed *protocol.Relayed
	strike  *strike

	// Each kind of request keeps its state here, to be used again by the next.
	produce *produce
	consume *consumerFetch
	session session
}

// Accept implements [node.Process].
func (b *Broker) Accept(conn node.Conn) node.Handler {
	if !b.listening {
		return nil
	}
	c := &connection{b: b, conn: conn, index: len(b.connections), serial: b.accepted, client: conn.Peer() == kafka.Clients}
	b.accepted++
	c.timer = b.env.NewTimer(c.fire)
	b.connections = append(b.connections, c)
	return c
}

// Receive implements [node.Handler].
func (c *connection) Receive(_ node.Conn, m node.Message) {
	if c.busy || len(c.queued) > 0 {
		c.queued = append(c.queued, m)
		return
	}
	c.serve(m)
}

func (c *connection) dispatch(m node.Message) {
	switch request := m.(type) {
	case *followerFetch:
		c.serveFollowerFetch(request)
	case *protocol.Produce:
		c.serveProduce(request)
	case *protocol.DeleteRecords:
		c.serveDeleteRecords(request)
	case *protocol.Fetch:
		c.serveConsumerFetch(request)
	default:
		if c.b.answerQuery(m) {
			c.returnAsAnswer(m)
		} else if !c.serveTransactional(m) && !c.b.groups.Serve(m, c.returnAsAnswer) {
			c.next()
			c.b.agent.Receive(c.conn, m)
		}
	}
}

// returnAsAnswer is how every request is answered. There is no response type: the
// broker has filled in the request's answer fields, and the sender gets the same value back.
func (c *connection) returnAsAnswer(request node.Message) {
	if c.relayed != nil {
		request = c.relayed
	}
	if !c.closed && c.strike == nil {
		c.conn.Send(request)
	}
	c.next()
}

// next ends the current request. A queued one starts from the timer, because
// answers are given from inside a replica, which must not be entered twice.
func (c *connection) next() {
	if c.strike != nil { // it has the last word
		c.strike.worked()
		return
	}
	c.busy, c.parked, c.relayed = false, nil, nil
	if len(c.queued) > 0 {
		c.timer.Reset(0)
	} else {
		c.timer.Stop()
	}
}

func (c *connection) fire() {
	switch {
	case c.b.closed:
	case c.parked != nil:
		c.parked.expire()
	case !c.busy && len(c.queued) > 0:
		m := c.queued[0]
		c.queued[0] = nil
		c.queued = c.queued[1:]
		c.serve(m)
	}
}

// Closed implements [node.Handler]. The requests that had arrived are still carried
// out, for nobody: a producer that timed out and retried now has two copies on their way.
func (c *connection) Closed(node.Conn) { c.forget() }

func (c *connection) close() {
	c.conn.Close()
	c.queued = nil
	c.forget()
}

func (c *connection) forget() {
	if c.closed {
		return
	}
	c.closed = true
	all := c.b.connections
	last := all[len(all)-1]
	all[c.index], last.index = last, c.index
	all[len(all)-1] = nil
	c.b.connections = all[:len(all)-1]
	c.session.end()
}
