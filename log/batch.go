package log

import (
	"math"
	"time"
	"unsafe"

	"github.com/isrsim/isrsim/kafka"
)

// Producer is what an idempotent producer stamps on a batch. The zero Producer is none.
type Producer struct {
	ID       int64 // positive
	Epoch    int16
	Sequence int32 // of the batch's first record
}

// Batch is records that are produced together. It is immutable, so every replica
// that holds it shares it. Its offset and leader epoch live in an [Entry].
type Batch struct {
	first           kafka.RecordID
	count, size     int32
	valueSize, keys int32 // keys is how many distinct ones a sized batch has

	// The fields of a [Producer] are spelled out, which keeps a batch to 64 bytes.
	producerID    int64
	sequence      int32
	producerEpoch int16

	traits  traits
	clock   clock
	payload payload // empty in a sized batch
	extra   *extra  // nil in a plain batch
}

// traits is a set of things that a batch may be.
type traits uint8

const (
	opaque        traits = 1 << iota // its payload is as a real client sent it
	transactional                    // see [Batch.Transactional]
	control                          // see [Batch.Marker]
	filler                           // see [Batch.Filler]
)

func (b *Batch) is(t traits) bool { return b.traits&t != 0 }

// NewBatch returns a batch that holds a copy of the records. Their ids count up from first.
func NewBatch(first kafka.RecordID, records []Record) *Batch {
	length, size, values := 0, int64(batchHeaderSize), int64(0)
	for from, to := 0, 0; from < len(records); from = to {
		// Records of the same lengths are sized together.
		key, value := len(records[from].Key), len(records[from].Value)
		for ; to < len(records); to++ {
			if r := &records[to]; !r.plain() {
				return newRichBatch(first, records)
			} else if len(r.Key) != key || len(r.Value) != value {
				break
			}
		}
		length += (to - from) * (storedSize(key) + storedSize(value))
		size += uniformSize(from, to, key, value)
		values += int64(to-from) * int64(value)
	}
	data := make([]byte, 0, length)
	for i := range records {
		r := &records[i]
		data = store(store(data, r.Key), r.Value)
	}
	return &Batch{
		first: first, count: saturate(int64(len(records))), size: saturate(size),
		payload: freeze(data), valueSize: saturate(values / int64(max(len(records), 1))),
	}
}

// NewSizedBatch returns a batch as large as count records with no key and a value
// of valueSize bytes. It holds no bytes, so a terabyte of such batches fits in memory.
func NewSizedBatch(first kafka.RecordID, count, valueSize int) *Batch {
	b := &Batch{first: first, count: saturate(int64(count)), valueSize: saturate(int64(valueSize))}
	b.size = saturate(b.prefixSize(b.Count()))
	return b
}

// NewOpaqueBatch returns a batch that holds a copy of what a real client sent:
// count records, perhaps compressed. [Batch.Records] calls decode, which may be
// nil and must not change the bytes.
func NewOpaqueBatch(first kafka.RecordID, count int, wire []byte, decode func([]byte) []Record) *Batch {
	b := &Batch{
		first: first, count: saturate(int64(count)), size: saturate(int64(len(wire))),
		valueSize: saturate(int64((len(wire)-batchHeaderSize)/max(count, 1)) - recordSize(0, 0, 0)),
		traits:    opaque, payload: payload(wire),
	}
	b = b.edited()
	b.extra.decode = decode
	return b
}

// saturate keeps a count or a size within what the format can hold.
// [Log.Check] refuses a batch at either end of that range.
func saturate(n int64) int32 { return int32(min(max(n, 0), math.MaxInt32)) }

// WithProducer returns a batch with the same records, stamped by p.
func (b *Batch) WithProducer(p Producer) *Batch {
	stamped := *b
	stamped.producerID, stamped.producerEpoch, stamped.sequence = p.ID, p.Epoch, p.Sequence
	return &stamped
}

// Producer returns the batch's stamp.
func (b *Batch) Producer() Producer { return Producer{b.producerID, b.producerEpoch, b.sequence} }

// First returns the id of the first record.
func (b *Batch) First() kafka.RecordID { return b.first }

// Count returns the number of records that the batch was produced with, which is how many offsets it spans.
func (b *Batch) Count() int { return int(b.count) }

// Size returns the bytes that the batch takes on disk and on the network.
func (b *Batch) Size() int { return int(b.size) }

