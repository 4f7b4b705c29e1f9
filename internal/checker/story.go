package checker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/clock"
	"github.com/isrsim/isrsim/kafka"
)

// Fate is where a record stands now.
type Fate string

// The fates of a record.
const (
	InFlight    Fate = "in flight"   // its producer is waiting, and no replica has it
	Uncommitted Fate = "uncommitted" // a replica has it, and no leader's HW has passed it
	Committed   Fate = "committed"
	Lost        Fate = "lost"    // it was acknowledged or committed, and the leader lacks it
	Dropped     Fate = "dropped" // no replica has it, and nobody was told that one did
	Expired     Fate = "expired" // retention has removed it, and its story with it
)

// Story is what happened to one record.
type Story struct {
	Partition kafka.TopicPartition
	ID        kafka.RecordID
	Value     []byte // nil if it had none, or it is no longer known
	Fate      Fate
	Ack       *Ack // nil unless it was acknowledged
	Failed    bool // its producer gave up
	Committed bool
	// Copies has those that were removed, in that order, and then those that remain.
	Copies []Copy
	// Readers are the named consumers that have read it.
	Readers []string
	// Election chose a leader that lacked it, if that is how it is lost.
	Election *event.PartitionChanged
}

// Copy is a record in one replica's log.
type Copy struct {
	Broker kafka.BrokerID
	Offset int64
	// Removed is the event that took it away, or nil if it is still there.
	Removed event.Event
}

// Story returns the story of a record, if the ledger knows of it.
func (c *Checker) Story(tp kafka.TopicPartition, id kafka.RecordID) (Story, bool) {
	p := c.partition(tp)
	if p == nil || p.ledger == nil {
		return Story{}, false
	}
	l, one := p.ledger, idsOf(id, 1)
	s := Story{Partition: tp, ID: id, Failed: l.failed.overlaps(one), Committed: l.committed.overlaps(one), Copies: l.copies(one)}
	_, _, sent := l.sends.times(set{one})
	switch {
	case l.retired.overlaps(one):
		s.Fate = Expired
	case l.lost.overlaps(one):
		s.Fate = Lost
	case s.Committed:
		s.Fate = Committed
	case len(l.nowhere(set{one})) == 0:
		s.Fate = Uncommitted
	case l.awaited.overlaps(one):
		s.Fate = InFlight
	case sent || s.Failed || len(s.Copies) > 0:
		s.Fate = Dropped
	default:
		return Story{}, false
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
			s.Readers = append(s.Readers, reader.counts.Name)
		}
	}
	slices.Sort(s.Readers)
	for _, d := range l.disappearing {
		if d.election != nil && d.ids.overlaps(one) {
			election := *d.election
			s.Election = &election
		}
	}
	return s, true
}

// copies returns the copies of one record: those removed, in order, and then those that remain.
func (l *ledger) copies(one span) (copies []Copy) {
	for _, g := range l.graves {
		if g.ids.overlaps(one) {
			copies = append(copies, Copy{g.mirror.broker, find(g.runs, set{one})[0].Offset, event.Clone(g.cause)})
		}
	}
	for _, m := range l.mirrors {
		if !m.held.overlaps(one) {
			continue
		}
		for _, r := range m.runs {
			if r.ids().clip(one) == one {
				copies = append(copies, Copy{Broker: m.broker, Offset: r.with(one).Offset})
			}
		}
	}
	return copies
}

// String tells the story, a sentence to a line.
func (s Story) String() string {
	var values [][]byte
	if s.Value != nil {
		values = append(values, s.Value)
	}
	lines := []string{fmt.Sprintf("Record %d of producer %d to %v%s is %s.",
		s.ID.Sequence(), s.ID.Source(), s.Partition, spellValues(values, 1), s.Fate)}
	switch {
	case s.Ack != nil:
		lines = append(lines, s.Ack.sentence("it"))
	case s.Failed:
		lines = append(lines, "Its producer gave up on it.")
	}
	if len(s.Readers) > 0 {
		lines = append(lines, fmt.Sprintf("It was read by %s.", strings.Join(s.Readers, ", ")))
	}
	lines = append(lines, Loss{Election: s.Election}.ending("it")...)
	for _, c := range s.Copies {
		if c.Removed == nil {
			lines = append(lines, fmt.Sprintf("Broker %v has it at offset %d.", c.Broker, c.Offset))
		} else {
			lines = append(lines, fmt.Sprintf("Broker %v had it at offset %d until %s: %v.",
				c.Broker, c.Offset, clock.Format(c.Removed.Stamp().Time), c.Removed))
		}
	}
	return strings.Join(lines, "\n  ")
}
