package snapshot

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Quorum is what the leader of the KRaft controllers says of them.
type Quorum struct {
	// Leader is [kafka.NoBroker] if there is none.
	Leader kafka.BrokerID
	// MaxLag and MaxLagTime are those of the voter that is furthest behind. The time is negative if it has never caught up.
	MaxLag     int64
	MaxLagTime time.Duration
	Voters     []QuorumMember
	// Observers are the brokers, and any controllers without a vote.
	Observers []QuorumMember
}

// QuorumMember is one node that copies the metadata log.
type QuorumMember struct {
	ID kafka.BrokerID
	// Lag is in records. Silence is the time since its last fetch, and Unseen is set if the leader has had none. All count only if Measured.
	Measured, Unseen bool
	Lag              int64
	Silence          time.Duration
}

// Silent reports whether a node has stopped fetching. One that works does so twice a second, and a broker is fenced after 9 seconds.
func (m QuorumMember) Silent() bool { return m.Unseen || m.Silence > QuorumPatience }

// QuorumPatience is how long a node may be silent or behind before that counts.
const QuorumPatience = 10 * time.Second

// Group is what the coordinator of a consumer group says of it.
type Group struct {
	Name string
	// State is Kafka's name for it, such as "Stable" or "Empty", or "" if that is unknown.
	State     string
	Positions []Position
}

// Position is where a group is in one partition. An offset is -1 if it is unknown.
type Position struct {
	Partition      kafka.TopicPartition
	Committed, End int64
	// Member is empty if no consumer has the partition.
	Member string
	// Stuck is set if, between two looks, the log grew and the group committed none of its backlog.
	Stuck bool
}

// ISRChange is a change of an ISR, as the leader logged it.
type ISRChange struct {
	Partition kafka.TopicPartition
	Leader    kafka.BrokerID
	// At is zero if the line has no time that can be read.
	At           time.Time
	Left, Joined []kafka.BrokerID
	ISR          []kafka.BrokerID
	// Behind has the records that each replica which left was short of the leader's log, where the line says so.
	Behind map[kafka.BrokerID]int64
	// Refused is set if ZooKeeper did not take the change, because the leader knows an old version of the znode.
	Refused bool
}
