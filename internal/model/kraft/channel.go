package kraft

import (
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// controllerSearchBackoff is the pause before a request is sent again, to whoever may be the controller by then.
const controllerSearchBackoff = 100 * time.Millisecond

// channel is a connection to the active controller, with one request outstanding:
// Kafka's NodeToControllerChannelManager. It hides failovers and lost connections.
type channel struct {
	caller                *node.Caller
	retry, deadline       node.Timer
	answered, greetedBack func(node.Message, kafka.Error) // receive and connected, bound once

	request        node.Message // nil when idle
	timeout, limit time.Duration
	greeted        bool // a connection has been made for this request
	done           func(answer node.Message)
}

func newChannel(env node.Env) *channel {
	c := &channel{caller: node.NewCaller(env, kafka.Quorum)}
	c.retry, c.answered, c.greetedBack = env.NewTimer(c.send), c.receive, c.connected
	c.deadline = env.NewTimer(func() {
		c.close()
		c.done(nil)
	})
	return c
}

func (c *channel) busy() bool { return c.request != nil }

// call sends a request, allowing timeout for each attempt, until it is
// answered or limit has passed. In the second case done gets nil.
func (c *channel) call(request node.Message, timeout, limit time.Duration, done func(answer node.Message)) {
	c.request, c.timeout, c.limit, c.greeted, c.done = request, timeout, limit, false, done
	c.deadline.Reset(limit)
	c.send()
}

// A new connection begins with ApiVersions. So where a round trip outlasts the limit, no request gets through at all.
func (c *channel) send() {
	if c.caller.Connected() {
		c.caller.Call(c.request, c.timeout, c.answered)
	} else {
		c.caller.Call(&apiVersions{}, c.timeout, c.greetedBack)
	}
}

func (c *channel) connected(_ node.Message, err kafka.Error) {
	if err != kafka.NoError {
		c.retry.Reset(controllerSearchBackoff)
		return
	}
	if !c.greeted { // the request's own time begins when it is first sent
		c.greeted = true
		c.deadline.Reset(c.limit)
	}
	c.send()
}

func (c *channel) receive(answer node.Message, err kafka.Error) {
	if _, moved := answer.(*notController); moved || err != kafka.NoError {
		c.retry.Reset(controllerSearchBackoff)
		return
	}
	c.request = nil
	c.deadline.Stop()
	c.done(answer)
}

// close drops the connection and the request. The channel can be used again.
func (c *channel) close() {
	c.request = nil
	c.caller.Close()
	c.retry.Stop()
	c.deadline.Stop()
}
