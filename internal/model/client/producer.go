package client

import (
	"errors"
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// The defaults of settings that the producer does not vary.
const (
	batchSize      = 16 << 10    // batch.size
	maxRequestSize = 1 << 20     // max.request.size
	sendBuffer     = 128 << 10   // send.buffer.bytes
	maxBlock       = time.Minute // max.block.ms
	recordOverhead = 10          // about what a record takes in the buffer besides its key and value
)

// ErrBufferFull is the answer to records that would take a producer over buffer.memory.
var ErrBufferFull = errors.New("the producer's buffer is full")

// ProducerConfig describes a background producer.
type ProducerConfig struct {
	kafka.ProducerConfig
	Topic string
	// Partitions is where the load goes, in turn. Nil is all that the producer knows of,
	// which at first is TopicPartitions.
	Partitions      []int32
	TopicPartitions int
	// Burst is the records that the load hands over at a time.
	Burst Payload
}

// Producer is Kafka's Java producer, and an application that feeds it at a steady rate.
//
// This file is the accumulator, which gathers records into batches. The sender is
// in sender.go, idempotence in sequence.go and the application in load.go.
type Producer struct {
	*router
	config ProducerConfig
	acks   ack.Level
	source int32

	partitions map[int32]*outbox
	active     []*outbox // those that hold a batch
	buffered   int64     // bytes in all batches
	identity   identity
	txn        *Transactor // or nil
	failure    kafka.Error // of the last batch that failed

	load     load
	alarm    node.Timer // for the next backoff or expiry
	turn     int        // which partition the sender looks at first
	drafts   []*peer
	stopping bool
	flushes  []flush
	accepted int64 // batches so far, which numbers them

	spareBatches  []*batch
	spareRequests []*produceRequest
}

// outbox is what a producer holds for one partition.
type outbox struct {
	tp       kafka.TopicPartition
	source   Source
	queued   fifo.Queue[*batch]
	inFlight []*batch
	active   bool
	sequences
}

// batch is records from when a producer accepts them until their outcome.
type batch struct {
	outbox  *outbox
	number  int64
	payload Payload
	bytes   int64
	created time.Duration

	// A batch takes more records until it is first sent, which seals it.
	sealed *log.Batch
	name   event.Batch

	attempts int
	sentTo   leader
	retryAt  time.Duration // after a failed attempt
	ended    bool          // it expired in flight, so its answer is ignored
	doubted  bool          // an attempt that failed may be in the log, or on its way

	stamp     log.Producer // zero until an idempotent producer first sends it
	restamped bool         // stamp has changed since the last attempt
}

// flush waits for the batches up to a number, of which left remain.
type flush struct {
	upTo, left int64
	done       func()
}

// StartProducer starts a producer, whose load is off until [Producer.SetRate].
func (n *Node) StartProducer(config ProducerConfig) *Producer { return n.startProducer(n.env, config) }

func (n *Node) startProducer(env node.Env, config ProducerConfig) *Producer {
	p := n.newProducer(env, config)
	if config.Idempotence {
		p.identity.id = n.NewProducerID()
	}
	p.refresh()
	return p
}

func (n *Node) newProducer(env node.Env, config ProducerConfig) *Producer {
	n.lastSource++
	p := &Producer{config: config, source: n.lastSource, partitions: map[int32]*outbox{}}
	p.acks, _ = ack.FromWire(config.Acks) // the settings have been checked
	limits := routerConfig{
		topic: config.Topic, maxInFlight: config.MaxInFlight, requestTimeout: config.RequestTimeout,
		retryBackoff: config.RetryBackoff, metadataMaxAge: config.MetadataMaxAge, wake: p.send,
	}
	if !n.profile.Has(rule.ProducerRequestTimeout) {
		limits.requestTimeout = kafka.Never
	}
	if config.Idempotence && !n.profile.Has(rule.PipelinedIdempotence) {
		limits.maxInFlight = 1
	}
	p.router = newRouter(n, env, limits)
	p.alarm = env.NewTimer(p.send)
	p.load.timer = env.NewTimer(p.tick)
	return p
}

// Send hands the producer records, which it keeps.
func (p *Producer) Send(partition int32, payload Payload) error {
	if !p.fits(payload) {
		return ErrBufferFull
	}
	p.accumulate(p.outbox(partition), payload)
	p.send()
	return nil
}

// Flush calls done once every record accepted so far has its outcome, which may be at once.
func (p *Producer) Flush(done func()) {
	f := flush{upTo: p.accepted, done: done}
	for _, o := range p.active {
		f.left += int64(o.queued.Len() + len(o.inFlight))
	}
	if f.left == 0 {
		done()
		return
	}
	p.flushes = append(p.flushes, f)
}

// Stop ends the load, and closes the producer once what it holds has its outcome.
func (p *Producer) Stop() {
	p.stopping = true
	p.SetRate(0)
	p.send()
}

// Stopped reports whether Stop has been called.
func (p *Producer) Stopped() bool { return p.stopping }

func bufferBytes(payload Payload) int64 { return payload.Bytes() + int64(payload.Len())*recordOverhead }

// fits lets an empty buffer take anything, so that the broker is the one to refuse a huge batch.
func (p *Producer) fits(payload Payload) bool {
	return p.buffered == 0 || p.buffered+bufferBytes(payload) <= p.config.BufferMemory
}

func (p *Producer) outbox(partition int32) *outbox {
	o := p.partitions[partition]
	if o == nil {
		o = &outbox{tp: kafka.TopicPartition{Topic: p.topic, Partition: partition}, source: Source{ID: p.source}}
		p.partitions[partition] = o
	}
	return o
}

// accumulate adds records to the partition's last batch while that is still waiting
// and has room. So batches grow just when the broker cannot keep up with small ones.
func (p *Producer) accumulate(o *outbox, payload Payload) {
	bytes := bufferBytes(payload)
	p.buffered += bytes
	if n := o.queued.Len(); n > 0 {
		last := *o.queued.At(n - 1)
		alike := (last.payload.Records == nil) == (payload.Records == nil) && last.payload.Traits.Same(payload.Traits)
		if last.sealed == nil && alike && last.bytes+bytes <= batchSize {
			last.payload.Records = append(last.payload.Records, payload.Records...)
			last.payload.Count += payload.Count
			last.bytes += bytes
			return
		}
	}
	p.accepted++
	b := reuse(&p.spareBatches)
	*b = batch{outbox: o, number: p.accepted, payload: payload, bytes: bytes, created: p.env.Now(), sentTo: noLeader}
	o.queued.Push(b)
	if !o.active {
		o.active, p.active = true, append(p.active, o)
	}
}

// seal fixes a batch's records and gives them their ids.
func (p *Producer) seal(b *batch) {
	if b.sealed != nil {
		return
	}
	count := b.payload.Len()
	b.name = event.Batch{
		Partition: b.outbox.tp, First: b.outbox.source.Take(count), Count: count,
		Acks: p.acks, Idempotent: p.config.Idempotence,
	}
	b.sealed = b.payload.batch(b.name.First)
	*b.sealed = *b.sealed.WithProducer(b.stamp) // nobody shares it yet, so this allocates nothing
	if p.txn == nil {
		p.emitSent(b.name, b.sealed)
		return
	}
	b.sealed = b.sealed.WithTransaction()
	p.emitSent(b.name, b.sealed)
	p.env.Emit(&event.TxnSent{TxnProducer: p.txn.name(), Batch: b.name})
}

// release takes a batch that has its outcome out of the buffer.
func (p *Producer) release(b *batch) {
	b.ended = true
	p.buffered -= b.bytes
	p.flushes = slices.DeleteFunc(p.flushes, func(f flush) bool {
		if f.left == 1 && b.number <= f.upTo {
			f.done()
			return true
		}
		return false
	})
	for i := range p.flushes {
		if b.number <= p.flushes[i].upTo {
			p.flushes[i].left--
		}
	}
}

// reuse takes a spare value, or makes one.
func reuse[T any](spare *[]*T) *T {
	n := len(*spare)
	if n == 0 {
		return new(T)
	}
	value := (*spare)[n-1]
	*spare = (*spare)[:n-1]
	return value
}

// removeBatch removes a batch from a short list.
func removeBatch(batches []*batch, b *batch) []*batch {
	if at := slices.Index(batches, b); at >= 0 {
		return slices.Delete(batches, at, at+1)
	}
	return batches
}
