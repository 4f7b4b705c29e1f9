package txn

import (
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

const (
	noEpoch    = -1
	notStarted = time.Duration(-1)
	// lastEpoch is the last that a producer is given. One more is left to fence it with.
	lastEpoch = math.MaxInt16 - 1
)

// state is one record of the log.
type state struct {
	protocol.Identity
	phase      kafka.TxnState
	partitions []kafka.TopicPartition // in order, and never changed in place
	timeout    time.Duration

	started, updated time.Duration
	v2               bool // the transaction has an epoch of its own
	// previousID and nextID are the producer ids on either side of running out of epochs, or 0.
	previousID, nextID int64
	// bumpedFrom recognises the retry of a request for a new epoch. It is not in the log.
	bumpedFrom int16
}

// transaction is a transactional id, through all its producers and their transactions.
type transaction struct {
	*shard
	id string
	state
	// busy means that the next state is on its way: into the log, or waiting for the markers.
	busy bool
	// fenceFailed means that the epoch was raised in memory, by a write that failed.
	fenceFailed bool
	check       coordinator.Check

	unmarked []kafka.TopicPartition // while it is prepared
	pause    time.Duration          // before the last retry of a marker
	gaveUp   bool
}

// granted tells a producer its identity, or why it gets none.
type granted = func(protocol.Identity, kafka.Error)

func (s *state) prepared() bool {
	return s.phase == kafka.TxnPrepareCommit || s.phase == kafka.TxnPrepareAbort
}

func (s *state) commits() bool {
	return s.phase == kafka.TxnPrepareCommit || s.phase == kafka.TxnCompleteCommit
}

func (c *Coordinator) fenced() kafka.Error {
	if c.has(rule.ProducerFencedError) {
		return kafka.ErrProducerFenced
	}
	return kafka.ErrInvalidProducerEpoch
}

// initProducer gives the id to a new instance, or a new epoch to the one that has it.
func (c *Coordinator) initProducer(r *protocol.InitProducerID, done granted) {
	s, err := c.shardOf(r.TransactionalID)
	if err != kafka.ErrInvalidRequest && (r.Timeout < time.Millisecond || r.Timeout > c.config.MaxTimeout) {
		s, err = nil, kafka.ErrInvalidTransactionTimeout
	}
	if s == nil {
		done(protocol.Identity{}, err)
		return
	}
	t := s.ids[r.TransactionalID]
	if t == nil {
		t = &transaction{shard: s, id: r.TransactionalID, state: state{
			Identity: protocol.Identity{ProducerID: c.host.NewProducerID(), Epoch: noEpoch},
			phase:    kafka.TxnEmpty, timeout: r.Timeout, started: notStarted, updated: c.host.Now(), bumpedFrom: noEpoch,
		}}
		s.ids[t.id] = t
	}
	claims := r.ProducerID > 0 && c.has(rule.ProducerEpochBump)
	switch {
	case t.busy:
		done(protocol.Identity{}, kafka.ErrConcurrentTransactions)
	case claims && t.Epoch != noEpoch && r.ProducerID != t.ProducerID && (r.ProducerID != t.previousID || r.Epoch < lastEpoch):
		done(protocol.Identity{}, c.fenced())
	case t.phase == kafka.TxnOngoing:
		// The producer asks again, and gets the epoch after the one that fenced.
		t.abortForProducer(event.ProducerReplaced, func(err kafka.Error) {
			if err == kafka.NoError {
				err = kafka.ErrConcurrentTransactions
			}
			done(protocol.Identity{}, err)
		})
	default:
		t.newEpoch(r, claims, done)
	}
}

func (t *transaction) newEpoch(r *protocol.InitProducerID, claims bool, done granted) {
	next := t.state
	next.phase, next.timeout, next.partitions, next.started = kafka.TxnEmpty, r.Timeout.Truncate(time.Millisecond), nil, notStarted
	if current := !claims || t.Epoch == noEpoch || r.Epoch == t.Epoch; current {
		if next.bumpedFrom = noEpoch; claims {
			next.bumpedFrom = t.Epoch
		}
		if t.Epoch < lastEpoch {
			next.Epoch++
		} else {
			next.Identity = protocol.Identity{ProducerID: t.host.NewProducerID()}
		}
	} else if r.Epoch != t.bumpedFrom {
		done(protocol.Identity{}, t.fenced())
		return
	}
	t.write(next, event.ProducerReplaced, func(err kafka.Error) {
		if err != kafka.NoError {
			next.Identity = protocol.Identity{}
		}
		done(next.Identity, err)
	})
}

// admit refuses a producer that no longer has the id.
func (t *transaction) admit(producer protocol.Identity) kafka.Error {
	switch {
	case producer.ProducerID != t.ProducerID:
		return kafka.ErrInvalidProducerIDMapping
	case producer.Epoch != t.Epoch:
		return t.fenced()
	}
	return kafka.NoError
}

// add puts partitions into the producer's transaction, which begins with the first.
func (c *Coordinator) add(by protocol.Transactor, partitions []kafka.TopicPartition, done func(kafka.Error)) {
	t, err := c.find(by.TransactionalID)
	if t != nil {
		// Under the second version the identity itself may be on its way, so a producer is first told to wait.
		if err = t.admit(by.Identity); t.busy && (err == kafka.NoError || c.has(rule.TransactionsV2)) {
			err = kafka.ErrConcurrentTransactions
		}
	}
	if err != kafka.NoError {
		done(err)
		return
	}
	next := t.state
	next.phase, next.v2 = kafka.TxnOngoing, by.V2 && c.has(rule.TransactionsV2)
	next.partitions = slices.Concat(t.partitions, partitions)
	slices.SortFunc(next.partitions, kafka.TopicPartition.Compare)
	next.partitions = slices.Compact(next.partitions)
	if t.phase != kafka.TxnOngoing {
		next.started = c.host.Now().Truncate(time.Millisecond)
	} else if len(next.partitions) == len(t.partitions) {
		done(kafka.NoError)
		return
	}
	t.write(next, event.ProducerAsked, done)
}

// endTxn decides the transaction that is open, whichever that is. Under the first version nothing
// tells one transaction of a producer from its next, so a request that comes late ends the wrong one.
func (c *Coordinator) endTxn(r *protocol.EndTxn, done granted) {
	t, err := c.find(r.TransactionalID)
	if t == nil {
		done(protocol.Identity{}, err)
		return
	}
	if r.V2 && c.has(rule.TransactionsV2) {
		t.endV2(r, done)
		return
	}
	producer := r.Identity
	if !c.has(rule.EndTxnNeedsExactEpoch) {
		producer.Epoch = min(producer.Epoch, t.Epoch)
	}
	switch err = t.admit(producer); {
	case err != kafka.NoError:
	case t.busy:
		err = kafka.ErrConcurrentTransactions
	case t.phase == kafka.TxnOngoing:
		t.prepare(r.Commit, false, event.ProducerAsked, func(_ protocol.Identity, err kafka.Error) { done(protocol.Identity{}, err) })
		return
	case t.phase == kafka.TxnEmpty || t.commits() != r.Commit:
		err = kafka.ErrInvalidTxnState
	}
	done(protocol.Identity{}, err)
}

// endV2 tells a retry from the next transaction's end by its epoch, since each end raises it.
func (t *transaction) endV2(r *protocol.EndTxn, done granted) {
	complete := t.phase == kafka.TxnCompleteCommit || t.phase == kafka.TxnCompleteAbort
	ranOut := r.ProducerID == t.previousID && r.Epoch == lastEpoch && t.Epoch == 0
	retry := complete && (ranOut || r.ProducerID == t.ProducerID && r.Epoch+1 == t.Epoch)
	err := t.admit(r.Identity)
	switch {
	case t.busy:
		err = kafka.ErrConcurrentTransactions
	case retry && t.commits() == r.Commit:
		done(t.Identity, kafka.NoError)
		return
	case retry, err == kafka.NoError && r.Commit && t.phase != kafka.TxnOngoing:
		err = kafka.ErrInvalidTxnState
	case err == kafka.NoError: // an abort needs no partition, since the producer cannot know whether a leader added one
		t.prepare(r.Commit, true, event.ProducerAsked, done)
		return
	}
	done(protocol.Identity{}, err)
}

// abortForProducer aborts the open transaction under a new epoch. Its markers carry that to the leaders, who then refuse the old producer too.
func (t *transaction) abortForProducer(cause event.TxnCause, done func(kafka.Error)) {
	v2 := t.has(rule.TransactionsV2)
	if !v2 && !t.fenceFailed && t.Epoch < math.MaxInt16 && (cause != event.TxnTimedOut || t.has(rule.TimeoutFencesProducer)) {
		t.Epoch, t.bumpedFrom = t.Epoch+1, noEpoch // even if the write fails
	}
	t.prepare(false, v2, cause, func(_ protocol.Identity, err kafka.Error) {
		t.fenceFailed = err != kafka.NoError && t.has(rule.FailedFenceKeepsEpoch)
		done(err)
	})
}

// prepare writes the decision, and then begins the markers. The producer does not wait for those.
func (t *transaction) prepare(commit, v2 bool, cause event.TxnCause, done granted) {
	next := t.state
	if next.phase, next.v2 = kafka.TxnPrepareAbort, v2; commit {
		next.phase = kafka.TxnPrepareCommit
	}
	if t.phase != kafka.TxnOngoing {
		next.started = t.host.Now().Truncate(time.Millisecond)
	}
	if v2 {
		if next.Epoch, next.bumpedFrom = min(t.Epoch, lastEpoch)+1, t.Epoch; t.Epoch >= lastEpoch {
			next.nextID = t.host.NewProducerID()
		}
	}
	t.write(next, cause, func(err kafka.Error) {
		if err != kafka.NoError {
			done(protocol.Identity{}, err)
			return
		}
		t.beginMarkers()
		done(t.completed().Identity, kafka.NoError)
	})
}

// completed returns the state that follows a prepared one.
func (s *state) completed() state {
	next := *s
	if next.phase, next.partitions = kafka.TxnCompleteAbort, nil; s.commits() {
		next.phase = kafka.TxnCompleteCommit
	}
	if s.nextID > 0 {
		next.Identity, next.nextID = protocol.Identity{ProducerID: s.nextID}, 0
	}
	return next
}

// write appends the next state, and takes it on once the followers have it. [kafka.TxnDead] is a tombstone.
// After an error the old state stays in memory, though the next coordinator may find the new one.
func (t *transaction) write(next state, cause event.TxnCause, done func(kafka.Error)) {
	next.previousID, next.updated, t.busy = t.ProducerID, t.host.Now().Truncate(time.Millisecond), true
	request := coordinator.Write{Records: []log.Record{{Key: key(t.id)}}}
	if next.phase != kafka.TxnDead {
		request.Records[0].Value, request.Timeout = t.value(&next), next.timeout
	}
	request.Done = func(err kafka.Error) {
		if t.unloaded {
			done(kafka.ErrNotCoordinator)
			return
		}
		if err == kafka.NoError {
			t.state = next
			t.host.Emit(&event.TxnStateChanged{Broker: t.host.ID(), Log: t.log.Name, Transaction: t.describe(), Cause: cause})
		}
		t.busy = t.prepared()
		t.planCheck()
		done(writeError(err))
	}
	t.log.Write(request)
}

// writeError returns what a client is told when a write to the transactions topic fails.
func writeError(err kafka.Error) kafka.Error {
	switch err {
	case kafka.ErrUnknownTopicOrPartition, kafka.ErrNotEnoughReplicas, kafka.ErrNotEnoughReplicasAfterAppend, kafka.ErrRequestTimedOut:
		return kafka.ErrCoordinatorNotAvailable
	case kafka.ErrNotLeaderOrFollower, kafka.ErrKafkaStorageError:
		return kafka.ErrNotCoordinator
	case kafka.ErrMessageTooLarge, kafka.ErrRecordListTooLarge:
		return kafka.ErrUnknownServerError
	}
	return err
}

// due returns when the id times out or expires if it stays as it is, and the interval of the task that looks for that.
func (t *transaction) due() (at, interval time.Duration) {
	switch {
	case t.phase == kafka.TxnOngoing:
		return t.started + t.timeout + time.Millisecond, t.config.TimeoutCheckInterval
	case t.prepared() || t.phase == kafka.TxnDead:
		return kafka.Never, kafka.Never
	}
	return t.updated + t.host.Config().TransactionalIDExpiration, t.config.ExpiryCheckInterval
}

func (t *transaction) planCheck() {
	at, interval := t.due()
	t.check.Stop()
	t.check.By(t.host, interval, at, t)
}

// Checked implements [coordinator.Checked]. A write that is on its way plans the next look when it ends.
func (t *transaction) Checked() {
	switch {
	case t.busy:
	case t.phase == kafka.TxnOngoing:
		t.abortForProducer(event.TxnTimedOut, func(kafka.Error) {})
	default:
		next := t.state
		next.phase = kafka.TxnDead
		t.write(next, event.TxnIDExpired, func(err kafka.Error) {
			if err == kafka.NoError {
				delete(t.ids, t.id)
			}
		})
	}
}

func (t *transaction) describe() event.Transaction {
	return event.Transaction{
		ID: t.id, State: t.phase, ProducerID: t.ProducerID, ProducerEpoch: t.Epoch, Partitions: t.partitions, Timeout: t.timeout, Started: t.started,
	}
}

// shown is describe as a tool is told it.
func (t *transaction) shown() event.Transaction {
	shown := t.describe()
	if t.prepared() {
		shown.Partitions = t.unmarked
	}
	shown.Partitions = slices.Clone(shown.Partitions)
	return shown
}
