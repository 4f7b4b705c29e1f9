package outcome

import (
	"fmt"
	"strings"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Fate is where a record stands now.
type Fate string

// The fates of a record.
const (
	InFlight    Fate = "in-flight"   // its producer is waiting, and no replica has it
	Uncommitted Fate = "uncommitted" // a replica has it, and no leader's HW has passed it
	Committed   Fate = "committed"
	Lost        Fate = "lost"    // it was acknowledged or committed, and the leader lacks it
	Dropped     Fate = "dropped" // no replica has it, and nobody was told that one did
	Expired     Fate = "expired" // retention or a client has removed it, and its story with it
	// Compacted is a record that a later one of its key has replaced, or a tombstone whose time was up.
	Compacted Fate = "compacted"
	Aborted   Fate = "aborted" // with its transaction, so no log owes it
	Marker    Fate = "marker"  // it is no record, but ends a transaction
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
	// SkippedBy are the groups that have gone past it without processing it.
	SkippedBy []string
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

// String tells the story, a sentence to a line.
func (s Story) String() string {
	var values [][]byte
	if s.Value != nil {
		values = append(values, s.Value)
	}
	lines := []string{fmt.Sprintf("Record %d of producer %d to %v%s is %s.",
		s.ID.Sequence(), s.ID.Source(), s.Partition, phrase.Values(values, 1), strings.ReplaceAll(string(s.Fate), "-", " "))}
	switch {
	case s.Fate == Marker:
		lines[0] = fmt.Sprintf("This is a marker that ends a transaction in %v. No producer sent it, and consumers pass over it.", s.Partition)
	case s.Ack != nil:
		lines = append(lines, s.Ack.sentence("it"))
	case s.Failed:
		lines = append(lines, "Its producer gave up on it.")
	}
	if len(s.Readers) > 0 {
		lines = append(lines, fmt.Sprintf("It was read by %s.", strings.Join(s.Readers, ", ")))
	}
	if len(s.SkippedBy) > 0 {
		lines = append(lines, fmt.Sprintf("It was skipped by %s, which went past it without processing it.", strings.Join(s.SkippedBy, ", ")))
	}
	lines = append(lines, Loss{Election: s.Election}.ending("it")...)
	for _, c := range s.Copies {
		if c.Removed == nil {
			lines = append(lines, fmt.Sprintf("Broker %v has it at offset %d.", c.Broker, c.Offset))
		} else {
			lines = append(lines, fmt.Sprintf("Broker %v had it at offset %d until %s: %v.",
				c.Broker, c.Offset, phrase.Time(c.Removed.Stamp().Time), c.Removed))
		}
	}
	return strings.Join(lines, "\n  ")
}
