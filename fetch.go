package isrsim

import (
	"context"
	"slices"
	"time"
	"unsafe"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Fetch is one read by a consumer. The zero Fetch returns at once with what there is from offset 0.
type Fetch struct {
	Offset int64
	// MaxBytes limits the answer. Zero is 1 MiB. An answer also ends with its segment, and at 5,000,000 records.
	MaxBytes int
	// MaxWait is how long the broker waits for a record to be committed, if it has none to give.
	MaxWait time.Duration
	// ReadCommitted is isolation.level=read_committed: the fetch stops at the first open transaction, and leaves out aborted records.
	ReadCommitted bool
}

// FetchResult is the answer to a [Fetch].
type FetchResult struct {
	// Records are all below the HW. Their offsets have gaps where compaction or a transaction's marker has left one.
	Records []Record
	// Next is the offset to fetch next. It can be higher although there are no Records, if it has passed only such a gap.
	Next         int64
	HW, LogStart int64
	// Broker is who was asked.
	Broker kafka.BrokerID
}

// Record is a record at its place in a log.
type Record struct {
	Offset int64
	// Epoch is the leader epoch in which it was appended, and Time is when.
	Epoch int32
	Time  time.Duration
	// ID is the same in every copy of the record, duplicates included.
	ID kafka.RecordID
	// Key, Value and Headers are the caller's to keep. A record that has only a size has no Value.
	Key, Value []byte
	Headers    []log.Header
	// Tombstone is set if the record was written with a key and a nil Value.
	Tombstone bool
	// Timestamp is the one that its producer gave it. It is zero if there was none, or if
	// the topic has message.timestamp.type=LogAppendTime. Then Time is its timestamp.
	Timestamp time.Time
}

// Fetch reads committed records, with one request.
func (p *Partition) Fetch(ctx context.Context, fetch Fetch) (FetchResult, error) {
	answer, broker, err := p.cluster.engine().Fetch(ctx, p.to, engine.Fetch(fetch))
	var records []Record
	if err == nil {
		records, err = unpack(fetch.Offset, slices.Collect(answer.Delivered()))
	}
	if err != nil {
		return FetchResult{HW: -1, LogStart: -1, Broker: broker}, err
	}
	result := FetchResult{Records: records, Next: fetch.Offset, HW: answer.HW, LogStart: answer.LogStart, Broker: broker}
	if n := len(result.Records); n == limit.Unpacked {
		result.Next = result.Records[n-1].Offset + 1
	} else if n := len(answer.Entries); n > 0 {
		result.Next = answer.Entries[n-1].End()
	}
	return result, nil
}

// LatestOffset asks for the end of the partition, which for a client is the HW.
// Before Kafka 2.2 a new leader may name a lower one than the last leader did.
func (p *Partition) LatestOffset(ctx context.Context) (int64, error) {
	return p.cluster.engine().ListOffset(ctx, p.to, protocol.Latest)
}

// EarliestOffset asks for the first offset that retention has left.
func (p *Partition) EarliestOffset(ctx context.Context) (int64, error) {
	return p.cluster.engine().ListOffset(ctx, p.to, protocol.Earliest)
}

// DeleteRecords deletes the records before an offset, or before the HW if that is -1. It returns the low
// watermark, the lowest log start among the live replicas, once that has reached the offset. If that takes over
// 30 seconds the error is [kafka.ErrRequestTimedOut], and the leader has deleted the records all the same.
// A topic that is only compacted refuses with [kafka.ErrPolicyViolation].
func (p *Partition) DeleteRecords(ctx context.Context, before int64) (lowWatermark int64, err error) {
	return p.cluster.engine().DeleteRecords(ctx, p.to, before)
}

// unpack is appendRecords for some lists of batches, if the machine has room for the copies.
func unpack(from int64, lists ...[]log.Entry) ([]Record, error) {
	var count, bytes, largest int64
	for _, entries := range lists {
		for _, e := range entries {
			if count < limit.Unpacked && !e.Batch.Sized() {
				bytes += int64(e.Batch.Size())
				largest = max(largest, int64(e.Batch.Len())) // a batch is decoded whole
			}
			count += max(min(int64(e.Batch.Len()), e.End()-from), 0)
		}
	}
	count = min(count, limit.Unpacked)
	if err := memory.Before(bytes + count*int64(unsafe.Sizeof(Record{})) + largest*int64(unsafe.Sizeof(log.Record{}))); err != nil {
		return nil, engine.Invalid("%w: fetch fewer bytes at a time", err)
	}
	records := slices.Grow([]Record(nil), int(count))
	for _, entries := range lists {
		records = appendRecords(records, entries, from)
	}
	return records, nil
}

// appendRecords unpacks batches, leaving out markers, the records below an offset and those past the limit.
func appendRecords(records []Record, entries []log.Entry, from int64) []Record {
	for _, e := range entries {
		if _, marker := e.Batch.Marker(); marker {
			continue
		}
		for offset, r := range e.RecordsFrom(from) {
			if len(records) == limit.Unpacked {
				return records
			}
			records = append(records, Record{
				Offset: offset, Epoch: e.Epoch, Time: e.Time, ID: e.Batch.First() + kafka.RecordID(offset-e.Offset),
				Key: r.Key, Value: r.Value, Headers: r.Headers, Timestamp: r.Timestamp,
				Tombstone: r.Key != nil && r.Value == nil && !e.Batch.Sized(),
			})
		}
	}
	return records
}
