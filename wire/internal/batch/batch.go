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

func refusal(code *kerr.Error, why string) error { return fmt.Errorf("%s: %w", why, code) }

// whole returns the first batch, or nil if it is cut short.
func whole(wire []byte) ([]byte, error) {
	const leastLength = 14 // of a message in the oldest format
	if len(wire) < epochAt {
		return nil, nil
	}
	switch length := int(int32(binary.BigEndian.Uint32(wire[epochAt-4:]))); {
	case length < leastLength, len(wire) > magicAt && wire[magicAt] > magic:
		return nil, refusal(kerr.CorruptMessage, "this is no batch of any message format")
	case length <= len(wire)-epochAt:
		return wire[:epochAt+length], nil
	}
	return nil, nil
}

// Find returns the one batch that a producer may send for a partition, and its header. It makes the checks
// that any broker does, and as in Kafka it passes over a part of a second batch. Its errors wrap a [*kerr.Error].
func Find(records []byte) (wire []byte, header Header, err error) {
	wire, err = whole(records)
	switch {
	case err != nil:
	case wire == nil:
		err = refusal(kerr.InvalidRecord, "a partition needs a whole batch")
	case wire[magicAt] != magic:
		err = refusal(kerr.InvalidRecord, "only message format v2 is accepted")
	case header.ReadFrom(wire) != nil:
		err = refusal(kerr.CorruptMessage, "the batch is shorter than its header")
	default:
		var second []byte
		if second, err = whole(records[len(wire):]); second != nil {
			err = refusal(kerr.InvalidRecord, "a partition takes exactly one batch in a request")
		}
	}
	return wire, header, err
}

// Check makes a leader's checks of what [Find] has returned, and so reads every record. Its errors wrap a [*kerr.Error].
// It fills in the range of the timestamps, and as a leader does it mends what the batch says of them.
func (r *Reader) Check(wire []byte, header *Header) error {
	switch {
	case header.FirstOffset != 0:
		return refusal(kerr.InvalidRecord, "a producer's batch must begin at offset 0")
	case uint32(header.CRC) != crc32.Checksum(wire[checkedAt:], castagnoli):
		return refusal(kerr.CorruptMessage, "the batch does not match its CRC")
	case header.Attributes&controlBit != 0:
		return refusal(kerr.InvalidRecord, "only a broker writes a control batch")
	case IsTransactional(&header.RecordBatch) && header.ProducerID == 0:
		return refusal(kerr.InvalidRecord, "a transactional batch needs a producer id that a broker gave out")
	case header.NumRecords < 1 || header.LastOffsetDelta != header.NumRecords-1:
		return refusal(kerr.InvalidRecord, "a batch needs at least one record, and an offset for each")
	case header.ProducerID >= 0 && header.FirstSequence < 0:
		return refusal(kerr.InvalidRecord, "a batch with a producer id needs a sequence number")
	}
	if err := r.readAll(header); err != nil {
		return err
	}
	latest := max(header.Newest, noTimestamp)
	if header.Attributes&logAppendTimeBit != 0 { // every record then has the batch's own timestamp
		if latest, header.Oldest, header.Newest = header.MaxTimestamp, header.MaxTimestamp, header.MaxTimestamp; latest == noTimestamp {
			return refusal(kerr.InvalidTimestamp, "a producer cannot use the timestamp type LogAppendTime")
		}
	} else if latest == header.MaxTimestamp {
		return nil
	}
	wire[checkedAt+1] &^= logAppendTimeBit
	binary.BigEndian.PutUint64(wire[maxTimestampAt:], uint64(latest))
	Seal(wire)
	return header.ReadFrom(wire)
}

func (r *Reader) readAll(header *Header) error {
	var count int32
	header.Oldest, header.Newest = math.MaxInt64, math.MinInt64
	for record, err := range r.records(&header.RecordBatch) {
		if err != nil {
			return err
		}
		if t := header.FirstTimestamp + record.TimestampDelta64; t != noTimestamp {
			header.Oldest, header.Newest = min(header.Oldest, t), max(header.Newest, t)
		}
		if record.OffsetDelta != count && header.Attributes&codecBits != codecNone { // Kafka looks only at those of a compressed batch
			return refusal(kerr.InvalidRecord, "the records' offsets do not count up from 0")
		}
		count++
	}
	if count != header.NumRecords {
		return refusal(kerr.InvalidRecord, "the batch does not hold as many records as it says")
	}
	return nil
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

// StandIn returns one for a batch that is unsound. A leader asks about its transaction before it reads it.
func StandIn(header *kmsg.RecordBatch) *log.Batch {
	if !IsTransactional(header) || header.ProducerID <= 0 {
		return None
	}
	return None.WithProducer(log.Producer{ID: header.ProducerID, Epoch: header.ProducerEpoch, Sequence: header.FirstSequence}).WithTransaction()
}
