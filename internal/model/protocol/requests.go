package protocol

import (
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// Request is one kind of request that clients send, simulated or real.
type Request struct {
	Name string // as Kafka's protocol spells it
	// NamesTopics means that it lists topics, and has an answer for each.
	NamesTopics bool
	mishaps     []Mishap
}

// Mishap is an error that a real broker can give a correct client for a passing reason.
// Errors such as UNKNOWN_MEMBER_ID are not among them: a broker gives those only when its state says so.
type Mishap struct {
	Err kafka.Error
	// After means that the work has been done.
	After bool
	// AcksAll means that only a produce with acks=all can get it.
	AcksAll bool
}

// In reports whether a release has the error at all.
func (m Mishap) In(profile *kafka.Profile) bool {
	switch m.Err {
	case kafka.ErrKafkaStorageError:
		return profile.Has(rule.OfflineDirs)
	case kafka.ErrUnknownLeaderEpoch:
		return profile.Has(rule.Fencing)
	}
	return true
}

var (
	// A broker that is not the leader does not know the partition yet, knows it in another epoch, or has lost its disk.
	notLeading = []Mishap{{Err: kafka.ErrNotLeaderOrFollower}, {Err: kafka.ErrUnknownTopicOrPartition}, {Err: kafka.ErrKafkaStorageError}}
	notReading = append(slices.Clip(notLeading), Mishap{Err: kafka.ErrUnknownLeaderEpoch})
	// A write can fail while it waits for the followers, and yet survive.
	notProducing = append(slices.Clip(notLeading),
		Mishap{Err: kafka.ErrNotEnoughReplicas, AcksAll: true}, Mishap{Err: kafka.ErrNotEnoughReplicasAfterAppend, After: true, AcksAll: true},
		Mishap{Err: kafka.ErrRequestTimedOut, After: true, AcksAll: true}, Mishap{Err: kafka.ErrNotLeaderOrFollower, After: true, AcksAll: true})

	noCoordinator   = []Mishap{{Err: kafka.ErrNotCoordinator}, {Err: kafka.ErrCoordinatorNotAvailable}}
	notCoordinating = append(slices.Clip(noCoordinator), Mishap{Err: kafka.ErrCoordinatorLoadInProgress})
	// The same can happen to a coordinator's write to its own log.
	notLogging = append(slices.Clip(notCoordinating), Mishap{Err: kafka.ErrNotCoordinator, After: true}, Mishap{Err: kafka.ErrCoordinatorNotAvailable, After: true})
	// A transaction's coordinator is also busy for as long as it writes.
	notTransacting = append(slices.Clip(notLogging), Mishap{Err: kafka.ErrConcurrentTransactions})

	notControlling = []Mishap{{Err: kafka.ErrNotController}, {Err: kafka.ErrRequestTimedOut}, {Err: kafka.ErrRequestTimedOut, After: true}}
)

// requests is in the order of Kafka's keys.
var requests = []Request{
	{"Produce", true, notProducing},
	{"Fetch", true, notReading},
	{"ListOffsets", true, notReading},
	{"Metadata", true, []Mishap{{Err: kafka.ErrUnknownTopicOrPartition}}},
	{"OffsetCommit", true, notLogging},
	{"OffsetFetch", true, notCoordinating},
	{"FindCoordinator", false, []Mishap{{Err: kafka.ErrCoordinatorNotAvailable}}},
	{"JoinGroup", false, notCoordinating},
	{"Heartbeat", false, noCoordinator},
	{"LeaveGroup", false, notCoordinating},
	{"SyncGroup", false, noCoordinator},
	{"DescribeGroups", false, notCoordinating},
	{"ListGroups", false, []Mishap{{Err: kafka.ErrCoordinatorLoadInProgress}}},
	{"SaslHandshake", false, nil},
	{"ApiVersions", false, nil},
	{"CreateTopics", true, notControlling},
	{"DeleteTopics", true, notControlling},
	{"DeleteRecords", true, append(slices.Clip(notLeading), Mishap{Err: kafka.ErrRequestTimedOut, After: true})},
	{"InitProducerId", false, []Mishap{{Err: kafka.ErrCoordinatorLoadInProgress}}},
	{"OffsetForLeaderEpoch", true, notReading},
	{"AddPartitionsToTxn", true, notTransacting},
	{"AddOffsetsToTxn", false, notTransacting},
	{"EndTxn", false, notTransacting},
	{"WriteTxnMarkers", true, nil},
	{"TxnOffsetCommit", true, notLogging},
	{"DescribeAcls", false, nil},
	{"CreateAcls", false, nil},
	{"DeleteAcls", false, nil},
	{"DescribeConfigs", true, nil},
	{"AlterConfigs", true, nil},
	{"DescribeLogDirs", false, nil},
	{"SaslAuthenticate", false, nil},
	{"CreatePartitions", true, notControlling},
	{"DeleteGroups", false, notLogging},
	{"ElectLeaders", true, notControlling},
	{"IncrementalAlterConfigs", true, nil},
	{"AlterPartitionReassignments", true, notControlling},
	{"ListPartitionReassignments", false, nil},
	{"OffsetDelete", true, notCoordinating},
	{"DescribeCluster", false, nil},
	{"DescribeProducers", true, notLeading},
	{"DescribeTransactions", false, notCoordinating},
	{"ListTransactions", false, []Mishap{{Err: kafka.ErrCoordinatorLoadInProgress}}},
	{"ConsumerGroupHeartbeat", false, notLogging},
	{"ConsumerGroupDescribe", false, notCoordinating},
	{"DescribeTopicPartitions", true, nil},
}

// FindRequest takes a name in any letter case.
func FindRequest(name string) (Request, bool) {
	at := slices.IndexFunc(requests, func(r Request) bool { return strings.EqualFold(r.Name, name) })
	if at < 0 {
		return Request{}, false
	}
	return requests[at], true
}

// RequestNames returns the name of every request.
func RequestNames() (names []string) {
	for _, r := range requests {
		names = append(names, r.Name)
	}
	return names
}

// RequestsWithMishaps returns the names for which [Mishaps] has any.
func RequestsWithMishaps() []string {
	return slices.DeleteFunc(RequestNames(), func(name string) bool { return len(Mishaps(name)) == 0 })
}

// Mishaps returns those of a request. Any request can also be dropped or delayed, before the work or after it.
func Mishaps(request string) []Mishap {
	r, _ := FindRequest(request)
	return slices.Clone(r.mishaps)
}
