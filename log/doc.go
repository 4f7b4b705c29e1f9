// Package log is one replica's copy of a partition, as a Kafka broker keeps it.
//
// A [Log] is a sequence of immutable batches in segments. Four offsets describe it:
//
//	Start           the first that can be read; retention raises it
//	HighWatermark   records below it are committed, and consumers may read them
//	RecoveryPoint   records below it are on disk; the rest are in the page cache
//	End             the log end offset (LEO), which the next record will have
//
// The HW and the recovery point are independent. Kafka commits a record when
// the in-sync replicas have it in memory, so a power loss can take committed records.
//
// A leader calls [Log.Check] and [Log.Append], and serves fetches with
// [Log.Read]. A follower calls [Log.AppendCopy]. When the leader changes, the
// follower asks it for [Log.EndOffsetFor] its own latest epoch, and calls
// [Log.TruncateTo] to drop what the new leader never had.
//
// On a compacted topic, [Log.Clean] removes each record that a later one of the same key
// has replaced. The others keep their offsets, so the log has holes: between batches,
// and inside them. [Entry.Records] and [Entry.Runs] pass over those.
//
// A transaction is a producer's transactional batches up to its next marker. [Log.LastStable]
// is where the first undecided one begins, and [Log.Aborted] lists those that a reader must skip.
//
// [Log.Fill] adds data that was there before, of any size, as one entry for each segment.
//
// A log has no clock, goroutine or file. It is handed the time, and a
// [kafka.Profile] says which release it behaves as.
//
// # What is simplified
//
//   - Sizes are those of message format v2 without compression, in every
//     release. An opaque batch has the size that its client gave it.
//   - A follower rolls and indexes batch by batch, where Kafka takes a whole fetch at a time.
//   - A roll flushes at once, not in the background, and has no jitter.
//   - A segment's age counts from its first write, also across a restart.
//   - A truncation rebuilds producers from the log alone, with no snapshots.
//   - The log start offset survives any restart, though Kafka checkpoints it only now and then.
//   - A record ages from its append, whatever timestamp of its own it has.
//   - A cleaning takes no time, and has room for every key.
package log
