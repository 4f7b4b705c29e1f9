package log

import (
	"math"
	"strings"
	"unsafe"

	"github.com/isrsim/isrsim/kafka"
)

// Record is a key and a value. Nil and empty are different, as in Kafka.
type Record struct {
	Key, Value []byte
}

// Producer is what an idempotent producer stamps on a batch. The zero Producer is none.
type Producer struct {
	ID       int64 // positive
	Epoch    int16
	Sequence int32 // of the batch's first record
}

// Batch is records that are produced together. It is immutable, so every replica
// that holds it shares it. Its offset and leader epoch live in an [Entry].
type Batch struct {
	first     kafka.RecordID
	count     int32
	size      int32
	producer  Producer
	valueSize int32

	// An opaque batch's payload is as a real client sent it, and only decode can read it.
	opaque  bool
	payload payload // empty in a sized batch
	decode  func([]byte) []Record
}

// NewBatch returns a batch that holds a copy of the records. Their ids count up from first.
func NewBatch(first kafka.RecordID, records []Record) *Batch {
	length, size, values := 0, int64(batchHeaderSize), int64(0)
	for i := range records {
		key, value := len(records[i].Key), len(records[i].Value)
		length += storedSize(key) + storedSize(value)
		size += recordSize(i, key, value)
		values += int64(value)
	}
	var data strings.Builder
	data.Grow(length)
	for i := range records {
		store(&data, records[i].Key)
		store(&data, records[i].Value)
	}
	return &Batch{
		first: first, count: saturate(int64(len(records))), size: saturate(size),
		payload: payload(data.String()), valueSize: saturate(values / int64(max(len(records), 1))),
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
	return &Batch{
		first: first, count: saturate(int64(count)), size: saturate(int64(len(wire))),
		valueSize: saturate(int64((len(wire)-batchHeaderSize)/max(count, 1)) - recordSize(0, 0, 0)),
		opaque:    true, payload: payload(wire), decode: decode,
	}
}

// saturate keeps a count or a size within what the format can hold.
// [Log.Check] refuses a batch at either end of that range.
func saturate(n int64) int32 { return int32(min(max(n, 0), math.MaxInt32)) }

// WithProducer returns a batch with the same records, stamped by p.
func (b *Batch) WithProducer(p Producer) *Batch {
	stamped := *b
	stamped.producer = p
	return &stamped
}

// Producer returns the batch's stamp.
func (b *Batch) Producer() Producer { return b.producer }

// First returns the id of the first record.
func (b *Batch) First() kafka.RecordID { return b.first }

// Count returns the number of records.
func (b *Batch) Count() int { return int(b.count) }

// Size returns the bytes that the batch takes on disk and on the network.
func (b *Batch) Size() int { return int(b.size) }

// ValueSize returns the mean size of a value. For an opaque batch it is an
// estimate from the size on the wire.
func (b *Batch) ValueSize() int { return int(b.valueSize) }

// Wire returns the bytes of an opaque batch, which must not be changed, and nil for any other.
func (b *Batch) Wire() []byte {
	if !b.opaque {
		return nil
	}
	return unsafe.Slice(unsafe.StringData(string(b.payload)), len(b.payload)) // every fetch asks, so it is no copy
}

// Records returns a copy of the records. It returns nil for a sized batch, and
// for an opaque one with no decoder.
func (b *Batch) Records() []Record {
	if b.decode != nil {
		// A decoder may return parts of its input, and the caller may write to those.
		return b.decode([]byte(b.payload))
	}
	if b.opaque || b.payload == "" {
		return nil
	}
	return b.payload.records(b.Count())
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
	if !b.opaque {
		return b
	}
	if records := b.Records(); len(records) == b.Count() {
		return NewBatch(b.first, records)
	}
	return NewSizedBatch(b.first, b.Count(), b.ValueSize())
}

// slice returns records [from, to) as a batch that shares the payload. Only the
// old message format is cut like this, and it has no producer stamp.
func (b *Batch) slice(from, to int) *Batch {
	if from == 0 && to == b.Count() {
		return b
	}
	b = b.divisible()
	first := b.first + kafka.RecordID(from)
	if b.payload == "" {
		return NewSizedBatch(first, to-from, b.ValueSize())
	}
	rest := b.payload.skip(from)
	size, values, length := rest.measure(to - from)
	return &Batch{
		first: first, count: int32(to - from), size: saturate(size),
		payload: rest[:length], valueSize: saturate(values / int64(to-from)),
	}
}

// prefixSize returns the size of a batch of the first n records of a divisible batch.
func (b *Batch) prefixSize(n int) int64 {
	if b.payload == "" {
		return uniformBatchSize(n, b.ValueSize())
	}
	size, _, _ := b.payload.measure(n)
	return size
}

// largestRecord returns the size of the largest record, were it sent alone.
func (b *Batch) largestRecord() int64 {
	b = b.divisible()
	largest := b.prefixSize(1)
	for rest := b.payload; rest != ""; {
		size, _, length := rest.measure(1)
		largest, rest = max(largest, size), rest[length:]
	}
	return largest
}
