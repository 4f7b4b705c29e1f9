package txn

import (
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// channel carries jobs to other brokers, with one request at a time to each. A request takes
// all the jobs that are waiting, so one that waits for a slow follower holds up the rest, as in Kafka.
type channel[J any] struct {
	host *coordinator.Host
	// build returns the jobs that are still wanted, and their request.
	build func([]J) ([]J, node.Message)
	// done takes the answer, which is nil after a timeout or a broken connection.
	done   func([]J, node.Message)
	peers  map[kafka.BrokerID]*peer[J]
	closed bool
}

type peer[J any] struct {
	*node.Caller
	waiting []J
	busy    bool
}

func (c *channel[J]) send(to kafka.BrokerID, job J) {
	if c.closed {
		return
	}
	p := c.peers[to]
	if p == nil {
		if p = (&peer[J]{Caller: node.NewCaller(c.host.Env, to)}); c.peers == nil {
			c.peers = map[kafka.BrokerID]*peer[J]{}
		}
		c.peers[to] = p
	}
	if p.waiting = append(p.waiting, job); !p.busy {
		c.flush(p)
	}
}

func (c *channel[J]) flush(p *peer[J]) {
	if p.busy = false; len(p.waiting) == 0 {
		return
	}
	jobs, request := c.build(p.waiting)
	if p.waiting, p.busy = nil, len(jobs) > 0; p.busy {
		p.Call(request, c.host.Config().RequestTimeout, func(answer node.Message, _ kafka.Error) {
			c.done(jobs, answer)
			c.flush(p)
		})
	}
}

func (c *channel[J]) close() {
	c.closed = true
	for _, id := range slices.Sorted(maps.Keys(c.peers)) {
		c.peers[id].Close()
	}
}
