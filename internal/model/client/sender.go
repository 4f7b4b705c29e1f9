package client

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// produceRequest is one batch from each of some partitions that share a leader.
type produceRequest struct {
	producer *Producer
	message  protocol.Produce
	batches  []*batch
	bytes    int
}

// send is one pass of Kafka's sender thread. It runs after everything that could let a batch go.
func (p *Producer) send() {
	if p.closed {
		return
	}
	now, next := p.env.Now(), kafka.Never
	for _, o := range p.active {
		next = min(next, p.expire(o, now))
		p.resolveSequence(o)
	}
	if p.txn != nil {
		defer p.txn.settle()
	}
	for more := p.txn == nil || !p.txn.step(); more; {
		more = p.sendRound(now)
	}
	p.active = slices.DeleteFunc(p.active, func(o *outbox) bool {
		if o.queued.Len() > 0 && (*o.queued.Front()).retryAt > now {
			next = min(next, (*o.queued.Front()).retryAt)
		}
		o.active = o.queued.Len()+len(o.inFlight) > 0
		return !o.active
	})
	switch {
	case len(p.active) > 0 && next < kafka.Never:
		p.alarm.Reset(next - now)
	case len(p.active) == 0 && p.stopping:
		p.alarm.Stop()
		p.close()
	default:
		p.alarm.Stop()
	}
}

// sendRound sends each broker that has room one request, and reports whether it sent any.
func (p *Producer) sendRound(now time.Duration) bool {
	p.turn++
	first := p.turn % max(len(p.active), 1)
	p.draft(p.active[first:], now)
	p.draft(p.active[:first], now)
	sent := len(p.drafts) > 0
	for _, peer := range p.drafts {
		p.sendDraft(peer)
	}
	p.drafts = p.drafts[:0]
	return sent
}

// draft takes the first batch of each of some partitions, if it can go.
func (p *Producer) draft(outboxes []*outbox, now time.Duration) {
	for _, o := range outboxes {
		if o.queued.Len() == 0 {
			continue
		}
		if to := p.leaderOf(o.tp); p.maySend(o, to, now) {
			if peer := p.ready(to.id); peer != nil {
				p.addToDraft(peer, o, to)
			}
		}
	}
}

func (p *Producer) maySend(o *outbox, to leader, now time.Duration) bool {
	b := *o.queued.Front()
	newLeader := p.profile.Has(rule.RetryBackoffGrows) && to.epoch > b.sentTo.epoch
	if b.retryAt > now && !newLeader {
		return false
	}
	if p.muted(o) || p.txn != nil && !p.txn.added[o.tp] {
		return false
	}
	return !p.config.Idempotence || o.inSequence(b, p.identity)
}

// muted reports whether a partition must wait for the batch that it has in flight.
func (p *Producer) muted(o *outbox) bool {
	return p.maxInFlight == 1 && len(o.inFlight) > 0 && p.profile.Has(rule.OneBatchInFlight)
}

func (p *Producer) addToDraft(peer *peer, o *outbox, to leader) {
	if peer.draft == nil {
		r := reuse(&p.spareRequests)
		r.producer, r.batches, r.bytes = p, r.batches[:0], 0
		r.message = protocol.Produce{Acks: p.acks, Timeout: p.config.RequestTimeout, Partitions: r.message.Partitions[:0]}
		if p.txn != nil {
			r.message.TransactionalID, r.message.V2 = p.txn.id, p.txn.v2
		}
		peer.draft, p.drafts = r, append(p.drafts, peer)
	} else if int64(peer.draft.bytes)+(*o.queued.Front()).bytes > maxRequestSize {
		return
	}
	b := o.queued.Pop()
	if p.config.Idempotence {
		o.stampNext(b, p.identity)
	}
	p.seal(b)
	if b.stamp != b.sealed.Producer() {
		b.sealed = b.sealed.WithProducer(b.stamp)
	}
	b.restamped = false
	b.attempts++
	b.sentTo = to
	o.inFlight = append(o.inFlight, b)

	r := peer.draft
	r.message.Partitions = append(r.message.Partitions, protocol.ProducePartition{Partition: o.tp, Batch: b.sealed})
	r.batches = append(r.batches, b)
	r.bytes += b.sealed.Size()
}

