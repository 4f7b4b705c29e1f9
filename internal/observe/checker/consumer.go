package checker

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// consumer is what one group has made of one partition.
type consumer struct {
	ledger   *ledger
	group    *group
	counts   outcome.Consumer
	position int64 // the next offset that its owner will read
	// origin is the offset from which the leader's log shows what it has skipped.
	// For what retention removed unprocessed there are passed, behind its
	// position, and ahead, which joins passed when its position reaches origin.
	origin        int64
	passed, ahead set
	// unseen counts what retention had removed from its first position on, before the ledger knew of the group.
	unseen int64

	read, processed set
	dirty           set // see [consumer.readDirty]
	// readers are the members that have it, or think so. The owner is the last that took it.
	readers []*reader
	owner   *reader

	// blame is charged with what is repeated, until the group has committed blameUntil.
	blame      *incident
	blameUntil int64
	wentBack   string // a sentence, if its last jump was backwards
}

// reader is one member's hold on a partition. A consumer that is no member has no name.
type reader struct {
	name              string
	position          int64
	committed         int64 // by a real member, since it took the partition
	pending           set   // read, and waiting to be processed
	released, stopped bool
}

// listing is the highest latest offset that a client has been told.
type listing struct {
	offset   int64
	broker   kafka.BrokerID
	election *event.PartitionChanged
}

// Consumers returns the counts of every named consumer, by name and partition.
func (c *Checker) Consumers() (consumers []outcome.Consumer) {
	for _, l := range c.sortedLedgers() {
		for _, reader := range l.consumers {
			consumers = append(consumers, reader.report())
		}
	}
	slices.SortStableFunc(consumers, func(a, b outcome.Consumer) int { return cmp.Compare(a.Group, b.Group) })
	return consumers
}

func (c *consumer) report() outcome.Consumer {
	counts := c.counts
	counts.Skipped += c.skipped(c.ledger).size()
	counts.Lost = c.ledger.lost.and(c.read).size()
	return counts
}

func (c *Checker) observeReader(e event.Event) {
	c.observeOwnership(e)
	switch e := e.(type) {
	case *event.Read:
		if l := c.open(e.Partition); l != nil {
			l.noteRead(e)
		}
	case *event.Processed:
		if l := c.open(e.Partition); l != nil {
			reader := l.consumer(e.Consumer, e.Offset)
			reader.process(reader.reader(e.Member, e.Offset), idsOf(e.First, e.Count))
		}
	case *event.ConsumerPositioned:
		if l := c.open(e.Partition); l != nil {
			l.positioned(e)
			l.checkOwner(&c.group(e.Consumer).ownership, e)
		}
	case *event.ConsumerUnassigned:
		c.unassigned(e)
	case *event.ConsumerStopped:
		for _, consumer := range c.group(e.Consumer).consumers {
			for _, r := range consumer.readers {
				r.stopped = r.stopped || r.name == e.Member
			}
		}
	case *event.LatestOffsetListed:
		if p := c.partition(e.Partition); p != nil && p.ledger != nil {
			p.ledger.checkLatest(e)
		}
	default:
		c.observeGroup(e)
		c.observeTransaction(e)
	}
}

// consumer returns the one of that name, which starts at offset if it is new.
func (l *ledger) consumer(name string, offset int64) *consumer {
	if c := l.named[name]; c != nil {
		return c
	}
	c := &consumer{ledger: l, counts: outcome.Consumer{Group: name, Partition: l.name}, position: offset, origin: offset, owner: &reader{released: true}}
	if l.lastLeader != nil {
		c.unseen = max(l.lastLeader.start-offset, 0)
	}
	c.group = l.checker.group(name)
	l.consumers, c.group.consumers = append(l.consumers, c), append(c.group.consumers, c)
	put(&l.named, name, c)
	return c
}

// findConsumer returns nil if the group has not read the partition.
func (c *Checker) findConsumer(g *group, tp kafka.TopicPartition) *consumer {
	if p := c.partition(tp); p != nil && p.ledger != nil {
		return p.ledger.named[g.counts.Name]
	}
	return nil
}

// reader returns the one of that name, which starts at offset if it is new.
func (c *consumer) reader(name string, offset int64) *reader {
	for _, r := range c.readers {
		if r.name == name {
			return r
		}
	}
	r := &reader{name: name, position: offset}
	if c.readers = append(c.readers, r); len(c.readers) == 1 {
		c.owner = r
	}
	return r
}

// seek hands the partition to a member. What those that have ended had not processed is now up to it.
func (c *consumer) seek(e *event.ConsumerPositioned) {
	c.readers = slices.DeleteFunc(c.readers, func(r *reader) bool {
		if r.name == "" && e.Member == "" {
			return e.Restarted // several may share a group, so one's end says nothing of this partition
		}
		return r.stopped || len(r.pending) == 0 && (r.released || e.Real)
	})
	c.owner = c.reader(e.Member, e.Offset)
	c.owner.released, c.owner.stopped, c.owner.committed = false, false, 0
	if e.Offset > c.position {
		c.counts.Skipped, c.unseen = c.counts.Skipped+min(c.unseen, e.Offset-c.position), 0
	}
	c.origin = min(c.origin, e.Offset)
	c.moveTo(c.owner, e.Offset)
}

