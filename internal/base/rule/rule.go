// Package rule names each behaviour that some releases of Kafka have and others lack, as in
// profile.Has(rule.Fencing). The table in package kafka says what each means, and which releases have it.
//
// Users know a rule only by its name in that table, so these identifiers and their order are free to change.
package rule

// They are untyped, so that package kafka can both own their type and use them.
const (
	// Logs, leaders and followers.

	LagByMessages = iota
	LagByCaughtUpTime
	ElectionKeepsLagClocks
	PreviousFetchCatchesUp
	HalfLagShrinkInterval
	EqualLEOStaysInSync
	KeepFollowerProgress
	OutsidersStartUnheard
	IgnoreFailedFetches
	HWWaitsForCaughtUp
	HWWaitsOnlyForEligible
	HWNeedsMinISR
	MinISRCapped
	HWOnFollowerProgress
	HWWakesFollowers
	ExpandNeedsEpochStart
	AlterISR
	ConsumersTakePartitionLock
	HWOnISRConfirmed
	ISREligibility
	BrokerEpochInISR
	StaleBrokerFetchRefused
	ISRInHashOrder
	AcksAboveOne
	DemotionAnswersParked
	DeletionAnswersParked
	NonReplicaNotLeader
	UnassignedFetchEmpty
	RecordBatches
	LeaderEpochs
	IterativeTruncation
	EpochCachedAtElection
	EmptyTruncationDropsEpoch
	MissedEpochTruncates
	Fencing
	SessionForgetsEpoch
	TruncateOnFetch
	DivergingFetchKeepsHW
	TruncationLowersHW
	HWNotBelowLogStart
	FetchAnswerCheckedByEpoch
	NewerEpochBatchesRefused
	ExitWhenAheadOfLeader
	FetcherExitShutsDown
	FetcherExitDeadlocks
	OutOfRangeKeepsLog
	FetchBackoff
	FetcherSleepsAfterFailure
	FetcherSurvivesFailedAppend
	FetcherFinishesRequest
	FetchResponseLimit
	ReadAboveHWFails
	OffsetNotAvailable
	LogStartPropagation
	MessageTimestamps
	RetentionStopsAtHW
	ReplicationThrottles
	ThrottleDelaysISR
	IdleFollowerThrottled
	ClusterDefaults
	DefaultThrottles
	Idempotence
	FiveBatchesRemembered
	ProducersOutliveRetention
	ProducersExpireAsTransactions
	UnknownProducerError
	UnknownProducerAccepted

	// Compaction, and deleting records.

	KeylessRefused
	CompactAndDelete
	DeleteRecords
	InvalidRecordError
	CleanerStopsAtHW
	DeleteHorizon
	CleanerKeepsLastBatch

	// The ZooKeeper controller, and brokers' sessions.

	FeatureListenerExits
	ReassignmentAPI
	FeatureListenerDeadlocks
	FeatureVersioning
	ExpiryFailsCalls
	ControllerWritesFenced
	ChannelFinishesRequest
	ControlRequestBrokerEpoch
	StopReplicaLeaderEpoch
	StopReplicaInSameEpoch
	ISRChangeNotifications
	LastISRMemberStays
	FailoverDropsDeadReplicas
	ShutdownElectsByAssignment
	UncleanSettingElects
	UncleanElectionRequest
	RebalanceDuringReassignment
	PlanWaitsForDeadBrokers
	PlanReadOnCreation
	RackAwarePlacement
	BrokerEndpoints
	NamedListeners
	TopicIDZNode
	MigrationZNode

	// The KRaft controller.

	EligibleLeaderReplicas
	LastKnownLeaderActive
	ShrinkBumpsLeaderEpoch
	KRaftAutoRebalance
	KRaftUncleanSetting
	KRaftReassignment
	ReassignmentNeedsFullISR
	ReassignmentIgnoresStayers
	ControllerPolls
	FencedBrokerKeepsSession
	HeartbeatWaitsHalfSession
	HeartbeatRetriesEachInterval
	RolesBeforeRegistration
	IdleFetchersOutliveDeletion

	// Producers, consumers and kafka-topics.

	AutoCommitTimer
	ZooKeeperConsumer
	HeartbeatThread
	StickyAssignor
	CommitTimeout
	JoinInTwoSteps
	CooperativeAssignor
	PollsThroughRebalance
	ProducerRequestTimeout
	OneBatchInFlight
	ReconnectBackoffGrows
	PipelinedIdempotence
	ClientLeaderEpochs
	ConsumerDetectsTruncation
	ProducerEpochBump
	ProducerNamesTimeouts
	RetryBackoffGrows
	OldRequestsRemoved

	FollowerReads
	RedirectAtOnce
	ReadReplicaInISR
	FollowerWakesConsumers
	ErrorEndsReadReplica
	ReadReplicaNotFenced

	DescribeLeaderNone
	DescribeSpacedHeader
	DescribeReassignments
	DescribeTopicID
	DescribeELR
	DescribeAsksBrokers

	// Log directories.

	OfflineDirs
	DirAssignments
	OfflineReplicaKeepsTopicID
	AddedReplicaIsNew
	ReplicaDeletionDeferred
	FailedStartMarksClean
	RecoverySurvivesFullDisk
	FailedRecoveryEmptiesSegment

	// The group coordinator.

	OffsetsGoWithTopic
	OffsetsTopicWaitsForBrokers
	LoadsPastHW
	LoadsWholeLog
	OffsetsExpireWhenEmpty
	LoadForgetsEmptyTime
	UnsubscribedOffsetsExpire
	StaticIDStored
	ExpiryWaitsForStableGroup
	NewGroupCoordinator
	ConsumerProtocol
	AssignmentEpochs
	GroupEpochFromOne

	// Transactions.

	Transactions
	TimeoutFencesProducer
	StableOffsets
	MarkerStorageErrorRetried
	EndTxnNeedsExactEpoch
	FailedFenceKeepsEpoch
	ProducerFencedError
	TransactionVerification
	OffsetsVerification
	AbortableError
	TransactionsV2
	TransactionStartsAtZero
	MarkerNeedsNewEpoch
	LeaderlessMarkerSkipped

	// kafka-reassign-partitions.

	ReassignToolChecksFirst
	ReassignToolCompactProposal
	ReassignToolChecksBrokers
	ReassignToolDashedNames
	ReassignToolLogDirs
	ReassignToolNamesThrottle
	ReassignToolExplainsFailure
	ReassignToolUsesAPI
	ReassignToolNamesTopic
	ReassignToolSaysCompleted
	ReassignToolJoinsLines
	ReassignToolFindsPartitions
	ReassignToolStripes
	ReassignToolFindsLogDirs

	// Cures of the known flaws, which no release has.

	CureLastKnownLeader
	CureForgottenProposal
	CureSkippedEpoch
	CureUnregisteredFetch
	CureUnregisteredCoordinator
	CureRemovedReplicaInELR
	CureRetargetedMove
	CureCancelledMove
	CureSequenceRestart
	CureSkippedMarker
	CureDuplicateLog
	CureEmptiedSegment
	CureUncommittedLoad

	// Count is how many rules there are.
	Count
)
