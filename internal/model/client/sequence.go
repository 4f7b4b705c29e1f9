package client

import (
	"math"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// identity is an idempotent producer's id and epoch.
type identity struct {
	id    int64
	epoch int16
}

// sequences is an idempotent producer's numbering of one partition's records, as
// Kafka's TransactionManager keeps it.
type sequences struct {
	identity    identity // under which they count
	next        int32    // of the next new batch
	confirmed   int32    // the one after the last acknowledged record
	ackedOffset int64    // of that record
	numbered    []*batch // those with a sequence and no outcome, in order
	// unresolved means that a batch expired, and may or may not be in the log.
	unresolved   bool
	afterExpired int32
}

// advance adds to a sequence, which wraps to 0.
func advance(sequence int32, count int) int32 { return (sequence + int32(count)) & math.MaxInt32 }

// inSequence reports whether the batch at the head of the queue may go. Retries go
// one at a time, and new batches wait until it is clear which number is theirs.
func (s *sequences) inSequence(b *batch, current identity) bool {
	if b.stamp.ID != 0 {
		return b == s.numbered[0]
	}
	return !s.unresolved && (s.identity == current || len(s.numbered) == 0)
}

// stampNext numbers a batch that is being sent for the first time.
func (s *sequences) stampNext(b *batch, current identity) {
	if b.stamp.ID != 0 {
		return
	}
	if s.identity != current {
		s.restart(current)
	}
	s.numbered = append(s.numbered, b)
	s.number(b)
}

func (s *sequences) number(b *batch) {
	b.stamp = log.Producer{ID: s.identity.id, Epoch: s.identity.epoch, Sequence: s.next}
	s.next = advance(s.next, b.payload.Len())
}

// restart counts from 0 again, beginning with the batches that have no outcome yet.
func (s *sequences) restart(under identity) {
	*s = sequences{identity: under, ackedOffset: -1, numbered: s.numbered}
	s.renumber(s.numbered)
}

func (s *sequences) renumber(batches []*batch) {
	for _, b := range batches {
		s.number(b)
		b.restamped = true
	}
}

func (s *sequences) acknowledged(b *batch, offset int64) {
	if b.stamp.ID == 0 {
		return
	}
	s.numbered = removeBatch(s.numbered, b)
	s.confirmed = advance(b.stamp.Sequence, b.name.Count)
	s.ackedOffset = max(s.ackedOffset, offset+int64(b.name.Count)-1)
}

func (s *sequences) expired(b *batch) {
	if b.stamp.ID != 0 {
		s.numbered = removeBatch(s.numbered, b)
		s.unresolved, s.afterExpired = true, advance(b.stamp.Sequence, b.name.Count)
	}
}

// resolveSequence decides an expired batch's fate once those after it have theirs.
// If none of them was acknowledged, the producer cannot know what the leader expects.
func (p *Producer) resolveSequence(o *outbox) {
	if !o.unresolved || len(o.numbered) > 0 {
		return
	}
	o.unresolved = false
	switch {
	case o.confirmed == o.next || o.identity != p.identity:
	case p.txn == nil:
		p.newIdentity(o)
	case p.profile.Has(rule.PipelinedIdempotence):
		p.txn.sequenceLost(kafka.ErrRequestTimedOut)
	}
}

// bumpsOwnEpoch reports whether the producer may take a new epoch without asking a coordinator.
func (p *Producer) bumpsOwnEpoch() bool { return p.txn == nil && p.profile.Has(rule.ProducerEpochBump) }

// newIdentity gives up on a partition's numbering. A new epoch takes the batches
// that have no outcome with it; a new id, which is all that older producers have, leaves them to fail.
func (p *Producer) newIdentity(o *outbox) {
	bump := p.profile.Has(rule.ProducerEpochBump)
	if bump && p.identity.epoch < math.MaxInt16 {
		p.identity.epoch++
	} else {
		p.identity = identity{id: p.NewProducerID()}
	}
	if bump {
		o.restart(p.identity)
	}
	p.env.Emit(&event.SequenceRestarted{Partition: o.tp, ProducerID: p.identity.id, Epoch: p.identity.epoch})
}

// worthRetrying reports whether another attempt could succeed, and renumbers batches where that is what it takes.
func (p *Producer) worthRetrying(b *batch, answer *protocol.ProducePartition) bool {
	unknown := answer.Err == kafka.ErrUnknownProducerID
	if !p.config.Idempotence || !unknown && answer.Err != kafka.ErrOutOfOrderSequenceNumber {
		return answer.Err.Retriable()
	}
	o, bump := b.outbox, p.bumpsOwnEpoch()
	switch {
	case !bump && (o.identity != p.identity || !p.profile.Has(rule.PipelinedIdempotence)):
		return false
	case b.restamped:
		return true // the answer is about the number that it had before
	case !unknown && !o.unresolved && b.stamp.Sequence != o.confirmed:
		return true // an earlier batch failed, and goes first
	case bump && b.doubted && !unknown && p.profile.Has(rule.CureSequenceRestart):
		return true // in a new epoch, the other copy would go unrecognised
	case bump:
		if unknown || !o.unresolved || b.stamp.Sequence == o.afterExpired {
			p.newIdentity(o)
		}
		return true
	case unknown && o.ackedOffset < answer.LogStart:
		o.restart(o.identity) // retention removed all that the leader knew of this producer
		return true
	}
	return false
}

// precedesAppend reports whether a broker gives an error only for a batch that it has not written.
func precedesAppend(err kafka.Error) bool {
	switch err {
	case kafka.ErrOutOfOrderSequenceNumber, kafka.ErrUnknownProducerID, kafka.ErrNotEnoughReplicas, kafka.ErrUnknownTopicOrPartition:
		return true
	}
	return false
}

// skipSequence deals with the gap that a failed batch leaves. refused means that it is surely not in the log.
func (p *Producer) skipSequence(b *batch, err kafka.Error, refused bool) {
	if !p.config.Idempotence {
		return
	}
	o, bump := b.outbox, p.bumpsOwnEpoch()
	o.numbered = removeBatch(o.numbered, b)
	switch {
	case !bump && o.identity != p.identity:
		// Its id has been given up already.
	case p.txn != nil && err == kafka.ErrUnknownProducerID:
		o.restart(o.identity)
	case p.txn == nil && err == kafka.ErrOutOfOrderSequenceNumber, bump && refused:
		p.newIdentity(o)
	case refused:
		later := o.numbered
		for len(later) > 0 && later[0].number < b.number {
			later = later[1:]
		}
		o.next = b.stamp.Sequence
		o.renumber(later)
	}
}
