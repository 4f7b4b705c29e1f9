package batch

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/log"
)

// Append appends a log's entry as a consumer gets it. A real client's batch keeps its bytes until
// a cleaner has been at it. Any other is written out, with the cluster's clock counted from started.
func Append(to []byte, e log.Entry, started time.Time) []byte {
	at, wire := len(to), e.Batch.Wire()
	if wire != nil && e.Batch.Intact() {
		to = append(to, wire...)
	} else {
		to = appendRecords(to, e, started)
	}
	written := to[at:]
	if e.Batch.LogAppendTime() { // a consumer then takes the largest timestamp for every record's
		written[checkedAt+1] |= logAppendTimeBit
		binary.BigEndian.PutUint64(written[maxTimestampAt:], uint64(entryTimestamp(e, started)))
		Seal(written)
	}
	binary.BigEndian.PutUint64(written, uint64(e.Offset))
	binary.BigEndian.PutUint32(written[epochAt:], uint32(e.Epoch))
	return to
}

// appendRecords keeps the batch's first and last offset, whichever records it has left.
func appendRecords(to []byte, e log.Entry, started time.Time) []byte {
	b, shared := e.Batch, entryTimestamp(e, started)
	header := kmsg.RecordBatch{
		Magic: magic, LastOffsetDelta: int32(b.Count() - 1),
		FirstTimestamp: noTimestamp, MaxTimestamp: shared, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
	}
	if p := b.Producer(); p.ID > 0 {
		header.ProducerID, header.ProducerEpoch, header.FirstSequence = p.ID, p.Epoch, p.Sequence
	}
	var filler []byte
	if b.Sized() {
		filler = bytes.Repeat([]byte{'x'}, b.ValueSize())
	}
	for offset, r := range e.Records() {
		t := timestamp(&r, shared)
		if header.NumRecords++; header.NumRecords == 1 {
			header.FirstTimestamp, header.MaxTimestamp = t, t
		}
		header.MaxTimestamp = max(header.MaxTimestamp, t)
		record := kmsg.Record{OffsetDelta: int32(offset - e.Offset), TimestampDelta64: t - header.FirstTimestamp, Key: r.Key, Value: r.Value}
		if filler != nil {
			record.Value = filler
		}
		for _, h := range r.Headers {
			record.Headers = append(record.Headers, kmsg.Header(h))
		}
		record.Length = int32(size(&record))
		header.Records = record.AppendTo(header.Records)
	}
	if wire := b.Wire(); wire != nil && header.NumRecords > 0 {
		header.Attributes = int16(wire[checkedAt+1] & codecBits)
		header.Records = compress(header.Attributes, header.Records)
	}
	if b.Transactional() {
		header.Attributes |= transactionalBit
	}
	if _, ok := b.Marker(); ok {
		header.Attributes |= controlBit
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

// entryTimestamp returns the timestamp of an entry's records that have none of their own.
func entryTimestamp(e log.Entry, started time.Time) int64 {
	if e.Batch.Wire() != nil && !e.Batch.LogAppendTime() {
		return noTimestamp
	}
	return started.Add(e.Timestamp()).UnixMilli()
}

func timestamp(r *log.Record, otherwise int64) int64 {
	if r.Timestamp.IsZero() {
		return otherwise
	}
	return r.Timestamp.UnixMilli()
}

// Timestamps yields the offset and the timestamp of an entry's records from an offset on, as a
// consumer gets them. Those of a sized batch share one, so only the first is given.
func Timestamps(e log.Entry, from int64, started time.Time) iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		for offset, r := range e.RecordsFrom(from) {
			if !yield(offset, timestamp(&r, entryTimestamp(e, started))) || e.Batch.Sized() {
				return
			}
		}
	}
}
