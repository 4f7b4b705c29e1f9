package checker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// This file holds no invariant. A rebuilt cluster fills every partition and then leaves most of them
// alone, so a ledger that has judged one fill and nothing else is put away until it is needed again.

// shelved is all that such a ledger knew: the whole ISR holds these records from offset 0, and has them as committed.
type shelved struct {
	ids         span
	committedAt time.Duration
}

// shelve follows the move of a HW. To get a mirror that far takes an append and
// a move, so if there have been only two events for each, nothing else has happened.
func (c *Checker) shelve(l *ledger) {
	last := len(c.ledgers) - 1
	if c.events-l.eventsBefore != 2*int64(len(l.mirrors)) || c.ledgers[last] != l || len(l.findings) > 0 || l.leader == nil {
		return
	}
	ids := l.filler[0]
	whole, receipts := []run{{Range: Range{0, kafka.RecordID(ids.from), ids.size()}}}, l.receiptsOf(ids)
	differs := func(m *mirror) bool { return !m.inISR || m.hw != ids.size() || !slices.Equal(m.runs, whole) }
	if len(receipts) != 1 || receipts[0].broker != l.leader.broker || slices.ContainsFunc(l.mirrors, differs) {
		return
	}
	l.ledger, l.shelved = nil, &shelved{ids, receipts[0].from}
	c.last, c.ledgers = nil, slices.Delete(c.ledgers, last, last+1)
}

// unshelve plays the fill again. It must come before any other use of the partition.
func (c *Checker) unshelve(p *partition) {
	s, l := p.shelved, c.newLedger(p)
	p.shelved = nil
	for _, m := range l.mirrors {
		l.appended(m, &event.Appended{Leader: m == l.leader, Filled: true, First: kafka.RecordID(s.ids.from), Count: int(s.ids.size())})
	}
	for _, m := range l.mirrors {
		l.highWatermarkMoved(m, &event.HighWatermarkMoved{At: event.At{Time: s.committedAt}, Leader: m == l.leader, To: s.ids.size()})
	}
}
