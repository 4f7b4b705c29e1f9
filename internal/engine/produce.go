package engine

import (
	"cmp"
	"context"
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

// Target is where a single request goes: to the leader that the store names, unless Via is set.
type Target struct {
	Partition kafka.TopicPartition
	Via       *kafka.BrokerID
}

// brokerOf returns [kafka.NoBroker] if the request is for a leader and there is none.
func (c *Cluster) brokerOf(to Target) (kafka.BrokerID, error) {
	state, err := c.Partition(to.Partition)
	switch {
	case err != nil:
		return kafka.NoBroker, err
	case to.Via == nil:
		return state.Leader, nil
	}
	_, err = c.Machine(*to.Via)
	return *to.Via, err
}

// Produce has the fields of isrsim.Produce.
type Produce struct {
	Records     []log.Record
	Count, Size int
	Batch       int
	Acks        ack.Level
	Timeout     time.Duration
	Keys        int
	Skew        time.Duration
}

// Produced has the fields of isrsim.ProduceResult.
type Produced struct {
	Offset      int64
	Sent, Acked int
	Broker      kafka.BrokerID
	Latency     time.Duration
}

var notProduced = Produced{Offset: -1, Broker: kafka.NoBroker}

// Produce sends records, and returns at the last answer or the first failure. The way goes on in [client.Node.Produce].
func (c *Cluster) Produce(ctx context.Context, to Target, produce Produce) (Produced, error) {
	if err := c.mayBlock(ctx); err != nil {
		return notProduced, err
	}
	call := c.takeCall()
	broker, number, err := c.startProduce(&call.ProduceCall, to, &produce)
	if err != nil {
		return notProduced, err
	}
	if err := c.driver.BlockUntil(ctx, &call.ended, kafka.Never); err != nil {
		c.Inspect(func() {
			call.Abandon()
			c.record(func(fork *Cluster) error {
				fork.journal.replayed[number].call.Abandon()
				return nil
			})
		})
		return notProduced, err
	}
	defer c.spareCall.Store(call)
	return produced(to.Partition, broker, call.Result)
}

// startProduce also returns how many single produces came before this one, by which a fork knows it.
func (c *Cluster) startProduce(call *client.ProduceCall, to Target, produce *Produce) (broker kafka.BrokerID, number int, err error) {
	err = c.Look(func() error {
		var request client.Produce
		bytes, err := produce.fill(&request)
		if err == nil {
			err = c.describe(&request.Payload, to.Partition.Topic, produce.Keys, produce.Skew)
		}
		if err != nil {
			return err
		}
		if broker, err = c.brokerOf(to); err == nil {
			request.Partition, request.Broker = to.Partition, broker
			c.journal.bytes += bytes
			number = c.sendProduce(call, &request)
		}
		return err
	})
	return broker, number, err
}

func produced(tp kafka.TopicPartition, broker kafka.BrokerID, r client.Produced) (Produced, error) {
	result := Produced{Offset: r.Offset, Sent: r.Sent, Acked: r.Acked, Broker: broker, Latency: r.Latency}
	return result, Refusal("produce to", tp, broker, r.Err)
}

// fill checks a produce and gives it its defaults. It returns the size of its real keys and values.
func (p *Produce) fill(request *client.Produce) (bytes int64, err error) {
	request.Payload = client.Payload{Records: p.Records, Count: cmp.Or(p.Count, 1), Size: cmp.Or(p.Size, defaultSize)}
	count, size := request.Payload.Len(), request.Payload.Size
	request.Batch, request.Acks, request.Timeout = min(cmp.Or(p.Batch, count), count), p.Acks, cmp.Or(p.Timeout, defaultTimeout)
	switch {
	case p.Records != nil && (p.Count != 0 || p.Size != 0):
		return 0, Invalid("give a produce either its records, or their count and size")
	case count < 1 || count > limit.Records:
		return 0, Invalid("count must be from 1 to %d records, not %d", limit.Records, count)
	case !p.Acks.Valid():
		return 0, Invalid("acks must be ack.All, ack.Leader or ack.None, not %d", int(p.Acks))
	case p.Records != nil:
		bytes = request.Payload.Bytes()
		size = int(bytes / int64(count))
		if err := needMemory(bytes); err != nil {
			return 0, err
		}
	}
	if err := checkDuration("timeout", p.Timeout); err != nil {
		return 0, err
	}
	return bytes, checkBatches(count, request.Batch, size)
}

// checkBatches checks so many records of a mean size, sent in batches of so many.
func checkBatches(count, batch, size int) error {
	if err := limit.CheckBatch(batch, size); err != nil {
		return asInvalid(err)
	}
	return asInvalid(limit.CheckProduce(count, batch))
}

// produceCall is a blocking produce.
type produceCall struct {
	client.ProduceCall
	ended driver.Signal
}

// takeCall reuses the last call that has ended, so that a round trip allocates only its batch.
func (c *Cluster) takeCall() *produceCall {
	call := c.spareCall.Swap(nil)
	if call == nil {
		call = &produceCall{}
		call.Ended = call.ended.Fire
	}
	return call
}
