package log

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// Clean compacts the log if its settings say that it is time. It keeps the last record of each
// key, at its offset, and a tombstone only until delete.retention.ms has passed. It removes aborted
// records, which replace nothing, and leaves alone the segments from the last stable offset on.
//
// It returns the entries of the segments that it rewrote, as they were and as they are. Both are nil if it did nothing.
func (l *Log) Clean(now time.Duration) (before, after []Entry) {
	count, _ := l.cleanable(now)
	if count == 0 {
		return nil, nil
	}
	c := cleaning{log: l, now: now, end: l.segmentEnd(count - 1), seen: map[string]bool{}}
	c.txns = l.surveyTransactions(count)
	// Kafka maps each key to its last offset, and then copies forwards. Going backwards needs one pass.
	for n := count - 1; n >= 0; n-- {
		s := &l.closed[n]
		c.oldTombstonesGo = l.tombstonesExpired(s)
		for slot := s.entries.len() - 1; slot >= 0; slot-- {
			before, after = append(before, *s.entries.at(slot)), c.clean(after, *s.entries.at(slot))
		}
	}
	slices.Reverse(before)
	slices.Reverse(after)
	l.replace(count, after)
	l.cleanedTo = c.end
	l.txns.dropUnneeded(c.txns, c.end)
	return before, after
}

// tombstonesExpired is the rule before rule.delete-horizon: a segment's tombstones go once it is
// delete.retention.ms older than the last clean segment. A segment that [Log.replace] keeps merging
// with newer ones never is.
func (l *Log) tombstonesExpired(s *segment) bool {
	lastClean := l.segment(l.segmentOf(l.firstDirty() - 1))
	return lastClean.base < l.firstDirty() && s.modified <= lastClean.modified-l.config.DeleteRetention
}

// cleaning is one pass over a log, from its newest cleanable record to its oldest.
type cleaning struct {
	log *Log
	now time.Duration
	end int64

	seen     map[string]bool // the keys that have a later record
	numbered int             // all the numbered keys below this are among them
	txns     survey

	oldTombstonesGo bool
}

// clean appends what is left of an entry, last first.
func (c *cleaning) clean(left []Entry, e Entry) []Entry {
	b, profile := e.Batch, c.log.profile
	if b.is(filler) {
		return append(left, e)
	}
	produced := b.produced()
	var kept []run
	var tombstones bool
	switch {
	case b.is(control):
		kept, tombstones = c.markerSurvives(e)
	case !c.txns.aborted[e.Offset]:
		kept, tombstones = c.survivors(b, produced)
	}
	if !profile.Has(rule.RecordBatches) { // each record stands alone
		for _, r := range slices.Backward(kept) {
			left = append(left, e.clip(e.Offset+int64(r.from), e.Offset+int64(r.to)))
		}
		return left
	}
	// A producer's last batch stays even if it is empty: a new replica learns the next sequence from it.
	needed := c.lastOfProducer(e) || e.End() == c.end && profile.Has(rule.CleanerKeepsLastBatch)
	if len(kept) == 0 && !needed {
		return left
	}
	horizon, records := b.horizon(), 0
	if tombstones && horizon == noHorizon && profile.Has(rule.DeleteHorizon) {
		horizon = c.now + c.log.config.DeleteRetention
	}
	for _, r := range kept {
		records += int(r.to - r.from)
	}
	if records < b.Len() || horizon != b.horizon() {
		e.Batch = b.keeping(kept, produced, horizon)
	}
	return append(left, e)
}

// lastOfProducer reports whether an entry is its producer's last batch or, if its epoch has none yet, a marker of that epoch.
func (c *cleaning) lastOfProducer(e Entry) bool {
	at, known := c.log.findProducer(e.Batch.producerID)
	if !known {
		return false
	}
	p := &c.log.producers[at]
	if p.count == 0 {
		return e.Batch.is(control) && e.Batch.producerEpoch == p.epoch
	}
	return e.Offset == p.recent[0].offset
}

// survivors returns the records of a batch that stay, and whether a tombstone is among them.
func (c *cleaning) survivors(b *Batch, produced []Record) (kept []run, tombstones bool) {
	// Once every key of a sized batch has a later record, the rest of it goes unread.
	done := func() bool { return produced == nil && c.seenNumbered(b.DistinctKeys()) }
	runs := []run{{0, b.count}}
	if earlier := b.more().cleaned; earlier != nil {
		runs = earlier.kept
	}
	for _, r := range slices.Backward(runs) {
		for i := r.to - 1; i >= r.from && !done(); i-- {
			var stays bool
			if produced == nil {
				stays = c.isLast(NumberedKey(b.keyNumber(int(i))))
			} else {
				key, tombstone := produced[i].Key, produced[i].Value == nil
				stays = key != nil && c.isLast(string(key)) && (!tombstone || !c.tombstonesGo(b))
				tombstones = tombstones || stays && tombstone
			}
			if n := len(kept); stays && n > 0 && kept[n-1].from == i+1 {
				kept[n-1].from = i
			} else if stays {
				kept = append(kept, run{i, i + 1})
			}
		}
	}
	slices.Reverse(kept)
	return kept, tombstones
}

// isLast reports whether no later record has this key, and notes that one now has.
func (c *cleaning) isLast(key string) bool {
	last := !c.seen[key]
	c.seen[key] = true
	return last
}

// seenNumbered reports whether the first so many numbered keys all have a later record.
func (c *cleaning) seenNumbered(distinct int) bool {
	for c.numbered < distinct && c.seen[NumberedKey(c.numbered)] {
		c.numbered++
	}
	return c.numbered >= distinct
}

func (c *cleaning) tombstonesGo(b *Batch) bool {
	if !c.log.profile.Has(rule.DeleteHorizon) {
		return c.oldTombstonesGo
	}
	return b.horizon() != noHorizon && b.horizon() <= c.now
}

// replace puts entries in place of those of the first count segments. Segments that together
// were no larger than segment.bytes become one, which counts as changed when the last of them was.
func (l *Log) replace(count int, entries []Entry) {
	var merged []segment
	for n := 0; n < count; {
		s := segment{base: l.closed[n].base, created: l.closed[n].created}
		for size, first := int64(0), n; n < count && (n == first || size+l.closed[n].size <= int64(l.config.SegmentBytes)); n++ {
			size += l.closed[n].size
			l.size -= l.closed[n].size
			s.modified, s.newest = l.closed[n].modified, l.closed[n].modified // the file's time, if no record is left
		}
		for ; len(entries) > 0 && entries[0].Offset < l.segmentEnd(n-1); entries = entries[1:] {
			s.append(entries[0], nil, l.config.IndexIntervalBytes)
		}
		l.size += s.size
		merged = append(merged, s)
	}
	l.closed = append(merged, l.closed[count:]...)
}
