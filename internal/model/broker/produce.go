package broker

import (
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// produce is a connection's current produce request. It is answered when every partition has its outcome.
type produce struct {
	c       *connection
	request *protocol.Produce
	// pending counts the partitions in the purgatory, and the appending itself.
	pending int
	waits   []*produceWait // one for each partition of the request, kept for reuse
	// unverified has the outcome of the verification of each partition. It is nil unless there was one.
	unverified []kafka.Error
}

type produceWait struct {
	ack.Delayed
	partition *partition // nil unless it is in the purgatory
}

func (c *connection) serveProduce(request *protocol.Produce) {
	if c.produce == nil {
		c.produce = &produce{c: c}
	}
	c.produce.request, c.produce.pending, c.produce.unverified = request, 1, nil
	if request.TransactionalID != "" || len(request.Partitions) > 0 && request.Partitions[0].Batch.Transactional() {
		c.produce.verify()
	} else {
		c.produce.start()
	}
}

func (r *produce) start() {
	b := r.c.b
	switch {
	case r.locked():
		b.locks.wait(r.start)
	case b.io.slow():
		b.io.add(r.append, r.answerIfLast)
	default:
		r.append()
		r.answerIfLast()
	}
}

func (r *produce) locked() bool {
	for _, p := range r.c.b.locks.held {
		for i := range r.request.Partitions {
			if r.request.Partitions[i].Partition == p.Name() {
				return true
			}
		}
	}
	return false
}

// append writes each batch, and puts its offset or error into the request's answer fields.
// With acks=all it leaves the partition in the purgatory, for the followers' fetches to complete.
func (r *produce) append() (bytes int) {
	b, now := r.c.b, r.c.b.env.Now()
	for i := range r.request.Partitions {
		part := &r.request.Partitions[i]
		part.Offset, part.LogStart = -1, -1
		var p *partition
		if p, part.Err = b.lookup(part.Partition); p == nil {
			continue
		}
		if r.unverified != nil && r.unverified[i] != kafka.NoError {
			part.Err = r.unverified[i]
			continue
		}
		if part.Unsound != kafka.NoError {
			p.refuse(part, part.Unsound)
			continue
		}
		end := p.Log().End()
		entry, err := b.appendTo(p, now, part.Batch, r.request.Acks)
		if err != kafka.NoError {
			p.refuse(part, err)
			continue
		}
		part.Offset, part.LogStart, part.Duplicate = entry.Offset, p.Log().Start(), entry.Offset < end
		part.Stamped, part.Time = p.Config().TimestampType == kafka.LogAppendTime, entry.Time
		bytes += part.Batch.Size()
		if level := r.request.Acks; level != ack.None && level != ack.Leader {
			w := r.delayed(i)
			w.partition, w.Level, w.Required, w.Deadline = p, level, entry.End(), now+min(r.request.Timeout, kafka.Never)
			r.pending++
			p.Await(&w.Delayed)
		}
		b.wakeFetches(p)
	}
	if r.pending > 1 {
		r.c.parked = r
		r.c.timer.Reset(max(r.request.Timeout, 0))
	}
	return bytes
}

// refuse tells the log's start with most errors. From that a producer learns whether retention is why the leader has forgotten it.
func (p *partition) refuse(part *protocol.ProducePartition, err kafka.Error) {
	if part.Unsound != kafka.NoError && !p.IsLeader() {
		err = kafka.ErrNotLeaderOrFollower
	}
	switch part.Err = err; err {
	case kafka.ErrInvalidRequiredAcks, kafka.ErrNotLeaderOrFollower, kafka.ErrKafkaStorageError,
		kafka.ErrMessageTooLarge, kafka.ErrRecordListTooLarge, kafka.ErrCorruptMessage:
	default:
		part.LogStart = p.Log().Start()
	}
}

// delayed returns a partition's entry for the purgatory, which calls Done when the HW passes it or it fails.
func (r *produce) delayed(i int) *produceWait {
	for len(r.waits) <= i {
		w, index := &produceWait{}, len(r.waits)
		w.Done = func(err kafka.Error) {
			w.partition, r.request.Partitions[index].Err = nil, err
			r.answerIfLast()
		}
		r.waits = append(r.waits, w)
	}
	return r.waits[i]
}

func (r *produce) expire() {
	for _, w := range r.waits {
		if w.partition != nil {
			w.partition.Purgatory().Expire(r.c.b.env.Now())
		}
	}
}

// answerIfLast ends one of the things that are pending.
func (r *produce) answerIfLast() {
	if r.pending--; r.pending > 0 {
		return
	}
	request := r.request
	r.request = nil
	if request.Acks != ack.None {
		request.Answered = true
		r.c.returnAsAnswer(request)
		return
	}
	// Closing the connection is the only way to tell a producer that waits for no answer.
	for i := range request.Partitions {
		if request.Partitions[i].Err != kafka.NoError {
			r.c.close()
			break
		}
	}
	r.c.next()
}

// configureProducerExpiration first lets the checks that were due run under the old settings.
func (b *Broker) configureProducerExpiration() {
	expiration := b.config.ProducerIDExpiration
	if b.profile.Has(rule.ProducersExpireAsTransactions) {
		expiration = b.config.TransactionalIDExpiration
	}
	if expiration != b.host.ProducerExpiration {
		for _, p := range b.live() {
			p.ExpireProducers(b.env.Now())
		}
	}
	b.host.ProducerExpiration, b.host.ProducerCheckInterval = expiration, b.config.ProducerIDExpirationCheckInterval
}
