package log

import (
	"math"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Filler stands for data that was there before a run began. One [Batch] holds any number of batches of
// one size, each with one record, so a segment of them takes one entry. Reads and truncations cut
// it between those batches, and a follower joins the pieces again. It has no place in the index.

// Filler reports whether the batch stands for many of one record each, as [Log.Fill] writes them.
// The cleaner keeps them all, as if each had a key of its own.
func (b *Batch) Filler() bool { return b.is(filler) }

func newFiller(first kafka.RecordID, count, unit int64) *Batch {
	value := unit - batchHeaderSize - recordSize(0, 0, 0)
	return &Batch{first: first, count: int32(count), size: int32(count * unit), valueSize: saturate(value), traits: filler}
}

// unit returns the size of what a read cannot split.
func (b *Batch) unit() int64 {
	if b.is(filler) {
		return int64(b.size / b.count)
	}
	return int64(b.size)
}

// Fill appends so many bytes, in batches of batchBytes and then one with the rest, and flushes them.
// Each has one record, and their ids count up from first. Time and memory grow only with the number of segments.
func (l *Log) Fill(now time.Duration, first kafka.RecordID, bytes int64, batchBytes int32, epoch int32) {
	segmentBytes := int64(min(l.config.SegmentBytes, math.MaxInt32))
	for bytes > 0 {
		unit, room := min(max(int64(batchBytes), 1), bytes), segmentBytes-l.active.size
		if room < unit {
			room = segmentBytes
		}
		count := max(min(bytes, room)/unit, 1)
		l.append(now, Entry{Batch: newFiller(first, count, unit), Offset: l.end, Time: now, Epoch: epoch}, nil)
		first, bytes = first+kafka.RecordID(count), bytes-count*unit
	}
	l.Flush(now)
}

// joinFiller makes e a part of the last entry, if it is more of the same filler.
func (s *segment) joinFiller(e Entry) bool {
	n := s.entries.len()
	if n == 0 {
		return false
	}
	last := *s.entries.at(n - 1)
	if b := last.Batch; !b.is(filler) || b.unit() != e.Batch.unit() || b.first+kafka.RecordID(b.count) != e.Batch.first ||
		last.End() != e.Offset || last.Time != e.Time || last.Epoch != e.Epoch {
		return false
	}
	last.Batch = newFiller(last.Batch.first, e.End()-last.Offset, e.Batch.unit())
	s.entries.cut(n - 1)
	s.entries.append(last)
	s.size += int64(e.Batch.size)
	s.unindexed += e.Batch.size
	return true
}

// splitsFiller reports whether a bound of the read that gave slots [from, to) may fall inside filler.
func (s *segment) splitsFiller(from, to int) bool {
	return s.entries.at(from).Batch.is(filler) || to < s.entries.len() && s.entries.at(to).Batch.is(filler)
}

// readFiller is [segment.readBatches] for a read that may have to cut filler.
func (s *segment) readFiller(from int, offset, end, limit int64, wholeFirst bool) (read Slice) {
	for e := range s.entries.from(from) {
		if e.Batch.is(filler) && e.Offset < end {
			e = e.clip(offset, end)
		}
		if e.End() > end {
			break
		}
		if len(read.Entries) == 0 && wholeFirst {
			limit = max(limit, e.Batch.unit())
		}
		if room := limit - int64(read.Bytes); int64(e.Batch.size) > room {
			if fit := room / e.Batch.unit(); fit > 0 {
				read.Entries = append(read.Entries, e.clip(e.Offset, e.Offset+fit))
			}
			read.Bytes = int(limit)
			break
		}
		read.Entries, read.Bytes = append(read.Entries, e), read.Bytes+e.Batch.Size()
	}
	return read
}
