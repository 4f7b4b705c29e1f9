package log

import (
	"math"
	"slices"
	"sort"
	"time"
)

// transactions is where each transaction of a log begins and ends. It follows from the batches
// alone, so every replica has its own, and a new leader has nothing to learn. Nil has none.
type transactions struct {
	open  []span // by first offset
	ended []span // by marker
}

// span is one transaction of one producer.
type span struct {
	producer      int64
	first, marker int64
	// stable is the first offset of the oldest transaction that was still open after the marker, or else the offset after it.
	// No transaction that ends later begins below it.
	stable  int64
	aborted bool
}

// noteTransactional opens a transaction at a producer's first batch, and ends it at its next marker.
func (l *Log) noteTransactional(e Entry) {
	if l.txns == nil {
		l.txns = &transactions{}
	}
	t, b := l.txns, e.Batch
	switch at := t.indexOf(b.producerID); {
	case at < 0 && !b.is(control):
		t.open = append(t.open, span{producer: b.producerID, first: e.Offset})
	case at >= 0 && b.is(control) && !b.spent():
		s := t.open[at]
		s.marker, s.stable, s.aborted = e.Offset, e.End(), !b.marker().Commit
		if t.open = slices.Delete(t.open, at, at+1); len(t.open) > 0 {
			s.stable = t.open[0].first
		}
		t.ended = append(t.ended, s)
	}
}

func (t *transactions) indexOf(producer int64) int {
	if t == nil {
		return -1
	}
	return slices.IndexFunc(t.open, func(s span) bool { return s.producer == producer })
}

// startOf returns the first offset of a producer's open transaction, or -1.
func (t *transactions) startOf(producer int64) int64 {
	if at := t.indexOf(producer); at >= 0 {
		return t.open[at].first
	}
	return -1
}

// endedFrom returns the transactions whose markers are at or after an offset.
func (t *transactions) endedFrom(offset int64) []span {
	return t.ended[searchFromEnd(len(t.ended), func(i int) bool { return t.ended[i].marker >= offset }):]
}

// LastStable returns the last stable offset (LSO), below which every record is committed and every
// transaction decided. A transaction is decided only when the HW has passed its marker.
func (l *Log) LastStable() int64 {
	if l.txns == nil {
		return l.hw
	}
	return min(l.firstUnstable(), l.hw)
}

// firstUnstable returns where the oldest undecided transaction begins, or else a number above every offset.
func (l *Log) firstUnstable() int64 {
	first := int64(math.MaxInt64)
	if l.txns == nil {
		return first
	}
	if len(l.txns.open) > 0 {
		first = l.txns.open[0].first
	}
	for _, s := range l.txns.endedFrom(l.hw) {
		first = min(first, s.first)
	}
	return max(first, l.start)
}

// Aborted is a transaction that was aborted: all its producer's batches from First to the marker at Last.
type Aborted struct {
	ProducerID  int64
	First, Last int64
}

// Aborted returns the aborted transactions that reach into the offsets [from, to), in the order of their markers.
func (l *Log) Aborted(from, to int64) (found []Aborted) {
	if l.txns == nil {
		return nil
	}
	for _, s := range l.txns.endedFrom(from) {
		if s.aborted && s.first < to {
			found = append(found, Aborted{s.producer, s.first, s.marker})
		}
		if s.stable >= to {
			break
		}
	}
	return found
}

// cut undoes what the batches from an offset on did. A transaction that loses only its marker is open again.
func (t *transactions) cut(offset int64) {
	if t == nil {
		return
	}
	undone := t.endedFrom(offset)
	t.open = slices.DeleteFunc(append(t.open, undone...), func(s span) bool { return s.first >= offset })
	t.ended = t.ended[:len(t.ended)-len(undone)]
	sort.Slice(t.open, func(i, j int) bool { return t.open[i].first < t.open[j].first })
}

// dropBefore forgets the transactions that ended below an offset.
func (t *transactions) dropBefore(offset int64) {
	if t != nil {
		t.ended = t.endedFrom(offset)
	}
}

// abandon forgets a producer's open transaction, if it has one.
func (t *transactions) abandon(producer int64) {
	if at := t.indexOf(producer); at >= 0 {
		t.open = slices.Delete(t.open, at, at+1)
	}
}

// ProducerState is what a log remembers of a producer.
type ProducerState struct {
	ID               int64
	Epoch            int16
	LastSequence     int32         // or [NoSequence] if it has no batch of this epoch
	LastTime         time.Duration // of its last batch or marker
	CoordinatorEpoch int32         // of its last marker, or -1
	TransactionStart int64         // the first offset of its open transaction, or -1
}

// Producers returns the producers that the log remembers, by id.
func (l *Log) Producers() []ProducerState {
	all := make([]ProducerState, len(l.producers))
	for i := range all {
		all[i] = l.describe(&l.producers[i])
	}
	return all
}

// Producer returns one of [Log.Producers].
func (l *Log) Producer(id int64) (_ ProducerState, known bool) {
	if at, known := l.findProducer(id); known {
		return l.describe(&l.producers[at]), true
	}
	return ProducerState{}, false
}

func (l *Log) describe(p *producerState) ProducerState {
	state := ProducerState{p.id, p.epoch, NoSequence, p.time, p.coordinatorEpoch, l.txns.startOf(p.id)}
	if p.count > 0 && p.recent[0].sequence != NoSequence {
		state.LastSequence = (p.nextSequence() - 1) & math.MaxInt32
	}
	return state
}
