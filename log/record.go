package log

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Record is what a producer writes. Nil and empty are different, as in Kafka: on a
// compacted topic a nil Value is a tombstone, which deletes its key.
type Record struct {
	Key, Value []byte
	Headers    []Header
	// Timestamp is the record's own, to the millisecond. If it is zero, the record has its entry's.
	Timestamp time.Time
}

// Header is one of a record's headers. Several may have the same key.
type Header struct {
	Key   string
	Value []byte
}

func (r *Record) plain() bool { return len(r.Headers) == 0 && r.Timestamp.IsZero() }

// MaxDistinctKeys is the most that [Batch.WithKeys] takes, so that all keys have one length.
const MaxDistinctKeys = 1_000_000

const numberedKeySize = len("key-000000")

// NumberedKey returns the nth of the keys that [Batch.WithKeys] gives, such as "key-000007".
func NumberedKey(n int) string { return fmt.Sprintf("key-%06d", n) }

// newRichBatch is [NewBatch] for records that have headers or timestamps. Its payload
// has, for each record: key, value, timestamp, the number of headers, and their keys and values.
func newRichBatch(first kafka.RecordID, records []Record) *Batch {
	var data []byte
	var scratch [binary.MaxVarintLen64]byte
	size, values := int64(batchHeaderSize), int64(0)
	for i := range records {
		r := &records[i]
		size, values = size+r.size(i, records[0].Timestamp), values+int64(len(r.Value))
		data = store(data, r.Key)
		data = store(data, r.Value)
		data = store(data, binary.AppendVarint(scratch[:0], r.Timestamp.UnixMilli()))
		data = store(data, binary.AppendVarint(scratch[:0], int64(len(r.Headers))))
		for _, h := range r.Headers {
			data = store(data, []byte(h.Key))
			data = store(data, h.Value)
		}
	}
	return &Batch{
		first: first, count: saturate(int64(len(records))), size: saturate(size), valueSize: saturate(values / int64(len(records))),
		payload: freeze(data), extra: &extra{decode: decodeRich},
	}
}

func decodeRich(data []byte) (records []Record) {
	next := func() (field []byte) {
		n, width := binary.Uvarint(data)
		if data = data[width:]; n > 0 {
			field, data = data[:n-1:n-1], data[n-1:]
		}
		return field
	}
	number := func() int64 {
		n, _ := binary.Varint(next())
		return n
	}
	for len(data) > 0 {
		r := Record{Key: next(), Value: next()}
		if t := time.UnixMilli(number()); !t.IsZero() {
			r.Timestamp = t
		}
		for range number() {
			r.Headers = append(r.Headers, Header{string(next()), next()})
		}
		records = append(records, r)
	}
	return records
}

// size returns the record's size in format v2, at an index of a batch whose timestamps count from base.
func (r *Record) size(index int, base time.Time) int64 {
	field := func(length int) int64 { return varintSize(int64(length)) + int64(length) }
	var delta int64
	if !base.IsZero() && !r.Timestamp.IsZero() {
		delta = r.Timestamp.UnixMilli() - base.UnixMilli()
	}
	const attributes = 1
	body := attributes + varintSize(max(delta, ^delta)) + varintSize(int64(index)) + field(len(r.Key)) + field(len(r.Value)) + varintSize(int64(len(r.Headers)))
	for _, h := range r.Headers {
		body += field(len(h.Key)) + field(len(h.Value))
	}
	return varintSize(body) + body
}
