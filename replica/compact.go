package replica

import (
	"iter"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Clean compacts the log if it is time. Each replica does so for itself, so their logs may have different holes.
func (p *Partition) Clean(now time.Duration) {
	before, after := p.log.Clean(now)
	if removed := missing(runsOf(before, p.log.Start()), runsOf(after, p.log.Start())); len(removed) > 0 {
		p.emit(&event.Compacted{Replica: p.id(), Below: before[len(before)-1].End(), Removed: removed, Payload: keys{before, p.log.Start()}})
	}
}

// runsOf returns the offsets at which entries have records, from one on.
func runsOf(entries []log.Entry, from int64) (runs []event.Offsets) {
	for _, e := range entries {
		for offset, count := range e.Runs(from) {
			if n := len(runs); n == 0 || runs[n-1].To < offset {
				runs = append(runs, event.Offsets{From: offset})
			}
			runs[len(runs)-1].To = offset + int64(count)
		}
	}
	return runs
}

// missing returns the offsets of all that are not in some, which is a part of it.
func missing(all, some []event.Offsets) (rest []event.Offsets) {
	for _, r := range all {
		for ; len(some) > 0 && some[0].From < r.To; some = some[1:] {
			if r.From < some[0].From {
				rest = append(rest, event.Offsets{From: r.From, To: some[0].From})
			}
			r.From = some[0].To
		}
		if r.From < r.To {
			rest = append(rest, r)
		}
	}
	return rest
}

// keys implements [event.Keys] for the records of some entries from an offset on.
type keys struct {
	entries []log.Entry
	from    int64
}

func (k keys) Backward() iter.Seq[event.KeyRun] {
	return func(yield func(event.KeyRun) bool) {
		for i, e := range slices.Backward(k.entries) {
			if e.Batch.Filler() {
				continue // it shares no key with any other record
			}
			key := keysOf(e)
			for _, offsets := range slices.Backward(runsOf(k.entries[i:i+1], k.from)) {
				if !yield(event.KeyRun{Offsets: offsets, Cycle: e.Batch.DistinctKeys(), Key: key}) {
					return
				}
			}
		}
	}
}

func keysOf(e log.Entry) func(offset int64) (key []byte, tombstone bool) {
	if _, ok := e.Batch.Marker(); ok {
		return func(int64) ([]byte, bool) { return nil, false }
	}
	if !e.Batch.Sized() {
		records := make([]log.Record, e.Batch.Count())
		for offset, r := range e.Records() {
			records[offset-e.Offset] = r
		}
		return func(offset int64) ([]byte, bool) {
			r := &records[offset-e.Offset]
			return r.Key, r.Value == nil
		}
	}
	return func(offset int64) ([]byte, bool) {
		for _, r := range e.RecordsFrom(offset) {
			return r.Key, false
		}
		return nil, false
	}
}

// emitHoles reports the copy of a batch that a cleaner has been at, by its runs of records.
func (p *Partition) emitHoles(e log.Entry) {
	whole, end := p.host.appended, e.Offset
	report := func(offset int64, count int) {
		p.host.appended = whole
		p.host.appended.Offset, p.host.appended.Count, p.host.appended.First = offset, count, whole.First+kafka.RecordID(offset-e.Offset)
		p.emit(&p.host.appended)
		whole.Bytes, end = 0, offset+int64(count)
	}
	for offset, count := range e.Runs(0) {
		report(offset, count)
	}
	if end < e.End() {
		report(e.End(), 0)
	}
}

// DeleteRecords raises the leader's log start to an offset, or to the HW for -1, and returns that offset.
// The followers learn of it from their fetches. Segments below it stay until retention next looks.
func (p *Partition) DeleteRecords(before int64) (int64, kafka.Error) {
	if before == -1 {
		before = p.log.HighWatermark()
	}
	switch {
	case !p.IsLeader():
		return -1, kafka.ErrNotLeaderOrFollower
	case !p.config.Cleanup.Deletes():
		return -1, kafka.ErrPolicyViolation
	case before < 0 || before > p.log.HighWatermark():
		return -1, kafka.ErrOffsetOutOfRange
	}
	from := p.log.Start()
	if p.log.RaiseStart(before); p.log.Start() > from {
		p.emit(&event.LogStartMoved{Replica: p.id(), From: from, To: before, Requested: true})
	}
	return before, kafka.NoError
}
