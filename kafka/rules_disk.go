package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

var diskRules = []RuleInfo{
	{
		Rule: rule.ReplicaDeletionDeferred, Name: "replica-deletion-deferred", Ref: "KAFKA-1911", Since: "0.10.2.0",
		Summary: "The files of a deleted replica stay on the disk for log.segment.delete.delay.ms, as deleted segments do.",
	},
	{
		Rule: rule.OfflineDirs, Name: "offline-dirs", Ref: "KIP-112", Since: "1.0.0",
		Summary: "A write that fails is answered with KAFKA_STORAGE_ERROR and takes its log directory offline, instead of halting the broker at once.",
	},
	{
		Rule: rule.AddedReplicaIsNew, Name: "added-replica-is-new", Ref: "KAFKA-10314", Since: "2.7.0", Only: ZooKeeper,
		Summary: "A broker that has an offline log directory accepts a replica that a reassignment adds.",
	},
	{
		Rule: rule.FailedStartMarksClean, Name: "failed-start-marks-clean", Since: "2.8.0", Until: "3.2.1",
		Summary: "A broker whose disk fills up during log recovery marks its logs as cleanly shut down, so its next start skips the recovery.",
	},
	{
		Rule: rule.RecoverySurvivesFullDisk, Name: "recovery-survives-full-disk", Ref: "KAFKA-13773", Since: "3.2.1",
		Summary: "A log directory that fills up during log recovery goes offline, instead of ending the broker's start.",
	},
	{
		Rule: rule.FailedRecoveryEmptiesSegment, Name: "failed-recovery-empties-segment", Ref: "KAFKA-14482", Since: "4.0.0", Needs: []Rule{rule.RecoverySurvivesFullDisk},
		Summary: "A log recovery that has no room for its producer snapshot takes the segment for corrupt, and empties it.",
	},
	{
		Rule: rule.DirAssignments, Name: "dir-assignments", Ref: "KIP-858", Since: "3.7.0", Only: KRaft, Needs: []Rule{rule.OfflineDirs},
		Summary: "A broker tells the KRaft controller which log directory has each replica, and so may have several.",
	},
	{
		Rule: rule.OfflineReplicaKeepsTopicID, Name: "offline-replica-keeps-topic-id", Ref: "KAFKA-16234", Since: "3.7.1", Only: KRaft,
		Summary: "A replica in an offline log directory stays offline, and is not created again, empty, in another.",
	},
}
