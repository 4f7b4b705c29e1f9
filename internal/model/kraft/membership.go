package kraft

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// session is what the active controller remembers of a broker's heartbeats.
type session struct {
	open    bool
	expires time.Duration
	offset  int64 // how much of the metadata log the broker has replayed
	// handedOver is the end of the log once a controlled shutdown had moved the broker's leaderships, or 0.
	handedOver int64
	// heartbeats is the connection of the last idle heartbeat, or nil. While it sleeps, expires is out of date.
	heartbeats node.Conn
}

func (s *session) renew(expires time.Duration) { s.open, s.expires = true, expires }

func (c *controller) isActive(id kafka.BrokerID) bool {
	b, ok := c.log.image.Broker(id)
	return ok && b.Active()
}

// register admits a new run of a broker, fenced until its heartbeats say that it is ready.
func (c *controller) register(id kafka.BrokerID, r *registration) *registrationAnswer {
	previous, known := c.log.image.Broker(id)
	if known && c.incarnations[id] == r.incarnation {
		return &registrationAnswer{epoch: previous.Epoch} // our first answer was lost
	}
	if s := c.sessions[id]; known && s.open && c.env.Now() < s.expires {
		// For all that the controller knows, the previous run is still alive.
		return &registrationAnswer{err: kafka.ErrDuplicateBrokerRegistration}
	}

	b := metadata.Broker{ID: id, Rack: r.rack, Epoch: c.log.end(), Fenced: true, Offline: c.registerDirs(id, r.dirs)}
	c.incarnations[id], c.sessions[id] = r.incarnation, &session{}
	if known && c.profile.Has(rule.EligibleLeaderReplicas) && r.previousEpoch != previous.Epoch {
		c.setBroker(b, event.Registered, "it has restarted, with no mark of a clean shutdown on its disk")
		c.distrust(id)
		return &registrationAnswer{epoch: b.Epoch}
	}
	c.setBroker(b, event.Registered, "")
	if known && !previous.Fenced { // its session ran out before the controller had looked
		c.leaveISRs(id, fmt.Sprintf("broker %v has restarted", id))
	}
	return &registrationAnswer{epoch: b.Epoch}
}

// heartbeat renews a session, and moves its broker between fenced, unfenced and shutting down.
func (c *controller) heartbeat(id kafka.BrokerID, h *heartbeat) *heartbeatAnswer {
	b, ok := c.log.image.Broker(id)
	if !ok || b.Epoch != h.epoch {
		return &heartbeatAnswer{err: kafka.ErrStaleBrokerEpoch}
	}
	s := c.sessions[id]
	s.offset = h.offset
	// A broker's epoch is the offset of its registration. Once it has replayed
	// that, it knows all that happened to its previous run.
	answer := &heartbeatAnswer{caughtUp: h.offset > b.Epoch}

	switch {
	case h.wantShutDown:
		answer.shutDown = c.shutDown(b, s)
	case b.Fenced && !h.wantFence && answer.caughtUp:
		c.unfence(b)
	}

	c.failDirs(id, h.failedDirs)

	b, _ = c.log.image.Broker(id)
	answer.fenced = b.Fenced
	if !b.Fenced || c.profile.Has(rule.FencedBrokerKeepsSession) {
		s.renew(c.env.Now() + c.config.BrokerSessionTimeout)
	}
	return answer
}

// shutDown takes a controlled shutdown one step on, and reports whether the broker may exit.
func (c *controller) shutDown(b metadata.Broker, s *session) bool {
	leads := c.index.leading[b.ID] > 0
	switch {
	case b.Fenced:
		return true
	case s.handedOver == 0 && leads:
		b.ShuttingDown = c.profile.Has(rule.ISREligibility) // before that rule, the log did not say
		c.setBroker(b, event.ShuttingDown, "it has asked to hand over its partitions")
		c.leaveISRs(b.ID, fmt.Sprintf("broker %v is shutting down", b.ID))
		s.handedOver = c.log.end()
		return false
	case leads || !c.allReplayed(s.handedOver):
		return false // some broker would still send clients to it
	}
	c.fence(b, "it leads nothing, and may shut down")
	return true
}

