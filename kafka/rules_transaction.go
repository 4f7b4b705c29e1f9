package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

var transactionRules = []RuleInfo{
	{
		Rule: rule.Transactions, Name: "transactions", Since: "0.11.0.0", Needs: []Rule{rule.Idempotence},
		Summary: "A producer can commit or abort its writes to several partitions as one (KIP-98).",
	},
	{
		Rule: rule.TimeoutFencesProducer, Name: "timeout-fences-producer", Ref: "KAFKA-6119", Since: "0.11.0.2", Needs: []Rule{rule.Transactions},
		Summary: "A coordinator that aborts a transaction for its timeout raises the producer's epoch. Otherwise the producer can go on, and commit the rest alone.",
	},
	{
		Rule: rule.StableOffsets, Name: "stable-offsets", Ref: "KIP-447", Since: "2.5.0", Needs: []Rule{rule.Transactions},
		Summary: "A consumer waits for offsets that an open transaction may change, and a group refuses a transaction's offsets from a member that it has dropped.",
	},
	{
		Rule: rule.MarkerStorageErrorRetried, Name: "marker-storage-error-retried", Ref: "KAFKA-9749", Since: "2.5.0", Needs: []Rule{rule.Transactions},
		Summary: "A coordinator sends a marker again after KAFKA_STORAGE_ERROR. Otherwise the transaction stays prepared until its coordinator changes.",
	},
	{
		Rule: rule.EndTxnNeedsExactEpoch, Name: "end-txn-needs-exact-epoch", Ref: "KAFKA-9600", Since: "2.6.0", Needs: []Rule{rule.Transactions},
		Summary: "A coordinator refuses to end a transaction for a producer whose epoch is newer than the one that it knows.",
	},
	{
		Rule: rule.FailedFenceKeepsEpoch, Name: "failed-fence-keeps-epoch", Ref: "KAFKA-9666", Since: "2.6.0", Needs: []Rule{rule.Transactions},
		Summary: "A coordinator that could not write the fencing of a producer does not raise the epoch again when it next tries.",
	},
	{
		Rule: rule.ProducerFencedError, Name: "producer-fenced-error", Ref: "KIP-588", Since: "2.7.0", Needs: []Rule{rule.Transactions},
		Summary: "A coordinator answers an old epoch with PRODUCER_FENCED, not INVALID_PRODUCER_EPOCH.",
	},
	{
		Rule: rule.TransactionVerification, Name: "transaction-verification", Ref: "KIP-890", Since: "3.6.0", Needs: []Rule{rule.Transactions},
		Summary: "Before a transaction's first write to a partition, the leader asks the coordinator whether it is open. Otherwise a late write opens one that nobody ends.",
	},
	{
		Rule: rule.OffsetsVerification, Name: "offsets-verification", Ref: "KAFKA-15449", Since: "3.7.0", Needs: []Rule{rule.TransactionVerification},
		Summary: "A group's coordinator verifies a transaction's offsets in the same way.",
	},
	{
		Rule: rule.AbortableError, Name: "abortable-error", Ref: "KAFKA-16314", Since: "3.8.0", Needs: []Rule{rule.TransactionVerification},
		Summary: "A write to a partition that is not in the transaction gets TRANSACTION_ABORTABLE, not INVALID_TXN_STATE.",
	},
	{
		Rule: rule.TransactionsV2, Name: "transactions-v2", Ref: "KAFKA-17754", Since: "4.0.0", Needs: []Rule{rule.OffsetsVerification, rule.AbortableError},
		Summary: "Each transaction has an epoch of its own, so that a late request cannot reach the next. Leaders add partitions to it for the producer.",
	},
	{
		Rule: rule.TransactionStartsAtZero, Name: "transaction-starts-at-zero", Ref: "KAFKA-18202", Since: "4.1.0", Needs: []Rule{rule.TransactionsV2},
		Summary: "Under the second version, even a producer that the leader does not know must begin at sequence 0.",
	},
	{
		Rule: rule.MarkerNeedsNewEpoch, Name: "marker-needs-new-epoch", Ref: "KIP-1228", Since: "4.2.0", Needs: []Rule{rule.TransactionsV2},
		Summary: "A leader refuses a marker of the second version that has the epoch of the open transaction, since it is the last one's.",
	},
	{
		Rule: rule.LeaderlessMarkerSkipped, Name: "leaderless-marker-skipped", Ref: "KAFKA-20734", Since: "4.3.0", Needs: []Rule{rule.Transactions},
		Summary: "A coordinator takes a partition that has no leader for deleted, and skips its marker, so the transaction hangs there. Otherwise it waits for a leader.",
	},
}
