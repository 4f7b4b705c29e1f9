package protocol

import (
	"iter"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Identity is what a coordinator gives a producer to stamp its batches with. The zero Identity is none.
type Identity struct {
	ProducerID int64
	Epoch      int16
}

// Transactor says who sends a request about a transaction.
//
// Besides the errors of a group's coordinator, a transaction's answers [kafka.ErrConcurrentTransactions]
// while it is writing the id's state or its markers. The producer tries again.
type Transactor struct {
	TransactionalID string
	Identity
	// V2 means that the producer speaks the second version of the protocol (rule.transactions-v2). It
	// then adds nothing to its transaction itself, and each [EndTxn] gives it a new epoch.
	V2 bool
}

// InitProducerID takes a transactional id, and fences whoever had it. A transaction that is open is aborted first.
// A producer that gives the Identity that it has asks for a new epoch, and is refused if it has been replaced (KIP-360).
type InitProducerID struct {
	Transactor
	Timeout time.Duration // of each of its transactions

	// The answer.
	Err  kafka.Error
	Next Identity
}

// TxnPartition is a partition that a request names, and the answer for it.
type TxnPartition struct {
	Partition kafka.TopicPartition
	Err       kafka.Error
}

// AddPartitionsToTxn tells the coordinator where markers will be needed. The first begins the transaction.
type AddPartitionsToTxn struct {
	Transactor
	Partitions []TxnPartition
	// VerifyOnly is a leader asking whether they have been added.
	VerifyOnly bool

	// The answer: the first error among Partitions that is not [kafka.ErrOperationNotAttempted].
	Err kafka.Error
}

// AddOffsetsToTxn is [AddPartitionsToTxn] for the partition of the offsets topic that holds a group.
type AddOffsetsToTxn struct {
	Transactor
	Group string

	// The answer.
	Err kafka.Error
}

// TxnOffsetCommit goes to the group's coordinator, and stores offsets that count only if the transaction commits.
// A producer that is no member, or is from before KIP-447, gives [NoGeneration] and no member id.
type TxnOffsetCommit struct {
	Transactor
	OffsetCommit
}

// EndTxn decides a transaction. It is answered when that is in the coordinator's log, before any marker is written.
type EndTxn struct {
	Transactor
	Commit bool // or else abort

	// The answer. Next is given only to a V2 producer, which starts its sequences again under it.
	Err  kafka.Error
	Next Identity
}

// WriteTxnMarkers has a leader append markers, with acks=all. Coordinators send it, and operators to abort a transaction that hangs.
type WriteTxnMarkers struct {
	Markers []TxnMarker
}

// TxnMarker is one transaction's part of a [WriteTxnMarkers].
type TxnMarker struct {
	Identity
	log.Marker
	V2         bool
	Partitions []TxnPartition
}

// DescribeTransaction asks a coordinator for one id.
type DescribeTransaction struct {
	TransactionalID string

	// The answer. Its Partitions leave out those that have their marker.
	Err         kafka.Error
	Transaction event.Transaction
}

// ListTransactions asks a broker for the ids that it coordinates.
type ListTransactions struct {
	// The answer, by id.
	Err          kafka.Error
	Transactions []event.Transaction
}

// DescribeProducers asks a replica, which need not lead, for the producers that it remembers.
type DescribeProducers struct {
	Partition kafka.TopicPartition

	// The answer.
	Err       kafka.Error
	Producers []log.ProducerState
}

// Delivered yields the entries whose records a consumer hands on: all but markers and the batches of the transactions in Aborted.
// The consumer's position still moves to the end of the last of Entries.
func (p *FetchPartition) Delivered() iter.Seq[log.Entry] {
	return func(yield func(log.Entry) bool) {
		for _, e := range p.Entries {
			if p.Delivers(e) && !yield(e) {
				return
			}
		}
	}
}

// Delivers reports whether one of Entries is among [FetchPartition.Delivered].
func (p *FetchPartition) Delivers(e log.Entry) bool {
	if !e.Batch.Transactional() {
		return true
	}
	_, marker := e.Batch.Marker()
	return !marker && !slices.ContainsFunc(p.Aborted, func(a log.Aborted) bool {
		return a.ProducerID == e.Batch.Producer().ID && a.First <= e.Offset && e.Offset < a.Last
	})
}
