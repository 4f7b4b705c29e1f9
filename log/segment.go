package log

import (
	"fmt"
	"sort"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Segment describes one file of a log, and its offset index.
type Segment struct {
	BaseOffset int64
	Bytes      int64
	Entries    []Entry // its batches, shared with the log as in a [Slice]
	Index      []IndexEntry
}

// IndexEntry is one entry of a segment's sparse index.
type IndexEntry struct {
	Offset   int64 // of a batch's last record
	Position int64 // of the batch in the file
}

// LogName returns the name of the segment's file, such as "00000000000000000000.log".
func (s Segment) LogName() string { return fmt.Sprintf("%020d.log", s.BaseOffset) }

// IndexName returns the name of its index, such as "00000000000000000000.index".
func (s Segment) IndexName() string { return fmt.Sprintf("%020d.index", s.BaseOffset) }

// Segments describes the segments, oldest first. The last is the active one.
func (l *Log) Segments() []Segment {
	all := make([]Segment, l.segmentCount())
	for n := range all {
		s := l.segment(n)
		all[n] = Segment{BaseOffset: s.base, Bytes: s.size, Entries: s.entries.slice(0, s.entries.len())}
		for _, m := range s.index {
			all[n].Index = append(all[n].Index, IndexEntry{s.entries.at(int(m.slot)).End() - 1, int64(m.position)})
		}
	}
	return all
}

// Batches returns the number of batches in all segments.
func (l *Log) Batches() (batches int) {
	for n := range l.segmentCount() {
		batches += l.segment(n).entries.len()
	}
	return batches
}

// The sizes of an entry in Kafka's two index files.
const (
	offsetIndexEntrySize = 8
	timeIndexEntrySize   = 12
)

// mark is an entry of the sparse index. It serves as offset index and time index.
type mark struct {
	slot     int32 // in segment.entries
	position int32
	newest   time.Duration // the largest timestamp up to and including that slot
}

type segment struct {
	base    int64
	entries entries
	index   []mark
	size    int64
	newest  time.Duration // the largest timestamp

	// The file's own times: when this replica first and last wrote to it.
	created, modified time.Duration

	unindexed int32 // bytes since the last mark
	timeMarks int32 // marks that Kafka would also write to the time index
}

// append adds an entry. from is the chunk that a follower read it from, or nil.
func (s *segment) append(e Entry, from *chunk, indexInterval int) {
	if e.Batch.is(filler) && s.joinFiller(e) {
		return
	}
	if t := e.Timestamp(); s.entries.len() == 0 || t > s.newest {
		s.newest = t
	}
	if int(s.unindexed) > indexInterval {
		s.addMark(mark{slot: int32(s.entries.len()), position: int32(s.size), newest: s.newest})
		s.unindexed = 0
	}
	if !s.entries.share(e, from) {
		s.entries.append(e)
	}
	s.size += int64(e.Batch.size)
	s.unindexed += e.Batch.size
}

func (s *segment) addMark(m mark) {
	if n := len(s.index); n == 0 || m.newest.Milliseconds() > s.index[n-1].newest.Milliseconds() {
		s.timeMarks++
	}
	s.index = append(s.index, m)
}

// searchFromEnd is [sort.Search] in time logarithmic in the answer's distance
// from n. Followers and consumers nearly always ask for the tail.
func searchFromEnd(n int, f func(int) bool) int {
	for step := 1; n > 0; step *= 2 {
		low := max(n-step, 0)
		if !f(low) {
			return low + 1 + sort.Search(n-low-1, func(i int) bool { return f(low + 1 + i) })
		}
		n = low
	}
	return 0
}

// searchEvenly is [sort.Search] that first looks part/whole of the way to n. That is where a
// reader far behind the tail finds its answer if batches are alike, as those of a long log mostly are.
func searchEvenly(n int, part, whole int64, f func(int) bool) int {
	guess := min(max(int(float64(n)*float64(part)/float64(max(whole, 1))), 0), n)
	if near := guess + 1; near < n && f(near) {
		n = near
	}
	return searchFromEnd(n, f)
}

// slotOf returns the first slot whose batch ends after offset.
func (s *segment) slotOf(offset int64) int {
	n := s.entries.len()
	if n == 0 {
		return 0
	}
	// Most reads begin at the last batch, and end after it.
	last := s.entries.at(n - 1)
	switch {
	case offset >= last.End():
		return n
	case offset >= last.Offset:
		return n - 1
	}
	return searchEvenly(n, offset-s.base, last.End()-s.base, func(i int) bool { return s.entries.at(i).End() > offset })
}

// marksBefore returns how many marks are at earlier slots.
func (s *segment) marksBefore(slot int) int {
	return searchEvenly(len(s.index), int64(slot), int64(s.entries.len()), func(i int) bool { return int(s.index[i].slot) >= slot })
}

// positionOf returns where a slot starts in the file, by a scan back from the next mark.
func (s *segment) positionOf(slot int) int64 {
	at, position := s.entries.len(), s.size
	if last := len(s.index) - 1; last >= 0 && int(s.index[last].slot) >= slot {
		next := s.index[s.marksBefore(slot)]
		at, position = int(next.slot), int64(next.position)
	}
	for ; at > slot; at-- {
		position -= int64(s.entries.at(at - 1).Batch.size)
	}
	return position
}

// slotsWithin returns how many batches end at or before a position inside the file.
func (s *segment) slotsWithin(limit int64) int {
	slot, position := 0, int64(0)
	if n := searchEvenly(len(s.index), limit, s.size, func(i int) bool { return int64(s.index[i].position) > limit }); n > 0 {
		slot, position = int(s.index[n-1].slot), int64(s.index[n-1].position)
	}
	for ; position+int64(s.entries.at(slot).Batch.size) <= limit; slot++ {
		position += int64(s.entries.at(slot).Batch.size)
	}
	return slot
}

// cut removes the batches from a slot on.
func (s *segment) cut(slot int) {
	s.size = s.positionOf(slot)
	s.entries.cut(slot)
	s.unindexed, s.timeMarks, s.newest = 0, 0, -kafka.Never

	kept, from := s.index[:s.marksBefore(slot)], 0
	s.index = s.index[:0]
	for _, m := range kept {
		s.addMark(m)
		from, s.newest = int(m.slot), m.newest
	}
	for e := range s.entries.from(from) {
		s.newest = max(s.newest, e.Timestamp())
	}
}
