package isrsim

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

const defaultFetchBytes = 1 << 20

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
	result := FetchResult{HW: -1, LogStart: -1, Broker: kafka.NoBroker}
	answer, err := ask(ctx, p.cluster, func(_ *driver.World, done func(protocol.FetchPartition)) (err error) {
		if err = fetch.check(); err != nil {
			return err
		}
		if result.Broker, err = p.readTarget("fetch from"); err == nil {
			maxBytes := cmp.Or(fetch.MaxBytes, defaultFetchBytes)
			p.cluster.clients.Fetch(result.Broker, p.id, fetch.Offset, maxBytes, fetch.MaxWait, defaultTimeout, done)
		}
		return err
	})
	if err = cmp.Or(err, p.refusal("fetch from", result.Broker, answer.Err)); err != nil {
		return result, err
	}
	result.Records = appendRecords(nil, answer.Entries, fetch.Offset)
	result.HW, result.LogStart = answer.HW, answer.LogStart
	return result, nil
}

func (f Fetch) check() error {
	switch {
	case f.Offset < 0:
		return invalid("a fetch's offset must be 0 or more, not %d", f.Offset)
	case f.MaxBytes < 0 || f.MaxBytes > math.MaxInt32:
		return invalid("a fetch's max bytes must be from 0 to %d, not %d", math.MaxInt32, f.MaxBytes)
	}
	return checkDuration("a fetch's max wait", f.MaxWait)
}

// LatestOffset asks for the end of the partition, which for a client is the HW.
// Before Kafka 2.2 a new leader may name a lower one than the last leader did.
func (p *Partition) LatestOffset(ctx context.Context) (int64, error) {
	return p.listOffset(ctx, "ask for the latest offset of", protocol.Latest)
}

// EarliestOffset asks for the first offset that retention has left.
func (p *Partition) EarliestOffset(ctx context.Context) (int64, error) {
	return p.listOffset(ctx, "ask for the earliest offset of", protocol.Earliest)
}

func (p *Partition) listOffset(ctx context.Context, action string, at time.Duration) (int64, error) {
	type listed struct {
		offset int64
		err    error
	}
	answer, err := ask(ctx, p.cluster, func(_ *driver.World, done func(listed)) error {
		broker, err := p.readTarget(action)
		if err == nil {
			p.cluster.clients.ListOffset(broker, p.id, at, defaultTimeout, func(offset int64, code kafka.Error) {
				done(listed{offset, p.refusal(action, broker, code)})
			})
		}
		return err
	})
	if err != nil {
		return -1, err
	}
	return answer.offset, answer.err
}

// readTarget is target for a request that leaves no trace if there is no leader.
func (p *Partition) readTarget(action string) (kafka.BrokerID, error) {
	broker, err := p.target()
	if err == nil && broker == kafka.NoBroker {
		err = p.refusal(action, broker, kafka.ErrLeaderNotAvailable)
	}
	return broker, err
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
