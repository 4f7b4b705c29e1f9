package client

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Phase is where a transactional producer stands, as it believes.
type Phase string

// The phases, which are the states of Kafka's TransactionManager.
const (
	Initializing   Phase = "initializing"
	Ready          Phase = "ready"
	InTransaction  Phase = "in-transaction"
	Committing     Phase = "committing"
	Aborting       Phase = "aborting"
	AbortableError Phase = "abortable-error"
	FatalError     Phase = "fatal-error"
	Crashed        Phase = "crashed"
)

// Transactor is one instance of Kafka's Java producer with a transactional id. This file is what the
// application calls, and what a failed batch means for the transaction. Its requests are in txnrequests.go.
//
// A call that returns an error has had no effect. It is a [kafka.Error] if an earlier failure stands in the way.
type Transactor struct {
	p  *Producer
	id string
	v2 bool

	phase Phase
	err   kafka.Error // that led to either error phase
	// finishing is Committing or Aborting while the producer takes a new epoch as the last step of that.
	finishing Phase
	needsBump bool // its sequences are in doubt, so it takes a new epoch when the transaction ends

	outboxes map[kafka.TopicPartition]*outbox
	// A partition is wanted, then being added, and then added. Only then may its batches go.
	wanted, adding []kafka.TopicPartition
	added          map[kafka.TopicPartition]bool
	offsets        *pendingOffsets // or nil
	started        bool            // the coordinator may have something to end
	asked          bool            // it has been asked to end that

	link  txnLink
	waits []*wait
}

// IllegalState is a call that does not fit the producer's phase.
type IllegalState string

func (e IllegalState) Error() string { return string(e) }

// pendingOffsets is a call of sendOffsetsToTransaction.
type pendingOffsets struct {
	protocol.OffsetCommit
	added bool // the coordinator knows of the group
}

// wait is the application blocking in a call.
type wait struct {
	over  func() bool
	done  func(kafka.Error)
	timer node.Timer
}

// StartTransactor starts a producer, which at once asks for its id and epoch.
func (n *Node) StartTransactor(id string, config kafka.ProducerConfig) *Transactor {
	return n.startTransactor(n.env, id, config)
}

func (n *Node) startTransactor(env node.Env, id string, config kafka.ProducerConfig) *Transactor {
	t := &Transactor{
		id: id, v2: n.profile.Has(rule.TransactionsV2), phase: Initializing,
		outboxes: map[kafka.TopicPartition]*outbox{}, added: map[kafka.TopicPartition]bool{},
	}
	t.p = n.newProducer(env, ProducerConfig{ProducerConfig: config})
	t.p.txn = t
	t.link = txnLink{coordinators: map[string]kafka.BrokerID{}, pause: env.NewTimer(t.resume)}
	t.p.refresh()
	return t
}

// Status returns the producer's phase, the error that led there if any, and the id and epoch that it has.
func (t *Transactor) Status() (Phase, kafka.Error, event.TxnProducer) {
	if t.finishing != "" && t.phase == Initializing {
		return t.finishing, t.err, t.name()
	}
	return t.phase, t.err, t.name()
}

func (t *Transactor) name() event.TxnProducer {
	return event.TxnProducer{TransactionalID: t.id, ProducerID: t.p.identity.id, ProducerEpoch: t.p.identity.epoch}
}

// AwaitInit is initTransactions. As in every call that waits for a coordinator, done gets
// [kafka.ErrRequestTimedOut] after max.block.ms, and the producer goes on trying.
func (t *Transactor) AwaitInit(done func(kafka.Error)) {
	t.await(maxBlock, func() bool { return t.phase != Initializing || t.finishing != "" }, func(err kafka.Error) {
		if t.phase == AbortableError {
			err = kafka.NoError
		}
		done(err)
	})
}

// Begin opens a transaction, of which no broker hears yet.
func (t *Transactor) Begin() error {
	if t.phase != Ready {
		return t.refusal()
	}
	t.phase = InTransaction
	return nil
}

// refusal says why a call does not fit the phase.
func (t *Transactor) refusal() error {
	switch phase, err, _ := t.Status(); phase {
	case AbortableError, FatalError:
		return err
	case Ready:
		return IllegalState("it has no open transaction")
	case InTransaction:
		return IllegalState("it has a transaction open already")
	case Crashed:
		return IllegalState("it has crashed: start another")
	case Initializing:
		return IllegalState("it is still waiting for its producer id")
	default:
		return IllegalState("it is still " + phase + ": ask for that again, to wait for the answer")
	}
}

// Send hands the producer batches of records for the open transaction, which it opens if there is none.
func (t *Transactor) Send(tp kafka.TopicPartition, batches ...Payload) error {
	var bytes int64
	for _, payload := range batches {
		bytes += bufferBytes(payload)
	}
	switch {
	case t.phase != Ready && t.phase != InTransaction:
		return t.refusal()
	case t.p.buffered > 0 && t.p.buffered+bytes > t.p.config.BufferMemory:
		return ErrBufferFull
	}
	for _, payload := range batches {
		t.accumulate(tp, payload)
	}
	t.p.send()
	return nil
}

func (t *Transactor) accumulate(tp kafka.TopicPartition, payload Payload) {
	switch t.phase = InTransaction; {
	case t.v2:
		t.added[tp], t.started = true, true
	case !t.added[tp] && !slices.Contains(t.wanted, tp) && !slices.Contains(t.adding, tp):
		t.wanted = append(t.wanted, tp)
	}
	o := t.outboxes[tp]
	if o == nil {
		o = &outbox{tp: tp, source: Source{ID: t.p.source}}
		t.outboxes[tp] = o
	}
	t.p.accumulate(o, payload)
}

