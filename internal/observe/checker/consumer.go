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

type consumer struct {
	counts   outcome.Consumer
	position int64 // the next offset that it will read
	// origin is the offset from which the leader's log shows what it has skipped.
	// For what retention removed unprocessed there are passed, behind its
	// position, and ahead, which joins passed when its position reaches origin.
	origin        int64
	passed, ahead set

	read, pending, processed set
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
			counts := reader.counts
			counts.Skipped, counts.Lost = reader.skipped(l).size(), l.lost.and(reader.read).size()
			consumers = append(consumers, counts)
		}
	}
	slices.SortStableFunc(consumers, func(a, b outcome.Consumer) int { return cmp.Compare(a.Group, b.Group) })
	return consumers
}

func (c *Checker) observeReader(e event.Event) {
	switch e := e.(type) {
	case *event.Read:
		if l := c.open(e.Partition); l != nil {
			l.noteRead(e)
		}
	case *event.Processed:
		if l := c.open(e.Partition); l != nil {
			l.consumer(e.Consumer, e.Offset).process(idsOf(e.First, e.Count))
		}
	case *event.ConsumerPositioned:
		if l := c.open(e.Partition); l != nil {
			reader := l.consumer(e.Consumer, e.Offset)
			if e.Restarted {
				reader.pending = nil
			}
			reader.origin = min(reader.origin, e.Offset)
			reader.moveTo(e.Offset)
		}
	case *event.LatestOffsetListed:
		if p := c.partition(e.Partition); p != nil && p.ledger != nil {
			p.ledger.checkLatest(e)
		}
	}
}

// consumer returns the one of that name, which starts at offset if it is new.
func (l *ledger) consumer(name string, offset int64) *consumer {
	for _, c := range l.consumers {
		if c.counts.Group == name {
			return c
		}
	}
	c := &consumer{counts: outcome.Consumer{Group: name, Partition: l.name}, position: offset, origin: offset}
	l.consumers = append(l.consumers, c)
	return c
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
	if e.Consumer == "" {
		return
	}
	c := l.consumer(e.Consumer, e.Offset)
	if e.Offset < c.position {
		l.raise(e.Time, outcome.OffsetsOutOfOrder, []Range{r},
			fmt.Sprintf("consumer %s is given ", e.Consumer), fmt.Sprintf(" of %v, behind its position", l.name))
	}
	if l.cleaned != nil && e.Offset > c.position {
		l.consumerPasses(e.Consumer, e.Time, span{c.position, e.Offset})
	}
	c.counts.Read += r.Count
	c.read.add(r.ids())
	c.pending.add(r.ids())
	c.moveTo(r.end())
}

func (c *consumer) moveTo(offset int64) {
	c.position = offset
	if len(c.ahead) > 0 && offset >= c.origin {
		c.passed.addAll(c.ahead)
		c.ahead = nil
	}
}

func (c *consumer) process(ids span) {
	c.counts.Processed += ids.size()
	if c.processed.overlaps(ids) {
		c.counts.Repeated += set{ids}.and(c.processed).size()
	}
	c.processed.add(ids)
	c.pending.remove(ids)
	c.passed.remove(ids)
	c.ahead.remove(ids)
}

// expire notes the unprocessed records among those that retention removes, below an offset.
func (c *consumer) expire(runs []run, to int64) {
	for _, r := range runs {
		if behind := r.offsets().clip(span{c.origin, c.position}); behind.size() > 0 {
			c.passed.addAll(set{r.at(behind).ids()}.minus(c.processed))
		}
		if ahead := r.offsets().clip(span{max(c.origin, c.position), to}); ahead.size() > 0 {
			c.ahead.addAll(set{r.at(ahead).ids()}.minus(c.processed))
		}
	}
	c.origin = max(c.origin, to)
}

func (c *consumer) skipped(l *ledger) set {
	var behind set
	if l.lastLeader != nil {
		for r := range l.lastLeader.within(span{c.origin, c.position}) {
			behind.add(r.ids())
		}
	}
	return l.committed.among(behind).minus(c.processed).or(c.passed).minus(c.pending)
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
