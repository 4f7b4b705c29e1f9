package zk

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// onAlterISR writes the ISRs that a leader asks for. The leader epoch stays as it is.
func (c *controller) onAlterISR(request *alterISR, reply *answer) {
	if b, ok := c.image.Broker(request.broker); !ok || b.Epoch != request.brokerEpoch {
		reply.err = kafka.ErrStaleBrokerEpoch
		return
	}
	reply.outcomes = make([]outcome, len(request.changes))
	var writes []server.Op
	var pending []int // the change that each write is for
	for i, change := range request.changes {
		if o, decided := c.checkISRChange(request.broker, change); decided {
			reply.outcomes[i] = o
			continue
		}
		write := isrWrite(request.broker, change, c.epoch, c.partition(change.Partition).isr)
		writes, pending = append(writes, c.fenced(write)), append(pending, i)
	}
	c.call(writes, func(results []server.Result) {
		for n, r := range results {
			o, p := &reply.outcomes[pending[n]], c.partition(request.changes[pending[n]].Partition)
			if !wroteISR(r, request.broker, request.changes[pending[n]]) {
				o.err = kafka.ErrInvalidUpdateVersion
				continue
			}
			c.setState(p, value[stateNode](r), r.Version)
			o.state = p.state
			if p.target != nil {
				c.agent.candidate.whileActive(func(active *controller) { active.finishIfCaughtUp(active.moving[p.id]) })
			}
		}
		c.sendMetadata()
	})
}

// checkISRChange decides a change from the cache alone, if it can.
func (c *controller) checkISRChange(leader kafka.BrokerID, change control.ISRChange) (o outcome, decided bool) {
	p, strict := c.partition(change.Partition), c.has(rule.ISREligibility)
	switch {
	case p == nil || p.state == nil || p.topic.id != change.TopicID:
		o.err = kafka.ErrUnknownTopicOrPartition
	case strict && (change.LeaderEpoch > p.leaderEpoch || change.PartitionEpoch > p.version):
		o.err = kafka.ErrNotController // the leader has heard from a later one
	case change.LeaderEpoch < p.leaderEpoch:
		o.err = kafka.ErrFencedLeaderEpoch
	case p.is(leader, change):
		o.state = p.state // a retry of what was done
	case strict && change.PartitionEpoch < p.version:
		o.err = kafka.ErrInvalidUpdateVersion
	case strict && len(filter(change.ISR, c.online)) < len(change.ISR):
		o.err = kafka.ErrIneligibleReplica
	default:
		return o, false
	}
	return o, true
}

// isrWrite returns the write that makes a change, on condition that the znode is as the leader last saw it.
func isrWrite(leader kafka.BrokerID, change control.ISRChange, controllerEpoch int32, old []kafka.BrokerID) server.Op {
	reason := because("leader %v dropped %s for lagging", leader, kafka.FormatBrokers(brokers.Without(old, change.ISR...)))
	if joined := brokers.Without(change.ISR, old...); len(joined) > 0 {
		reason = because("leader %v found %s caught up", leader, kafka.FormatBrokers(joined))
	}
	next := stateNode{change.Partition, leader, change.LeaderEpoch, change.ISR, controllerEpoch}
	return server.Set(statePath(change.Partition), next, change.PartitionEpoch).Noted(reason)
}

// wroteISR reports whether a change is in ZooKeeper. A mismatched version counts if
// the content is right, because the write may have been repeated after a lost answer.
func wroteISR(r server.Result, leader kafka.BrokerID, change control.ISRChange) bool {
	return value[stateNode](r).is(leader, change)
}

func (s stateNode) is(leader kafka.BrokerID, change control.ISRChange) bool {
	return s.partition == change.Partition && s.leader == leader && s.leaderEpoch == change.LeaderEpoch && slices.Equal(s.isr, change.ISR)
}

// onISRNotifications reads the ISRs that leaders say that they have written, and passes them on to all brokers.
func (c *controller) onISRNotifications() {
	c.ask(server.Children(isrChangesPath).Watched(), func(list server.Result) {
		c.call(gets(isrChangesPath, list.Children()), func(found []server.Result) {
			var changed []*partition
			var deletes []server.Op
			for i, r := range found {
				deletes = append(deletes, c.fenced(server.Delete(isrChangesPath+"/"+list.Children()[i])))
				for _, tp := range value[isrChangeNode](r) {
					if p := c.partition(tp); p != nil {
						changed = append(changed, p)
					}
				}
			}
			if len(changed) > 0 {
				c.refresh(changed)
				c.then(c.sendMetadata)
			}
			c.do(deletes...)
		})
	})
}
