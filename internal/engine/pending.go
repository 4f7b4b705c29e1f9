package engine

import (
	"context"
	"sync/atomic"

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
	if produce.Batch > 0 && produce.Batch < len(produce.Records) {
		// The later batches are built after this call has returned.
		produce.Records = client.Payload{Records: produce.Records}.Clone().Records
	}
	p := c.newPending(to.Partition)
	if p.broker, _, err = c.startProduce(&p.call, to, produce); err != nil {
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

// recordProduce keeps a single produce, and returns its number. One that is like the last
// and has no content shares its call, so that a round trip still allocates only its batch.
func (c *Cluster) recordProduce(request *client.Produce) (number int) {
	j := &c.journal
	if j.produces++; j.dropped != nil {
		return j.produces - 1
	}
	if last := j.lastProduce; last.call == nil || !alike(&last.request, request) {
		own := *request
		if own.Payload = own.Payload.Clone(); own.Payload.Records != nil {
			j.bytes += own.Payload.Bytes()
		}
		j.lastProduce.request, j.lastProduce.call = own, func(fork *Cluster) error {
			p := fork.newPending(own.Partition)
			p.broker, fork.journal.replayed = own.Broker, append(fork.journal.replayed, p)
			fork.clients.Produce(&p.call, own)
			return nil
		}
	}
	c.record(j.lastProduce.call)
	return j.produces - 1
}

func alike(a, b *client.Produce) bool {
	return a.Payload.Records == nil && b.Payload.Records == nil && a.Payload.Count == b.Payload.Count && a.Payload.Size == b.Payload.Size &&
		a.Partition == b.Partition && a.Broker == b.Broker && a.Batch == b.Batch && a.Acks == b.Acks && a.Timeout == b.Timeout
}
