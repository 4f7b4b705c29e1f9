package log

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// maxRemembered is why an idempotent producer may have at most five requests in flight.
const maxRemembered = 5

// producerState is the last batches of one producer, all of its latest epoch.
type producerState struct {
	id               int64
	time             time.Duration // of its last batch or marker
	coordinatorEpoch int32         // of its last marker, or [kafka.NoEpoch]
	epoch            int16
	count            int16                  // 0 if a marker has begun the epoch
	recent           [maxRemembered]written // newest first
}

// nextSequence returns the sequence with which the producer's next batch of this epoch must begin.
func (p *producerState) nextSequence() int32 {
	if p.count == 0 {
		return 0
	}
	return p.recent[0].nextSequence()
}

// written is what a log remembers of a producer's batch. It does not point at the batch, which retention may delete first.
type written struct {
	offset          int64
	time            time.Duration
	leaderEpoch     int32
	sequence, count int32
}

// nextSequence returns the sequence that follows the batch. It wraps to 0 after 2^31-1.
func (w written) nextSequence() int32 { return (w.sequence + w.count) & math.MaxInt32 }

func (w written) end() int64 { return w.offset + int64(w.count) }

// tracks reports whether the batch counts towards a producer's state.
func (l *Log) tracks(b *Batch) bool { return b.producerID > 0 && l.profile.Has(rule.Idempotence) }

// remembered returns how many batches of each producer this release keeps.
func (l *Log) remembered() int16 {
	if l.profile.Has(rule.FiveBatchesRemembered) {
		return maxRemembered
	}
	return 1
}

func (l *Log) findProducer(id int64) (at int, found bool) {
	at = sort.Search(len(l.producers), func(i int) bool { return l.producers[i].id >= id })
	return at, at < len(l.producers) && l.producers[at].id == id
}

func (l *Log) checkSequence(b *Batch) (original Entry, duplicate bool, err kafka.Error) {
	stamp := b.Producer()
	at, known := l.findProducer(stamp.ID)
	switch unnumbered := b.is(transactional) && stamp.Sequence == NoSequence; {
	case unnumbered && known && stamp.Epoch < l.producers[at].epoch:
		return Entry{}, false, kafka.ErrInvalidProducerEpoch
	case unnumbered:
		return Entry{}, false, kafka.NoError
	case !known && stamp.Sequence != 0 && !b.is(transactional) && l.profile.Has(rule.CureSequenceRestart) && l.profile.Has(rule.UnknownProducerAccepted):
		return Entry{}, false, kafka.ErrOutOfOrderSequenceNumber
	case !known:
		return Entry{}, false, l.checkUnknownProducer(stamp)
	}
	p := &l.producers[at]
	for _, w := range p.recent[:p.count] {
		if p.epoch == stamp.Epoch && w.sequence == stamp.Sequence && w.count == b.count {
			return l.original(w, b), true, kafka.NoError
		}
	}
	switch {
	case stamp.Epoch < p.epoch:
		err = kafka.ErrInvalidProducerEpoch
	case stamp.Epoch > p.epoch && stamp.Sequence != 0,
		stamp.Epoch == p.epoch && stamp.Sequence != p.nextSequence():
		err = kafka.ErrOutOfOrderSequenceNumber
	case !b.is(transactional) && l.txns.startOf(stamp.ID) >= 0:
		err = kafka.ErrInvalidTxnState
	}
	return Entry{}, false, err
}

// original returns the entry that a batch retries. If the log no longer has all of it, the retry stands in its place.
func (l *Log) original(w written, retry *Batch) Entry {
	s := l.segment(l.segmentOf(w.offset))
	if slot := s.slotOf(w.offset); slot < s.entries.len() {
		if e := *s.entries.at(slot); e.Offset == w.offset && e.Batch.count == w.count {
			return e
		}
	}
	return Entry{Batch: retry, Offset: w.offset, Time: w.time, Epoch: w.leaderEpoch}
}

