// Package checker watches a cluster's events, and says what was lost, duplicated
// or reordered, and how.
//
// It keeps its own ledger of what was sent, acknowledged, committed and read,
// and a mirror of every replica's log. It knows no rule of any version, so a
// mistake in those rules cannot hide itself here.
package checker

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/observe/implicit"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Checker is the ledger of one cluster. It is not safe for concurrent use.
type Checker struct {
	topics  map[string][]*partition
	last    *partition // of the last event, and so most likely of the next
	ledgers []*ledger  // in the order opened
	// damagedLedgers are those that have ever had something for [ledger.addDamage] to add.
	damagedLedgers         []*ledger
	losing                 []*ledger // those that have ever lost a record, implicit ones too
	events, consumerEvents int64
	// orphans are logs of deleted topics that their brokers still have. Their
	// events say nothing about a new topic of the same name.
	orphans map[event.Replica]bool
	// damaged has the logs that each broker has lost, with its power or a disk, since it last registered.
	damaged map[kafka.BrokerID]map[kafka.TopicPartition]bool
	// unregistered has the brokers whose present process has yet to register.
	unregistered map[kafka.BrokerID]bool
	halts        halts

	// implicit topics have ledgers, for the stories of commits, but count in no total.
	implicit implicit.Topics

	sent, acked, failed int64
	findings            []*finding
	clientFindings      []*finding
	violated            bool
	groups              groups
	txns                transactions
}

// New returns a checker that has seen nothing.
func New() *Checker {
	return &Checker{topics: map[string][]*partition{}, orphans: map[event.Replica]bool{}, damaged: map[kafka.BrokerID]map[kafka.TopicPartition]bool{}}
}

// Observe takes the next event, and does not keep it.
func (c *Checker) Observe(e event.Event) {
	c.events++
	switch e := e.(type) {
	case *event.Appended:
		if l, m := c.replica(e.Replica); l != nil {
			l.appended(m, e)
		} else {
			c.orphans[e.Replica] = true
		}
	case *event.HighWatermarkMoved:
		if l, m := c.replica(e.Replica); l != nil {
			if l.highWatermarkMoved(m, e); len(l.filler) > 0 {
				c.shelve(l)
			}
		}
	case *event.Sent:
		c.sent += c.counted(&e.Batch)
		if l := c.open(e.Partition); l != nil {
			l.send(e)
		}
	case *event.Acked:
		c.acked += c.counted(&e.Batch)
		if l := c.open(e.Partition); l != nil {
			l.acknowledge(e)
		}
	case *event.Failed:
		c.failed += c.counted(&e.Batch)
		if l := c.open(e.Partition); l != nil {
			l.fail(e)
		}
	case *event.Truncated:
		if l, m := c.replica(e.Replica); l != nil {
			l.truncated(m, e)
		}
	case *event.LogDiscarded:
		c.logDiscarded(e)
	case *event.LogStartMoved:
		if l, m := c.replica(e.Replica); l != nil {
			l.expire(m, e)
		}
	case *event.LogStartForgotten:
		if l, m := c.replica(e.Replica); l != nil {
			l.startForgotten(m, e)
		}
	case *event.Compacted:
		if l, m := c.replica(e.Replica); l != nil {
			l.compacted(m, e)
		}
	case *event.RoleChanged:
		c.roleChanged(e)
	case *event.InternalTopicRequested:
		c.implicit.Observe(e)
	case *event.PartitionChanged:
		c.implicit.Observe(e)
		c.partitionChanged(e)
	case *event.MembershipChanged:
		if e.Membership == event.Registered {
			delete(c.damaged, e.Broker)
			delete(c.unregistered, e.Broker)
			c.halts.registered(e)
		}
	case *event.Fault:
		if e.Wiped {
			c.damage(e.Broker, kafka.TopicPartition{}) // its logs may have gone before it last registered
		}
		if e.Kind == event.Start {
			put(&c.unregistered, e.Broker, true)
			for _, log := range c.groups.logs {
				delete(log.loads, e.Broker)
			}
		}
	case *event.DirOffline:
		c.halts.filled = *e
	case *event.BrokerExited:
		c.halts.exited(e)
	case *event.TopicDeleted:
		c.topicDeleted(e)
		c.implicit.Observe(e)
	default:
		c.observeReader(e)
	}
	if p := c.last; p != nil && p.ledger != nil && len(p.ledger.consumers) > 0 {
		c.consumerEvents++
	}
}

func (c *Checker) counted(b *event.Batch) int64 {
	if c.implicit.Has(b.Partition.Topic) {
		return 0
	}
	return int64(b.Count)
}

// Implicit returns the topics that were created on first use.
func (c *Checker) Implicit() *implicit.Topics { return &c.implicit }

