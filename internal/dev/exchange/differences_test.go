package exchange_test

import (
	"regexp"
	"strings"

	"github.com/isrsim/isrsim/internal/dev/exchange"
)

// difference is one that stays. Each must occur in some recording.
type difference struct {
	// request must match the step's line from its verb on, followed by "by CLIENT in SEQUENCE". field must match a line of [compare].
	request, field *regexp.Regexp
	// kafka, unless empty, must be part of Kafka's answer. It is for a difference that changes many fields.
	kafka     string
	what, why string
}

var re = regexp.MustCompile

func (d difference) explains(step exchange.Step, sequence, line string) bool {
	_, request, _ := strings.Cut(step.String(), " ")
	return d.field.MatchString(line) && d.request.MatchString(request+" by "+step.Client+" in "+sequence) && strings.Contains(step.Answer, d.kafka)
}

var differences = []difference{
	// What is not modelled.
	{
		re(`^ApiVersions`), re(`^ApiKeys\[ApiKey=(34|38|39|4[0189]|5[0157]|64|7[46-9]|8[013-9]|9[0-4])\]: .* isrsim has none$`), "",
		"31 kinds of request are not advertised",
		"They are for quotas, tokens, SCRAM credentials, features, the quorum, moves between directories, listing resources, and share and streams groups. A client reports that they are missing",
	},
	{
		re(`^ApiVersions`), re(`^ApiKeys\[ApiKey=24\].MaxVersion: Kafka has 5, isrsim has 3$`), "",
		"AddPartitionsToTxn ends at version 3", "Only brokers send the later ones",
	},
	{
		re(`^ApiVersions`), re(`^\w+Features\[Name=(metadata|kraft|share|streams).version\]: .* isrsim has none$`), "",
		"Four features are not listed", "isrsim has no levels of `metadata.version` or `kraft.version`, and no share or streams groups",
	},
	{
		re(`^Fetch .*SessionEpoch: 0`), re(`^SessionID: Kafka has some, isrsim has none$`), "",
		"A fetch gets no session", "A broker whose cache is full answers in the same way, so every client copes",
	},
	{
		re(`^(Fetch .*ReplicaID: 7|ListOffsets .*ReplicaID: -2)`), re(`^Topics\[[^\]]*\].Partitions\[\].(ErrorCode|Offset|LeaderEpoch|HighWatermark|LastStableOffset|LogStartOffset|RecordBatches|AbortedTransactions):`), "",
		"A request that claims to be from a follower or a debugging tool is taken as a consumer's", "Only simulated brokers replicate",
	},
	{
		re(`^(ConsumerGroupHeartbeat|JoinGroup) .* by [bc] in both-protocols`), re(``), "",
		"A group cannot have members of both protocols at once", "The migration of a running group to KIP-848 is not modelled. The member that comes second is refused, with the reason",
	},
	{
		re(`^\w+Configs .*ResourceType: 32`), re(`^Resources\[ResourceType=\w+ ResourceName=g\].*isrsim has (none|INVALID_REQUEST)$`), "",
		"A group has no settings of its own", "They are not modelled, and the error says so",
	},
	{
		re(`^DescribeConfigs`), re(`Name=num.io.threads\]: .* isrsim has none$|ResourceName=__\w+\].Configs\[Name=compression.type\].Source:`), "",
		"Settings without an effect are missing from a broker's description and from an internal topic's own", "isrsim describes what it models, and what a client has set",
	},
	{
		re(`^DescribeLogDirs`), re(`^Dirs\[\].(Total|Usable)Bytes: Kafka has some, isrsim has none$`), "",
		"A log directory has no size", "A simulated disk has none until it is given one. Kafka also answers -1 if it cannot tell",
	},
	{
		re(`^(DescribeTransactions|SASLHandshake)`), re(`(\.Partitions|^SupportedMechanisms): .* isrsim has another order$`), "",
		"A transaction's partitions and SASL's mechanisms are in another order", "They are sets, which Kafka lists in the order of a hash table",
	},

	// What a test is spared, or told.
	{
		re(`^FindCoordinator`), re(`^Coordinators\[Key=s1-\w NodeID=-?1\]: `), "",
		"A cluster's first FindCoordinator waits for the internal topic, and Kafka's is refused",
		"Every test would meet that error, and some clients pause for seconds after it. An injection can bring it back",
	},
	{
		re(`^JoinGroup .*SessionTimeoutMillis: 1000,`), re(`^(ErrorCode: Kafka has INVALID_SESSION_TIMEOUT, isrsim has MEMBER_ID_REQUIRED|MemberID: Kafka has none, .*)$`), "",
		"A session may be shorter than 6 s, unless `group.min.session.timeout.ms` is set", "A real client's session passes in real time, which a test should not have to wait for",
	},
	{
		re(`^DescribeProducers`), re(`\.LastTimestamp: Kafka has t\+\d+, isrsim has recent$`), "",
		"A producer's last timestamp is that of the append, and not that of its records", "A simulated log goes by the cluster's clock, so that a jump ages a transaction",
	},
	{
		re(`^IncrementalAlterConfigs .*BROKER.*no.such.setting`), re(`\.ErrorCode: Kafka has none, isrsim has INVALID_REQUEST$`), "",
		"A broker refuses a setting that no release has", "Kafka would store it, and a misspelling would go unnoticed",
	},

	// Where a client can do nothing with the difference.
	{
		re(`^Produce .*Attributes: 16`), re(`\.ErrorCode: Kafka has INVALID_PRODUCER_EPOCH, isrsim has INVALID_REQUIRED_ACKS$`), "",
		"A fenced producer's write with invalid acks is refused for its acks", "Kafka asks the coordinator first. Both refuse it",
	},
	{
		re(`^Fetch .*IsolationLevel: [^01]`), re(`^(Topics|ErrorCode)`), "UNKNOWN_TOPIC",
		"A fetch from an unknown topic at an unknown isolation level is refused for its level", "Kafka looks for the topic first. Both refuse it",
	},
	{
		re(`^ConsumerGroupDescribe`), re(`\.AssignmentEpoch:`), "State: Empty",
		"An empty group's assignment keeps its last epoch", "Kafka 4.4 raises it with the group's, and 4.3 does not. The next member gets a new one either way",
	},

	// Where Kafka fails.
	{
		re(`^(Produce .*Records: null|AlterConfigs .*\}, \{ResourceType|WriteTxnMarkers .*\[0, 0\])`), re(`^outcome: Kafka has silent, isrsim has (closed|.*INVALID_(RECORD|REQUEST)|\{Markers)`), "",
		"Null records, a resource twice in AlterConfigs and a partition twice in a marker get an answer", "Kafka does the same work or none, and never answers. No client can rely on that",
	},
	{
		re(`^(Produce .*Attributes: (5|1, .*Skip)|IncrementalAlterConfigs .*Op: )`), re(`\.ErrorCode: .* isrsim has INVALID_\w+$|\.LogStartOffset: Kafka has none`), "UNKNOWN_SERVER_ERROR",
		"An unknown codec or operation, and wrong offsets in a compressed batch, get an error that names the fault", "Kafka meets an exception, and answers `UNKNOWN_SERVER_ERROR`. Both refuse",
	},
	{
		re(`^(Fetch .*PartitionMaxBytes: -|DescribeTopicPartitions .*Topic: (""|null))`), re(`^Topics\[`), "UNKNOWN_SERVER_ERROR",
		"A negative limit on a partition's bytes counts as 0, and an empty name fails only its own topic", "Kafka meets an exception, and answers `UNKNOWN_SERVER_ERROR`",
	},
	{
		re(`^ListOffsets .*Timestamp: -3`), re(`\.(Timestamp|Offset|LeaderEpoch): .* isrsim has none$`), "Timestamp: t+5001, Offset: 4",
		"The largest timestamp is never that of a deleted record", "Kafka answers with an offset below the log's start, until the segment goes",
	},
}