func (l *Log) checkUnknownProducer(stamp Producer) kafka.Error {
	switch {
	case stamp.Sequence == 0 || l.profile.Has(rule.UnknownProducerAccepted):
		return kafka.NoError
	case l.profile.Has(rule.UnknownProducerError):
		return kafka.ErrUnknownProducerID
	}
	return kafka.ErrOutOfOrderSequenceNumber
}

// remember makes e its producer's newest batch.
func (l *Log) remember(e Entry) {
	if e.Batch.spent() {
		return
	}
	stamp := e.Batch.Producer()
	at, known := l.findProducer(stamp.ID)
	if !known {
		l.producers = slices.Insert(l.producers, at, producerState{id: stamp.ID, coordinatorEpoch: kafka.NoEpoch})
	}
	p := &l.producers[at]
	if p.epoch != stamp.Epoch {
		p.epoch, p.count = stamp.Epoch, 0
	}
	if p.time = e.Timestamp(); e.Batch.is(control) {
		p.coordinatorEpoch = e.Batch.marker().CoordinatorEpoch
		return
	}
	p.count = min(p.count+1, l.remembered())
	copy(p.recent[1:p.count], p.recent[:])
	p.recent[0] = written{offset: e.Offset, time: e.Timestamp(), leaderEpoch: e.Epoch, sequence: stamp.Sequence, count: e.Batch.count}
}

// ExpireProducers forgets the producers whose last batch is no later than a time. A
// retry from one of them is no longer recognised, nor is a gap in its sequence.
// A producer stays for as long as its transaction is open.
func (l *Log) ExpireProducers(idleSince time.Duration) {
	l.producers = slices.DeleteFunc(l.producers, func(p producerState) bool { return p.time <= idleSince && l.txns.startOf(p.id) < 0 })
}

// forget drops the state of the producers of removed batches, and adds their ids to stale.
func (l *Log) forget(stale []int64, removed []Entry) []int64 {
	for _, e := range removed {
		if at, known := l.findProducer(e.Batch.producerID); known {
			l.producers = slices.Delete(l.producers, at, at+1)
			stale = append(stale, e.Batch.producerID)
		}
	}
	return stale
}

// rebuildProducers finds the state of some producers in the log. Kafka replays
// from a snapshot; reading backwards finds the same batches and needs none.
func (l *Log) rebuildProducers(ids []int64) {
	type lacking struct {
		batches int16
		marker  bool
	}
	wanted := make(map[int64]lacking, len(ids))
	for _, id := range ids {
		wanted[id] = lacking{l.remembered(), l.txns != nil}
	}
	var found []Entry
	for n := len(l.closed); n >= 0 && len(wanted) > 0; n-- {
		entries := &l.segment(n).entries
		for i := entries.len() - 1; i >= 0 && len(wanted) > 0; i-- {
			b := entries.at(i).Batch
			lacks, ok := wanted[b.producerID]
			switch {
			case !ok || b.spent():
				continue
			case b.is(control):
				lacks.marker = false
			case lacks.batches == 0:
				continue
			default:
				lacks.batches--
			}
			found = append(found, *entries.at(i))
			if wanted[b.producerID] = lacks; lacks == (lacking{}) {
				delete(wanted, b.producerID)
			}
		}
	}
	for _, e := range slices.Backward(found) {
		if e.End() > l.start || l.profile.Has(rule.ProducersOutliveRetention) {
			l.remember(e)
		}
	}
}

// dropProducersBefore forgets the batches below offset, and the producers that have no other.
func (l *Log) dropProducersBefore(offset int64) {
	for i := range l.producers {
		p := &l.producers[i]
		for p.count > 0 && p.recent[p.count-1].end() <= offset {
			p.count--
		}
	}
	l.producers = slices.DeleteFunc(l.producers, func(p producerState) bool {
		if p.count == 0 {
			l.txns.abandon(p.id)
		}
		return p.count == 0
	})
}
