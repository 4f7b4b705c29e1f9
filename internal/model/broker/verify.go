package broker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// A log opens a transaction at any transactional batch. If that comes after the marker, the coordinator knows
// of no transaction, and none will ever end it. So since KIP-890 a leader asks the coordinator before the first batch.

// guard stands for one such question. A marker removes it, so an answer that the marker has overtaken admits nothing.
type guard struct {
	verified bool
	v2       bool
	// The earliest batch that has asked. No later one may open the transaction, though its own answer may come first.
	epoch    int16
	sequence int32
}

// firstWrite is a batch that may open a transaction, and the outcome of its verification.
type firstWrite struct {
	partition kafka.TopicPartition
	sequence  int32
	err       *kafka.Error

	p     *partition
	guard *guard
}

// inTransaction reports whether the log has a transaction of that producer and epoch open.
func (p *partition) inTransaction(producer protocol.Identity) bool {
	known, ok := p.Log().Producer(producer.ProducerID)
	return ok && known.TransactionStart >= 0 && known.Epoch == producer.Epoch
}

// verifies reports whether a partition takes no transaction that is not verified.
func (b *Broker) verifies(tp kafka.TopicPartition) bool {
	return b.config.Transactions.Verification && (tp.Topic != kafka.OffsetsTopic || b.profile.Has(rule.OffsetsVerification))
}

// verify sets the error of each write, and then calls done. A V2 producer relies on it to add its partitions.
func (b *Broker) verify(by protocol.Transactor, writes []firstWrite, done func()) {
	by.V2 = by.V2 && b.profile.Has(rule.TransactionsV2)
	var partitions []kafka.TopicPartition
	var asking []firstWrite
	for _, w := range writes {
		if w.p, *w.err = b.lookup(w.partition); w.p != nil && (by.V2 || b.verifies(w.partition)) {
			if w.guard, *w.err = b.guardFor(w, by); w.guard != nil {
				partitions, asking = append(partitions, w.partition), append(asking, w)
			}
		}
	}
	if asking == nil {
		done()
		return
	}
	b.Transactions().Verify(by, partitions, func(answers []protocol.TxnPartition) {
		for i, w := range asking {
			switch *w.err = answers[i].Err; *w.err {
			case kafka.ErrProducerFenced:
				*w.err = kafka.ErrInvalidProducerEpoch
			case kafka.NoError:
				w.guard.verified = true
			}
		}
		done()
	})
}

// guardFor returns nil if there is nothing to ask.
func (b *Broker) guardFor(w firstWrite, by protocol.Transactor) (*guard, kafka.Error) {
	switch known, ok := w.p.Log().Producer(by.ProducerID); {
	case !w.p.IsLeader():
		return nil, kafka.ErrNotLeaderOrFollower
	case ok && by.Epoch < known.Epoch:
		return nil, kafka.ErrInvalidProducerEpoch
	case w.p.inTransaction(by.Identity):
		return nil, kafka.NoError
	}
	if b.txns.guards == nil {
		b.txns.guards = map[*partition]map[int64]*guard{}
	}
	if b.txns.guards[w.p] == nil {
		b.txns.guards[w.p] = map[int64]*guard{}
	}
	g := b.txns.guards[w.p][by.ProducerID]
	if g == nil {
		g = &guard{v2: by.V2, epoch: by.Epoch, sequence: w.sequence}
		b.txns.guards[w.p][by.ProducerID] = g
	}
	if by.Epoch > g.epoch || by.Epoch == g.epoch && w.sequence < g.sequence {
		g.epoch, g.sequence = by.Epoch, w.sequence
	}
	return g, kafka.NoError
}

// appendTo is [replica.Partition.Append], behind the guard if the batch would open a transaction.
func (b *Broker) appendTo(p *partition, now time.Duration, batch *log.Batch, level ack.Level) (log.Entry, kafka.Error) {
	if !batch.Transactional() && b.txns.guards[p] != nil && p.IsLeader() && b.skips(p, batch.Producer(), b.txns.guards[p][batch.Producer().ID]) {
		return log.Entry{}, kafka.ErrOutOfOrderSequenceNumber
	}
	if !batch.Transactional() || !p.IsLeader() {
		return p.Append(now, batch, level)
	}
	by := batch.Producer()
	g := b.txns.guards[p][by.ID]
	_, marker := batch.Marker()
	if !marker {
		if err := b.admit(p, by, g); err != kafka.NoError {
			return log.Entry{}, err
		}
	}
	end := p.Log().End()
	entry, err := p.Append(now, batch, level)
	// Under the second version a marker has the epoch of the next transaction, which may already be asking.
	if g != nil && p.Log().End() > end && (!marker || !g.v2 || g.epoch != by.Epoch) {
		delete(b.txns.guards[p], by.ID)
	}
	return entry, err
}

