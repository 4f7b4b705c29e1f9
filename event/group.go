package event

import (
	"fmt"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// InternalTopicRequested is a broker asking for one of Kafka's own topics, because a client needs it and it
// does not exist. It comes before every event about that topic. Counts over the whole cluster leave such a topic out.
type InternalTopicRequested struct {
	At
	Broker                        kafka.BrokerID
	Topic                         string
	Partitions, ReplicationFactor int
	// Lowered says how Kafka's defaults were lowered to fit a small cluster. It is empty if they were not.
	Lowered string
}

func (e *InternalTopicRequested) String() string {
	s := fmt.Sprintf("broker %v asks for topic %s, with partitions=%d and replication.factor=%d", e.Broker, e.Topic, e.Partitions, e.ReplicationFactor)
	if e.Lowered != "" {
		s += ": " + e.Lowered
	}
	return s
}

// Coordinated is the part that every event about one group has.
type Coordinated struct {
	Group  string
	Broker kafka.BrokerID // its coordinator
	// Log is the partition of the offsets topic that holds the group.
	Log kafka.TopicPartition
}

// GroupOffset is a group's place in one partition.
type GroupOffset struct {
	Partition kafka.TopicPartition
	Offset    int64 // -1 for none
	// Record and LogOffset say which record of the offsets topic holds it. LogOffset is -1 if none does.
	Record    kafka.RecordID
	LogOffset int64
}

// Commit is one request to store offsets.
type Commit struct {
	Coordinated
	Member  string // empty for a client that is not a member
	Offsets []GroupOffset
}

// CommitAppended is a coordinator writing a commit to its log, where it waits for the followers.
type CommitAppended struct {
	At
	Commit
}

func (e *CommitAppended) String() string {
	return fmt.Sprintf("broker %v writes group %s's commit of %s to %v", e.Broker, e.Group, groupOffsets(e.Offsets), e.Log)
}

// CommitAnswered is a coordinator's answer to a commit. One that failed after it was appended may still be in the log.
type CommitAnswered struct {
	At
	Commit
	Err kafka.Error
	// Cause is the error of the write, from which Err follows, if the write is what failed.
	Cause kafka.Error
}

func (e *CommitAnswered) String() string {
	what := fmt.Sprintf("group %s's commit of %s", e.Group, groupOffsets(e.Offsets))
	switch {
	case e.Err == kafka.NoError:
		return fmt.Sprintf("broker %v acknowledges %s", e.Broker, what)
	case e.Cause == kafka.NoError:
		return fmt.Sprintf("broker %v refuses %s: %v", e.Broker, what, e.Err)
	}
	return fmt.Sprintf("broker %v fails %s: %v, because the write to %v got %v", e.Broker, what, e.Err, e.Log, e.Cause)
}

// OffsetsFetched is a client being told a group's committed offsets.
type OffsetsFetched struct {
	At
	Coordinated
	Offsets []GroupOffset
	// All means that it asked for every partition, as tools do. A consumer names those that it is about to read.
	All bool
}

func (e *OffsetsFetched) String() string {
	return fmt.Sprintf("broker %v says that group %s has committed %s", e.Broker, e.Group, groupOffsets(e.Offsets))
}

// OffsetRemoval is why a coordinator removes committed offsets. It completes "because".
type OffsetRemoval string

// The reasons for removing offsets.
const (
	CommitTooOld      OffsetRemoval = "the commit is older than offsets.retention.minutes"
	GroupEmptyTooLong OffsetRemoval = "the group has been empty for offsets.retention.minutes"
	OffsetsDeleted    OffsetRemoval = "a client deleted them"
	GroupDeleted      OffsetRemoval = "a client deleted the group"
	TopicGone         OffsetRemoval = "their topic was deleted"
)

// OffsetsRemoved is a coordinator forgetting committed offsets, and writing tombstones for them.
type OffsetsRemoved struct {
	At
	Coordinated
	Offsets []GroupOffset // as they were
	Cause   OffsetRemoval
	Members int // how many the group has
}

func (e *OffsetsRemoved) String() string {
	return fmt.Sprintf("broker %v removes group %s's committed %s, because %s", e.Broker, e.Group, groupOffsets(e.Offsets), e.Cause)
}

// LoadedGroup is a group as a new coordinator found it in its log.
type LoadedGroup struct {
	Group      string
	Generation int32
	Members    []string
	Offsets    []GroupOffset
}

// CoordinatorLoaded is a new leader of a partition of the offsets topic having read it. It now
// coordinates the groups that belong there. One that is not listed has nothing in the log.
type CoordinatorLoaded struct {
	At
	Broker kafka.BrokerID
	Log    kafka.TopicPartition
	Epoch  int32
	End    int64         // how far it read
	Groups []LoadedGroup // by name
}

func (e *CoordinatorLoaded) String() string {
	groups := fmt.Sprintf("%d groups", len(e.Groups))
	if len(e.Groups) == 1 {
		groups = "group " + e.Groups[0].Group
	}
	return fmt.Sprintf("broker %v loads %s from %v, and is the coordinator", e.Broker, groups, e.Log)
}

// CoordinatorUnloaded is a broker dropping the groups of a partition that it no longer leads. A broker that dies says nothing.
type CoordinatorUnloaded struct {
	At
	Broker kafka.BrokerID
	Log    kafka.TopicPartition
	Groups []string
}

func (e *CoordinatorUnloaded) String() string {
	return fmt.Sprintf("broker %v no longer coordinates the groups of %v", e.Broker, e.Log)
}

// GroupChange is something that makes a group rebalance. It completes a sentence about a member.
type GroupChange string

// The changes to a group.
const (
	MemberAdded         GroupChange = "joined"
	MemberRejoined      GroupChange = "asked to join again"
	SubscriptionChanged GroupChange = "changed its subscription"
	MemberQuit          GroupChange = "left"
	MemberReplaced      GroupChange = "was replaced by a new process with its group.instance.id"
	SessionTimedOut     GroupChange = "sent no heartbeat within its session timeout"
	RebalanceTimedOut   GroupChange = "did not answer within its rebalance timeout"
	MemberExpired       GroupChange = "was expired on purpose"
	// These two are about no member.
	TopicsChanged       GroupChange = "the subscribed topics changed"
	AssignmentNotStored GroupChange = "its assignment could not be written"
)

// MemberJoined is a coordinator adding a member to a group.
type MemberJoined struct {
	At
	Coordinated
	Member, InstanceID, ClientID string
	// Real means that it is a real client.
	Real bool
}

func (e *MemberJoined) String() string {
	return fmt.Sprintf("member %s joins group %s", e.Member, e.Group)
}

// MemberLeft is a coordinator taking a member out of a group.
type MemberLeft struct {
	At
	Coordinated
	Member, ClientID string
	Cause            GroupChange
	// Reason is what a member that left said, if anything.
	Reason string
}

func (e *MemberLeft) String() string {
	s := fmt.Sprintf("broker %v takes member %s out of group %s: it %s", e.Broker, e.Member, e.Group, e.Cause)
	if e.Reason != "" {
		s += " (" + e.Reason + ")"
	}
	return s
}

// RebalanceStarted is a classic group beginning to wait for its members to join again, or a KIP-848 group taking a new epoch.
type RebalanceStarted struct {
	At
	Coordinated
	Generation int32 // the one that ends
	Cause      GroupChange
	Member     string // who caused it, if anyone did
}

func (e *RebalanceStarted) String() string {
	if e.Member == "" {
		return fmt.Sprintf("group %s rebalances, because %s", e.Group, e.Cause)
	}
	return fmt.Sprintf("group %s rebalances, because member %s %s", e.Group, e.Member, e.Cause)
}

// Assignment is the partitions of one member.
type Assignment struct {
	Member, ClientID string
	Partitions       []kafka.TopicPartition
}

// RebalanceEnded is a group becoming stable, or empty if it has no members.
type RebalanceEnded struct {
	At
	Coordinated
	Generation int32
	Members    []Assignment
}

func (e *RebalanceEnded) String() string {
	switch len(e.Members) {
	case 0:
		return fmt.Sprintf("group %s is empty in generation %d", e.Group, e.Generation)
	case 1:
		return fmt.Sprintf("group %s is stable in generation %d, with 1 member", e.Group, e.Generation)
	}
	return fmt.Sprintf("group %s is stable in generation %d, with %d members", e.Group, e.Generation, len(e.Members))
}

// groupOffsets spells the first few of a list.
func groupOffsets(all []GroupOffset) string {
	const most = 3
	var parts []string
	for _, o := range all[:min(len(all), most)] {
		if o.Offset < 0 {
			parts = append(parts, fmt.Sprintf("no offset of %v", o.Partition))
		} else {
			parts = append(parts, fmt.Sprintf("offset %d of %v", o.Offset, o.Partition))
		}
	}
	switch {
	case len(all) == 0:
		return "no offsets"
	case len(all) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), len(all)-most)
	}
	return strings.Join(parts, ", ")
}
