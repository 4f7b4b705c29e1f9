package isrsim

import (
	"context"
	"time"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Transactional describes a transactional producer.
type Transactional struct {
	// ID is its transactional.id.
	ID string
	// Timeout is how long its coordinator lets a transaction stay open. Zero is a minute.
	Timeout time.Duration
	// Settings are the producer's, such as "request.timeout.ms". It is idempotent, with acks=all.
	Settings kafka.Settings
}

// TxnProducer is one instance of a transactional producer, and behaves as the Java producer of the cluster's release.
//
// A call that waits for a coordinator fails with [kafka.ErrRequestTimedOut] after a minute, while the producer goes on trying.
// After any other [kafka.Error] the transaction can only be aborted, or the instance can do nothing more: see [TxnProducer.State].
type TxnProducer engine.TxnProducer

func (p *TxnProducer) engine() *engine.TxnProducer { return (*engine.TxnProducer)(p) }

// TxnPhase is where a transactional producer believes that it stands.
type TxnPhase string

// The phases of a transactional producer.
const (
	TxnInitializing   TxnPhase = "initializing" // it is asking for its producer id
	TxnReady          TxnPhase = "ready"
	TxnInTransaction  TxnPhase = "in-transaction"
	TxnCommitting     TxnPhase = "committing"
	TxnAborting       TxnPhase = "aborting"
	TxnAbortableError TxnPhase = "abortable-error" // it must abort, and can then go on
	TxnFatalError     TxnPhase = "fatal-error"     // as when a newer instance has fenced it
	TxnCrashed        TxnPhase = "crashed"
)

// TxnProducerState is a transactional producer at one moment. For what its coordinator has, see [Cluster.Transaction].
type TxnProducerState struct {
	Phase TxnPhase
	// Err is what led to either phase of error.
	Err kafka.Error
	// ProducerID and Epoch are 0 until it has been given them.
	ProducerID int64
	Epoch      int16
}

// StartTxnProducer starts an instance, and returns at once. As time passes it takes the transactional id, which
// aborts any transaction that the last instance has open. That one lives on as a zombie until it finds itself fenced.
func (c *Cluster) StartTxnProducer(t Transactional) (*TxnProducer, error) {
	p, err := c.engine().StartTxnProducer(engine.Transactional(t))
	return (*TxnProducer)(p), err
}

// TxnProducers returns every instance, in the order started. That is how to reach those of a [Cluster.Fork].
func (c *Cluster) TxnProducers() (all []*TxnProducer) {
	for _, p := range c.engine().TxnProducers() {
		all = append(all, (*TxnProducer)(p))
	}
	return all
}

// ID returns the transactional id.
func (p *TxnProducer) ID() string { return p.engine().Given().ID }

// State returns the instance's state.
func (p *TxnProducer) State() TxnProducerState {
	phase, err, name := p.engine().Status()
	return TxnProducerState{TxnPhase(phase), err, name.ProducerID, name.ProducerEpoch}
}

// Init waits until the instance has taken its transactional id, as initTransactions does. The other calls need that.
func (p *TxnProducer) Init(ctx context.Context) error { return p.engine().Init(ctx) }

// Begin opens a transaction, of which no broker hears yet. The first record or offset does so too.
func (p *TxnProducer) Begin() error { return p.engine().Begin() }

// Send hands the producer a copy of some records for its transaction, and returns at once.
// It retries them by its settings, so produce may have no Acks or Timeout.
func (p *TxnProducer) Send(to kafka.TopicPartition, produce Produce) error {
	return p.engine().Send(to, engine.Produce(produce))
}

// Flush returns once every record has been acknowledged, or one has failed.
func (p *TxnProducer) Flush(ctx context.Context) error { return p.engine().Flush(ctx) }

// SendOffset stores a group's offset as part of the transaction, as a client that is not a member. It counts only if that commits.
func (p *TxnProducer) SendOffset(ctx context.Context, group string, partition kafka.TopicPartition, offset int64) error {
	return p.engine().SendOffset(ctx, group, partition, offset)
}

// Commit flushes, and returns once the coordinator has stored the decision. Consumers see the records a little later, with the markers.
func (p *TxnProducer) Commit(ctx context.Context) error { return p.engine().End(ctx, true) }

// Abort drops the records that have not been sent, waits for the others, and returns once the coordinator has stored the decision.
func (p *TxnProducer) Abort(ctx context.Context) error { return p.engine().End(ctx, false) }

// CommitAsync starts a [TxnProducer.Commit], and returns at once. [TxnProducer.State] tells how it goes.
func (p *TxnProducer) CommitAsync() error { return p.engine().EndAsync(true) }

// AbortAsync starts a [TxnProducer.Abort], and returns at once.
func (p *TxnProducer) AbortAsync() error { return p.engine().EndAsync(false) }

// Crash ends the process. Its transaction stays open until it times out, or a new instance starts.
func (p *TxnProducer) Crash() error { return p.engine().Crash() }
