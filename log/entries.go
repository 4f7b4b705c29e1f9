package log

import (
	"iter"
	"slices"
)

// chunkSize leaves the allocator room for its header in 8 KiB. One more would take 9.25.
const chunkSize = 255

// chunk is the memory of so many entries.
type chunk = [chunkSize]Entry

// entries is a segment's batches, by slot. Readers share its memory, so a slot is
// written once and never again. It grows by chunks, and so never copies a long log.
type entries struct {
	chunks [][]Entry // all full but the last, and none empty
	n      int
}

func (es *entries) len() int { return es.n }

func (es *entries) at(slot int) *Entry { return &es.chunks[uint(slot)/chunkSize][uint(slot)%chunkSize] }

func (es *entries) append(e Entry) {
	if es.n%chunkSize == 0 {
		// The first chunk starts small, as most logs of a large cluster stay.
		es.chunks = append(es.chunks, make([]Entry, 0, min(es.n+1, chunkSize)))
	}
	last := &es.chunks[len(es.chunks)-1]
	*last = append(*last, e)
	es.n++
}

// share appends e without a copy, if a chunk of another log has it in the same slot
// and after the same entries. So a follower that keeps up takes no memory for its own.
func (es *entries) share(e Entry, other *chunk) bool {
	slot, last := es.n%chunkSize, len(es.chunks)-1
	switch {
	case other == nil || slot > 0 && &es.chunks[last][0] != &other[0] || other[slot] != e:
		return false
	case slot == 0:
		es.chunks = append(es.chunks, other[:1:1])
	default:
		es.chunks[last] = other[: slot+1 : slot+1] // with no room, so that an append of its own moves to a new array
	}
	es.n++
	return true
}

// chunkOf returns the memory that a slot is in, or nil if that may yet move.
func (es *entries) chunkOf(slot int) *chunk { return whole(es.chunks[slot/chunkSize]) }

func whole(c []Entry) *chunk {
	if cap(c) < chunkSize {
		return nil
	}
	return (*chunk)(c[:chunkSize])
}

// last returns the last slot as a slice, and [entries.chunkOf] it. Both are nil if there is none.
func (es *entries) last() (slot []Entry, in *chunk) {
	if es.n == 0 {
		return nil, nil
	}
	c := es.chunks[len(es.chunks)-1]
	return c[len(c)-1 : len(c) : len(c)], whole(c)
}

// slice returns slots [from, to). They are a copy only if they span chunks.
func (es *entries) slice(from, to int) []Entry {
	if from == to {
		return nil
	}
	if first, skip := es.chunks[from/chunkSize], from%chunkSize; skip+to-from <= len(first) {
		return slices.Clip(first[skip : skip+to-from])
	}
	joined := make([]Entry, to-from)
	for slot := from; slot < to; {
		slot += copy(joined[slot-from:], es.chunks[slot/chunkSize][slot%chunkSize:])
	}
	return joined
}

// from yields the entries from a slot on.
func (es *entries) from(slot int) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := slot; i < es.len(); i++ {
			if !yield(*es.at(i)) {
				return
			}
		}
	}
}

// cut removes the entries from a slot on. It leaves the last chunk no room, so that
// the next append moves to a new array and spares what readers hold.
func (es *entries) cut(slot int) {
	es.n, es.chunks = slot, slices.Delete(es.chunks, (slot+chunkSize-1)/chunkSize, len(es.chunks))
	if kept := slot % chunkSize; kept > 0 {
		last := &es.chunks[len(es.chunks)-1]
		*last = (*last)[:kept:kept]
	}
}
