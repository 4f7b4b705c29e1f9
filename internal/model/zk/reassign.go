package zk

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// reassign starts, redirects or resumes a move. The partition gets the old replicas
// and the new together, until all the new are in sync. Nothing times out.
func (c *controller) reassign(p *partition, target []kafka.BrokerID) {
	p.target, c.moving[p.id] = target, p
	reason := because("it is being reassigned to %s", kafka.FormatBrokers(target))
	union := p.reassignTo(target)

	if !c.has(rule.ReassignmentAPI) {
		// ZooKeeper gets only the union, so the next controller cannot tell old replicas from new.
		c.refresh([]*partition{p})
		c.then(func() {
			if p.caughtUp() {
				c.finish(p)
				return
			}
			c.assign(p, assignment{replicas: union.replicas}, reason)
			c.then(func() { c.announce(p, reason) })
		})
		return
	}

	if abandoned := brokers.Without(p.replicas, union.replicas...); !union.equal(p.assignment) {
		c.assign(p, union, reason)
		c.dropReplicas(p, abandoned)
	}
	c.refresh([]*partition{p})
	c.then(func() {
		if p.caughtUp() || !union.moving() {
			c.finish(p)
		} else {
			c.announce(p, reason)
		}
	})
}

func (p *partition) caughtUp() bool {
	return p.state != nil && len(brokers.Without(p.target, p.isr...)) == 0
}

// assign writes a topic's znode from the cache, with one partition changed.
func (c *controller) assign(p *partition, a assignment, reason why) {
	c.setAssignment(p, a)
	assignments := make(topicNode, len(p.topic.partitions))
	for i, sibling := range p.topic.partitions {
		assignments[i] = sibling.assignment
	}
	c.do(c.fenced(server.Set(topicPath(p.topic.name), assignments, server.AnyVersion).Noted(reason)))
}

// announce raises the leader epoch and changes nothing else, because brokers ignore new replicas in an old epoch.
func (c *controller) announce(p *partition, reason why) {
	if c.has(rule.AddedReplicaIsNew) {
		p.newOn = p.adding
	}
	c.update([]*partition{p}, func(_ *partition, now current) *decision { return &decision{now.leader, now.isr, reason} }, allReplicas)
}

// finishIfCaughtUp looks again at a moving partition whose ISR has changed. p may be nil.
func (c *controller) finishIfCaughtUp(p *partition) {
	if p == nil {
		return
	}
	c.refresh([]*partition{p})
	c.then(func() {
		if p.caughtUp() {
			c.finish(p)
		}
	})
}

// finish moves the leader if it must, drops the old replicas, and only then stores the target.
func (c *controller) finish(p *partition) {
	final, old := assignment{replicas: p.target}, brokers.Without(p.replicas, p.target...)
	reason := because("its reassignment to %s is finishing", kafka.FormatBrokers(p.target))
	c.setAssignment(p, final)
	c.update([]*partition{p}, func(p *partition, now current) *decision {
		if slices.Contains(p.replicas, now.leader) && c.onlineFor(p)(now.leader) {
			return &decision{now.leader, now.isr, reason}
		}
		if candidates := brokers.Within(c.onlineReplicas(p), now.isr); len(candidates) > 0 {
			return &decision{candidates[0], now.isr, why{event.CleanElection, reason.reason}}
		}
		return nil
	}, allReplicas)
	c.dropReplicas(p, old)
	c.then(func() {
		c.assign(p, final, because("its reassignment is complete"))
		p.target = nil
		delete(c.moving, p.id)
		c.removeFromPlan(func(m control.Move) bool {
			return m.Partition == p.id && (!c.has(rule.ReassignmentAPI) || slices.Equal(m.Replicas, final.replicas))
		})
	})
	c.then(c.sendMetadata)
	if p.topic.doomed {
		c.then(c.resumeDeletions)
	}
}

// dropReplicas takes replicas out of the ISR one by one, and deletes them. A dead broker keeps its log for good.
func (c *controller) dropReplicas(p *partition, ids []kafka.BrokerID) {
	for _, id := range ids {
		c.takeOffline(id, []*partition{p}, because("the reassignment removes broker %v", id))
	}
	for _, id := range ids {
		c.then(func() { c.sendStop(id, stoppable([]*partition{p}), true, nil) })
	}
}

func (c *controller) resumeReassignments(which func(*partition) bool) {
	for _, p := range filter(c.movingPartitions(), which) {
		c.then(func() { c.reassign(p, p.target) })
	}
}

// resumeAllReassignments follows the plan, and then resumes the other moves that topics' znodes record.
func (c *controller) resumeAllReassignments() {
	c.readPlan(func(plan planNode) {
		c.resumeReassignments(func(p *partition) bool { return !names(plan, p.id) })
	})
}

// onAlterReassignments starts, redirects or cancels moves (KIP-455).
func (c *controller) onAlterReassignments(request *alterReassignments, reply *answer) {
	reply.outcomes = make([]outcome, len(request.moves))
	var accepted []control.Move
	for i, move := range request.moves {
		if move.Replicas, reply.outcomes[i].err = c.checkMove(move); reply.outcomes[i].err == nil {
			accepted = append(accepted, move)
		}
	}
	// The request overrides the plan, which the next controller would otherwise bring back.
	c.removeFromPlan(func(m control.Move) bool { return names(accepted, m.Partition) })
	for _, move := range accepted {
		c.then(func() { c.reassign(c.partition(move.Partition), move.Replicas) })
	}
}

// checkMove returns a move's target. To cancel is to move back to the original replicas.
func (c *controller) checkMove(move control.Move) ([]kafka.BrokerID, error) {
	p, err := c.find(move.Partition)
	switch {
	case err != nil:
		return nil, err
	case move.Replicas == nil && !p.moving():
		return nil, fmt.Errorf("%w: %v is not being reassigned", kafka.ErrNoReassignmentInProgress, p.id)
	case move.Replicas == nil:
		return p.origin(), nil
	}
	if err := control.CheckReplicas(move.Replicas); err != nil {
		return nil, err
	}
	if adding := p.reassignTo(move.Replicas).adding; len(filter(adding, c.online)) < len(adding) {
		return nil, fmt.Errorf("%w: Replica assignment has brokers that are not alive. Replica list: %s, live broker list: %s",
			kafka.ErrInvalidReplicaAssignment, kafka.FormatBrokers(adding), kafka.FormatBrokers(filter(brokerIDs(c.image.Brokers()), c.online)))
	}
	return move.Replicas, nil
}

func names(moves []control.Move, tp kafka.TopicPartition) bool {
	return slices.ContainsFunc(moves, func(m control.Move) bool { return m.Partition == tp })
}
