package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

var clientRules = []RuleInfo{
	{
		Rule: rule.AutoCommitTimer, Name: "auto-commit-timer", Until: "0.9.0.0",
		Summary: "A timer thread commits the consumer's position, even while a record is being processed.",
	},
	{
		Rule: rule.ZooKeeperConsumer, Name: "zookeeper-consumer", Until: "0.9.0.0", Only: ZooKeeper,
		Summary: "Consumers share out their partitions through ZooKeeper, and keep their offsets there unless offsets.storage is kafka.",
	},
	{
		Rule: rule.HeartbeatThread, Name: "heartbeat-thread", Ref: "KIP-62", Since: "0.10.1.0",
		Summary: "A member sends heartbeats while it processes records, and leaves its group if it does not poll within max.poll.interval.ms.",
	},
	{
		Rule: rule.StickyAssignor, Name: "sticky-assignor", Ref: "KIP-54", Since: "0.11.0.0",
		Summary: "Consumers have an assignor that leaves partitions where they were, as far as balance allows.",
	},
	{
		Rule: rule.CommitTimeout, Name: "commit-timeout", Ref: "KIP-266", Since: "2.0.0",
		Summary: "A consumer that waits for a commit gives up after default.api.timeout.ms, instead of trying for ever.",
	},
	{
		Rule: rule.JoinInTwoSteps, Name: "join-in-two-steps", Ref: "KIP-394", Since: "2.2.0",
		Summary: "A new member gets its id before it joins, so that a join that it has to repeat leaves no second member behind.",
	},
	{
		Rule: rule.CooperativeAssignor, Name: "cooperative-assignor", Ref: "KIP-429", Since: "2.4.0",
		Summary: "Consumers have an assignor with which a member keeps its partitions through a rebalance, and gives up only those that move.",
	},
	{
		Rule: rule.PollsThroughRebalance, Name: "polls-through-rebalance", Ref: "KAFKA-8421", Since: "2.5.0",
		Summary: "A member's poll returns records of the partitions that it has, even while it rebalances or looks for its coordinator.",
	},
	{
		Rule: rule.ProducerRequestTimeout, Name: "producer-request-timeout", Ref: "KIP-19", Since: "0.9.0.0",
		Summary: "A producer stops waiting for a silent broker, for a leader and for room in its buffer.",
	},
	{
		Rule: rule.OneBatchInFlight, Name: "one-batch-in-flight", Ref: "KAFKA-3197", Since: "0.10.0.0",
		Summary: "With one request in flight for each connection, a partition has one batch in flight even when its leader moves.",
	},
	{
		Rule: rule.ReconnectBackoffGrows, Name: "reconnect-backoff-grows", Ref: "KIP-144", Since: "0.11.0.0",
		Summary: "A client's pause before it connects to a broker again doubles with each failure, up to a second.",
	},
	{
		Rule: rule.PipelinedIdempotence, Name: "pipelined-idempotence", Ref: "KAFKA-5494", Since: "1.0.0",
		Summary: "An idempotent producer may have several requests in flight, and retries them in sequence order.",
	},
	{
		Rule: rule.ClientLeaderEpochs, Name: "client-leader-epochs", Since: "2.2.0",
		Summary: "A client ignores metadata with an older leader epoch than it has seen, and a consumer quotes that epoch.",
	},
	{
		Rule: rule.ConsumerDetectsTruncation, Name: "consumer-detects-truncation", Since: "2.3.0",
		Summary: "After a leader change a consumer asks where its last record's epoch ended, and goes back if it had read further.",
	},
	{
		Rule: rule.ProducerEpochBump, Name: "producer-epoch-bump", Since: "2.5.0",
		Summary: "An idempotent producer whose sequence is refused raises its epoch and sends the batch again, instead of failing it.",
	},
	{
		Rule: rule.ProducerNamesTimeouts, Name: "producer-names-timeouts", Since: "3.5.0",
		Summary: "A producer reports a request that it timed out as REQUEST_TIMED_OUT, and not as NETWORK_EXCEPTION.",
	},
	{
		Rule: rule.RetryBackoffGrows, Name: "retry-backoff-grows", Ref: "KIP-580", Since: "3.7.0",
		Summary: "A producer's pause before a retry doubles with each attempt, up to a second, and ends when it hears of a new leader.",
	},
	{
		Rule: rule.OldRequestsRemoved, Name: "old-requests-removed", Ref: "KIP-896", Since: "4.0.0",
		Summary: "A broker closes the connection of a real client that sends one of the oldest versions of a request.",
	},
	{
		Rule: rule.DescribeLeaderNone, Name: "describe-leader-none", Since: "2.2.0",
		Summary: "kafka-topics --describe prints a missing leader as none, not -1.",
	},
	{
		Rule: rule.DescribeSpacedHeader, Name: "describe-spaced-header", Since: "2.4.0",
		Summary: "kafka-topics --describe puts a space after each colon of a topic's line.",
	},
	{
		Rule: rule.DescribeReassignments, Name: "describe-reassignments", Since: "2.6.0",
		Summary: "kafka-topics --describe lists adding and removing replicas.",
	},
	{
		Rule: rule.DescribeTopicID, Name: "describe-topic-id", Since: "2.8.0",
		Summary: "kafka-topics --describe prints the topic's id.",
	},
	{
		Rule: rule.DescribeELR, Name: "describe-elr", Since: "3.8.0",
		Summary: "kafka-topics --describe lists eligible leader replicas.",
	},
	{
		Rule: rule.DescribeAsksBrokers, Name: "describe-asks-brokers", Since: "2.6.0",
		Summary: "kafka-topics --describe also lists the settings that a topic takes from the brokers, and prints topics and settings in hash order.",
	},
}
