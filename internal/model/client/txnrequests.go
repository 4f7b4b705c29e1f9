package client

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// firstAddBackoff is the pause after a new transaction finds that the markers of the last are still being written.
const firstAddBackoff = 20 * time.Millisecond

// ownCoordinator stands in place of a group's name for the coordinator of the transactional id.
const ownCoordinator = ""

// txnLink is a producer's way to its coordinators. One request is outstanding at a time,
// on the connection that also carries records to that broker.
type txnLink struct {
	coordinators map[string]kafka.BrokerID // by group, or ownCoordinator
	busy         bool                      // with a request, or the pause before a retry
	pause        node.Timer
}

func (t *Transactor) resume() {
	t.link.busy = false
	t.p.send()
}

// step sends the request that the transaction needs next, and reports whether records must wait for that.
// A request that has failed is still needed, so this is also how it is retried.
func (t *Transactor) step() bool {
	t.dropBatches()
	switch {
	case t.phase == FatalError:
		t.shut()
	case t.link.busy:
	case t.phase == Initializing:
		t.initProducerID()
	case len(t.wanted)+len(t.adding) > 0:
		t.addPartitions()
	case t.offsets != nil && !t.offsets.added:
		t.addOffsets()
	case t.offsets != nil:
		t.commitOffsets()
	case t.phase != Committing && t.phase != Aborting || !t.drained():
		return false
	case t.started:
		t.endTxn()
	default:
		t.announceEnd()
		t.ended(kafka.NoError)
		return t.step()
	}
	return true
}

func (t *Transactor) signature() protocol.Transactor {
	return protocol.Transactor{TransactionalID: t.id, Identity: protocol.Identity{ProducerID: t.p.identity.id, Epoch: t.p.identity.epoch}, V2: t.v2}
}

func (t *Transactor) initProducerID() {
	request := &protocol.InitProducerID{Transactor: t.signature(), Timeout: t.p.config.TransactionTimeout}
	t.call(ownCoordinator, "InitProducerId", request, &request.Err, func(err kafka.Error) {
		if err != kafka.NoError {
			t.die(err)
			return
		}
		t.p.identity = identity{request.Next.ProducerID, request.Next.Epoch}
		t.phase, t.finishing = Ready, ""
	})
}

func (t *Transactor) addPartitions() {
	t.adding, t.wanted = append(t.adding, t.wanted...), nil
	asked, request := t.adding, &protocol.AddPartitionsToTxn{Transactor: t.signature()}
	for _, tp := range asked {
		request.Partitions = append(request.Partitions, protocol.TxnPartition{Partition: tp})
	}
	t.call(ownCoordinator, "AddPartitionsToTxn", request, &request.Err, func(err kafka.Error) {
		if t.adding = nil; err != kafka.NoError {
			t.refused(err)
			return
		}
		for _, tp := range asked {
			t.added[tp] = true
		}
		t.started = true
	})
}

func (t *Transactor) addOffsets() {
	pending := t.offsets
	request := &protocol.AddOffsetsToTxn{Transactor: t.signature(), Group: pending.Group}
	t.call(ownCoordinator, "AddOffsetsToTxn", request, &request.Err, func(err kafka.Error) {
		if err != kafka.NoError {
			t.offsets = nil
			t.refused(err)
			return
		}
		pending.added, t.started = true, true
	})
}

func (t *Transactor) commitOffsets() {
	request := &protocol.TxnOffsetCommit{Transactor: t.signature(), OffsetCommit: t.offsets.OffsetCommit}
	request.Offsets = slices.Clone(request.Offsets) // a request that times out stays with the broker
	t.call(request.Group, "TxnOffsetCommit", request, &request.Err, func(err kafka.Error) {
		if t.offsets = nil; err != kafka.NoError {
			t.refused(err)
		}
	})
}

