// Package group is the coordinator of consumer groups, which runs inside each broker.
//
// A group belongs to one partition of __consumer_offsets, and that partition's leader coordinates
// it. Package coordinator loads the partition into a shard and writes to it. This package has the rules:
//
//   - coordinator.go takes a request to its shard, and shard.go holds the shard's groups.
//   - offsets.go commits and fetches offsets, and expiry.go removes them.
//   - classic.go, join.go and sync.go are the classic protocol, in which all members
//     stop and join again, and one of them divides the partitions.
//   - consumer.go, reconcile.go and assignors.go are KIP-848's protocol, in which the
//     coordinator divides them, and moves each member on with its own heartbeats.
//   - records.go and consumerrecords.go are Kafka's formats in the log.
package group
