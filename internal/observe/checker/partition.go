package checker

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// partition is who leads, as the metadata store has it.
type partition struct {
	name  kafka.TopicPartition
	state *kafka.PartitionState
	// election is the last change of leader, or nil if there has been none.
	election *event.PartitionChanged
	// serving is whether the leader has taken up that office. Until then it may
	// be a dead broker that the store has yet to miss, and its log proves nothing.
	serving bool
	// former is the last state under each broker that has lost the lead.
	former  []*kafka.PartitionState
	ledger  *ledger
	shelved *shelved // in place of the ledger
}

// under returns the last state in which a broker was the leader, or nil.
func (p *partition) under(leader kafka.BrokerID) *kafka.PartitionState {
	if p.state.Leader == leader {
		return p.state
	}
	for _, state := range p.former {
		if state.Leader == leader {
			return state
		}
	}
	return nil
}

func (c *Checker) partitionChanged(e *event.PartitionChanged) {
	p := c.partition(e.Partition)
	if p == nil {
		if e.Old == nil {
			partitions := c.topics[e.Partition.Topic]
			for int(e.Partition.Partition) >= len(partitions) {
				partitions = append(partitions, nil)
			}
			partitions[e.Partition.Partition] = &partition{name: e.Partition, state: e.New}
			c.topics[e.Partition.Topic] = partitions
		}
		return
	}
	old := p.state
	p.state = e.New
	if e.New.Leader != old.Leader {
		election := *e
		p.election, p.serving = &election, false
		p.former = append(slices.DeleteFunc(p.former, func(s *kafka.PartitionState) bool { return s.Leader == old.Leader }), old)
	}
	if l := p.ledger; l != nil {
		l.seat()
		if e.New.Leader != old.Leader {
			l.review(e.Time, set{everything})
		}
		for _, m := range l.mirrors {
			l.checkMember(e.Time, m, l.committed.all())
			l.compare(e.Time, m)
		}
	}
}

func (c *Checker) damage(id kafka.BrokerID, tp kafka.TopicPartition) {
	logs := c.damaged[id]
	put(&logs, tp, true)
	c.damaged[id] = logs
}

// Unregistered reports whether a broker has started, while the store may still know it by its last process.
func (c *Checker) Unregistered(id kafka.BrokerID) bool { return c.unregistered[id] }

// unfit reports whether Kafka promises nothing of a log, even if it leads. A KRaft broker takes up its old roles before it
// registers or opens its port. But one that runs on with a failed directory serves what is in the others.
func (c *Checker) unfit(r event.Replica) bool {
	lost := c.damaged[r.Broker]
	return lost[r.Partition] || len(lost) > 0 && c.unregistered[r.Broker]
}

func (c *Checker) roleChanged(e *event.RoleChanged) {
	if log := c.groups.logs[e.Partition]; log != nil && e.Leader != e.Broker {
		delete(log.loads, e.Broker) // it will load again if it leads again
	}
	if len(c.orphans) > 0 && c.orphans[e.Replica] {
		if e.LEO > 0 {
			return
		}
		delete(c.orphans, e.Replica)
	}
	p := c.partition(e.Partition)
	if p == nil {
		return
	}
	// A broker may be acting on an older election that it also won.
	takesOffice := e.Leader == e.Broker && e.Broker == p.state.Leader && !p.serving && !c.unfit(e.Replica) &&
		(p.election == nil || e.Epoch >= p.election.New.LeaderEpoch)
	p.serving = p.serving || takesOffice
	l := p.ledger
	if l == nil {
		return
	}
	m := l.mirror(e.Broker)
	m.hw = e.HW
	if takesOffice {
		m.ledFrom = e.HW
		l.review(e.Time, set{everything})
	}
	if e.Leader == e.Broker {
		l.commit(e.Time, m)
	}
	l.checkMember(e.Time, m, l.committed.all())
	l.compare(e.Time, m)
}

// topicDeleted keeps only the ledgers that have something to report.
func (c *Checker) topicDeleted(e *event.TopicDeleted) {
	for _, p := range c.topics[e.Topic] {
		if p != nil && p.shelved != nil {
			c.unshelve(p)
		}
		if p == nil || p.ledger == nil {
			continue
		}
		for _, m := range p.ledger.mirrors {
			if m.end > 0 {
				c.orphans[event.Replica{Partition: p.name, Broker: m.broker}] = true
			}
		}
		p.ledger.close(e)
	}
	dropped := func(l *ledger) bool { return l.name.Topic == e.Topic && len(l.lost) == 0 && len(l.consumers) == 0 }
	c.ledgers = slices.DeleteFunc(c.ledgers, dropped)
	c.damagedLedgers, c.losing = slices.DeleteFunc(c.damagedLedgers, dropped), slices.DeleteFunc(c.losing, dropped)
	delete(c.topics, e.Topic)
	c.last = nil
	c.consumerEvents++
}
