package kafka

import (
	"math"
	"time"
)

// Settings holds Kafka settings by their own names, such as "min.insync.replicas".
type Settings map[string]string

// Never is the value of an interval or a time limit that is off. It is far
// enough from overflow to be added to any simulated time.
const Never = time.Duration(math.MaxInt64 / 2)

// Unlimited is the value of a limit on messages, bytes or a rate that is off.
const Unlimited int64 = math.MaxInt64

// BrokerConfig is a broker's settings, resolved against a version's defaults.
type BrokerConfig struct {
	ReplicaLagTimeMax               time.Duration // replica.lag.time.max.ms
	ReplicaLagMaxMessages           int64         // replica.lag.max.messages; Unlimited where that rule is off
	ReplicaFetchWaitMax             time.Duration // replica.fetch.wait.max.ms
	ReplicaSelector                 string        // replica.selector.class; only [RackAwareSelector] does anything
	ReplicaFetchMinBytes            int           // replica.fetch.min.bytes
	ReplicaFetchMaxBytes            int           // replica.fetch.max.bytes
	ReplicaFetchResponseMaxBytes    int           // replica.fetch.response.max.bytes
	ReplicaFetchBackoff             time.Duration // replica.fetch.backoff.ms
	ReplicaSocketTimeout            time.Duration // replica.socket.timeout.ms
	NumReplicaFetchers              int           // num.replica.fetchers
	HighWatermarkCheckpointInterval time.Duration // replica.high.watermark.checkpoint.interval.ms
	LogStartCheckpointInterval      time.Duration // log.flush.start.offset.checkpoint.interval.ms
	FlushSchedulerInterval          time.Duration // log.flush.scheduler.interval.ms
	RetentionCheckInterval          time.Duration // log.retention.check.interval.ms
	InitialTaskDelay                time.Duration // log.initial.task.delay.ms
	RequestTimeout                  time.Duration // request.timeout.ms
	SocketRequestMaxBytes           int           // socket.request.max.bytes

	ProducerIDExpiration              time.Duration // producer.id.expiration.ms
	ProducerIDExpirationCheckInterval time.Duration // producer.id.expiration.check.interval.ms
	TransactionalIDExpiration         time.Duration // transactional.id.expiration.ms

	LeaderThrottledRate   int64         // leader.replication.throttled.rate
	FollowerThrottledRate int64         // follower.replication.throttled.rate
	QuotaWindows          int           // replication.quota.window.num
	QuotaWindow           time.Duration // replication.quota.window.size.seconds

	ZooKeeperSessionTimeout time.Duration // zookeeper.session.timeout.ms
	ControllerSocketTimeout time.Duration // controller.socket.timeout.ms
	BrokerSessionTimeout    time.Duration // broker.session.timeout.ms
	BrokerHeartbeatInterval time.Duration // broker.heartbeat.interval.ms
	QuorumFetchTimeout      time.Duration // controller.quorum.fetch.timeout.ms
	QuorumElectionTimeout   time.Duration // controller.quorum.election.timeout.ms
	QuorumRequestTimeout    time.Duration // controller.quorum.request.timeout.ms

	AutoLeaderRebalance          bool          // auto.leader.rebalance.enable
	LeaderImbalanceCheckInterval time.Duration // leader.imbalance.check.interval.seconds
	LeaderImbalancePercentage    int           // leader.imbalance.per.broker.percentage
	UncleanElectionInterval      time.Duration // unclean.leader.election.interval.ms
	ControlledShutdown           bool          // controlled.shutdown.enable
	ControlledShutdownMaxRetries int           // controlled.shutdown.max.retries
	ControlledShutdownBackoff    time.Duration // controlled.shutdown.retry.backoff.ms

	NumPartitions            int  // num.partitions
	DefaultReplicationFactor int  // default.replication.factor
	AutoCreateTopics         bool // auto.create.topics.enable
	DeleteTopics             bool // delete.topic.enable

	MetadataLogDir       string        // metadata.log.dir: any path is a disk of its own, and none is the first log directory
	LogDirFailureTimeout time.Duration // log.dir.failure.timeout.ms

	Cleaner        bool          // log.cleaner.enable
	CleanerBackoff time.Duration // log.cleaner.backoff.ms

	Groups       GroupConfig
	Transactions TransactionConfig

	// TopicDefaults applies to a topic that sets nothing itself.
	TopicDefaults TopicConfig
}