// ValueSize returns the mean size of a value. For an opaque batch it is an
// estimate from the size on the wire.
func (b *Batch) ValueSize() int { return int(b.valueSize) }

// Sized reports whether the batch knows only how many records it has, and how large they are.
func (b *Batch) Sized() bool { return b.more().decode == nil && (b.is(opaque) || b.payload == "") }

// Wire returns the bytes of an opaque batch as its client sent them, which must not be changed, and nil for any other.
func (b *Batch) Wire() []byte {
	if !b.is(opaque) {
		return nil
	}
	return unsafe.Slice(unsafe.StringData(string(b.payload)), len(b.payload)) // every fetch asks, so it is no copy
}

// Records returns a copy of the records that are left. It returns nil for a sized batch,
// and for an opaque one with no decoder. [Entry.Records] has their offsets too.
func (b *Batch) Records() []Record {
	if b.Intact() || b.Sized() {
		return b.produced()
	}
	var left []Record
	for _, r := range (Entry{Batch: b}).Records() {
		left = append(left, r)
	}
	return left
}

// produced returns a copy of every record that the batch ever had, or nil if it is sized.
func (b *Batch) produced() []Record {
	if b.Sized() {
		return nil
	}
	if b.more().decode == nil {
		return b.payload.records(b.Count())
	}
	// A decoder may return parts of its input, and the caller may write to those.
	records := b.extra.decode([]byte(b.payload))
	for i := 0; b.LogAppendTime() && i < len(records); i++ {
		records[i].Timestamp = time.Time{}
	}
	return records
}

// Values returns the values of [Batch.Records].
func (b *Batch) Values() [][]byte {
	records := b.Records()
	if records == nil {
		return nil
	}
	values := make([][]byte, len(records))
	for i, r := range records {
		values[i] = r.Value
	}
	return values
}

// divisible returns the batch in a form that can be measured and cut record by record.
func (b *Batch) divisible() *Batch {
	if !b.is(opaque) {
		return b
	}
	if records := b.Records(); len(records) == b.Count() {
		return NewBatch(b.first, records).timedAs(b)
	}
	return NewSizedBatch(b.first, b.Count(), b.ValueSize()).timedAs(b)
}

// timedAs gives a new batch the timestamps of the one that it was made from.
func (b *Batch) timedAs(whole *Batch) *Batch {
	return b.timed(whole.clock, whole.more().timing)
}

// slice returns records [from, to) as a batch that shares the payload. Only filler
// and the old message format are cut like this, and they have no producer stamp.
func (b *Batch) slice(from, to int) *Batch {
	if from == 0 && to == b.Count() {
		return b
	}
	b = b.divisible()
	first := b.first + kafka.RecordID(from)
	if b.is(filler) {
		return newFiller(first, int64(to-from), b.unit())
	}
	if b.payload == "" {
		return NewSizedBatch(first, to-from, b.ValueSize()).WithKeys(b.DistinctKeys()).timedAs(b)
	}
	if b.more().decode != nil {
		return NewBatch(first, b.produced()[from:to]).timedAs(b)
	}
	rest := b.payload.skip(from)
	size, values, length := rest.measure(to - from)
	part := &Batch{
		first: first, count: int32(to - from), size: saturate(size),
		payload: rest[:length], valueSize: saturate(values / int64(to-from)),
	}
	return part.timedAs(b)
}

// prefixSize returns the size of a batch of the first n records of a divisible batch.
func (b *Batch) prefixSize(n int) int64 {
	switch {
	case b.is(filler):
		return int64(n) * b.unit()
	case b.Sized():
		return batchHeaderSize + uniformSize(0, n, min(b.DistinctKeys(), 1)*numberedKeySize, b.ValueSize())
	case b.more().decode != nil:
		return int64(NewBatch(0, b.produced()[:n]).size)
	}
	size, _, _ := b.payload.measure(n)
	return size
}

// largestRecord returns the size of the largest record, were it sent alone.
func (b *Batch) largestRecord() int64 {
	b = b.divisible()
	largest := b.prefixSize(1)
	if b.more().decode != nil {
		for _, r := range b.produced() {
			largest = max(largest, batchHeaderSize+r.size(0, r.Timestamp))
		}
		return largest
	}
	for rest := b.payload; rest != ""; {
		size, _, length := rest.measure(1)
		largest, rest = max(largest, size), rest[length:]
	}
	return largest
}
