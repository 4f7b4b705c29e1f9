// Package batch checks, reads and writes record batches in Kafka's message format v2.
package batch

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/log"
)

// Where things lie in a batch. The offset and the leader epoch come before the CRC, so a broker can set them.
const (
	epochAt   = 12 // also where the length starts counting
	magicAt   = 16
	crcAt     = 17
	checkedAt = 21
	magic     = 2
)

// The bits of a batch's attributes.
const (
	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Reader reads batches, one at a time. It keeps its buffers and decompressors for the next.
type Reader struct {
	// Limit is the most bytes to which a batch may decompress.
	Limit int

	decompressors
}

// Check returns the header of the one batch that a producer may send for a partition.
// Like Kafka it reads every record, so that none can break a consumer. Its errors wrap a [*kerr.Error].
func (r *Reader) Check(wire []byte) (header kmsg.RecordBatch, err error) {
	refuse := func(code *kerr.Error, why string) (kmsg.RecordBatch, error) {
		return kmsg.RecordBatch{}, fmt.Errorf("%s: %w", why, code)
	}
	switch {
	case len(wire) > magicAt && wire[magicAt] != magic:
		return refuse(kerr.InvalidRecord, "only message format v2 is accepted")
	case header.ReadFrom(wire) != nil:
		return refuse(kerr.CorruptMessage, "the batch is cut short")
	case epochAt+int(header.Length) != len(wire):
		return refuse(kerr.InvalidRecord, "a partition takes exactly one batch in a request")
	case uint32(header.CRC) != crc32.Checksum(wire[checkedAt:], castagnoli):
		return refuse(kerr.CorruptMessage, "the batch does not match its CRC")
	case header.Attributes&(transactionalBit|controlBit) != 0:
		return refuse(kerr.InvalidRecord, "isrsim has no transactions")
	case header.Attributes&logAppendTimeBit != 0:
		return refuse(kerr.InvalidTimestamp, "a producer cannot use the timestamp type LogAppendTime")
	case header.NumRecords < 1 || header.LastOffsetDelta != header.NumRecords-1:
		return refuse(kerr.InvalidRecord, "a batch needs at least one record, and an offset for each")
	case header.ProducerID >= 0 && header.FirstSequence < 0:
		return refuse(kerr.InvalidRecord, "a batch with a producer id needs a sequence number")
	}
	var count int32
	for record, err := range r.records(&header) {
		if err != nil {
			return kmsg.RecordBatch{}, err
		}
		if record.OffsetDelta != count {
			return refuse(kerr.InvalidRecord, "the records' offsets do not count up from 0")
		}
		count++
	}
	if count != header.NumRecords {
		return refuse(kerr.InvalidRecord, "the batch does not hold as many records as it says")
	}
	return header, nil
}

// records yields one reused record, whose bytes last until the reader's next batch.
func (r *Reader) records(header *kmsg.RecordBatch) iter.Seq2[*kmsg.Record, error] {
	return func(yield func(*kmsg.Record, error) bool) {
		rest, err := r.decompress(header.Attributes&codecBits, header.Records, r.Limit)
		if err != nil {
			yield(nil, err)
			return
		}
		var record kmsg.Record
		for len(rest) > 0 {
			length, width := binary.Varint(rest)
			end := width + int(length)
			if width <= 0 || length < 0 || length > int64(len(rest)-width) || record.UnsafeReadFrom(rest[:end]) != nil || size(&record) != length {
				yield(nil, fmt.Errorf("a record does not match its length: %w", kerr.InvalidRecord))
				return
			}
			if rest = rest[end:]; !yield(&record, nil) {
				return
			}
		}
	}
}

// size returns what a record's Length should be.
func size(r *kmsg.Record) int64 {
	var scratch [binary.MaxVarintLen64]byte
	varint := func(n int64) int { return binary.PutVarint(scratch[:], n) }
	field := func(length int) int { return varint(int64(length)) + length }
	n := 1 + varint(r.TimestampDelta64) + varint(int64(r.OffsetDelta)) + field(len(r.Key)) + field(len(r.Value)) + varint(int64(len(r.Headers)))
	for _, h := range r.Headers {
		n += field(len(h.Key)) + field(len(h.Value))
	}
	return int64(n)
}

// Decode returns the keys and values of a batch that has passed [Reader.Check].
func Decode(wire []byte) (records []log.Record) {
	for record := range checked(wire) {
		records = append(records, log.Record{Key: record.Key, Value: record.Value})
	}
	return records
}

// Timestamps returns the timestamp of each record of a batch that has passed [Reader.Check].
func Timestamps(wire []byte) (timestamps []int64) {
	for record, first := range checked(wire) {
		timestamps = append(timestamps, first+record.TimestampDelta64)
	}
	return timestamps
}

// checked yields each record of a sound batch, and the timestamp from which they count.
func checked(wire []byte) iter.Seq2[*kmsg.Record, int64] {
	return func(yield func(*kmsg.Record, int64) bool) {
		var header kmsg.RecordBatch
		if header.ReadFrom(wire) != nil {
			return
		}
		r := Reader{Limit: 1<<31 - 1}
		for record, err := range r.records(&header) {
			if err != nil || !yield(record, header.FirstTimestamp) {
				return
			}
		}
	}
}

// Append appends a log's entry as a consumer gets it. A real client's batch keeps its
// bytes. Any other is written out, with its append time counted from started.
func Append(to []byte, e log.Entry, started time.Time) []byte {
	at := len(to)
	if wire := e.Batch.Wire(); wire != nil {
		to = append(to, wire...)
	} else {
		to = appendSimulated(to, e.Batch, started.Add(e.Time).UnixMilli())
	}
	binary.BigEndian.PutUint64(to[at:], uint64(e.Offset))
	binary.BigEndian.PutUint32(to[at+epochAt:], uint32(e.Epoch))
	return to
}

func appendSimulated(to []byte, b *log.Batch, timestamp int64) []byte {
	header := kmsg.RecordBatch{
		Magic: magic, NumRecords: int32(b.Count()), LastOffsetDelta: int32(b.Count() - 1),
		FirstTimestamp: timestamp, MaxTimestamp: timestamp, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
	}
	if p := b.Producer(); p.ID > 0 {
		header.ProducerID, header.ProducerEpoch, header.FirstSequence = p.ID, p.Epoch, p.Sequence
	}
	records := b.Records()
	var record kmsg.Record
	if records == nil { // only their number and size were kept
		record.Value = bytes.Repeat([]byte{'x'}, b.ValueSize())
	}
	for i := range b.Count() {
		if records != nil {
			record.Key, record.Value = records[i].Key, records[i].Value
		}
		record.OffsetDelta = int32(i)
		record.Length = int32(size(&record))
		header.Records = record.AppendTo(header.Records)
	}
	at := len(to)
	to = header.AppendTo(to)
	Seal(to[at:])
	return to
}

// Seal sets a batch's length and CRC.
func Seal(wire []byte) {
	binary.BigEndian.PutUint32(wire[epochAt-4:], uint32(len(wire)-epochAt))
	binary.BigEndian.PutUint32(wire[crcAt:], crc32.Checksum(wire[checkedAt:], castagnoli))
}

// IsZstd reports whether a batch is compressed with zstd, which old versions of the protocol cannot carry.
func IsZstd(header *kmsg.RecordBatch) bool { return header.Attributes&codecBits == codecZstd }

// None stands in for a batch that goes to no topic.
var None = log.NewSizedBatch(0, 1, 0)
