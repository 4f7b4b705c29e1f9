package outcome

// The invariants of clients. Kafka lets a client break them, and an application rarely means to.
const (
	// RecordDuplicated is a record committed twice, because a producer without idempotence sent it again.
	RecordDuplicated Invariant = "record-duplicated"
	// RecordReordered is a record committed behind one that the same producer sent later, without idempotence.
	RecordReordered Invariant = "record-reordered"
	// PollSkipped is a group of real clients passing over records that none of them has fetched.
	PollSkipped Invariant = "poll-skipped"
	// PollWentBack is a real member fetching from behind its own commit, while it still has the partition.
	PollWentBack Invariant = "poll-went-back"
	// CommitAhead is a real member committing an offset beyond what its group has fetched.
	CommitAhead Invariant = "commit-ahead"
)
