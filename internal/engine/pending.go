package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Pending is a produce that runs in the background. It has no exported field, because isrsim.Pending is defined as this type.
type Pending struct {
	cluster   *Cluster
	partition kafka.TopicPartition
	broker    kafka.BrokerID
	call      client.ProduceCall
	done      atomic.Bool
	waiters   []*driver.Signal // used only while the clients' node cannot run, or by it
}

func (c *Cluster) newPending(tp kafka.TopicPartition) *Pending {
	p := &Pending{cluster: c, partition: tp}
	p.call.Ended = func() {
		p.done.Store(true)
		for _, waiter := range p.waiters {
			waiter.Fire()
		}
	}
	return p
}

// ProduceAsync starts a [Cluster.Produce], and returns at once.
func (c *Cluster) ProduceAsync(to Target, produce Produce) (_ *Pending, err error) {
	p := c.newPending(to.Partition)
	if p.broker, _, err = c.startProduce(&p.call, to, &produce); err != nil {
		return nil, err
	}
	return p, nil
}

// Done reports whether the produce has ended.
func (p *Pending) Done() bool { return p.done.Load() }

// Wait returns how the produce went, once it has ended.
func (p *Pending) Wait(ctx context.Context) (Produced, error) {
	if !p.Done() {
		if err := p.await(ctx); err != nil {
			return notProduced, err
		}
	}
	return produced(p.partition, p.broker, p.call.Result)
}

func (p *Pending) await(ctx context.Context) error {
	c, ended := p.cluster, new(driver.Signal)
	if err := c.mayBlock(ctx); err != nil {
		return err
	}
	c.Inspect(func() {
		if p.waiters = append(p.waiters, ended); p.Done() {
			ended.Fire()
		}
	})
	return c.driver.BlockUntil(ctx, ended, kafka.Never)
}

// repeatable is a single produce without its records, which the journal keeps as the batches that were sent.
type repeatable struct {
	partition          kafka.TopicPartition
	broker             kafka.BrokerID
	count, size, batch int
	packed             int // how many of the journal's batches are its own
	acks               ack.Level
	timeout            time.Duration
	traits             *client.Traits
}

// sendProduce starts a single produce and keeps it, and returns its number. One that is like
// the last but for its records shares its call, so that a round trip allocates only its batch.
func (c *Cluster) sendProduce(call *client.ProduceCall, request *client.Produce) (number int) {
	j := &c.journal
	if j.produces++; j.dropped != nil {
		c.clients.Produce(call, request, nil)
		return j.produces - 1
	}
	before := len(j.batches)
	j.batches = c.clients.Produce(call, request, roomy(j.batches))
	r := repeatable{
		request.Partition, request.Broker, request.Payload.Len(), request.Payload.Size, request.Batch,
		len(j.batches) - before, request.Acks, request.Timeout, request.Payload.Traits,
	}
	if j.lastProduce.call == nil || j.lastProduce.repeatable != r {
		j.lastProduce.repeatable, j.lastProduce.call = r, r.repeat
	}
	number = j.produces - 1
	c.record(j.lastProduce.call)
	return number
}

func (r repeatable) repeat(fork *Cluster) error {
	j, p := &fork.journal, fork.newPending(r.partition)
	request := client.Produce{
		Partition: r.partition, Broker: r.broker, Payload: client.Payload{Count: r.count, Size: r.size, Traits: r.traits},
		Batch: r.batch, Acks: r.acks, Timeout: r.timeout, Packed: j.batches[:r.packed],
	}
	p.broker, j.replayed, j.batches = r.broker, append(j.replayed, p), j.batches[r.packed:]
	fork.clients.Produce(&p.call, &request, nil)
	return nil
}
