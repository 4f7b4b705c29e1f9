package kafka

import (
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
)

const (
	maxInt  = "2147483647"
	maxLong = "9223372036854775807"
)

// Kafka's two integer types, from a least value up.
func ints(least int64) values  { return values{min: least, max: math.MaxInt32} }
func longs(least int64) values { return values{min: least, max: math.MaxInt64} }

func (v values) millis() values  { v.unit = time.Millisecond; return v }
func (v values) seconds() values { v.unit = time.Second; return v }
func (v values) orOff() values   { v.negativeIsOff = true; return v }

func (v values) raised(release string, least int64) values {
	v.raisedIn, v.raisedMin = release, least
	return v
}

// The release in which brokers' defaults for topics became dynamic (KIP-226).
const dynamicBrokers = "1.1.0"

var settingTable = slices.Concat(cleanerSettings, coreSettings, diskSettings, groupSettings, memberSettings, followerReadSettings, transactionSettings)

var coreSettings = []setting{
	// Replication.
	{
		scope: BrokerScope, name: "replica.lag.time.max.ms", values: longs(1).millis(), defaults: history{"10000", "2.5.0", "30000"},
		field: func(c *configs) any { return &c.broker.ReplicaLagTimeMax },
	},
	{
		scope: BrokerScope, name: lagMaxMessages, values: longs(0), defaults: history{"4000"},
		needs: []Rule{rule.LagByMessages}, absent: maxLong,
		field: func(c *configs) any { return &c.broker.ReplicaLagMaxMessages },
	},
	{
		scope: BrokerScope, name: "replica.fetch.wait.max.ms", values: ints(0).millis(), defaults: history{"500"},
		field: func(c *configs) any { return &c.broker.ReplicaFetchWaitMax },
	},
	{
		scope: BrokerScope, name: "replica.fetch.min.bytes", values: ints(0), defaults: history{"1"},
		field: func(c *configs) any { return &c.broker.ReplicaFetchMinBytes },
	},
	{
		scope: BrokerScope, name: "replica.fetch.max.bytes", values: ints(0), defaults: history{"1048576"},
		field: func(c *configs) any { return &c.broker.ReplicaFetchMaxBytes },
	},
	{
		scope: BrokerScope, name: "replica.fetch.response.max.bytes", values: ints(0), defaults: history{"10485760"},
		needs: []Rule{rule.FetchResponseLimit}, absent: maxInt,
		field: func(c *configs) any { return &c.broker.ReplicaFetchResponseMaxBytes },
	},
	{
		scope: BrokerScope, name: "replica.fetch.backoff.ms", values: ints(0).millis(), defaults: history{"1000"},
		needs: []Rule{rule.FetchBackoff}, absent: "0",
		field: func(c *configs) any { return &c.broker.ReplicaFetchBackoff },
	},
	{
		scope: BrokerScope, name: "replica.socket.timeout.ms", values: ints(1).millis(), defaults: history{"30000"},
		field: func(c *configs) any { return &c.broker.ReplicaSocketTimeout },
	},
	{
		scope: BrokerScope, name: "num.replica.fetchers", values: ints(1), defaults: history{"1"}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.broker.NumReplicaFetchers },
	},
	{
		scope: BrokerScope, name: "replica.high.watermark.checkpoint.interval.ms", values: longs(1).millis(), defaults: history{"5000"},
		field: func(c *configs) any { return &c.broker.HighWatermarkCheckpointInterval },
	},
	{
		scope: BrokerScope, name: "log.flush.start.offset.checkpoint.interval.ms", values: ints(0).millis(), defaults: history{"60000"}, since: "0.11.0.0",
		field: func(c *configs) any { return &c.broker.LogStartCheckpointInterval },
	},
	{
		scope: BrokerScope, name: "log.flush.scheduler.interval.ms", values: longs(1).millis(), defaults: history{maxLong},
		field: func(c *configs) any { return &c.broker.FlushSchedulerInterval },
	},
	{
		scope: BrokerScope, name: "log.retention.check.interval.ms", values: longs(1).millis(), defaults: history{"300000"},
		field: func(c *configs) any { return &c.broker.RetentionCheckInterval },
	},
	{
		scope: BrokerScope, name: "log.initial.task.delay.ms", values: longs(0).millis(), defaults: history{"30000"}, since: "3.8.0",
		field: func(c *configs) any { return &c.broker.InitialTaskDelay },
	},
	{
		scope: BrokerScope, name: "producer.id.expiration.ms", values: ints(1).millis(), defaults: history{"86400000"}, since: "3.4.0", dynamic: "3.4.0",
		field: func(c *configs) any { return &c.broker.ProducerIDExpiration },
	},
	{
		scope: BrokerScope, name: "producer.id.expiration.check.interval.ms", values: ints(1).millis(), defaults: history{"600000"}, since: "3.4.0",
		field: func(c *configs) any { return &c.broker.ProducerIDExpirationCheckInterval },
	},
	{
		scope: BrokerScope, name: "transactional.id.expiration.ms", values: ints(1).millis(), defaults: history{"604800000"},
		needs: []Rule{rule.Idempotence},
		field: func(c *configs) any { return &c.broker.TransactionalIDExpiration },
	},
	{
		scope: BrokerScope, name: "request.timeout.ms", values: ints(1).millis(), defaults: history{"30000"}, since: "0.9.0.0",
		field: func(c *configs) any { return &c.broker.RequestTimeout },
	},
	{
		scope: BrokerScope, name: "socket.request.max.bytes", values: ints(1), defaults: history{"104857600"},
		field: func(c *configs) any { return &c.broker.SocketRequestMaxBytes },
	},

	// Throttles.
	{
		scope: BrokerScope, name: "leader.replication.throttled.rate", values: longs(0), defaults: history{maxLong},
		needs: []Rule{rule.ReplicationThrottles}, dynamic: "0.8.2.0",
		field: func(c *configs) any { return &c.broker.LeaderThrottledRate },
	},
	{
		scope: BrokerScope, name: "follower.replication.throttled.rate", values: longs(0), defaults: history{maxLong},
		needs: []Rule{rule.ReplicationThrottles}, dynamic: "0.8.2.0",
		field: func(c *configs) any { return &c.broker.FollowerThrottledRate },
	},
	{
		scope: BrokerScope, name: "replication.quota.window.num", values: ints(1), defaults: history{"11"},
		needs: []Rule{rule.ReplicationThrottles},
		field: func(c *configs) any { return &c.broker.QuotaWindows },
	},
	{
		scope: BrokerScope, name: "replication.quota.window.size.seconds", values: ints(1).seconds(), defaults: history{"1"},
		needs: []Rule{rule.ReplicationThrottles},
		field: func(c *configs) any { return &c.broker.QuotaWindow },
	},

	// Sessions.
	{
		scope: BrokerScope, name: "zookeeper.session.timeout.ms", values: ints(1).millis(), defaults: history{"6000", "2.5.0", "18000"}, only: ZooKeeper,
		field: func(c *configs) any { return &c.broker.ZooKeeperSessionTimeout },
	},
	{
		scope: BrokerScope, name: "controller.socket.timeout.ms", values: ints(1).millis(), defaults: history{"30000"},
		field: func(c *configs) any { return &c.broker.ControllerSocketTimeout },
	},
	{
		scope: BrokerScope, name: "broker.session.timeout.ms", values: ints(1).millis(), defaults: history{"9000"}, only: KRaft,
		field: func(c *configs) any { return &c.broker.BrokerSessionTimeout },
	},
	{
		scope: BrokerScope, name: "broker.heartbeat.interval.ms", values: ints(1).millis(), defaults: history{"2000"}, only: KRaft,
		field: func(c *configs) any { return &c.broker.BrokerHeartbeatInterval },
	},
	{
		scope: BrokerScope, name: "controller.quorum.fetch.timeout.ms", values: ints(1).millis(), defaults: history{"2000"}, only: KRaft,
		field: func(c *configs) any { return &c.broker.QuorumFetchTimeout },
	},
	{
		scope: BrokerScope, name: "controller.quorum.election.timeout.ms", values: ints(1).millis(), defaults: history{"1000"}, only: KRaft,
		field: func(c *configs) any { return &c.broker.QuorumElectionTimeout },
	},
	{
		scope: BrokerScope, name: "controller.quorum.request.timeout.ms", values: ints(1).millis(), defaults: history{"2000"}, only: KRaft,
		field: func(c *configs) any { return &c.broker.QuorumRequestTimeout },
	},

	// Elections and shutdown.
	{
		scope: BrokerScope, name: "auto.leader.rebalance.enable", defaults: history{"true"},
		field: func(c *configs) any { return &c.broker.AutoLeaderRebalance },
	},
	{
		scope: BrokerScope, name: "leader.imbalance.check.interval.seconds", values: longs(1).seconds(), defaults: history{"300"},
		field: func(c *configs) any { return &c.broker.LeaderImbalanceCheckInterval },
	},
	{
		scope: BrokerScope, name: "leader.imbalance.per.broker.percentage", values: ints(0), defaults: history{"10"}, only: ZooKeeper, absent: "0",
		field: func(c *configs) any { return &c.broker.LeaderImbalancePercentage },
	},
	{
		scope: BrokerScope, name: "unclean.leader.election.interval.ms", values: longs(1).millis(), defaults: history{"300000"},
		since: "3.9.0", only: KRaft, absent: maxLong,
		field: func(c *configs) any { return &c.broker.UncleanElectionInterval },
	},
	{
		scope: BrokerScope, name: "controlled.shutdown.enable", defaults: history{"true"},
		field: func(c *configs) any { return &c.broker.ControlledShutdown },
	},
	{
		scope: BrokerScope, name: "controlled.shutdown.max.retries", values: ints(0), defaults: history{"3"}, only: ZooKeeper,
		field: func(c *configs) any { return &c.broker.ControlledShutdownMaxRetries },
	},
	{
		scope: BrokerScope, name: "controlled.shutdown.retry.backoff.ms", values: longs(0).millis(), defaults: history{"5000"}, only: ZooKeeper,
		field: func(c *configs) any { return &c.broker.ControlledShutdownBackoff },
	},

	// Creating and deleting topics.
	{
		scope: BrokerScope, name: "num.partitions", values: ints(1), defaults: history{"1"},
		field: func(c *configs) any { return &c.broker.NumPartitions },
	},
	{
		scope: BrokerScope, name: "default.replication.factor", values: values{min: 1, max: math.MaxInt16}, defaults: history{"1"},
		field: func(c *configs) any { return &c.broker.DefaultReplicationFactor },
	},
	{
		scope: BrokerScope, name: "auto.create.topics.enable", defaults: history{"true"},
		field: func(c *configs) any { return &c.broker.AutoCreateTopics },
	},
	{
		scope: BrokerScope, name: "delete.topic.enable", defaults: history{"false", "1.0.0", "true"},
		field: func(c *configs) any { return &c.broker.DeleteTopics },
	},

	// Topics.
	{
		scope: TopicScope, name: minInsyncReplicas, values: ints(1), defaults: history{"1"}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().MinInsyncReplicas },
	},
	{
		scope: TopicScope, name: "unclean.leader.election.enable", defaults: history{"true", "0.11.0.0", "false"}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().UncleanLeaderElection },
	},
	{
		scope: TopicScope, name: "max.message.bytes", values: ints(0), defaults: history{"1000012", "2.5.0", "1048588"},
		synonyms: []synonym{{name: "message.max.bytes"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().MaxMessageBytes },
	},
	{
		scope: TopicScope, name: "segment.bytes", values: ints(14).raised("4.1.0", 1<<20), defaults: history{"1073741824"},
		synonyms: []synonym{{name: "log.segment.bytes"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().SegmentBytes },
	},
	{
		scope: TopicScope, name: "segment.ms", values: longs(1).millis(), defaults: history{"604800000"},
		synonyms: []synonym{{name: "log.roll.ms"}, {"log.roll.hours", time.Hour}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().SegmentAge },
	},
	{
		scope: TopicScope, name: "segment.index.bytes", values: ints(4), defaults: history{"10485760"},
		synonyms: []synonym{{name: "log.index.size.max.bytes"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().SegmentIndexBytes },
	},
	{
		scope: TopicScope, name: "index.interval.bytes", values: ints(0), defaults: history{"4096"},
		synonyms: []synonym{{name: "log.index.interval.bytes"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().IndexIntervalBytes },
	},
	{
		scope: TopicScope, name: "flush.messages", values: longs(1), defaults: history{maxLong},
		synonyms: []synonym{{name: "log.flush.interval.messages"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().FlushMessages },
	},
	{
		scope: TopicScope, name: flushMillis, values: longs(0).millis(), defaults: history{maxLong},
		synonyms: []synonym{{name: "log.flush.interval.ms"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().FlushInterval },
	},
	{
		scope: TopicScope, name: "retention.bytes", values: longs(math.MinInt64).orOff(), defaults: history{"-1"},
		synonyms: []synonym{{name: "log.retention.bytes"}}, dynamic: dynamicBrokers,
		field: func(c *configs) any { return &c.topic().RetentionBytes },
	},
	{
		scope: TopicScope, name: "retention.ms", values: longs(-1).millis().orOff(), defaults: history{"604800000"},
		synonyms: []synonym{{name: "log.retention.ms"}, {"log.retention.minutes", time.Minute}, {"log.retention.hours", time.Hour}},
		dynamic:  dynamicBrokers,
		field:    func(c *configs) any { return &c.topic().Retention },
	},
	{
		scope: TopicScope, name: "leader.replication.throttled.replicas", defaults: history{""}, needs: []Rule{rule.ReplicationThrottles},
		field: func(c *configs) any { return &c.topic().LeaderThrottled },
	},
	{
		scope: TopicScope, name: "follower.replication.throttled.replicas", defaults: history{""}, needs: []Rule{rule.ReplicationThrottles},
		field: func(c *configs) any { return &c.topic().FollowerThrottled },
	},

	// The Java producer.
	{
		scope: ProducerScope, name: acks, values: values{min: -1, max: math.MaxInt16, words: [][2]string{{"all", "-1"}}},
		defaults: history{"1", "3.0.0", "all"},
		field:    func(c *configs) any { return &c.producer.Acks },
	},
	{
		scope: ProducerScope, name: retries, values: ints(0), defaults: history{"0", "2.1.0", maxInt},
		field: func(c *configs) any { return &c.producer.Retries },
	},
	{
		// 3.0.0 and 3.1.0 document true, and do not apply it (KAFKA-13598).
		scope: ProducerScope, name: enableIdempotence, defaults: history{"false", "3.0.1", "true", "3.1.0", "false", "3.1.1", "true"},
		needs: []Rule{rule.Idempotence}, absent: "false",
		field: func(c *configs) any { return &c.producer.Idempotence },
	},
	{
		scope: ProducerScope, name: maxInFlight, values: ints(1), defaults: history{"5"},
		field: func(c *configs) any { return &c.producer.MaxInFlight },
	},
	{
		scope: ProducerScope, name: "request.timeout.ms", values: ints(0).millis(), defaults: history{"30000"},
		synonyms: []synonym{{name: "timeout.ms"}},
		field:    func(c *configs) any { return &c.producer.RequestTimeout },
	},
	{
		scope: ProducerScope, name: deliveryTimeout, values: longs(0).millis(), defaults: history{"120000"}, since: "2.1.0", absent: maxLong,
		field: func(c *configs) any { return &c.producer.DeliveryTimeout },
	},
	{
		scope: ProducerScope, name: "retry.backoff.ms", values: longs(0).millis(), defaults: history{"100"},
		field: func(c *configs) any { return &c.producer.RetryBackoff },
	},
	{
		scope: ProducerScope, name: "metadata.max.age.ms", values: longs(0).millis(), defaults: history{"300000"},
		field: func(c *configs) any { return &c.producer.MetadataMaxAge },
	},
	{
		scope: ProducerScope, name: "buffer.memory", values: longs(0), defaults: history{"33554432"},
		field: func(c *configs) any { return &c.producer.BufferMemory },
	},

	// The Java consumer. The synonyms and the oldest defaults are those of 0.8.2's Scala consumer.
	{
		scope: ConsumerScope, name: "enable.auto.commit", defaults: history{"true"},
		synonyms: []synonym{{name: "auto.commit.enable"}},
		field:    func(c *configs) any { return &c.consumer.AutoCommit },
	},
	{
		scope: ConsumerScope, name: "auto.commit.interval.ms", values: ints(0).millis(), defaults: history{"60000", "0.9.0.0", "5000"},
		field: func(c *configs) any { return &c.consumer.AutoCommitInterval },
	},
	{
		scope: ConsumerScope, name: "auto.offset.reset", defaults: history{"latest"},
		values: values{words: [][2]string{
			{"earliest", "earliest"}, {"latest", "latest"}, {"none", "none"}, {"smallest", "earliest"}, {"largest", "latest"},
		}},
		field: func(c *configs) any { return &c.consumer.AutoOffsetReset },
	},
	{
		scope: ConsumerScope, name: "max.poll.records", values: ints(1), defaults: history{maxInt, "0.10.1.0", "500"}, since: "0.10.0.0",
		field: func(c *configs) any { return &c.consumer.MaxPollRecords },
	},
	{
		scope: ConsumerScope, name: "fetch.max.wait.ms", values: ints(0).millis(), defaults: history{"100", "0.9.0.0", "500"},
		synonyms: []synonym{{name: "fetch.wait.max.ms"}},
		field:    func(c *configs) any { return &c.consumer.FetchMaxWait },
	},
	{
		scope: ConsumerScope, name: "fetch.min.bytes", values: ints(0), defaults: history{"1"},
		field: func(c *configs) any { return &c.consumer.FetchMinBytes },
	},
	{
		scope: ConsumerScope, name: "max.partition.fetch.bytes", values: ints(0), defaults: history{"1048576"},
		synonyms: []synonym{{name: "fetch.message.max.bytes"}},
		field:    func(c *configs) any { return &c.consumer.PartitionFetchBytes },
	},
	{
		scope: ConsumerScope, name: "request.timeout.ms", values: ints(0).millis(),
		defaults: history{"30000", "0.9.0.0", "40000", "0.10.1.0", "305000", "2.0.0", "30000"},
		synonyms: []synonym{{name: "socket.timeout.ms"}},
		field:    func(c *configs) any { return &c.consumer.RequestTimeout },
	},
	{
		scope: ConsumerScope, name: "retry.backoff.ms", values: longs(0).millis(), defaults: history{"200", "0.9.0.0", "100"},
		synonyms: []synonym{{name: "refresh.leader.backoff.ms"}},
		field:    func(c *configs) any { return &c.consumer.RetryBackoff },
	},
	{
		scope: ConsumerScope, name: "metadata.max.age.ms", values: longs(0).millis(), defaults: history{"300000"}, since: "0.9.0.0", absent: maxLong,
		field: func(c *configs) any { return &c.consumer.MetadataMaxAge },
	},
}
