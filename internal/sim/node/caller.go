package node

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Caller sends requests to one peer, one at a time and in order. It connects on
// demand, and closes a connection on which a request timed out.
type Caller struct {
	env   Env
	peer  kafka.BrokerID
	conn  Conn
	timer Timer
	calls []call // calls[0] is outstanding
}

type call struct {
	request Message
	timeout time.Duration
	done    func(Message, kafka.Error)
}

// NewCaller returns a caller that has not yet connected.
func NewCaller(env Env, peer kafka.BrokerID) *Caller {
	c := &Caller{env: env, peer: peer}
	c.timer = env.NewTimer(func() {
		c.disconnect()
		c.finish(nil, kafka.ErrRequestTimedOut)
	})
	return c
}

// Peer returns whom the caller calls.
func (c *Caller) Peer() kafka.BrokerID { return c.peer }

// Connected reports whether the next request will go on a connection that is already open.
func (c *Caller) Connected() bool { return c.conn != nil }

// Call queues a request, whose timeout starts when it is sent. done gets the
// answer, or else [kafka.ErrRequestTimedOut] or [kafka.ErrNetworkException].
func (c *Caller) Call(request Message, timeout time.Duration, done func(answer Message, err kafka.Error)) {
	c.calls = append(c.calls, call{request, timeout, done})
	if len(c.calls) == 1 {
		c.send()
	}
}

// Repeat is [Polling.Repeat] for the request just made. The caller's own timer takes the last place among the timers.
func (c *Caller) Repeat(asking Asking) {
	if len(c.calls) == 1 {
		asking.Timers[len(asking.Timers)-1] = c.timer
		c.conn.Repeat(asking)
	}
}

// Wake is [Polling.Wake].
func (c *Caller) Wake() {
	if c.conn != nil {
		c.conn.Wake()
	}
}

// Close drops the connection and every request, without calling back. The caller can be used again.
func (c *Caller) Close() {
	c.disconnect()
	c.timer.Stop()
	c.calls = nil
}

// Receive implements [Handler].
func (c *Caller) Receive(_ Conn, answer Message) { c.finish(answer, kafka.NoError) }

// Closed implements [Handler].
func (c *Caller) Closed(Conn) {
	c.disconnect()
	c.finish(nil, kafka.ErrNetworkException)
}

func (c *Caller) send() {
	if c.conn == nil {
		c.conn = c.env.Dial(c.peer, c)
	}
	c.timer.Reset(c.calls[0].timeout)
	c.conn.Send(c.calls[0].request)
}

func (c *Caller) disconnect() {
	if c.conn != nil {
		c.conn.Release()
		c.conn = nil
	}
}

func (c *Caller) finish(answer Message, err kafka.Error) {
	if len(c.calls) == 0 {
		return
	}
	done := c.calls[0].done
	c.calls[0] = call{}
	if len(c.calls) == 1 {
		c.calls = c.calls[:0] // keeps the room, so that one call after another allocates nothing
		c.timer.Stop()
	} else {
		c.calls = c.calls[1:]
		c.send()
	}
	done(answer, err)
}

// After calls f once, d from now.
func After(env Env, d time.Duration, f func()) { env.NewTimer(f).Reset(d) }

// Every calls f after first, and then at the interval that next returns, which is asked each time.
func Every(env Env, first time.Duration, next func() time.Duration, f func()) Timer {
	var t Timer
	t = env.NewTimer(func() {
		t.Reset(max(next(), MinRetry))
		f()
	})
	t.Reset(first)
	return t
}
