// Package replica is one partition on one broker, as its leader or as a follower.
//
// A [Partition] joins a log to the rules of the isr and ack packages. As leader it
// takes [Partition.Append] from producers and [Partition.ServeFetch] from followers.
// As follower it goes round one loop: [Partition.NextFetch], the leader's answer,
// [Partition.ApplyFetch]. Whenever the leader changes, a follower first truncates
// what the new leader lacks. How it finds that point is where most of Kafka's
// replication bugs were: see [Partition.StartFetching].
//
// A partition acts on what it was last told, and asks nobody. It is a plain data
// structure: it is handed the time, and is not safe for concurrent use.
package replica
