package checker

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Story returns the story of a record, if the ledger knows of it.
func (c *Checker) Story(tp kafka.TopicPartition, id kafka.RecordID) (outcome.Story, bool) {
	p := c.partition(tp)
	if p == nil || p.ledger == nil {
		return outcome.Story{}, false
	}
	l, one := p.ledger, idsOf(id, 1)
	s := outcome.Story{Partition: tp, ID: id, Failed: l.failed.overlaps(one), Committed: l.committed.overlaps(one), Copies: l.copies(one)}
	_, _, sent := l.sends.times(set{one})
	switch {
	case l.retired.overlaps(one):
		s.Fate = outcome.Expired
	case len(l.txns.owed(set{one})) == 0:
		if s.Fate = outcome.Aborted; l.txns.isMarker(one) {
			s.Fate = outcome.Marker
		}
	case l.lost.overlaps(one):
		s.Fate = outcome.Lost
	case l.cleaned.unreleased(set{one}) == nil && (l.lastLeader == nil || !l.lastLeader.held.overlaps(one)):
		s.Fate = outcome.Compacted
	case s.Committed:
		s.Fate = outcome.Committed
	case len(l.nowhere(set{one})) == 0:
		s.Fate = outcome.Uncommitted
	case l.awaited.overlaps(one):
		s.Fate = outcome.InFlight
	case sent || s.Failed || len(s.Copies) > 0:
		s.Fate = outcome.Dropped
	default:
		return outcome.Story{}, false
	}
	if values := l.sends.values([]Range{{First: id, Count: 1}}); len(values) > 0 {
		s.Value = values[0]
	}
	if len(l.receiptsOf(one)) > 0 {
		ack := l.ack(set{one})
		s.Ack = &ack
	}
	for _, reader := range l.consumers {
		if reader.read.overlaps(one) {
			s.Readers = append(s.Readers, reader.counts.Group)
		}
		if !reader.processed.overlaps(one) && reader.skipped(l).overlaps(one) {
			s.SkippedBy = append(s.SkippedBy, reader.counts.Group)
		}
	}
	slices.Sort(s.Readers)
	slices.Sort(s.SkippedBy)
	for _, d := range l.disappearing {
		if d.election != nil && d.ids.overlaps(one) {
			election := *d.election
			s.Election = &election
		}
	}
	return s, true
}

// copies returns the copies of one record: those removed, in order, and then those that remain.
func (l *ledger) copies(one span) (copies []outcome.Copy) {
	for _, g := range l.graves {
		if g.ids.overlaps(one) {
			copies = append(copies, outcome.Copy{Broker: g.mirror.broker, Offset: find(g.runs, set{one})[0].Offset, Removed: event.Clone(g.cause)})
		}
	}
	for _, m := range l.mirrors {
		if !m.held.overlaps(one) {
			continue
		}
		for _, r := range m.runs {
			if r.ids().clip(one) == one {
				copies = append(copies, outcome.Copy{Broker: m.broker, Offset: r.with(one).Offset})
			}
		}
	}
	return copies
}
