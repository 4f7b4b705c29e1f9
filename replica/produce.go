package replica

import (
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Append writes a producer's batch to the leader's log, and returns its place.
// That answers acks=1; for acks=all call [Partition.Await] next. An idempotent
// producer's retry returns the place of the original and writes nothing.
//
// The replica goes by its own belief that it leads, so a deposed leader accepts writes.
func (p *Partition) Append(now time.Duration, batch *log.Batch, level ack.Level) (log.Entry, kafka.Error) {
	if !level.Valid() || level > ack.Leader && !p.has(rule.AcksAboveOne) {
		return log.Entry{}, kafka.ErrInvalidRequiredAcks
	}
	if !p.IsLeader() {
		return log.Entry{}, kafka.ErrNotLeaderOrFollower
	}
	if err := ack.Admit(level, len(p.tracker.Committed()), p.MinISR()); err != kafka.NoError {
		return log.Entry{}, err
	}
	p.ExpireProducers(now)
	entry, duplicate, err := p.log.Check(batch)
	if err != kafka.NoError {
		return log.Entry{}, err
	}
	if !duplicate {
		if !p.reserve(batch.Size()) {
			return log.Entry{}, kafka.ErrKafkaStorageError
		}
		flushed := p.log.RecoveryPoint()
		entry = p.log.Append(now, batch, p.state.LeaderEpoch)
		p.emitAppend(entry, flushed)
		if batch.Transactional() {
			p.emitTransactional(entry)
		}
	}
	p.advanceHighWatermark(now)
	return entry, kafka.NoError
}

// Await parks a produce in the purgatory, and does not block. d.Done is called once the
// followers have the batch or the produce has failed, which may be before Await returns.
func (p *Partition) Await(d *ack.Delayed) {
	p.purgatory.Watch(d)
	p.answerProduces()
}

// MinISR returns the min.insync.replicas that is in force.
func (p *Partition) MinISR() int {
	if p.state != nil && p.has(rule.MinISRCapped) {
		return min(p.config.MinInsyncReplicas, len(p.state.Replicas))
	}
	return p.config.MinInsyncReplicas
}

func (p *Partition) advanceHighWatermark(now time.Duration) {
	from := p.log.HighWatermark()
	if to := p.tracker.HighWatermark(now, from, p.log.End(), p.MinISR()); to > from {
		p.log.SetHighWatermark(to)
		p.emitHighWatermark(from)
		p.answerProduces()
	}
}

func (p *Partition) answerProduces() {
	switch {
	case p.purgatory.Len() == 0:
	case p.IsLeader():
		p.purgatory.Commit(p.log.HighWatermark(), len(p.tracker.Maximal()), p.MinISR())
		p.purgatory.Count(p.tracker.Reached)
	default:
		p.purgatory.Resign()
	}
}
