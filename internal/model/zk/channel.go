package zk

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const channelBackoff = 100 * time.Millisecond

// channel is a controller's queue of requests for one broker. It sends the oldest
// until that is answered, however stale it grows, and ends with the broker's registration.
type channel struct {
	sender
	caller  *node.Caller
	timeout time.Duration
	backoff node.Timer
	queue   []queued
	sending bool
	sent    func() // unless nil, the last request is under way, and this follows it
	closed  bool
	refused func(storageErrors)
}

type queued struct {
	request  node.Message
	answered func(kafka.Error) // may be nil
}

func newChannel(c *controller, to metadata.Broker) *channel {
	ch := &channel{
		sender:  sender{controller: c.agent.id, controllerEpoch: c.epoch, brokerEpoch: to.Epoch},
		caller:  node.NewCaller(c.agent.env, to.ID),
		timeout: c.agent.broker.Config().ControllerSocketTimeout,
	}
	ch.refused = func(refused storageErrors) {
		c.agent.candidate.whileActive(func(active *controller) { active.onStorageErrors(ch.sender, to.ID, refused) })
	}
	ch.backoff = c.agent.env.NewTimer(ch.sendOldest)
	return ch
}

func (ch *channel) send(request node.Message, answered func(kafka.Error)) {
	if ch.closed {
		return
	}
	if ch.queue = append(ch.queue, queued{request, answered}); len(ch.queue) == 1 {
		ch.sendOldest()
	}
}

func (ch *channel) sendOldest() {
	oldest := ch.queue[0]
	ch.sending = true
	ch.caller.Call(oldest.request, ch.timeout, func(answer node.Message, err kafka.Error) {
		if ch.sending = false; ch.sent != nil {
			ch.sent()
			return
		}
		if err != kafka.NoError {
			ch.backoff.Reset(channelBackoff)
			return
		}
		ch.queue[0] = queued{} // or the array would keep the request
		if ch.queue = ch.queue[1:]; len(ch.queue) > 0 {
			ch.sendOldest()
		}
		if refused, ok := answer.(*storageErrors); ok {
			ch.refused(*refused)
		} else if oldest.answered != nil {
			oldest.answered(*answer.(*kafka.Error))
		}
	})
}

func (ch *channel) close() {
	ch.caller.Close()
	ch.backoff.Stop()
	ch.queue, ch.closed = nil, true
}

// closeChannel adds the steps that end the channel to a broker that has gone.
func (c *controller) closeChannel(id kafka.BrokerID) {
	ch := c.channels[id]
	c.wait(func(resume func(func())) {
		if ch.sent = func() { resume(ch.close) }; !ch.sending || !c.has(rule.ChannelFinishesRequest) {
			ch.sent()
		}
	})
}

// sendMetadata sends every registered broker the cache.
func (c *controller) sendMetadata() {
	for _, b := range c.image.Brokers() {
		ch := c.channels[b.ID]
		ch.send(&updateMetadata{ch.sender, c.image.Publish()}, nil)
	}
}

// sendRoles sends partitions' states to some of their replicas, and then the metadata to all brokers.
func (c *controller) sendRoles(partitions []*partition, to func(*partition) []kafka.BrokerID) {
	concerning := map[kafka.BrokerID][]*partition{}
	for _, p := range partitions {
		if p.state == nil || p.topic.deleting != nil {
			continue
		}
		for _, id := range to(p) {
			concerning[id] = append(concerning[id], p)
		}
	}
	for _, b := range c.image.Brokers() {
		roles := make([]role, len(concerning[b.ID]))
		for i, p := range concerning[b.ID] {
			roles[i] = role{p.id, p.topic.id, p.state, p.controllerEpoch, slices.Contains(p.newOn, b.ID)}
		}
		if ch := c.channels[b.ID]; len(roles) > 0 {
			ch.send(&leaderAndISR{ch.sender, roles}, nil)
		}
	}
	for _, p := range partitions {
		p.newOn = nil
	}
	if len(partitions) > 0 {
		c.sendMetadata()
	}
}

// sendRolesTo tells some brokers the states of all their replicas.
func (c *controller) sendRolesTo(ids []kafka.BrokerID) {
	c.sendRoles(c.partitionsOn(ids...), func(p *partition) []kafka.BrokerID { return brokers.Within(p.replicas, ids) })
}

// stoppable names replicas for a stopReplica, with the leader epochs that the cache has now.
func stoppable(partitions []*partition) []stoppedReplica {
	replicas := make([]stoppedReplica, len(partitions))
	for i, p := range partitions {
		replicas[i] = stoppedReplica{p.id, kafka.NoEpoch}
		if p.state != nil && !p.topic.doomed {
			replicas[i].leaderEpoch = p.leaderEpoch
		}
	}
	return replicas
}

// sendStop sends a stopReplica, unless the broker is dead.
func (c *controller) sendStop(to kafka.BrokerID, replicas []stoppedReplica, andDelete bool, answered func(kafka.Error)) {
	if ch := c.channels[to]; ch != nil && len(replicas) > 0 {
		ch.send(&stopReplica{ch.sender, andDelete, replicas}, answered)
	}
}
