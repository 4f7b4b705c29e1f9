package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

var groupRules = []RuleInfo{
	{
		Rule: rule.OffsetsGoWithTopic, Name: "offsets-go-with-topic", Ref: "KAFKA-2000", Since: "0.10.2.0",
		Summary: "Deleting a topic deletes the offsets that groups have committed for it.",
	},
	{
		Rule: rule.OffsetsTopicWaitsForBrokers, Name: "offsets-topic-waits-for-brokers", Ref: "KIP-115", Since: "0.11.0.0",
		Summary: "The offsets topic is not created until there are as many brokers as offsets.topic.replication.factor asks for.",
	},
	{
		Rule: rule.LoadsPastHW, Name: "loads-past-hw", Since: "0.11.0.0",
		Summary: "A new coordinator reads to the end of its log. Otherwise it begins no read at or above its HW, and may miss acknowledged commits.",
	},
	{
		Rule: rule.LoadsWholeLog, Name: "loads-whole-log", Ref: "KAFKA-5600", Except: "0.11.0.0",
		Summary: "A new coordinator reads its whole log before it takes up a group. Otherwise it keeps each group as the first read that mentions it left it.",
	},
	{
		Rule: rule.OffsetsExpireWhenEmpty, Name: "offsets-expire-when-empty", Ref: "KAFKA-4682", Since: "2.1.0",
		Summary: "The offsets of a group with members expire only once it has been empty for the retention time (KIP-211), and not that long after each commit.",
	},
	{
		Rule: rule.LoadForgetsEmptyTime, Name: "load-forgets-empty-time", Since: "2.3.0", Until: "2.6.1",
		Summary: "A new coordinator does not know since when a group has been empty, and expires its offsets by the times of their commits (KAFKA-10401).",
	},
	{
		Rule: rule.UnsubscribedOffsetsExpire, Name: "unsubscribed-offsets-expire", Ref: "KIP-496", Since: "2.4.0",
		Needs:   []Rule{rule.OffsetsExpireWhenEmpty},
		Summary: "A group with members loses its old offsets for topics that it no longer subscribes to.",
	},
	{
		Rule: rule.StaticIDStored, Name: "static-id-stored", Ref: "KAFKA-10284", Since: "2.6.1",
		Summary: "The new id of a static member that has restarted is written to the log. Otherwise the next coordinator has the old id, and fences the member.",
	},
	{
		Rule: rule.ExpiryWaitsForStableGroup, Name: "expiry-waits-for-stable-group", Ref: "KAFKA-13636", Since: "2.8.2", Except: "3.0.0 or 3.1.0",
		Needs:   []Rule{rule.UnsubscribedOffsetsExpire},
		Summary: "No offset expires during a rebalance, when the coordinator may not yet know what the members subscribe to.",
	},
	{
		Rule: rule.NewGroupCoordinator, Name: "new-group-coordinator", Since: "4.0.0",
		Summary: "A coordinator appends a commit however small the ISR is, and the commit counts whenever the HW passes it, even after its client was told that it failed.",
	},
	{
		Rule: rule.ConsumerProtocol, Name: "consumer-protocol", Ref: "KIP-848", Since: "4.0.0",
		Needs:   []Rule{rule.NewGroupCoordinator},
		Summary: "With group.protocol=consumer the coordinator assigns the partitions, and moves them without stopping the whole group.",
	},
	{
		Rule: rule.AssignmentEpochs, Name: "assignment-epochs", Ref: "KIP-1251", Since: "4.3.0",
		Needs:   []Rule{rule.ConsumerProtocol},
		Summary: "A member may commit with an old epoch, for a partition that it has held since then.",
	},
	{
		Rule: rule.GroupEpochFromOne, Name: "group-epoch-from-one", Since: "4.3.0",
		Summary: "A new group of KIP-848 has epoch 1, so its first member gets epoch 2. Otherwise they are 0 and 1.",
	},
}
