package log

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// TruncateTo removes the records at and above offset, which becomes the LEO.
// An offset below [Log.Start] leaves an empty log that starts there.
//
// With rule.record-batches, an offset inside a batch removes the whole batch.
// The LEO is still that offset, as in Kafka, so the log has a gap below it.
func (l *Log) TruncateTo(offset int64) {
	offset = max(offset, 0)
	if offset >= l.end {
		if l.profile.Has(rule.EmptyTruncationDropsEpoch) {
			l.dropEpochsFrom(l.end)
		}
		return
	}
	if offset < l.segment(0).base {
		l.empty(offset)
	} else {
		l.cut(offset)
		l.dropEpochsFrom(offset)
		l.start = min(l.start, offset)
	}
	if l.profile.Has(rule.TruncationLowersHW) {
		l.hw = min(l.hw, offset)
	}
}

// Reset removes everything, and starts the log and its HW again at start.
func (l *Log) Reset(start int64) {
	l.empty(max(start, 0))
	l.hw = l.start
}

func (l *Log) empty(start int64) {
	l.closed, l.active, l.size = nil, &segment{base: start}, 0
	l.start, l.end, l.recoveryPoint = start, start, start
	l.epochs, l.producers, l.txns, l.cleanedTo = nil, nil, nil, 0
}

// cut removes the records from offset on, which is not below the first segment.
func (l *Log) cut(offset int64) {
	keep := l.segmentOf(offset)
	var stale []int64 // producers that lose a batch
	for len(l.closed) > keep {
		stale = l.forget(stale, l.active.entries.slice(0, l.active.entries.len()))
		l.size -= l.active.size
		last := len(l.closed) - 1
		*l.active = l.closed[last]
		l.closed = slices.Delete(l.closed, last, last+1)
	}

	s := l.active
	slot := s.slotOf(offset)
	removed := s.entries.slice(slot, s.entries.len())
	stale = l.forget(stale, removed)
	if len(removed) > 0 {
		l.txns.cut(min(removed[0].Offset, offset))
	} else {
		l.txns.cut(offset)
	}
	l.size -= s.size
	s.cut(slot)
	if len(removed) > 0 && removed[0].Offset < offset && (!l.profile.Has(rule.RecordBatches) || removed[0].Batch.is(filler)) {
		s.append(removed[0].clip(0, offset), nil, l.config.IndexIntervalBytes)
	}
	l.size += s.size

	l.end, l.cleanedTo = offset, min(l.cleanedTo, s.base)
	l.recoveryPoint = min(l.recoveryPoint, offset)
	l.rebuildProducers(stale)
}