// Flush calls done once the producer holds no record, with the error that has spoilt the transaction, if any.
func (t *Transactor) Flush(done func(kafka.Error)) { t.await(kafka.Never, t.drained, done) }

func (t *Transactor) drained() bool { return t.p.buffered == 0 }

// SendOffsets is sendOffsetsToTransaction. It opens a transaction if there is none.
func (t *Transactor) SendOffsets(as protocol.Member, offsets []protocol.Offset, done func(kafka.Error)) error {
	switch {
	case t.phase != Ready && t.phase != InTransaction:
		return t.refusal()
	case t.offsets != nil:
		return IllegalState("it is still sending the last offsets: commit or abort the transaction")
	case !t.p.profile.Has(rule.StableOffsets):
		as = protocol.Member{Group: as.Group, Generation: protocol.NoGeneration}
	}
	t.phase, t.started = InTransaction, t.started || t.v2
	t.offsets = &pendingOffsets{protocol.OffsetCommit{Member: as, Offsets: offsets}, t.v2}
	t.await(maxBlock, func() bool { return t.offsets == nil }, done)
	return nil
}

// End is commitTransaction or abortTransaction. Called again for the same end, it only waits again. done may be nil.
func (t *Transactor) End(commit bool, done func(kafka.Error)) error {
	ending := Aborting
	if commit {
		ending = Committing
	}
	switch phase, _, _ := t.Status(); {
	case phase == ending:
	case phase == InTransaction, phase == AbortableError && !commit:
		if t.phase, t.err = ending, kafka.NoError; !commit {
			t.wanted = nil
		}
	default:
		return t.refusal()
	}
	if done == nil {
		t.p.send()
		return nil
	}
	t.await(maxBlock, func() bool { return t.phase == Ready }, done)
	return nil
}

// Crash ends the process. What it has sent still arrives, and its transaction stays open.
func (t *Transactor) Crash() error {
	if t.phase == Crashed {
		return t.refusal()
	}
	t.phase, t.err = Crashed, kafka.ErrNetworkException
	t.shut()
	t.settle()
	return nil
}

func (t *Transactor) shut() {
	t.link.pause.Stop()
	t.p.alarm.Stop()
	t.p.close()
}

func (t *Transactor) await(limit time.Duration, over func() bool, done func(kafka.Error)) {
	w := &wait{over: over, done: done}
	w.timer = t.p.env.NewTimer(func() { t.release(w, kafka.ErrRequestTimedOut) })
	w.timer.Reset(limit)
	t.waits = append(t.waits, w)
	t.p.send()
	t.settle() // a producer that has shut sends nothing, and so has settled nothing
}

// settle ends the calls that have waited enough. The application may make its next call at once.
func (t *Transactor) settle() {
	for {
		at := slices.IndexFunc(t.waits, func(w *wait) bool { return t.err != kafka.NoError || w.over() })
		if at < 0 {
			return
		}
		t.release(t.waits[at], t.err)
	}
}

func (t *Transactor) release(w *wait, err kafka.Error) {
	w.timer.Stop()
	t.waits = slices.DeleteFunc(t.waits, func(other *wait) bool { return other == w })
	w.done(err)
}

// spoil leaves the transaction no way out but an abort. One that is being aborted cannot be spoilt.
func (t *Transactor) spoil(err kafka.Error) {
	if t.phase == InTransaction || t.phase == Committing {
		t.phase, t.err = AbortableError, err
		t.wanted, t.adding, t.offsets = nil, nil, nil
		t.p.env.Emit(&event.TxnFailed{TxnProducer: t.name(), Err: err})
	}
}

// die is an error that only a new instance gets over.
func (t *Transactor) die(err kafka.Error) {
	if t.phase != FatalError {
		t.phase, t.err = FatalError, err
		t.p.env.Emit(&event.TxnFailed{TxnProducer: t.name(), Err: err, Fatal: true})
	}
}

// bumpsEpoch reports whether the producer can start its sequences again by asking for a new epoch (KIP-360).
func (t *Transactor) bumpsEpoch() bool { return !t.v2 && t.p.profile.Has(rule.ProducerEpochBump) }

func (t *Transactor) batchFailed(err kafka.Error) {
	switch {
	case err == kafka.ErrProducerFenced,
		err == kafka.ErrInvalidProducerEpoch && !t.p.profile.Has(rule.ProducerFencedError),
		err == kafka.ErrInvalidProducerIDMapping && t.v2:
		t.die(err)
	default:
		t.needsBump = t.needsBump || t.phase == InTransaction && t.bumpsEpoch()
		t.spoil(err)
	}
}

// sequenceLost is the producer no longer knowing which sequence a leader expects, after an error.
func (t *Transactor) sequenceLost(err kafka.Error) {
	if !t.v2 && !t.bumpsEpoch() {
		t.die(err)
		return
	}
	t.needsBump = t.bumpsEpoch()
	t.spoil(err)
}

// dropBatches fails the batches that a spoilt transaction has not yet sent. A producer that has died fails them all.
func (t *Transactor) dropBatches() {
	err, dead := t.err, t.phase == FatalError
	if t.phase == Aborting {
		err = kafka.ErrOperationNotAttempted
	}
	if err == kafka.NoError {
		return
	}
	for _, o := range t.p.active {
		var kept fifo.Queue[*batch]
		for ; dead && len(o.inFlight) > 0; o.inFlight = o.inFlight[1:] {
			t.p.giveUp(o.inFlight[0], err)
		}
		for o.queued.Len() > 0 {
			if b := o.queued.Pop(); b.attempts > 0 && !dead {
				kept.Push(b)
			} else {
				t.p.giveUp(b, err)
			}
		}
		o.queued = kept
	}
}
