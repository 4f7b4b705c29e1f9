package kafka

import (
	"math"
	"unicode/utf16"
)

// OffsetsTopic holds the committed offsets and the members of every group.
const OffsetsTopic = "__consumer_offsets"

// OffsetsPartition returns the partition of [OffsetsTopic] that holds a group, if the topic
// has so many partitions. Its leader is the group's coordinator.
func OffsetsPartition(group string, partitions int) TopicPartition {
	return hashedPartition(OffsetsTopic, group, partitions)
}

func hashedPartition(topic, key string, partitions int) TopicPartition {
	var hash int32 // Java's String.hashCode
	for _, r := range key {
		var units [2]uint16
		for _, unit := range utf16.AppendRune(units[:0], r) {
			hash = 31*hash + int32(unit)
		}
	}
	if hash == math.MinInt32 {
		hash = 0
	}
	return TopicPartition{Topic: topic, Partition: int32(int(max(hash, -hash)) % max(partitions, 1))}
}

// GroupState is the state of a consumer group, by Kafka's name for it.
type GroupState string

// The states of a group. Only a classic group prepares and completes a rebalance, and only a KIP-848 group assigns and reconciles.
const (
	GroupEmpty               GroupState = "Empty"
	GroupPreparingRebalance  GroupState = "PreparingRebalance"
	GroupCompletingRebalance GroupState = "CompletingRebalance"
	GroupAssigning           GroupState = "Assigning"
	GroupReconciling         GroupState = "Reconciling"
	GroupStable              GroupState = "Stable"
	// GroupDead is a group that its coordinator does not have.
	GroupDead GroupState = "Dead"
)
