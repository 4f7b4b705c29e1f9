package log

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// batchHeaderSize is the fixed part of a record batch in message format v2.
const batchHeaderSize = 61

// uvarintSize returns the bytes that n takes at seven bits a byte.
func uvarintSize(n uint64) int {
	if n < 0x80 {
		return 1
	}
	return int(uint(bits.Len64(n)+6) / 7)
}

// varintSize returns the bytes of n, which is not negative, as Kafka's zigzag varint.
func varintSize(n int64) int64 { return int64(uvarintSize(uint64(n) << 1)) }

// recordSize returns the size in format v2 of the record at an index of its
// batch. The -1 that marks a null takes one byte, as does the length 0.
func recordSize(index, keyLen, valueLen int) int64 {
	const fixed = 3 // attributes, a timestamp delta of zero, and the number of headers
	key, value := int64(keyLen), int64(valueLen)
	body := fixed + varintSize(int64(index)) + varintSize(key) + key + varintSize(value) + value
	return varintSize(body) + body
}

// uniformSize returns the size of like records at the indexes [from, to) of a batch
// without visiting each: they differ only where the index needs another byte.
func uniformSize(from, to, keySize, valueSize int) (size int64) {
	for at, wider := int64(from), int64(64); at < int64(to); wider <<= 7 {
		if end := min(wider, int64(to)); end > at {
			size, at = size+(end-at)*recordSize(int(at), keySize, valueSize), end
		}
	}
	return size
}

// payload is keys and values in turn. Each follows a uvarint, which is 0 for
// nil and otherwise the length plus one. A string is immutable, and is a word
// smaller than a slice.
type payload string

func storedSize(length int) int { return uvarintSize(uint64(length)+1) + length }

func store(to, field []byte) []byte {
	if field == nil {
		return append(to, 0)
	}
	return append(binary.AppendUvarint(to, uint64(len(field))+1), field...)
}

// freeze turns bytes that nothing else refers to into a payload, without a copy.
func freeze(data []byte) payload { return payload(unsafe.String(unsafe.SliceData(data), len(data))) }

// field returns the bounds of the key or value whose prefix is at a position.
func (p payload) field(at int) (from, to int, null bool) {
	n, width := binary.Uvarint([]byte(p[at:min(at+binary.MaxVarintLen64, len(p))]))
	from = at + width
	return from, from + max(int(n)-1, 0), n == 0
}

// measure returns, for the first n records, their size as a batch, the size of
// their values, and how much of the payload they take.
func (p payload) measure(n int) (size, values int64, length int) {
	size = batchHeaderSize
	for i := range n {
		key, keyEnd, _ := p.field(length)
		value, valueEnd, _ := p.field(keyEnd)
		size += recordSize(i, keyEnd-key, valueEnd-value)
		values += int64(valueEnd - value)
		length = valueEnd
	}
	return size, values, length
}

// skip returns what follows the first n records.
func (p payload) skip(n int) payload {
	_, _, length := p.measure(n)
	return p[length:]
}

// records returns the n records, which share one copy of the payload.
func (p payload) records(n int) []Record {
	data, at := []byte(p), 0
	next := func() []byte {
		from, to, null := p.field(at)
		at = to
		if null {
			return nil
		}
		return data[from:to:to]
	}
	records := make([]Record, n)
	for i := range records {
		records[i].Key = next()
		records[i].Value = next()
	}
	return records
}
