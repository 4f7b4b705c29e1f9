package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
)

func relay(message node.Message) *exchange {
	return &exchange{request: func(*metadata.Image) node.Message { return message }}
}

// relayOne sends a message to the broker, and calls respond once the answer is in it.
func relayOne(message node.Message, respond func() kmsg.Response) *exchange {
	x := relay(message)
	x.respond = func(*exchange) kmsg.Response { return respond() }
	return x
}

// relayEach is for a request that lists several groups, which the broker takes one to a message.
func relayEach[M node.Message](c *conn, messages []M, respond func(*exchange) kmsg.Response) *exchange {
	if len(messages) == 0 {
		return &exchange{respond: respond}
	}
	x := relay(messages[0])
	if x.respond = respond; len(messages) == 1 {
		return x
	}
	x.done = make(chan struct{})
	x.respond = func(x *exchange) kmsg.Response {
		var last *exchange
		err := c.s.do(func(*driver.World) {
			for _, m := range messages[1:] {
				last = relay(m)
				last.finished = make(chan struct{})
				c.link.send(last)
			}
		})
		if err != nil || !c.await(last) {
			return nil
		}
		return respond(x)
	}
	return x
}