func (c *Checker) unassigned(e *event.ConsumerUnassigned) {
	g := c.group(e.Consumer)
	if e.Lost {
		c.tell(g.departed[e.Member])
	}
	consumer := c.findConsumer(g, e.Partition)
	if consumer == nil || e.Offset < 0 {
		return
	}
	r := consumer.reader(e.Member, e.Offset)
	if log := consumer.ledger.lastLeader; log != nil {
		for dropped := range log.within(span{e.Offset, r.position}) {
			r.pending.remove(dropped.ids())
		}
	}
	r.released = true
	consumer.moveTo(r, min(r.position, e.Offset))
}

func (c *consumer) pending() (all set) {
	for _, r := range c.readers {
		all.addAll(r.pending)
	}
	return all
}

func (l *ledger) noteRead(e *event.Read) {
	r := Range{e.Offset, e.First, int64(e.Count)}
	l.read.add(r.ids())
	if l.lost.overlaps(r.ids()) {
		l.review(e.Time, set{r.ids()})
	}
	if r.end() > e.HW {
		l.raise(e.Time, outcome.UncommittedRead, []Range{r.at(span{e.HW, math.MaxInt64})},
			fmt.Sprintf("broker %v gives a consumer ", e.Broker), fmt.Sprintf(" of %v, at or above the HW", l.name))
	}
	if e.ReadCommitted && l.txns != nil {
		l.checkIsolation(e)
	}
	if e.Consumer == "" {
		l.conduct.unclaimed.add(r.ids())
		return
	}
	c := l.consumer(e.Consumer, e.Offset)
	by := c.reader(e.Member, e.Offset)
	if e.Offset < by.position && !e.Real {
		l.raise(e.Time, outcome.OffsetsOutOfOrder, []Range{r},
			fmt.Sprintf("consumer %s is given ", e.Consumer), fmt.Sprintf(" of %v, behind its position", l.name))
	}
	if l.cleaned != nil && e.Offset > by.position {
		l.consumerPasses(e.Consumer, e.Time, span{by.position, e.Offset})
	}
	c.count(tally{read: r.Count})
	c.read.add(r.ids())
	by.pending.add(r.ids())
	if e.Real && !e.ReadCommitted && l.txns != nil {
		c.readDirty(e.Time, r.ids())
	}
	if e.Real {
		c.owner = by
		c.process(by, r.ids())
	}
	c.unseen = 0
	c.moveTo(by, r.end())
}

func (c *consumer) moveTo(r *reader, offset int64) {
	if r.position = offset; r != c.owner {
		return
	}
	c.position = offset
	if len(c.ahead) > 0 && offset >= c.origin {
		c.passed.addAll(c.ahead)
		c.ahead = nil
	}
}

func (c *consumer) process(by *reader, ids span) {
	c.count(tally{processed: ids.size()})
	if c.processed.overlaps(ids) {
		again := set{ids}.and(c.processed).size()
		if c.count(tally{repeated: again}); c.blame != nil {
			c.blame.Repeated += again
		}
	}
	c.processed.add(ids)
	by.pending.remove(ids)
	c.passed.remove(ids)
	c.ahead.remove(ids)
}

// expire notes the unprocessed records among those that retention removes, below an offset.
func (c *consumer) expire(runs []run, to int64) {
	for _, r := range runs {
		if behind := r.offsets().clip(span{c.origin, c.position}); behind.size() > 0 {
			c.passed.addAll(c.unprocessed(set{r.at(behind).ids()}))
		}
		if ahead := r.offsets().clip(span{max(c.origin, c.position), to}); ahead.size() > 0 {
			c.ahead.addAll(c.unprocessed(set{r.at(ahead).ids()}))
		}
	}
	c.origin = max(c.origin, to)
}

// unprocessed leaves out markers and aborted records too, which no consumer skips.
func (c *consumer) unprocessed(ids set) set { return c.ledger.txns.owed(ids.minus(c.processed)) }

func (c *consumer) skipped(l *ledger) set {
	var behind set
	if l.lastLeader != nil {
		for r := range l.lastLeader.within(span{c.origin, c.position}) {
			if !c.processed.contains(r.ids()) {
				behind.add(r.ids())
			}
		}
	}
	if len(behind)+len(c.passed) == 0 {
		return nil
	}
	return c.unprocessed(l.committed.among(behind)).or(c.passed).minus(c.pending())
}

// checkLatest looks for a new leader that names a latest offset below its
// predecessor's (KIP-207). No version promises anything of a deposed leader's
// answer, or of two answers that overtake each other.
func (l *ledger) checkLatest(e *event.LatestOffsetListed) {
	if e.Offset < l.latest.offset {
		if !l.serving || e.Broker != l.state.Leader || l.latest.election == l.election || e.Offset < l.leader.ledFrom {
			return
		}
		l.raise(e.Time, outcome.OffsetsOutOfOrder, nil,
			fmt.Sprintf("the latest offset of %v goes backwards: broker %v said %d, and now broker %v says %d",
				l.name, l.latest.broker, l.latest.offset, e.Broker, e.Offset), "")
	}
	l.latest = listing{e.Offset, e.Broker, l.election}
}
