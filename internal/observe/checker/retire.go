package checker

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// expire follows retention. Replicas delete on their own schedules, so the first
// to remove a record releases them all. A record that was lost by then stays lost.
func (l *ledger) expire(m *mirror, e *event.LogStartMoved) {
	runs, ids := m.expire(e.To)
	if e.Requested {
		l.compaction().deletedTo = max(l.compaction().deletedTo, e.To)
	}
	for _, c := range l.consumers {
		if l.cleaned != nil {
			c.expire(nil, min(e.To, l.cleaned.deletedTo)) // what a client has deleted, no consumer skips
		}
		c.expire(runs, e.To)
	}
	lost := l.condemned(ids)
	l.bury(m, e, runs, lost)
	l.retired.addAll(ids.minus(lost))
	l.review(e.Time, ids)
	l.retireGaps()
	l.forget()
}

// startForgotten puts back records that stay retired: nobody owes them.
// A cleaner does not report what it removes below the log start, so there may be new holes among them.
func (l *ledger) startForgotten(m *mirror, e *event.LogStartForgotten) {
	var back []run
	var ids []span
	holes := set{{e.To, e.From}}
	for _, r := range e.Records {
		r := run{Range: Range{r.Offset, r.First, r.Count}}
		back, ids = append(back, r), append(ids, r.ids())
		holes.remove(r.offsets())
	}
	if len(holes) > 0 {
		l.compaction().holes.addAll(holes)
	}
	m.rebuild(append(back, m.runs...))
	m.start, m.backTo = e.To, max(m.backTo, e.From)
	l.review(e.Time, union(ids).and(l.lost))
}

// retireGaps retires the records between a producer's retired ones that came to
// nothing, so that its failures do not leave a hole each for ever.
func (l *ledger) retireGaps() {
	var gaps set
	for i := 1; i < len(l.retired); i++ {
		gap := span{l.retired[i-1].to, l.retired[i].from}
		if kafka.RecordID(gap.from).Source() == kafka.RecordID(gap.to).Source() {
			gaps = append(gaps, gap)
		}
	}
	l.retired.addAll(l.awaited.lacks(l.nowhere(gaps).minus(l.lost)))
}

// forget drops all that is known of retired records, but that they are retired.
func (l *ledger) forget() {
	for _, s := range []*pagedSet{&l.acked, &l.committed} {
		s.edit(func(ids []span) []span { return set(ids).minus(l.retired) })
	}
	for _, s := range []*set{
		&l.idempotent, &l.failed, &l.read,
		&l.told.acked, &l.told.committed, &l.told.read, &l.told.flawed,
	} {
		*s = s.minus(l.retired)
	}
	for _, m := range l.mirrors {
		m.toldLacking = m.toldLacking.minus(l.retired)
	}
	l.receipts.edit(func(receipts []receipt) []receipt {
		return slices.DeleteFunc(receipts, func(r receipt) bool { return l.retired.contains(r.ids) })
	})
	l.graves = slices.DeleteFunc(l.graves, func(g grave) bool { return len(g.ids.minus(l.retired)) == 0 })
	l.sends.forget(l.retired)
	l.acks.forget(l.retired)
	if l.txns != nil {
		l.txns.forget(l.nowhere(l.retired)) // a replica that has yet to delete them may lead, and have its markers read
	}

	// A consumer can meet a retired record again for as long as a replica has it.
	gone := l.nowhere(l.retired)
	for _, c := range l.consumers {
		c.read = c.read.minus(l.retired)
		c.processed = c.processed.minus(gone.minus(c.pending()))
	}
}

// close ends the ledger of a deleted topic. Deleting it loses nothing, and brings nothing back.
func (l *ledger) close(e *event.TopicDeleted) {
	for _, c := range l.consumers {
		c.passed = c.skipped(l)
	}
	l.reappear(l.lost.minus(l.condemned(l.lost)))
	for _, m := range l.mirrors {
		runs, ids := m.discard(0)
		l.bury(m, e, runs, ids.and(l.lost))
	}
	l.retired = set{everything}.minus(l.lost)
	l.sends.forget(l.retired)
}
