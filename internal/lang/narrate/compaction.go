package narrate

import (
	"fmt"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// removals is what the narrator remembers of a partition that has been compacted, or had records deleted.
type removals struct {
	holes     bool
	deletedTo int64
}

func (n *Narrator) noteRemovals(tp kafka.TopicPartition, r removals) {
	known := n.removals[tp]
	n.removals[tp] = removals{known.holes || r.holes, max(known.deletedTo, r.deletedTo)}
}

// cleaned adds a cleaning to its replica's flow, which runs from the first record that went to where the log is clean.
func (n *Narrator) cleaned(e *event.Compacted) {
	n.noteRemovals(e.Partition, removals{holes: true})
	f := n.extend(flowKey{kind: cleaning, partition: e.Partition, broker: e.Broker}, e.Time, e.Removed[0].From, e.Count(), false)
	f.from, f.to = min(f.from, e.Removed[0].From), e.Removed[len(e.Removed)-1].To
}

// startMoved reports whether the event is traffic, as all are but a leader's answer to a client.
func (n *Narrator) startMoved(e *event.LogStartMoved) bool {
	if e.Requested {
		n.noteRemovals(e.Partition, removals{deletedTo: e.To})
		return false
	}
	key := flowKey{kind: expiring, partition: e.Partition, broker: e.Broker}
	if e.Followed && e.To <= n.removals[e.Partition].deletedTo {
		key.kind = deleting
	}
	n.extend(key, e.Time, e.From, e.To-e.From, true)
	return true
}

// offsets spells the flow's records. On a compacted partition those may be fewer than its offsets.
func (f *flow) offsets() string {
	switch span := f.to - f.from; {
	case span == 1 && f.records == 1:
		return fmt.Sprintf("offset %d of %v", f.from, f.partition)
	case f.records == 0:
		return fmt.Sprintf("an empty batch of %v, which ends at offset %d", f.partition, f.to-1)
	case f.records != span:
		return fmt.Sprintf("%s among offsets %d to %d of %v", phrase.Count(f.records, "record"), f.from, f.to-1, f.partition)
	}
	return fmt.Sprintf("offsets %d to %d of %v", f.from, f.to-1, f.partition)
}
