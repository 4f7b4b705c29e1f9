package checker

import "github.com/isrsim/isrsim/outcome"

// This file holds no invariant. A wait asks for sums over consumers after every event, so they must cost little.

// tally is the counts that only grow.
type tally struct{ read, processed, repeated int64 }

func (t *tally) add(more tally) {
	t.read, t.processed, t.repeated = t.read+more.read, t.processed+more.processed, t.repeated+more.repeated
}

func (c *consumer) count(more tally) {
	c.counts.Read, c.counts.Processed, c.counts.Repeated = c.counts.Read+more.read, c.counts.Processed+more.processed, c.counts.Repeated+more.repeated
	c.group.consumed.add(more)
	c.ledger.checker.groups.consumed.add(more)
}

// Consumed is the sum of [Checker.Consumers] for one group or, for nil, for all. It leaves out [Checker.Skipped].
func (c *Checker) Consumed(name *string) outcome.Consumer {
	var t tally
	if name == nil {
		t = c.groups.consumed
	} else if g := c.groups.byName[*name]; g != nil {
		t = g.consumed
	}
	sum := outcome.Consumer{Read: t.read, Processed: t.processed, Repeated: t.repeated}
	for _, l := range c.losing {
		for _, reader := range l.consumers {
			if name == nil || reader.counts.Group == *name {
				sum.Lost += l.lost.and(reader.read).size()
			}
		}
	}
	return sum
}

// Skipped is the rest of that sum, which takes a look at each partition.
func (c *Checker) Skipped(name *string) (n int64) {
	for _, g := range c.groups.byName {
		if name != nil && g.counts.Name != *name {
			continue
		}
		for _, reader := range g.consumers {
			n += reader.counts.Skipped + reader.skipped(reader.ledger).size()
		}
	}
	return n
}
