package log

import (
	"sort"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// Slice is what one read returns.
type Slice struct {
	// Entries is shared with the log and must not be changed. It stays valid,
	// on any goroutine, whatever happens to the log afterwards.
	Entries []Entry
	// Bytes is what the read sends. Kafka cuts the file at the byte limit, so
	// this counts a partial last batch that the reader discards.
	Bytes int
	// More reports that the readable end is in a later segment.
	More bool

	last *chunk // that the last entry is in, or nil
}

// Read returns batches of one segment: from the one that holds offset, below end,
// and within maxBytes. With wholeFirst the first is returned however large it is.
// An offset outside the log reads nothing.
//
// Without rule.record-batches each record stands alone, so the bounds may cut a batch.
func (l *Log) Read(offset, end int64, maxBytes int, wholeFirst bool) Slice {
	end = min(end, l.end)
	if offset < l.start || offset >= end {
		return Slice{}
	}
	if read, ok := l.readLast(offset, end, maxBytes); ok {
		return read
	}
	n := l.segmentOf(offset)
	from := l.segment(n).slotOf(offset)
	for from == l.segment(n).entries.len() { // the offset is in a gap
		if n, from = n+1, 0; n == l.segmentCount() {
			return Slice{}
		}
	}
	s, limit := l.segment(n), int64(max(maxBytes, 0))

	read := s.readBatches(from, end, limit, wholeFirst)
	if !l.profile.Has(rule.RecordBatches) && s.splitsBatch(from, from+len(read.Entries), offset, end, int64(read.Bytes) > limit) {
		read = s.readRecords(from, offset, end, limit, wholeFirst)
	} else if s.splitsFiller(from, from+len(read.Entries)) {
		read = s.readFiller(from, offset, end, limit, wholeFirst)
	}
	if len(read.Entries) == 0 && l.profile.Has(rule.FetchResponseLimit) {
		read.Bytes = 0 // since KIP-74 a partial batch is not sent on its own
	}
	read.More = end > l.segmentEnd(n)
	return read
}

// readLast is a short cut for a reader that lacks just the last batch, as one that keeps up does.
func (l *Log) readLast(offset, end int64, maxBytes int) (_ Slice, ok bool) {
	entries, chunk := l.active.entries.last()
	if entries == nil || entries[0].Offset != offset || entries[0].End() != end || entries[0].Batch.Size() > maxBytes {
		return Slice{}, false
	}
	return Slice{Entries: entries, Bytes: entries[0].Batch.Size(), last: chunk}, true
}

func (s *segment) readBatches(from int, end, limit int64, wholeFirst bool) Slice {
	to := s.slotOf(end)
	if wholeFirst {
		limit = max(limit, int64(s.entries.at(from).Batch.size))
	}
	position := s.positionOf(from)
	bytes := s.positionOf(to) - position
	if bytes > limit {
		bytes, to = limit, s.slotsWithin(position+limit)
	}
	if from == to {
		return Slice{Bytes: int(bytes)}
	}
	return Slice{Entries: s.entries.slice(from, to), Bytes: int(bytes), last: s.entries.chunkOf(to - 1)}
}

// splitsBatch reports whether a bound of the read that gave slots [from, to)
// falls among the records of one batch.
func (s *segment) splitsBatch(from, to int, offset, end int64, overLimit bool) bool {
	if first := s.entries.at(from); first.Offset < offset || overLimit && first.Batch.count > 1 {
		return true
	}
	return to < s.entries.len() && s.entries.at(to).Offset < end && s.entries.at(to).Batch.count > 1
}

// readRecords is a read in the old message format.
func (s *segment) readRecords(from int, offset, end, limit int64, wholeFirst bool) Slice {
	var read Slice
	for e := range s.entries.from(from) {
		if e.Offset >= end {
			break
		}
		e = e.clip(offset, end)
		if room := limit - int64(read.Bytes); int64(e.Batch.size) > room {
			e.Batch = e.Batch.divisible()
			if len(read.Entries) == 0 && wholeFirst {
				limit = max(limit, e.Batch.prefixSize(1))
				room = limit
			}
			if fit := sort.Search(e.Batch.Count(), func(n int) bool { return e.Batch.prefixSize(n+1) > room }); fit > 0 {
				read.Entries = append(read.Entries, e.clip(e.Offset, e.Offset+int64(fit)))
			}
			read.Bytes = int(limit)
			break
		}
		read.Entries = append(read.Entries, e)
		read.Bytes += e.Batch.Size()
	}
	return read
}

// OffsetForTime returns the first offset of the first batch whose [Entry.Timestamp] is at least t.
func (l *Log) OffsetForTime(t time.Duration) (offset int64, ok bool) {
	for n := l.segmentOf(l.start); n < l.segmentCount(); n++ {
		s := l.segment(n)
		if s.newest < t {
			continue
		}
		from := s.slotOf(l.start)
		if older := sort.Search(len(s.index), func(i int) bool { return s.index[i].newest >= t }); older > 0 {
			from = max(from, int(s.index[older-1].slot))
		}
		for e := range s.entries.from(from) {
			if e.Timestamp() < t {
				continue
			}
			for offset := range e.Runs(l.start) {
				return offset, true
			}
		}
	}
	return 0, false
}
