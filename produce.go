package isrsim

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

const (
	defaultSize    = 100
	defaultTimeout = 30 * time.Second
)

// Produce is records to write. The zero Produce is one record of 100 bytes, with acks=all.
type Produce struct {
	// Records are copied.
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

// produceCall is a blocking produce.
type produceCall struct {
	client.ProduceCall
	ended driver.Signal
}

// produceCalls keeps the calls that have ended, so that a round trip allocates only its batch.
type produceCalls struct {
	mu   sync.Mutex
	idle []*produceCall
}

func (p *produceCalls) get() (call *produceCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		call, p.idle = p.idle[last], p.idle[:last]
		return call
	}
	call = &produceCall{}
	call.Ended = call.ended.Fire
	return call
}

func (p *produceCalls) put(call *produceCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, call)
}

var notProduced = ProduceResult{Offset: -1, Broker: kafka.NoBroker}

// Produce sends records one request at a time, and returns at the last answer or the
// first failure. With [ack.None] it returns once they are sent. Without a leader it
// fails at once with [kafka.ErrLeaderNotAvailable].
//
// If ctx ends first, the request in flight runs its course and no more are sent.
func (p *Partition) Produce(ctx context.Context, produce Produce) (ProduceResult, error) {
	c := p.cluster
	if err := c.mayBlock(ctx); err != nil {
		return notProduced, err
	}
	call := c.produces.get()
	broker, err := p.startProduce(&call.ProduceCall, produce)
	if err != nil {
		return notProduced, err
	}
	if err := c.driver.Await(ctx, &call.ended, kafka.Never); err != nil {
		c.inspect(func(*driver.World) { call.Abandon() })
		return notProduced, err
	}
	defer c.produces.put(call)
	return p.produced(broker, call.Result)
}

func (p *Partition) startProduce(call *client.ProduceCall, produce Produce) (broker kafka.BrokerID, err error) {
	err = p.cluster.do(func(*driver.World) error {
		request, err := produce.request()
		if err != nil {
			return err
		}
		if broker, err = p.target(); err == nil {
			request.Partition, request.Broker = p.id, broker
			p.cluster.clients.Produce(call, request)
		}
		return err
	})
	return broker, err
}

func (p *Partition) produced(broker kafka.BrokerID, r client.Produced) (ProduceResult, error) {
	result := ProduceResult{Offset: r.Offset, Sent: r.Sent, Acked: r.Acked, Broker: broker, Latency: r.Latency}
	return result, p.refusal("produce to", broker, r.Err)
}

func (p Produce) request() (client.Produce, error) {
	payload := client.Payload{Records: p.Records, Count: cmp.Or(p.Count, 1), Size: cmp.Or(p.Size, defaultSize)}
	batch := min(cmp.Or(p.Batch, payload.Len()), payload.Len())
	err := checkDuration("timeout", p.Timeout)
	switch {
	case p.Records != nil && (p.Count != 0 || p.Size != 0):
		err = invalid("give a produce either its records, or their count and size")
	case payload.Len() < 1 || payload.Len() > limit.Records:
		err = invalid("count must be from 1 to %d records, not %d", limit.Records, payload.Len())
	case !p.Acks.Valid():
		err = invalid("acks must be ack.All, ack.Leader or ack.None, not %d", int(p.Acks))
	case err == nil:
		err = checkBatch(payload, batch)
	}
	return client.Produce{Payload: payload, Batch: batch, Acks: p.Acks, Timeout: cmp.Or(p.Timeout, defaultTimeout)}, err
}

func checkBatch(payload client.Payload, batch int) error {
	size := payload.Size
	if payload.Records != nil {
		size = int(payload.Bytes() / int64(payload.Len()))
	}
	if err := limit.CheckBatch(batch, size); err != nil {
		return asInvalid(err)
	}
	return asInvalid(limit.CheckProduce(payload.Len(), batch))
}

// Pending is a produce that runs in the background.
type Pending struct {
	partition *Partition
	call      client.ProduceCall
	broker    kafka.BrokerID
	done      atomic.Bool
	waiters   []func(struct{}) // used only while the clients' node cannot run, or by it
}

// ProduceAsync starts a [Partition.Produce] on a connection of its own, and returns at
// once. Its error is for bad input: what Kafka answers comes from [Pending.Wait].
func (p *Partition) ProduceAsync(produce Produce) (*Pending, error) {
	if produce.Batch > 0 && produce.Batch < len(produce.Records) {
		// The later batches are built after this call has returned.
		produce.Records = client.Payload{Records: produce.Records}.Clone().Records
	}
	pending := &Pending{partition: p}
	pending.call.Ended = func() {
		pending.done.Store(true)
		for _, wake := range pending.waiters {
			wake(struct{}{})
		}
	}
	var err error
	if pending.broker, err = p.startProduce(&pending.call, produce); err != nil {
		return nil, err
	}
	return pending, nil
}

// Done reports whether the produce has ended, so that [Pending.Wait] returns at once.
func (p *Pending) Done() bool { return p.done.Load() }

// Wait returns how the produce went, once it has ended. It may be called any number of times.
func (p *Pending) Wait(ctx context.Context) (ProduceResult, error) {
	if !p.Done() {
		_, err := ask(ctx, p.partition.cluster, func(_ *driver.World, wake func(struct{})) error {
			if p.Done() {
				wake(struct{}{})
			}
			p.waiters = append(p.waiters, wake)
			return nil
		})
		if err != nil {
			return notProduced, err
		}
	}
	return p.partition.produced(p.broker, p.call.Result)
}
