package log

import (
	"iter"
	"time"
)

// cleaned is what the cleaner has left of a batch. The batch still spans all its offsets
// and shares the payload, so its records keep their ids and its producer its sequence.
type cleaned struct {
	kept []run // in order
	// horizon is when the batch's tombstones may go, or [noHorizon].
	horizon time.Duration
}

const noHorizon time.Duration = -1

// run is the records of a batch from one index up to another.
type run struct{ from, to int32 }

// runs yields the bounds of each run of records that the batch has left.
func (b *Batch) runs(yield func(from, to int) bool) {
	c := b.more().cleaned
	if c == nil {
		yield(0, b.Count())
		return
	}
	for _, r := range c.kept {
		if !yield(int(r.from), int(r.to)) {
			return
		}
	}
}

// Intact reports whether no cleaner has rewritten the batch.
func (b *Batch) Intact() bool { return b.extra == nil || b.extra.cleaned == nil }

// Len returns how many records the batch has left, which after a cleaning may be fewer than [Batch.Count], or none.
func (b *Batch) Len() (n int) {
	for from, to := range b.runs {
		n += to - from
	}
	return n
}

// Runs yields the first offset and the length of each run of consecutive records, from an offset on.
// An entry without holes has one.
func (e Entry) Runs(from int64) iter.Seq2[int64, int] {
	return func(yield func(int64, int) bool) {
		for i, j := range e.Batch.runs {
			first, end := max(e.Offset+int64(i), from), e.Offset+int64(j)
			if first < end && !yield(first, int(end-first)) {
				return
			}
		}
	}
}

// Records yields a copy of each record that the entry has left, and its offset. Those of a sized batch have at most a key.
func (e Entry) Records() iter.Seq2[int64, Record] { return e.RecordsFrom(e.Offset) }

// RecordsFrom is [Entry.Records] without those below an offset.
func (e Entry) RecordsFrom(offset int64) iter.Seq2[int64, Record] {
	return func(yield func(int64, Record) bool) {
		b := e.Batch
		produced := b.produced()
		for from, to := range b.runs {
			for i := max(from, int(min(offset-e.Offset, int64(to)))); i < to; i++ {
				var r Record
				if i < len(produced) {
					r = produced[i]
				} else if b.DistinctKeys() > 0 {
					r.Key = []byte(NumberedKey(b.keyNumber(i)))
				}
				if !yield(e.Offset+int64(i), r) {
					return
				}
			}
		}
	}
}

func (b *Batch) horizon() time.Duration {
	if c := b.more().cleaned; c != nil {
		return c.horizon
	}
	return noHorizon
}

// keeping returns the batch with only some of its records, given all that it was produced with.
func (b *Batch) keeping(kept []run, produced []Record, horizon time.Duration) *Batch {
	bytes := func(runs func(func(int, int) bool)) (size int64) {
		for from, to := range runs {
			if produced == nil {
				size += b.prefixSize(to) - b.prefixSize(from)
				continue
			}
			for i := from; i < to; i++ {
				size += produced[i].size(i, produced[0].Timestamp)
			}
		}
		return size
	}
	left := b.edited()
	left.extra.cleaned = &cleaned{kept, horizon}
	// In proportion, which is exact unless the batch is compressed.
	share := float64(bytes(left.runs)) / float64(max(bytes(b.runs), 1))
	left.size = batchHeaderSize + int32(float64(b.size-batchHeaderSize)*share+0.5)
	return left
}
