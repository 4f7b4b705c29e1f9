package isrsim

import (
	"context"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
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
}

// FetchResult is the answer to a [Fetch].
type FetchResult struct {
	// Records are all below the HW.
	Records      []Record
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
	// Key and Value are the caller's to keep. They are nil for a record that has only a size.
	Key, Value []byte
}

// Fetch reads committed records, with one request.
func (p *Partition) Fetch(ctx context.Context, fetch Fetch) (FetchResult, error) {
	answer, broker, err := p.cluster.engine().Fetch(ctx, p.to, engine.Fetch(fetch))
	if err != nil {
		return FetchResult{HW: -1, LogStart: -1, Broker: broker}, err
	}
	return FetchResult{Records: appendRecords(nil, answer.Entries, fetch.Offset), HW: answer.HW, LogStart: answer.LogStart, Broker: broker}, nil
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

// appendRecords unpacks batches, leaving out the records below an offset and those past the limit.
func appendRecords(records []Record, entries []log.Entry, from int64) []Record {
	for _, e := range entries {
		contents := e.Batch.Records()
		for i := max(from-e.Offset, 0); e.Offset+i < e.End() && len(records) < limit.Unpacked; i++ {
			r := Record{Offset: e.Offset + i, Epoch: e.Epoch, Time: e.Time, ID: e.Batch.First() + kafka.RecordID(i)}
			if int(i) < len(contents) {
				r.Key, r.Value = contents[i].Key, contents[i].Value
			}
			records = append(records, r)
		}
	}
	return records
}