func (t *Transactor) endTxn() {
	t.announceEnd()
	request := &protocol.EndTxn{Transactor: t.signature(), Commit: t.phase == Committing}
	t.call(ownCoordinator, "EndTxn", request, &request.Err, func(err kafka.Error) {
		if t.ended(err); err == kafka.NoError && t.v2 {
			t.p.identity = identity{request.Next.ProducerID, request.Next.Epoch}
		}
	})
}

func (t *Transactor) announceEnd() {
	if !t.asked {
		t.asked = true
		t.p.env.Emit(&event.TxnEnding{TxnProducer: t.name(), Commit: t.phase == Committing})
	}
}

func (t *Transactor) ended(err kafka.Error) {
	t.asked = false
	t.p.env.Emit(&event.TxnEnded{TxnProducer: t.name(), Commit: t.phase == Committing, Err: err})
	switch {
	case err != kafka.NoError && t.phase == Aborting:
		t.die(err)
		return
	case err != kafka.NoError:
		t.refused(err)
		return
	case t.needsBump:
		t.phase, t.finishing = Initializing, t.phase
	default:
		t.phase = Ready
	}
	t.started, t.needsBump = false, false
	clear(t.added)
}

// refused is a coordinator's error that no retry would help.
func (t *Transactor) refused(err kafka.Error) {
	switch err {
	case kafka.ErrTransactionAbortable, kafka.ErrUnknownMemberID, kafka.ErrIllegalGeneration, kafka.ErrFencedInstanceID:
		t.spoil(err)
	case kafka.ErrUnknownProducerID:
		t.sequenceLost(err)
	default:
		t.die(err)
	}
}

// call sends a request to a coordinator, if that is known and can be reached. Its error code
// is at code. done hears only an answer that is final: after any other the next step tries again.
func (t *Transactor) call(group, name string, request node.Message, code *kafka.Error, done func(kafka.Error)) {
	to, known := t.link.coordinators[group]
	if !known {
		t.findCoordinator(group)
		return
	}
	peer := t.p.ready(to)
	if peer == nil {
		if t.p.peer(to).backingOff {
			delete(t.link.coordinators, group)
			t.backOff(t.p.retryBackoff)
		}
		return
	}
	t.exchange(peer, request, code, func(err kafka.Error) {
		pause := t.p.retryBackoff
		switch err {
		case kafka.ErrInvalidProducerEpoch:
			if t.p.profile.Has(rule.ProducerFencedError) {
				err = kafka.ErrProducerFenced
			}
		case kafka.ErrConcurrentTransactions:
			if len(t.adding) > 0 && len(t.added) == 0 {
				pause = min(pause, firstAddBackoff)
			}
		case kafka.ErrNetworkException, kafka.ErrRequestTimedOut, kafka.ErrNotCoordinator, kafka.ErrCoordinatorNotAvailable:
			delete(t.link.coordinators, group)
			t.p.env.Emit(&event.TxnRetried{TxnProducer: t.name(), Request: name, Broker: to, Err: err})
		}
		if err.Retriable() {
			t.backOff(pause)
		} else {
			done(err)
		}
	})
}

func (t *Transactor) findCoordinator(group string) {
	peer := t.p.ready(t.p.leastLoaded())
	if peer == nil {
		return
	}
	request := &protocol.FindCoordinator{Group: group}
	if group == ownCoordinator {
		request.TransactionalID = t.id
	}
	t.exchange(peer, request, &request.Err, func(err kafka.Error) {
		if err == kafka.NoError {
			t.link.coordinators[group] = request.Coordinator
		} else {
			t.backOff(t.p.retryBackoff)
		}
	})
}

func (t *Transactor) exchange(peer *peer, request node.Message, code *kafka.Error, answered func(kafka.Error)) {
	t.link.busy = true
	peer.call(request, t.p.requestTimeout, waiterFunc(func(err kafka.Error) {
		t.link.busy = false
		if err != kafka.NoError {
			answered(err)
			return // the router wakes the sender once every request on the connection has failed
		}
		answered(*code)
		t.p.changed()
	}))
}

func (t *Transactor) backOff(pause time.Duration) {
	t.link.busy = true
	t.link.pause.Reset(max(pause, node.MinRetry))
}
