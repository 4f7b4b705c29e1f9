package client

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// waiter is told the fate of a request: [kafka.NoError] once the broker has filled
// in the answer. After any other error the request may never be touched again.
type waiter interface {
	finish(kafka.Error)
}

// waiterFunc is the waiter of a request too rare to be worth reusing.
type waiterFunc func(kafka.Error)

func (f waiterFunc) finish(err kafka.Error) { f(err) }

// connection carries requests to one broker, which answers them in order. It dials on
// demand. When the oldest request times out, the connection closes and all of them fail.
type connection struct {
	env     node.Env
	broker  kafka.BrokerID
	conn    node.Conn
	pool    *pool // that it was borrowed from, if any
	timer   node.Timer
	waiting fifo.Queue[outstanding]
	// dropped, if set, hears that the connection has ended, after the waiters.
	dropped func()
	// failing is set while waiters are told of the end, so that none sends too early.
	failing bool
	closes  int // so far
}

type outstanding struct {
	waiter   waiter
	deadline time.Duration
}

func newConnection(env node.Env, broker kafka.BrokerID) *connection {
	c := &connection{env: env, broker: broker}
	c.timer = env.NewTimer(func() { c.fail(kafka.ErrRequestTimedOut) })
	return c
}

// write sends a request that is not answered.
func (c *connection) write(request node.Message) {
	if c.conn == nil {
		c.conn = c.env.Dial(c.broker, c)
	}
	c.conn.Send(request)
}

// call sends a request, without waiting for those before it.
func (c *connection) call(request node.Message, timeout time.Duration, w waiter) {
	c.write(request)
	c.waiting.Push(outstanding{w, c.env.Now() + min(timeout, kafka.Never)})
	if c.waiting.Len() == 1 {
		c.watchOldest()
	}
}

// close drops the connection and its requests, and tells nobody.
func (c *connection) close() {
	if c.conn != nil {
		c.conn.Release()
	}
	c.conn = nil
	c.closes++
	c.waiting.Clear()
	c.timer.Stop()
}

// Receive implements [node.Handler].
func (c *connection) Receive(node.Conn, node.Message) { c.receive() }

func (c *connection) receive() {
	if c.holds((*connection).receive) || c.waiting.Len() == 0 {
		return
	}
	answered := c.waiting.Pop()
	c.watchOldest()
	answered.waiter.finish(kafka.NoError)
}

// Closed implements [node.Handler].
func (c *connection) Closed(node.Conn) { c.reset() }

func (c *connection) reset() {
	if !c.holds((*connection).reset) {
		c.fail(kafka.ErrNetworkException)
	}
}

func (c *connection) watchOldest() {
	if c.waiting.Len() == 0 || c.waiting.Front().deadline >= kafka.Never {
		c.timer.Stop()
		return
	}
	c.timer.Reset(max(c.waiting.Front().deadline-c.env.Now(), 0))
}

func (c *connection) fail(err kafka.Error) {
	failed := c.waiting
	c.close()
	c.failing = true
	for failed.Len() > 0 {
		failed.Pop().waiter.finish(err)
	}
	c.failing = false
	if c.dropped != nil {
		c.dropped()
	}
}
