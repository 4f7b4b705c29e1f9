package event

import (
	"fmt"
	"iter"
)

// Compacted is one replica's cleaner removing records from its log. The others keep their offsets.
type Compacted struct {
	At
	Replica
	// Below is the offset up to which the log is now clean.
	Below int64
	// Removed has the offsets of the records that went, in order.
	Removed []Offsets
	// Payload is the records below Below as they were before the cleaning. It is nil in a story.
	Payload Keys
}

// Offsets is those from one up to but not including another.
type Offsets struct{ From, To int64 }

// Keys gives access to the keys in a log.
type Keys interface {
	// Backward yields the runs of consecutive records, newest first.
	Backward() iter.Seq[KeyRun]
}

// KeyRun is consecutive records of one batch.
type KeyRun struct {
	Offsets
	// Cycle, unless it is 0, says that the records take so many keys in turn, the same as in any other run with that Cycle.
	Cycle int
	// Key returns the key of the record at an offset, which may be nil, and whether it is a tombstone. A marker has none.
	Key func(offset int64) (key []byte, tombstone bool)
}

// Count returns how many records went.
func (e *Compacted) Count() (n int64) {
	for _, r := range e.Removed {
		n += r.To - r.From
	}
	return n
}

func (e *Compacted) String() string {
	what := fmt.Sprintf("%s below offset %d", records(int(e.Count())), e.Below)
	if len(e.Removed) == 1 {
		what = offsets(e.Removed[0].From, e.Removed[0].To)
	}
	return fmt.Sprintf("broker %v's cleaner removes %s from %v", e.Broker, what, e.Partition)
}