func (p *Producer) sendDraft(peer *peer) {
	r := peer.draft
	peer.draft = nil
	if p.acks != ack.None {
		peer.call(&r.message, p.requestTimeout, r)
		return
	}
	peer.write(&r.message)
	for _, b := range r.batches {
		b.outbox.inFlight = removeBatch(b.outbox.inFlight, b)
		p.release(b)
		p.spareBatches = append(p.spareBatches, b)
	}
	// Only TCP holds back a producer that expects no answers. A probe for each socket
	// buffer's worth stands in for it: a broker that stops reading fills the connection.
	if peer.unacked += r.bytes; peer.unacked >= sendBuffer {
		peer.unacked = 0
		p.probe(peer, func() {})
	}
}

func (r *produceRequest) finish(err kafka.Error) {
	p := r.producer
	if err != kafka.NoError {
		if !p.profile.Has(rule.ProducerNamesTimeouts) {
			err = kafka.ErrNetworkException
		}
		for _, b := range r.batches {
			p.answered(b, &protocol.ProducePartition{Err: err})
		}
		return // the router wakes the sender once every request on the connection has failed
	}
	for i, b := range r.batches {
		p.answered(b, &r.message.Partitions[i])
	}
	p.spareRequests = append(p.spareRequests, r)
	p.changed()
}

func (p *Producer) answered(b *batch, answer *protocol.ProducePartition) {
	if outdatesMetadata(answer.Err) {
		p.stale = true
	}
	if b.ended {
		return
	}
	o, retriesLeft := b.outbox, b.attempts <= p.config.Retries
	o.inFlight = removeBatch(o.inFlight, b)
	switch {
	case answer.Err == kafka.NoError || answer.Err == kafka.ErrDuplicateSequenceNumber:
		o.acknowledged(b, answer.Offset)
		p.emitAcked(b.name, b.sentTo.id, answer.Offset, b.created)
		p.release(b)
		p.spareBatches = append(p.spareBatches, b)
	case retriesLeft && p.env.Now()-b.created < p.config.DeliveryTimeout && p.worthRetrying(b, answer):
		p.retry(b, answer.Err)
	default:
		p.fail(b, answer.Err)
		p.skipSequence(b, answer.Err, retriesLeft && !answer.Err.Retriable())
	}
}

// retry puts a batch back at the front of its queue. Batches sent after it may
// succeed first, and several that fail together end up reversed: only sequence
// numbers keep a partition's order.
func (p *Producer) retry(b *batch, err kafka.Error) {
	p.env.Emit(&event.Retried{Batch: b.name, Broker: b.sentTo.id, Attempt: b.attempts, Err: err})
	b.doubted = b.doubted || !precedesAppend(err)
	pause := p.retryBackoff
	if p.profile.Has(rule.RetryBackoffGrows) {
		pause = p.growingBackoff(pause, b.attempts-1)
	}
	b.retryAt = p.env.Now() + max(pause, node.MinRetry)
	at := 0
	if p.config.Idempotence {
		for waiting := &b.outbox.queued; at < waiting.Len() && (*waiting.At(at)).number < b.number; {
			at++
		}
	}
	b.outbox.queued.Insert(at, b)
}

func (p *Producer) fail(b *batch, err kafka.Error) {
	if p.giveUp(b, err); p.txn != nil {
		p.txn.batchFailed(err)
	}
}

func (p *Producer) giveUp(b *batch, err kafka.Error) {
	p.failure = err
	p.seal(b)
	p.emitFailed(b.name, b.sentTo.id, err)
	p.release(b)
}

// expire fails a partition's batches that are out of time, and returns when the next will be.
func (p *Producer) expire(o *outbox, now time.Duration) time.Duration {
	next := kafka.Never
	if len(o.inFlight) > 0 && p.config.DeliveryTimeout < kafka.Never {
		o.inFlight = slices.DeleteFunc(o.inFlight, func(b *batch) bool {
			deadline := b.created + p.config.DeliveryTimeout
			if deadline > now {
				next = min(next, deadline)
				return false
			}
			p.timeOut(b)
			return true
		})
	}
	for o.queued.Len() > 0 {
		if deadline := p.queueDeadline(*o.queued.Front()); deadline > now {
			return min(next, deadline)
		}
		p.timeOut(o.queued.Pop())
	}
	return next
}

// queueDeadline returns when a waiting batch expires. Before delivery.timeout.ms
// each wait in the queue had request.timeout.ms, and before that no limit.
func (p *Producer) queueDeadline(b *batch) time.Duration {
	switch {
	case p.config.DeliveryTimeout < kafka.Never:
		return b.created + p.config.DeliveryTimeout
	case p.muted(b.outbox):
		return kafka.Never
	}
	return max(b.created, b.retryAt) + p.requestTimeout
}

func (p *Producer) timeOut(b *batch) {
	p.fail(b, kafka.ErrRequestTimedOut)
	b.outbox.expired(b)
}
