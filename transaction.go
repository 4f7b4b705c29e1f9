package isrsim

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Visible returns the records that a read_committed consumer would get from the leader: those below the last stable
// offset, without the aborted ones. Like [Partition.Records] it takes no time, and does not count as reading.
func (p *Partition) Visible() ([]Record, error) {
	entries, start, err := p.cluster.engine().Visible(p.ID())
	if err != nil {
		return nil, err
	}
	if n := countRecords(entries, start); n > limit.Unpacked {
		return nil, engine.Invalid("the log has %d records, and the limit is %d: read it with Fetch", n, limit.Unpacked)
	}
	return unpack(start, entries)
}

// Transaction is a handle on a transactional id, of simulated producers or real clients. The id need not exist yet.
type Transaction struct {
	cluster *engine.Cluster
	id      string
}

// TransactionState is a transactional id at one moment, as its coordinator has it.
type TransactionState struct {
	ID string
	// Log is the partition of __transaction_state that holds the id.
	Log kafka.TopicPartition
	// Coordinator is that partition's leader. It is [kafka.NoBroker] if there is none, as before any id has been used.
	Coordinator kafka.BrokerID
	// Loaded is false while the coordinator is missing, down or reading its log. Nobody then knows what the id has, and the rest is empty.
	Loaded bool

	// State is [kafka.TxnDead] for an id that the coordinator does not have.
	State      kafka.TxnState
	ProducerID int64
	Epoch      int16
	Timeout    time.Duration
	// Partitions are those of the open transaction that have no marker yet, in order.
	Partitions []kafka.TopicPartition
}

// Transaction returns a handle on a transactional id.
func (c *Cluster) Transaction(id string) *Transaction { return &Transaction{c.engine(), id} }

// Transactions returns every transactional id that has been used, in order.
func (c *Cluster) Transactions() (all []TransactionState) {
	for _, t := range c.engine().Transactions() {
		all = append(all, transactionState(t))
	}
	return all
}

// State looks at the id. It sends no request, and takes no time.
func (t *Transaction) State() (state TransactionState) {
	t.cluster.Inspect(func() { state = transactionState(t.cluster.FindTransaction(t.id)) })
	return state
}

// Coordinator returns the broker that coordinates the id now.
func (t *Transaction) Coordinator() *Nodes { return &Nodes{t.cluster, t.cluster.TxnCoordinator(t.id)} }

func transactionState(t engine.Transaction) TransactionState {
	s := TransactionState{ID: t.ID, Log: t.Log, Coordinator: t.Coordinator, Loaded: t.Loaded}
	if t.Loaded {
		s.State, s.ProducerID, s.Epoch, s.Timeout, s.Partitions = t.State, t.ProducerID, t.ProducerEpoch, t.Timeout, slices.Clone(t.Partitions)
	}
	return s
}