// TopicConfig is a topic's settings, resolved against a broker's.
type TopicConfig struct {
	MinInsyncReplicas     int           // min.insync.replicas
	UncleanLeaderElection bool          // unclean.leader.election.enable
	MaxMessageBytes       int           // max.message.bytes
	SegmentBytes          int           // segment.bytes
	SegmentAge            time.Duration // segment.ms
	SegmentIndexBytes     int           // segment.index.bytes
	IndexIntervalBytes    int           // index.interval.bytes
	FlushMessages         int64         // flush.messages
	FlushInterval         time.Duration // flush.ms
	RetentionBytes        int64         // retention.bytes; Unlimited for -1
	Retention             time.Duration // retention.ms; Never for -1
	FileDeleteDelay       time.Duration // file.delete.delay.ms

	Cleanup           CleanupPolicy // cleanup.policy
	MinCleanableRatio float64       // min.cleanable.dirty.ratio
	MinCompactionLag  time.Duration // min.compaction.lag.ms
	MaxCompactionLag  time.Duration // max.compaction.lag.ms
	DeleteRetention   time.Duration // delete.retention.ms

	TimestampType          string        // message.timestamp.type: [CreateTime] or [LogAppendTime]
	TimestampBeforeMax     time.Duration // message.timestamp.before.max.ms
	TimestampAfterMax      time.Duration // message.timestamp.after.max.ms
	TimestampDifferenceMax time.Duration // message.timestamp.difference.max.ms, for a side whose own bound is Never

	LeaderThrottled   ThrottledReplicas // leader.replication.throttled.replicas
	FollowerThrottled ThrottledReplicas // follower.replication.throttled.replicas
}

// ThrottledReplicas is a list of "partition:broker" pairs, or "*" for all.
type ThrottledReplicas struct {
	all   bool
	pairs map[[2]int32]bool
}

// Contains reports whether the list names that replica.
func (t ThrottledReplicas) Contains(partition int32, broker BrokerID) bool {
	return t.all || len(t.pairs) > 0 && t.pairs[[2]int32{partition, int32(broker)}]
}

// ProducerConfig is the Java producer's settings, resolved against a version's defaults.
type ProducerConfig struct {
	Acks            int16         // acks; -1 is all
	Retries         int           // retries
	Idempotence     bool          // enable.idempotence
	MaxInFlight     int           // max.in.flight.requests.per.connection
	RequestTimeout  time.Duration // request.timeout.ms
	DeliveryTimeout time.Duration // delivery.timeout.ms; Never where the version lacks it
	RetryBackoff    time.Duration // retry.backoff.ms
	MetadataMaxAge  time.Duration // metadata.max.age.ms
	BufferMemory    int64         // buffer.memory

	TransactionTimeout time.Duration // transaction.timeout.ms
}

// ConsumerConfig is a consumer's settings, resolved against a version's defaults.
type ConsumerConfig struct {
	AutoCommit          bool          // enable.auto.commit
	AutoCommitInterval  time.Duration // auto.commit.interval.ms
	AutoOffsetReset     string        // auto.offset.reset: earliest, latest or none
	MaxPollRecords      int           // max.poll.records
	FetchMaxWait        time.Duration // fetch.max.wait.ms
	FetchMinBytes       int           // fetch.min.bytes
	PartitionFetchBytes int           // max.partition.fetch.bytes
	RequestTimeout      time.Duration // request.timeout.ms
	RetryBackoff        time.Duration // retry.backoff.ms
	MetadataMaxAge      time.Duration // metadata.max.age.ms
	APITimeout          time.Duration // default.api.timeout.ms; the most that it can be where the version lacks it
	Rack                string        // client.rack
	OffsetsStorage      string        // offsets.storage: zookeeper or kafka
	IsolationLevel      string        // isolation.level: [ReadUncommitted] or [ReadCommitted]

	// The rest counts only for a member of a group.
	GroupProtocol      string        // group.protocol: classic or consumer
	SessionTimeout     time.Duration // session.timeout.ms
	HeartbeatInterval  time.Duration // heartbeat.interval.ms
	MaxPollInterval    time.Duration // max.poll.interval.ms; the most that it can be where the version lacks it
	AssignmentStrategy string        // partition.assignment.strategy
	RemoteAssignor     string        // group.remote.assignor
	InstanceID         string        // group.instance.id
}
