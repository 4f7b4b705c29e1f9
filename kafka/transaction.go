package kafka

// TransactionsTopic holds the state of every transactional id.
const TransactionsTopic = "__transaction_state"

// TransactionsPartition returns the partition of [TransactionsTopic] that holds a transactional
// id, if the topic has so many partitions. Its leader is the id's coordinator.
func TransactionsPartition(id string, partitions int) TopicPartition {
	return hashedPartition(TransactionsTopic, id, partitions)
}

// IsInternalTopic reports whether a topic is one of Kafka's own, to which only the brokers write.
func IsInternalTopic(name string) bool { return name == OffsetsTopic || name == TransactionsTopic }

// The values of isolation.level.
const (
	ReadUncommitted = "read_uncommitted" // a consumer gets every record below the HW
	ReadCommitted   = "read_committed"   // it stops at the first open transaction, and skips those that were aborted
)

// TxnState is the state of a transactional id, by Kafka's name for it.
type TxnState string

// The states of a transactional id. A transaction is decided once it is prepared, and complete when every partition has its marker.
const (
	TxnEmpty          TxnState = "Empty"
	TxnOngoing        TxnState = "Ongoing"
	TxnPrepareCommit  TxnState = "PrepareCommit"
	TxnPrepareAbort   TxnState = "PrepareAbort"
	TxnCompleteCommit TxnState = "CompleteCommit"
	TxnCompleteAbort  TxnState = "CompleteAbort"
	// TxnDead is an id that its coordinator does not have.
	TxnDead TxnState = "Dead"
)
