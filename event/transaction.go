package event

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// TxnAppended follows a leader's [Appended] of a transactional batch or of a marker. No producer sends a marker, so it has no [Sent].
type TxnAppended struct {
	At
	Replica
	Offset        int64
	Count         int
	First         kafka.RecordID
	ProducerID    int64
	ProducerEpoch int16
	// Marker means that the batch ends the producer's transaction here, if it has one, and Commit says how.
	Marker, Commit bool
}

func (e *TxnAppended) String() string {
	what := "in a transaction"
	if e.Marker && e.Commit {
		what = "a COMMIT marker"
	} else if e.Marker {
		what = "an ABORT marker"
	}
	return fmt.Sprintf("broker %v has %s of %v as %s of producer %d, epoch %d",
		e.Broker, offsets(e.Offset, e.Offset+int64(e.Count)), e.Partition, what, e.ProducerID, e.ProducerEpoch)
}

// Transaction is a transactional id as its coordinator has it.
type Transaction struct {
	ID            string
	State         kafka.TxnState
	ProducerID    int64
	ProducerEpoch int16
	// Partitions is those of a transaction that is ongoing or prepared, in order.
	Partitions []kafka.TopicPartition
	Timeout    time.Duration
	// Started is when the latest transaction began, or negative if this instance of the producer has had none.
	Started time.Duration
}

// TxnCause is why a transactional id changes its state. It completes "because".
type TxnCause string

// The causes of a [TxnStateChanged].
const (
	ProducerAsked     TxnCause = "its producer asked"
	ProducerReplaced  TxnCause = "a producer asked for a new epoch"
	TxnTimedOut       TxnCause = "it was open for longer than transaction.timeout.ms"
	TxnMarkersWritten TxnCause = "every partition has its marker"
	TxnIDExpired      TxnCause = "it was idle for transactional.id.expiration.ms"
)

// TxnStateChanged is a coordinator's write of a transactional id's state being acknowledged. A write that failed may be in the
// log too, and then shows in the next [TxnCoordinatorLoaded].
type TxnStateChanged struct {
	At
	Broker kafka.BrokerID
	Log    kafka.TopicPartition // the partition of the transactions topic that holds the id
	Transaction
	Cause TxnCause
}

func (e *TxnStateChanged) String() string {
	s := fmt.Sprintf("broker %v has transaction %s as %s, with producer %d, epoch %d", e.Broker, e.ID, e.State, e.ProducerID, e.ProducerEpoch)
	if len(e.Partitions) > 0 {
		s += fmt.Sprintf(" and partitions %v", e.Partitions)
	}
	return s + ", because " + string(e.Cause)
}

// TxnCoordinatorLoaded is a new leader of a partition of the transactions topic having read it. It
// goes on to write the markers of those that are prepared. An id that is not listed has nothing in the log.
type TxnCoordinatorLoaded struct {
	At
	Broker       kafka.BrokerID
	Log          kafka.TopicPartition
	Epoch        int32
	Transactions []Transaction // by id
}

func (e *TxnCoordinatorLoaded) String() string {
	s := fmt.Sprintf("broker %v has loaded %v", e.Broker, e.Log)
	for i, t := range e.Transactions {
		if i == 0 {
			s += ", and now coordinates"
		} else {
			s += ","
		}
		s += fmt.Sprintf(" transaction %s (%s)", t.ID, t.State)
	}
	return s
}

// MarkersAbandoned is a coordinator giving up a transaction's markers. The transaction stays prepared until it is next loaded.
type MarkersAbandoned struct {
	At
	Broker    kafka.BrokerID
	ID        string
	Partition kafka.TopicPartition // whose leader answered with Err
	Err       kafka.Error
}

func (e *MarkersAbandoned) String() string {
	return fmt.Sprintf("broker %v stops writing the markers of transaction %s, after %v from %v", e.Broker, e.ID, e.Err, e.Partition)
}

// TxnOffsetsAppended is a group's coordinator writing offsets as part of a transaction. They do
// not count yet: if the transaction commits, a [CommitAnswered] follows its marker.
type TxnOffsetsAppended struct {
	At
	Commit
	ProducerID int64
}

func (e *TxnOffsetsAppended) String() string {
	return fmt.Sprintf("broker %v writes group %s's commit of %s to %v, pending the transaction of producer %d",
		e.Broker, e.Group, groupOffsets(e.Offsets), e.Log, e.ProducerID)
}
