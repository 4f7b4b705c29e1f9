package protocol

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// FindCoordinator asks any broker who coordinates a group. If the offsets topic does not exist,
// the broker has it created, and answers [kafka.ErrCoordinatorNotAvailable] until it has a leader.
//
// The coordinator answers the other requests about groups with [kafka.ErrNotCoordinator] once it has lost the
// partition, [kafka.ErrCoordinatorLoadInProgress] while it loads it, and [kafka.ErrCoordinatorNotAvailable] if it cannot write to it.
type FindCoordinator struct {
	Group string
	// TransactionalID, unless empty, asks for its coordinator instead, in the same way.
	TransactionalID string

	// The answer.
	Err         kafka.Error
	Coordinator kafka.BrokerID
}

// NoGeneration is the generation of a client that is not a member.
const NoGeneration = -1

// Member says who sends a request.
type Member struct {
	Group string
	// MemberID is what the coordinator gave out. It is empty in a first join, and for a client that is not a member.
	MemberID string
	// InstanceID is group.instance.id, and empty unless the member is static.
	InstanceID string
	// Generation is the generation of a classic group, the member's epoch under KIP-848, or [NoGeneration].
	Generation int32
}

// Client is the process behind a member.
type Client struct {
	ID, Host string
	// Real means that it lives on the wall clock, and so cannot send heartbeats while the cluster's clock jumps.
	Real bool
}

// Offset is a group's place in one partition.
type Offset struct {
	Partition   kafka.TopicPartition
	Offset      int64 // the next to read, or -1 for none
	LeaderEpoch int32 // of the record before it, or kafka.NoEpoch
	Metadata    string
	// Err is the answer for this partition.
	Err kafka.Error
}

// OffsetCommit stores offsets with one acks=all write to the offsets topic.
type OffsetCommit struct {
	Member
	Offsets []Offset
	// Retention, if positive, replaces offsets.retention.minutes. Only versions 2 to 4 of the request have it.
	Retention time.Duration
	// BeforeEpochs marks a version of the request from before KIP-848.
	BeforeEpochs bool
	// ExactErrors marks a transaction's commit whose producer knows GROUP_ID_NOT_FOUND and STALE_MEMBER_EPOCH (KIP-1319).
	ExactErrors bool

	// The answer: the first error among Offsets.
	Err kafka.Error
}

// OffsetFetch reads committed offsets. Only a member of a KIP-848 group needs to give more of Member than the group.
type OffsetFetch struct {
	Member
	// Offsets names the partitions, and is filled in. With All it is replaced by all that the group has, in order.
	Offsets []Offset
	All     bool
	// Unstable does not wait for commits that are on their way, as tools do not. A consumer waits.
	Unstable bool
	// RequireStable refuses a partition whose offset a transaction may yet change, with [kafka.ErrUnstableOffsetCommit] as its own Err (KIP-447).
	RequireStable bool

	// The answer.
	Err kafka.Error
}

// Protocol is one way in which a member of a classic group can be given work, such as the assignor "range".
type Protocol struct {
	Name     string
	Metadata []byte // for consumers, a [Subscription]
}

// JoinGroup enters a classic group's next generation. It is answered when all members have
// joined, which can take the longest RebalanceTimeout among them. Generation is not read, and is the answer.
type JoinGroup struct {
	Member
	Client                           Client
	SessionTimeout, RebalanceTimeout time.Duration
	ProtocolType                     string     // [ConsumerProtocol] for consumers
	Protocols                        []Protocol // the preferred first; the coordinator keeps them
	// TwoSteps has a first join answered with [kafka.ErrMemberIDRequired] and the id to come back with (KIP-394).
	TwoSteps bool
	// CanSkipAssignment means that the client understands SkipAssignment (KIP-814).
	CanSkipAssignment bool

	// The answer, with MemberID and Generation.
	Err            kafka.Error
	Protocol       string
	Leader         string
	SkipAssignment bool
	Members        []JoinedMember // only for the leader, in the order in which they first joined
}

// JoinedMember is what a group's leader is told of a member.
type JoinedMember struct {
	MemberID, InstanceID string
	Metadata             []byte
}

