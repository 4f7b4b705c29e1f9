package zk

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

// No election looks at a log. Being in the ISR is the only evidence that a replica is complete.

// electWhereLeaderless tries to find a leader for each of some partitions that has no live one.
func (c *controller) electWhereLeaderless(partitions []*partition) {
	partitions = filter(partitions, func(p *partition) bool { return !p.topic.doomed })
	c.initialize(filter(partitions, func(p *partition) bool { return p.state == nil }))
	for _, p := range partitions {
		p.offline = p.offline || p.state != nil && !c.alive(p, p.leader)
	}
	c.update(filter(partitions, func(p *partition) bool { return p.offline }), c.offlineElection, c.onlineReplicas)
}

// offlineElection picks the first online replica in the ISR or, failing that and if allowed, any that is online.
func (c *controller) offlineElection(p *partition, now current) *decision {
	online := c.onlineReplicas(p)
	if inSync := brokers.Within(online, now.isr); len(inSync) > 0 {
		reason := fmt.Sprintf("leader %v is no longer registered", now.leader)
		if now.leader == kafka.NoBroker || c.alive(p, now.leader) {
			reason = fmt.Sprintf("broker %v is alive and in the ISR", inSync[0])
		} else if c.registered(now.leader) {
			reason = fmt.Sprintf("the log directory of leader %v is offline", now.leader)
		}
		return &decision{inSync[0], filter(now.isr, c.onlineFor(p)), why{event.CleanElection, reason}}
	}
	if len(online) == 0 || !now.uncleanAllowed {
		return nil
	}
	return &decision{online[0], online[:1], why{event.UncleanElection, "no member of the ISR is alive, and unclean election is allowed"}}
}

// preferredElection picks the first replica, if it is online and in the ISR.
func (c *controller) preferredElection(reason string) decider {
	return func(p *partition, now current) *decision {
		preferred := p.replicas[0]
		if now.leader == preferred || !c.onlineFor(p)(preferred) || !slices.Contains(now.isr, preferred) {
			return nil
		}
		return &decision{preferred, now.isr, why{event.PreferredElection, reason}}
	}
}

// shutdownElection picks a member of the ISR that is staying. It is never unclean.
func (c *controller) shutdownElection(p *partition, now current) *decision {
	isr := filter(now.isr, func(id kafka.BrokerID) bool { return !c.shuttingDown[id] })
	candidates := isr
	if c.has(rule.ShutdownElectsByAssignment) {
		candidates = brokers.Within(c.onlineReplicas(p), isr)
	}
	if len(candidates) == 0 || !c.shuttingDown[now.leader] {
		return nil
	}
	return &decision{candidates[0], isr, why{event.CleanElection, fmt.Sprintf("leader %v is shutting down", now.leader)}}
}

// onRebalanceDue hands leadership back to each broker that leads too few of the partitions that prefer it.
func (c *controller) onRebalanceDue() {
	config := c.agent.broker.Config()
	interval := max(config.LeaderImbalanceCheckInterval, channelBackoff)
	c.rebalance.Reset(interval)
	defer c.rest(c.rebalance, interval)
	if len(c.moving) > 0 && !c.has(rule.RebalanceDuringReassignment) {
		return
	}
	preferring := map[kafka.BrokerID][]*partition{}
	for _, t := range c.topics {
		for _, p := range t.partitions {
			if t.deleting == nil && !t.doomed {
				preferring[p.replicas[0]] = append(preferring[p.replicas[0]], p)
			}
		}
	}
	for _, b := range c.image.Brokers() {
		astray := filter(preferring[b.ID], func(p *partition) bool { return p.state != nil && p.leader != b.ID })
		if 100*len(astray) > config.LeaderImbalancePercentage*len(preferring[b.ID]) {
			astray = filter(astray, func(p *partition) bool { return c.alive(p, b.ID) })
			slices.SortFunc(astray, byName)
			c.update(astray, c.preferredElection("the controller is restoring preferred leaders"), allReplicas)
		}
	}
}

// onElectLeader runs an election that an operator asked for.
func (c *controller) onElectLeader(request *electLeader, reply *answer) {
	p, err := c.find(request.partition)
	if err != nil {
		reply.err = err
		return
	}
	decide, satisfied := c.preferredElection("an operator asked for the preferred leader"), func() bool { return p.leader == p.replicas[0] }
	failure := fmt.Errorf("%w: broker %v is not both alive and in the ISR of %v", kafka.ErrPreferredLeaderNotAvailable, p.replicas[0], p.id)
	if request.unclean {
		satisfied = func() bool { return c.onlineFor(p)(p.leader) }
		failure = fmt.Errorf("%w: no replica of %v is alive", kafka.ErrEligibleLeadersNotAvailable, p.id)
		decide = func(p *partition, now current) *decision {
			now.uncleanAllowed = true
			d := c.offlineElection(p, now)
			if d != nil {
				d.reason = "an operator asked for an unclean election"
			}
			return d
		}
	}
	if satisfied() {
		reply.err = fmt.Errorf("%w: broker %v already leads %v", kafka.ErrElectionNotNeeded, p.leader, p.id)
		return
	}
	c.update([]*partition{p}, decide, allReplicas)
	c.then(func() {
		if !satisfied() {
			reply.err = failure
		}
	})
}

func (c *controller) onElectAllPreferred(reply *answer) {
	isAstray := func(p *partition) bool { return p.state != nil && !p.topic.doomed && p.leader != p.replicas[0] }
	astray := filter(c.partitions(), isAstray)
	c.update(astray, c.preferredElection("an operator asked for the preferred leader"), allReplicas)
	c.then(func() {
		var failed []kafka.TopicPartition
		for _, p := range filter(astray, isAstray) {
			failed = append(failed, p.id)
		}
		reply.err = control.PreferredUnavailable(failed)
	})
}

// onControlledShutdown moves what it can off a broker, and answers with the partitions that it still leads.
func (c *controller) onControlledShutdown(request *controlledShutdown, reply *answer) {
	id := request.broker
	b, ok := c.image.Broker(id)
	switch {
	case !ok:
		reply.err = fmt.Errorf("%w: the controller does not know broker %v", kafka.ErrBrokerNotAvailable, id)
		return
	case request.brokerEpoch < b.Epoch && c.has(rule.ControlRequestBrokerEpoch):
		reply.err = kafka.ErrStaleBrokerEpoch
		return
	case !c.shuttingDown[id]:
		c.shuttingDown[id] = true
		c.agent.env.Emit(&event.MembershipChanged{Broker: id, Membership: event.ShuttingDown})
	}
	replicated := filter(c.partitionsOn(id), func(p *partition) bool { return len(p.replicas) > 1 && p.state != nil && !p.topic.doomed })
	led := filter(replicated, func(p *partition) bool { return p.leader == id })
	followed := filter(replicated, func(p *partition) bool { return p.leader != id })

	c.update(led, c.shutdownElection, allReplicas)
	c.then(func() { c.sendStop(id, stoppable(followed), false, nil) })
	c.takeOffline(id, followed, because("broker %v is shutting down", id))
	c.then(func() {
		for _, p := range led {
			if p.leader == id {
				reply.stillLed = append(reply.stillLed, p.id)
			}
		}
	})
}