// Totals returns the counts as they stand.
func (c *Checker) Totals() outcome.Totals {
	t := outcome.Totals{Sent: c.sent, Acked: c.acked, Failed: c.failed}
	for _, l := range c.damagedLedgers {
		l.addDamage(&t)
	}
	return t
}

// PartitionTotals is [Checker.Totals] for one partition that the metadata store has.
func (c *Checker) PartitionTotals(tp kafka.TopicPartition) (t outcome.Totals) {
	if p := c.find(tp); p != nil && p.ledger != nil { // a shelved one has nothing to count
		t = p.ledger.answers
		p.ledger.addDamage(&t)
	}
	return t
}

// CommittedEnd returns the offset below which some leader has committed all that a partition's present one holds.
func (c *Checker) CommittedEnd(tp kafka.TopicPartition) int64 {
	p := c.partition(tp)
	if p == nil || p.ledger == nil || p.ledger.leader == nil {
		return 0
	}
	m := p.ledger.leader
	for r := range m.within(span{m.hw, m.end}) {
		if open := p.ledger.committed.lacks(set{r.ids()}); len(open) > 0 {
			return r.with(open[0]).Offset
		}
	}
	return m.end
}

// ConsumerEvents grows with each event of a partition that has consumers. While it stays the same, so do their counts.
func (c *Checker) ConsumerEvents() int64 { return c.consumerEvents }

func (l *ledger) markDamaged() {
	if !l.damaged && !l.implicit {
		l.damaged, l.checker.damagedLedgers = true, append(l.checker.damagedLedgers, l)
	}
}

func (l *ledger) addDamage(t *outcome.Totals) {
	t.Lost += l.acked.among(l.lost).size()
	t.Diverged += l.diverged()
	if l.leader != nil {
		t.Duplicated += l.leader.counts[duplicate]
		t.Reordered += l.leader.counts[reordered]
	}
}

// Log returns the records that the events say a replica holds.
func (c *Checker) Log(r event.Replica) (log []Range) {
	if p := c.partition(r.Partition); p != nil && p.ledger != nil {
		for _, m := range p.ledger.mirrors {
			if m.broker == r.Broker {
				for _, r := range m.runs {
					log = joined(log, r.Range)
				}
			}
		}
	}
	return log
}

// partition returns nil for one that the metadata store does not have.
func (c *Checker) partition(tp kafka.TopicPartition) *partition {
	if c.last != nil && c.last.name == tp {
		return c.last
	}
	p := c.find(tp)
	if p == nil {
		return nil
	}
	if c.last = p; p.shelved != nil {
		c.unshelve(p)
	}
	return p
}

// find is [Checker.partition], but leaves a ledger on the shelf.
func (c *Checker) find(tp kafka.TopicPartition) *partition {
	partitions := c.topics[tp.Topic]
	if tp.Partition < 0 || int(tp.Partition) >= len(partitions) {
		return nil
	}
	return partitions[tp.Partition]
}

// open returns a partition's ledger. Most partitions of a large cluster never need one.
func (c *Checker) open(tp kafka.TopicPartition) *ledger {
	p := c.partition(tp)
	if p == nil {
		return nil
	}
	if p.ledger == nil {
		c.newLedger(p).eventsBefore = c.events - 1
	}
	return p.ledger
}

func (c *Checker) newLedger(p *partition) *ledger {
	p.ledger = &ledger{partition: p, checker: c, implicit: c.implicit.Has(p.name.Topic)}
	p.ledger.seat()
	c.ledgers = append(c.ledgers, p.ledger)
	return p.ledger
}

func (c *Checker) replica(r event.Replica) (*ledger, *mirror) {
	if len(c.orphans) > 0 && c.orphans[r] {
		return nil, nil
	}
	if p := c.last; p != nil && p.ledger != nil && p.name == r.Partition {
		return p.ledger, p.ledger.mirror(r.Broker)
	}
	l := c.open(r.Partition)
	if l == nil {
		return nil, nil
	}
	return l, l.mirror(r.Broker)
}

func (c *Checker) logDiscarded(e *event.LogDiscarded) {
	if c.orphans[e.Replica] {
		delete(c.orphans, e.Replica)
		return
	}
	if p := c.partition(e.Partition); p != nil && (p.ledger != nil || e.Restart > 0 || e.Cause == event.DiskLost) {
		l, m := c.replica(e.Replica)
		l.discarded(m, e)
	}
}

// sortedLedgers returns the ledgers by partition, with a deleted one before its successor.
func (c *Checker) sortedLedgers() []*ledger {
	return slices.SortedStableFunc(slices.Values(c.ledgers), func(a, b *ledger) int { return a.name.Compare(b.name) })
}
