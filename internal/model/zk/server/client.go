package server

import (
	"cmp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Having tried every server, a client waits this long, and then up to as long again at random.
const reconnectDelay = time.Second

// ClientConfig is how a client behaves, and whom it tells. Any function may be nil.
type ClientConfig struct {
	SessionTimeout time.Duration
	// RetryAcrossSessions carries calls over into the next session, instead of failing them.
	RetryAcrossSessions bool

	Notified func(Notification)
	// Disconnected reports a lost connection, and whether silence was the cause. The session may live on.
	Disconnected func(silence bool)
	// Reconnected reports that the session did live on.
	Reconnected func()
	// Expired reports that the session and its watches are gone. Calls made from then on use a new one.
	Expired func()
}

// Client keeps a session. It cannot tell by itself that the session has expired:
// it learns that only from the server, when it next gets through.
type Client struct {
	env    node.Env
	config ClientConfig

	session   int64         // 0 until the server grants one
	conn      node.Conn     // nil between attempts
	connected bool          // the server has accepted conn
	heard     time.Duration // when the server last sent anything
	lastZxid  int64
	watches   map[watch]bool // whether the znode existed
	calls     []call         // unanswered, oldest first

	pinger, deadline, redial node.Timer
	closed                   func() // set by Close
}

type call struct {
	ops  []Op
	done func([]Result, error)
}

// NewClient returns a client that is connecting.
func NewClient(env node.Env, config ClientConfig) *Client {
	c := &Client{env: env, config: config, watches: map[watch]bool{}}
	c.pinger = env.NewTimer(c.ping)
	c.deadline = env.NewTimer(func() { c.lose(true) })
	c.redial = env.NewTimer(c.dial)
	c.dial()
	return c
}

// Session returns the id of the session, or 0 if there is none yet.
func (c *Client) Session() int64 { return c.session }

// Waiting reports whether the client has no connection, or a call has no answer.
func (c *Client) Waiting() bool { return !c.connected || len(c.calls) > 0 }

// Do sends operations, which succeed or fail one by one. It waits for as long as
// there is no connection and then sends them again, so a write may meet its own
// first attempt. The only error that done can get is [ErrSessionExpired].
func (c *Client) Do(ops []Op, done func([]Result, error)) {
	if c.closed != nil {
		return
	}
	c.calls = append(c.calls, call{ops, done})
	if c.connected {
		c.send(&request{ops})
	}
}

// Close drops every call and ends the session, or leaves it to expire if the server is out of reach. Then it calls done.
func (c *Client) Close(done func()) {
	if c.conn != nil {
		c.conn.Wake()
	}
	c.closed, c.calls = done, nil
	if c.connected {
		c.send(&closeSession{})
	} else {
		c.lose(false)
	}
}

// Abandon drops every call and the connection, as a process that dies does. The session is left to expire.
func (c *Client) Abandon() {
	c.closed, c.calls = func() {}, nil
	c.hangUp()
}

func (c *Client) dial() {
	hello := &connect{session: c.session, timeout: c.config.SessionTimeout, lastZxid: c.lastZxid}
	for w, existed := range c.watches {
		hello.watches = append(hello.watches, heldWatch{w, existed})
	}
	slices.SortFunc(hello.watches, func(a, b heldWatch) int {
		if a.path == b.path && a.children != b.children {
			if a.children {
				return 1
			}
			return -1
		}
		return cmp.Compare(a.path, b.path)
	})
	c.conn = c.env.Dial(kafka.Quorum, c)
	c.conn.Send(hello)
	c.deadline.Reset(c.config.SessionTimeout)
}

// send also puts off the next ping, which is due after a third of the timeout.
func (c *Client) send(m node.Message) {
	c.conn.Send(m)
	c.pinger.Reset(c.pingInterval())
}

func (c *Client) pingInterval() time.Duration { return max(c.config.SessionTimeout/3, node.MinRetry) }

// patience leaves the last third of the session to reconnect in.
func (c *Client) patience() time.Duration { return c.config.SessionTimeout * 2 / 3 }

func (c *Client) ping() {
	// After a pause the client looks at its deadline first, so no late ping saves the session.
	if c.env.Now()-c.heard > c.patience() && !c.conn.Asleep() {
		c.pinger.Reset(node.MinRetry)
		return
	}
	c.send(&ping{})
	// The server's silence must not be too long between two answers.
	if every := c.pingInterval(); every <= c.config.SessionTimeout/3 {
		c.conn.Repeat(node.Asking{Every: every, Timers: [3]node.Timer{c.pinger, c.deadline}})
	}
}

// Receive implements [node.Handler].
func (c *Client) Receive(_ node.Conn, m node.Message) {
	if c.closed != nil {
		return
	}
	c.heard = c.env.Now()
	c.deadline.Reset(c.patience())
	switch m := m.(type) {
	case *connected:
		if m.session == 0 {
			c.expire()
		} else {
			c.resume(m.session)
		}
	case *response:
		c.finish(m)
	case *Notification:
		delete(c.watches, watch{m.Path, m.Change == ChildrenChanged})
		if c.config.Notified != nil {
			c.config.Notified(*m)
		}
	}
}

// Closed implements [node.Handler].
func (c *Client) Closed(node.Conn) { c.lose(false) }

func (c *Client) resume(session int64) {
	again := c.session != 0
	c.session, c.connected = session, true
	c.pinger.Reset(c.config.SessionTimeout / 3)
	for _, call := range c.calls {
		c.send(&request{call.ops})
	}
	if again && c.config.Reconnected != nil {
		c.config.Reconnected()
	}
}

func (c *Client) finish(r *response) {
	call := c.calls[0]
	c.calls[0].ops, c.calls[0].done = nil, nil // or the array would keep them
	c.calls = c.calls[1:]
	c.lastZxid = r.zxid
	for i, op := range call.ops {
		if op.watch {
			c.watches[watch{op.path, op.kind == opChildren}] = r.results[i].Err == nil
		}
	}
	call.done(r.results, nil)
}

// lose gives up the connection.
func (c *Client) lose(silence bool) {
	wasConnected := c.connected
	c.hangUp()
	if c.closed != nil {
		c.closed()
		return
	}
	c.redial.Reset(reconnectDelay + time.Duration(c.env.Rand().Int64N(int64(reconnectDelay))))
	if wasConnected && c.config.Disconnected != nil {
		c.config.Disconnected(silence)
	}
}

func (c *Client) hangUp() {
	if c.conn != nil {
		c.conn.Close()
	}
	c.conn, c.connected = nil, false
	c.pinger.Stop()
	c.deadline.Stop()
	c.redial.Stop()
}

func (c *Client) expire() {
	var failed []call
	if !c.config.RetryAcrossSessions {
		failed, c.calls = c.calls, nil
	}
	c.hangUp()
	c.session = 0
	clear(c.watches)
	c.dial()
	if c.config.Expired != nil {
		c.config.Expired()
	}
	for _, call := range failed {
		call.done(nil, ErrSessionExpired)
	}
}
