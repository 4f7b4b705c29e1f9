// Package batch checks, reads and writes record batches in Kafka's message format v2.
package batch

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/log"
)

// Where things lie in a batch. The offset and the leader epoch come before the CRC, so a broker can set them.
const (
	epochAt        = 12 // also where the length starts counting
	magicAt        = 16
	crcAt          = 17
	checkedAt      = 21
	maxTimestampAt = 35
)

const (
	magic       = 2
	noTimestamp = -1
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

// Header is a batch's own, and the range of its records' timestamps. If they have none, Oldest is above Newest.
type Header struct {
	kmsg.RecordBatch
	Oldest, Newest int64
}

// Check returns the header of the one batch that a producer may send for a partition.
// Like Kafka it reads every record, so that none can break a consumer. Its errors wrap a [*kerr.Error].
func (r *Reader) Check(wire []byte) (header Header, err error) {
	refuse := func(code *kerr.Error, why string) (Header, error) {
		return Header{}, fmt.Errorf("%s: %w", why, code)
	}
	switch {
	case len(wire) == 0:
		return refuse(kerr.InvalidRecord, "a partition needs a batch")
	case len(wire) > magicAt && wire[magicAt] != magic:
		return refuse(kerr.InvalidRecord, "only message format v2 is accepted")
	case header.ReadFrom(wire) != nil:
		return refuse(kerr.CorruptMessage, "the batch is cut short")
	case epochAt+int(header.Length) != len(wire):
		return refuse(kerr.InvalidRecord, "a partition takes exactly one batch in a request")
	case uint32(header.CRC) != crc32.Checksum(wire[checkedAt:], castagnoli):
		return refuse(kerr.CorruptMessage, "the batch does not match its CRC")
	case header.Attributes&controlBit != 0:
		return refuse(kerr.InvalidRecord, "only a broker writes a control batch")
	case IsTransactional(&header.RecordBatch) && header.ProducerID <= 0:
		return refuse(kerr.InvalidRecord, "a transactional batch needs a producer id that a broker gave out")
	case header.Attributes&logAppendTimeBit != 0:
		return refuse(kerr.InvalidTimestamp, "a producer cannot use the timestamp type LogAppendTime")
	case header.NumRecords < 1 || header.LastOffsetDelta != header.NumRecords-1:
		return refuse(kerr.InvalidRecord, "a batch needs at least one record, and an offset for each")
	case header.ProducerID >= 0 && header.FirstSequence < 0:
		return refuse(kerr.InvalidRecord, "a batch with a producer id needs a sequence number")
	}
	var count int32
	header.Oldest, header.Newest = math.MaxInt64, math.MinInt64
	for record, err := range r.records(&header.RecordBatch) {
		if err != nil {
			return Header{}, err
		}
		if t := header.FirstTimestamp + record.TimestampDelta64; t != noTimestamp {
			header.Oldest, header.Newest = min(header.Oldest, t), max(header.Newest, t)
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

// Decode returns the records of a batch that has passed [Reader.Check].
func Decode(wire []byte) (records []log.Record) {
	var header kmsg.RecordBatch
	if header.ReadFrom(wire) != nil {
		return nil
	}
	reader := Reader{Limit: math.MaxInt32}
	for record, err := range reader.records(&header) {
		if err != nil {
			break
		}
		r := log.Record{Key: record.Key, Value: record.Value}
		if t := header.FirstTimestamp + record.TimestampDelta64; t != noTimestamp {
			r.Timestamp = time.UnixMilli(t)
		}
		for _, h := range record.Headers {
			r.Headers = append(r.Headers, log.Header{Key: strings.Clone(h.Key), Value: h.Value})
		}
		records = append(records, r)
	}
	return records
}

// IsZstd reports whether a batch is compressed with zstd, which old versions of the protocol cannot carry.
func IsZstd(header *kmsg.RecordBatch) bool { return header.Attributes&codecBits == codecZstd }

// IsTransactional reports whether a batch is part of a transaction.
func IsTransactional(header *kmsg.RecordBatch) bool { return header.Attributes&transactionalBit != 0 }

// None stands in for a batch that goes to no topic.
var None = log.NewSizedBatch(0, 1, 0)
