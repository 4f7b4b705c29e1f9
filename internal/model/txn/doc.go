// Package txn is Kafka's transaction coordinator, which runs in every broker.
//
// It is a two-phase commit whose log is a partition of __transaction_state:
//
//	Empty ── add partitions ──▶ Ongoing ── end ──▶ PrepareCommit ── markers ──▶ CompleteCommit
//	                               └─── end, timeout, new instance ──▶ PrepareAbort ── markers ──▶ CompleteAbort
//
// Each arrow is an acks=all write, and the coordinator believes a state only once the followers have
// it. A prepared transaction is decided: whoever leads the partition writes its markers, for as long as
// that takes. The coordinator never sees a record, so it cannot know whether a partition still has them.
//
// transaction.go has those rules, and markers.go the second phase. Package coordinator loads and writes the log.
//
// # What is simplified
//
//   - Producer ids are always at hand. Kafka's brokers wait for a block of them from the controller.
//   - A marker that is refused is sent again after a pause that grows, or as soon as the metadata changes. Kafka does not pause.
//   - There is no two-phase commit with another system (KIP-939).
package txn