// allReplayed reports whether every broker that is staying has replayed the log up to offset.
func (c *controller) allReplayed(offset int64) bool {
	return !slices.ContainsFunc(c.log.image.Brokers(), func(b metadata.Broker) bool {
		s := c.sessions[b.ID]
		return !b.Fenced && s.handedOver == 0 && s.offset < offset
	})
}

// fenceOneStaleBroker fences the broker that has been silent longest. If all of an ISR
// falls silent together, taking one at a time leaves a last member to wait for.
func (c *controller) fenceOneStaleBroker() (more bool) {
	b, expires := c.nextToExpire()
	if expires > c.env.Now() {
		return false
	}
	c.fence(b, fmt.Sprintf("the controller has had no heartbeat for %v (broker.session.timeout.ms)", c.config.BrokerSessionTimeout))
	return c.profile.Has(rule.ControllerPolls)
}

func (c *controller) nextToExpire() (next metadata.Broker, expires time.Duration) {
	expires = kafka.Never
	for _, b := range c.log.image.Brokers() {
		if s := c.sessions[b.ID]; !b.Fenced && s.expires < expires && !s.asleep() {
			next, expires = b, s.expires
		}
	}
	return next, expires
}

func (c *controller) untilSessionCheck() time.Duration {
	if c.profile.Has(rule.ControllerPolls) {
		return max(c.config.BrokerSessionTimeout/8, node.MinRetry)
	}
	if _, expires := c.nextToExpire(); expires < kafka.Never {
		return max(expires-c.env.Now(), 0)
	}
	return kafka.Never
}

func (c *controller) fence(b metadata.Broker, reason string) {
	s := c.sessions[b.ID]
	s.handedOver = 0
	s.open = s.open && c.profile.Has(rule.FencedBrokerKeepsSession)
	b.Fenced = true
	c.setBroker(b, event.Fenced, reason)
	c.leaveISRs(b.ID, fmt.Sprintf("broker %v is fenced", b.ID))
}

// unfence gives the broker no ISR back: each leader decides that. Only partitions without one are looked at.
func (c *controller) unfence(b metadata.Broker) {
	b.Fenced = false
	c.setBroker(b, event.Unfenced, "")
	reason := fmt.Sprintf("broker %v is unfenced", b.ID)
	for _, tp := range c.index.leaderless.Sorted() {
		c.apply(tp, c.newChange(tp), reason)
	}
}

// leaveISRs takes a broker out of every ISR, and so out of every leadership.
func (c *controller) leaveISRs(id kafka.BrokerID, reason string) {
	for _, tp := range c.index.hosted[id].Sorted() {
		if slices.Contains(c.log.image.Partition(tp).ISR, id) {
			c.apply(tp, c.changeWithout(tp, id), reason)
		}
	}
}

// distrust takes a broker out of every ISR and ELR, because it may have lost what it had not flushed.
func (c *controller) distrust(id kafka.BrokerID) {
	reason := fmt.Sprintf("broker %v shut down uncleanly and may have lost records", id)
	for _, tp := range c.index.hosted[id].Sorted() {
		if state := c.log.image.Partition(tp); slices.Contains(state.ISR, id) || slices.Contains(state.ELR, id) {
			ch := c.changeWithout(tp, id)
			ch.restarted = id
			c.apply(tp, ch, reason)
		}
	}
}

func (c *controller) changeWithout(tp kafka.TopicPartition, id kafka.BrokerID) *change {
	ch := c.newChange(tp)
	ch.next.ISR = brokers.Without(ch.old.ISR, id)
	ch.canLead = c.withOnlineDir(tp, func(other kafka.BrokerID) bool { return other != id && c.isActive(other) })
	return ch
}