// SyncGroup fetches a member's assignment. It is answered when the leader's has come, and is in the log.
type SyncGroup struct {
	Member
	// ProtocolType and Protocol are checked if they are given, and are part of the answer.
	ProtocolType, Protocol string
	// Assignments is by member id, and only from the leader. For consumers, see [EncodeAssignment].
	Assignments map[string][]byte

	// The answer.
	Err        kafka.Error
	Assignment []byte
}

// Heartbeat keeps a member in a classic group. [kafka.ErrRebalanceInProgress] tells it to join again.
type Heartbeat struct {
	Member

	// The answer.
	Err kafka.Error
}

// LeaveGroup takes members out of a classic group.
type LeaveGroup struct {
	Group   string
	Members []Leaver

	// The answer.
	Err kafka.Error
}

// Leaver is one member of a [LeaveGroup]. Either id is enough.
type Leaver struct {
	MemberID, InstanceID string
	// Reason is the client's own, and may be empty (KIP-800).
	Reason string

	// The answer.
	Err kafka.Error
}

// The epochs with which a member of a KIP-848 group comes and goes.
const (
	JoinEpoch  = 0
	LeaveEpoch = -1
	// PauseEpoch is a static member leaving for a while. It keeps its partitions until its session ends.
	PauseEpoch = -2
)

// ConsumerGroupHeartbeat is all that a member of a KIP-848 group sends. It never waits for other members.
// To join, give [JoinEpoch], a RebalanceTimeout, Topics or Regex, and an Owned that is empty but not nil.
// Afterwards a zero or nil field means no change. If MemberID is empty the coordinator chooses one.
type ConsumerGroupHeartbeat struct {
	Member
	Client           Client
	Rack             string
	RebalanceTimeout time.Duration // how long it may take to give up partitions
	Topics           []string
	Regex            *string
	Assignor         string // "uniform" or "range"
	// Owned is what the member reads now. Sending it is how a member confirms that it has given up partitions.
	Owned []kafka.TopicPartition

	// The answer, with MemberID and Generation.
	Err      kafka.Error
	Message  string
	Interval time.Duration // until the next heartbeat
	// Assignment is all that the member may read, in order, or nil if that has not changed.
	Assignment []kafka.TopicPartition
}

// DescribeGroup asks for a group of either type. One that does not exist is [kafka.GroupDead].
type DescribeGroup struct {
	Group string

	// The answer.
	Err         kafka.Error
	Description GroupDescription
}

// ListGroups asks a broker for the groups that it coordinates.
type ListGroups struct {
	// The answer, by name and without members.
	Err    kafka.Error
	Groups []GroupDescription
}

// GroupDescription is a group as its coordinator has it.
type GroupDescription struct {
	Name  string
	State kafka.GroupState
	// ServerSide means that the group uses KIP-848's protocol.
	ServerSide bool
	// ProtocolType is empty for a group that has only ever had commits. Protocol is the assignor.
	ProtocolType, Protocol string
	// Generation is a classic group's generation, or the group epoch.
	Generation int32
	// TargetEpoch is the epoch for which a KIP-848 group last divided its partitions.
	TargetEpoch int32
	// Size counts the members, even where Members is left empty.
	Size    int
	Members []MemberDescription
}

// MemberDescription is one member of a [GroupDescription].
type MemberDescription struct {
	MemberID, InstanceID string
	Client               Client
	// Partitions is what a consumer has been assigned, in order.
	Partitions []kafka.TopicPartition

	// Only in a classic group that is stable, though the new coordinator always has the assignment.
	Metadata, Assignment []byte

	// Only under KIP-848.
	Epoch       int32
	Rack, Regex string
	Topics      []string
	Target      []kafka.TopicPartition
}

// DeleteGroup removes a group that has no members, and its offsets.
type DeleteGroup struct {
	Group string

	// The answer.
	Err kafka.Error
}

// OffsetDelete removes a group's offsets for topics that it does not subscribe to.
type OffsetDelete struct {
	Group   string
	Offsets []Offset // only Partition is read

	// The answer.
	Err kafka.Error
}
