// Package ack decides when a producer is told that its batch was written.
//
// With acks=0 it never is. With acks=1 it is as soon as the leader has appended,
// so the batch dies with the leader unless a follower has fetched it. With acks=all
// the produce waits in the [Purgatory] until the high watermark has passed it, which
// means that every in-sync replica has it. "All" may be just the leader, unless
// min.insync.replicas says otherwise.
//
// No error takes a batch back out of the log, which is why retries can duplicate it.
package ack
