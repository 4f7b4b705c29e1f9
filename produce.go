package isrsim

import (
	"context"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Produce is records to write. The zero Produce is one record of 100 bytes, with acks=all.
type Produce struct {
	// Records are copied. As with a real client, the topic's bounds hold a record's Timestamp
	// against time.Now(), whatever the cluster's clock shows, and retention counts from the append.
	Records []log.Record
	// Without Records, Count records are sent that have a Size but no content, and so
	// take next to no memory. Zero is 1, and 100 bytes.
	Count, Size int
	// Batch is the records in one request. Zero is all of them.
	Batch int
	Acks  ack.Level
	// Timeout is how long the broker waits for its followers, for each request. Zero is
	// 30 seconds. The client gives up on a silent broker a second later.
	Timeout time.Duration
	// Keys gives records without content so many distinct keys in turn, from "key-000000" up.
	// Zero is 100 on a compacted topic, and no keys on any other.
	Keys int
	// Skew is how far the producer's clock is ahead of the brokers', or behind if negative.
	// It moves the timestamps of records that have none of their own, and retention goes by those.
	Skew time.Duration
}

// ProduceResult is how a [Produce] went. It is valid with one of Kafka's errors too.
type ProduceResult struct {
	// Offset is the first record's, or -1 if that was not acknowledged.
	Offset int64
	// Sent and Acked count records. One that was sent and not acknowledged may still be in the log.
	Sent, Acked int
	// Broker is where the records went, or [kafka.NoBroker].
	Broker kafka.BrokerID
	// Latency is the time that all the requests took.
	Latency time.Duration
}

// Values returns records that have these values and no keys.
func Values(values ...string) []log.Record {
	records := make([]log.Record, len(values))
	for i, value := range values {
		records[i].Value = []byte(value)
	}
	return records
}

// Produce sends records one request at a time, and returns at the last answer or the
// first failure. With [ack.None] it returns once they are sent. Without a leader it
// fails at once with [kafka.ErrLeaderNotAvailable].
//
// If ctx ends first, the request in flight runs its course and no more are sent.
func (p *Partition) Produce(ctx context.Context, produce Produce) (ProduceResult, error) {
	result, err := p.cluster.engine().Produce(ctx, p.to, engine.Produce(produce))
	return ProduceResult(result), err
}

// Pending is a produce that runs in the background.
type Pending engine.Pending

// ProduceAsync starts a [Partition.Produce] on a connection of its own, and returns at
// once. Its error is for bad input: what Kafka answers comes from [Pending.Wait].
func (p *Partition) ProduceAsync(produce Produce) (*Pending, error) {
	pending, err := p.cluster.engine().ProduceAsync(p.to, engine.Produce(produce))
	return (*Pending)(pending), err
}

// Done reports whether the produce has ended, so that [Pending.Wait] returns at once.
func (p *Pending) Done() bool { return (*engine.Pending)(p).Done() }

// Wait returns how the produce went, once it has ended. It may be called any number of times.
func (p *Pending) Wait(ctx context.Context) (ProduceResult, error) {
	result, err := (*engine.Pending)(p).Wait(ctx)
	return ProduceResult(result), err
}