func (b *Broker) admit(p *partition, by log.Producer, g *guard) kafka.Error {
	switch known, ok := p.Log().Producer(by.ID); {
	case ok && by.Epoch < known.Epoch:
		return kafka.ErrInvalidProducerEpoch
	case p.inTransaction(protocol.Identity{ProducerID: by.ID, Epoch: by.Epoch}):
	case b.verifies(p.Name()) && (g == nil || !g.verified):
		return kafka.ErrInvalidTxnState
	case b.skips(p, by, g):
		return kafka.ErrOutOfOrderSequenceNumber
	}
	return kafka.NoError
}

// skips reports whether a batch would get ahead of the one that its producer's guard is for. The guard may be nil.
func (b *Broker) skips(p *partition, by log.Producer, g *guard) bool {
	if g == nil {
		return false
	}
	_, known := p.Log().Producer(by.ID)
	return by.Sequence > g.sequence || g.v2 && by.Sequence > 0 && !known && b.profile.Has(rule.TransactionStartsAtZero)
}

// verify comes before the appending of a transactional produce.
func (r *produce) verify() {
	b, request := r.c.b, r.request
	by := protocol.Transactor{TransactionalID: request.TransactionalID, V2: request.V2 && b.profile.Has(rule.TransactionsV2)}
	r.unverified = make([]kafka.Error, len(request.Partitions))
	var writes []firstWrite
	for i, part := range request.Partitions {
		stamp := part.Batch.Producer()
		switch identity := (protocol.Identity{ProducerID: stamp.ID, Epoch: stamp.Epoch}); {
		case !part.Batch.Transactional():
		case writes != nil && identity != by.Identity:
			r.unverified[i] = kafka.ErrInvalidProducerIDMapping
		default:
			by.Identity, writes = identity, append(writes, firstWrite{partition: part.Partition, sequence: stamp.Sequence, err: &r.unverified[i]})
		}
	}
	began, config := b.env.Now(), &b.config.Transactions
	var attempt func()
	attempt = func() {
		if b.closed {
			return
		}
		b.verify(by, writes, func() {
			// The last transaction's markers are often still being written, and a produce is costly to send again.
			if by.V2 && slices.Contains(r.unverified, kafka.ErrConcurrentTransactions) && b.env.Now()-began < min(config.AddBackoffMax, b.config.RequestTimeout) {
				node.After(b.env, config.AddBackoff, attempt)
				return
			}
			for i, err := range r.unverified {
				r.unverified[i] = produceError(err, by.V2)
			}
			r.start()
		})
	}
	attempt()
}

// produceError turns a coordinator's passing trouble into an error at which every producer tries again.
func produceError(err kafka.Error, v2 bool) kafka.Error {
	switch err {
	case kafka.ErrConcurrentTransactions:
		if v2 {
			return err
		}
		return kafka.ErrNotEnoughReplicas
	case kafka.ErrNetworkException, kafka.ErrCoordinatorLoadInProgress, kafka.ErrCoordinatorNotAvailable, kafka.ErrNotCoordinator:
		return kafka.ErrNotEnoughReplicas
	}
	return err
}

func (c *connection) serveTxnOffsetCommit(r *protocol.TxnOffsetCommit) {
	b := c.b
	write := firstWrite{partition: b.OffsetsPartition(r.Group), sequence: log.NoSequence, err: &r.Err}
	exists := func(o protocol.Offset) bool { return b.image.Partition(o.Partition) != nil }
	if s, _ := b.groups.Shard(write.partition.Partition); s == nil || r.Group == "" && r.ProducerID > 0 || !slices.ContainsFunc(r.Offsets, exists) {
		b.groups.CommitInTransaction(r, c.returnAsAnswer) // which refuses it
		return
	}
	b.verify(r.Transactor, []firstWrite{write}, func() {
		if r.ProducerID <= 0 {
			r.Err = kafka.ErrInvalidProducerIDMapping
		}
		switch r.Err {
		case kafka.NoError:
			b.groups.CommitInTransaction(r, c.returnAsAnswer)
			return
		case kafka.ErrNetworkException: // so that the producer tries again, and keeps its coordinator
			r.Err = kafka.ErrCoordinatorLoadInProgress
		case kafka.ErrUnknownTopicOrPartition:
			r.Err = kafka.ErrCoordinatorNotAvailable
		}
		for i := range r.Offsets {
			r.Offsets[i].Err = r.Err
		}
		c.returnAsAnswer(r)
	})
}
