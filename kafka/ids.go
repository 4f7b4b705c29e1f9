package kafka

import (
	"fmt"
	"strconv"
	"strings"
)

// BrokerID identifies a broker. The negative values name what is not one.
type BrokerID int32

const (
	// NoBroker is the leader of a partition that has none.
	NoBroker BrokerID = -1
	// Quorum is the metadata store: ZooKeeper, or the KRaft controllers.
	Quorum BrokerID = -2
	// Clients is the node on which every producer, consumer and tool runs.
	Clients BrokerID = -3
	// AllBrokers is no node. Its dynamic settings are the default of every broker.
	AllBrokers BrokerID = -4
)

// String returns the number, or "none", "quorum", "clients" or "default".
func (id BrokerID) String() string {
	switch id {
	case NoBroker:
		return "none"
	case Quorum:
		return "quorum"
	case Clients:
		return "clients"
	case AllBrokers:
		return "default"
	}
	return strconv.Itoa(int(id))
}

// FormatBrokers returns ids as Kafka's tools list them, "1,2,3", or "none".
func FormatBrokers(ids []BrokerID) string {
	if len(ids) == 0 {
		return "none"
	}
	parts := make([]string, len(ids))
	for i, id := range ids {
		parts[i] = id.String()
	}
	return strings.Join(parts, ",")
}

// NoEpoch is an unknown leader epoch or broker epoch.
const NoEpoch = -1

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string
	Partition int32
}

// String returns the name of the partition's directory, such as "orders-0".
func (tp TopicPartition) String() string {
	return tp.Topic + "-" + strconv.Itoa(int(tp.Partition))
}

// Compare orders partitions by topic, then by number.
func (tp TopicPartition) Compare(other TopicPartition) int {
	if c := strings.Compare(tp.Topic, other.Topic); c != 0 {
		return c
	}
	return int(tp.Partition) - int(other.Partition)
}

// ParseTopicPartition reads a name such as "orders-0".
func ParseTopicPartition(s string) (TopicPartition, error) {
	dash := strings.LastIndexByte(s, '-')
	n, err := strconv.ParseUint(s[dash+1:], 10, 31)
	if dash < 0 || err != nil {
		return TopicPartition{}, fmt.Errorf("%q is not a partition: write the topic, a dash and a number, as in orders-0", s)
	}
	if err := CheckTopicName(s[:dash]); err != nil {
		return TopicPartition{}, err
	}
	return TopicPartition{Topic: s[:dash], Partition: int32(n)}, nil
}

const maxTopicName = 249

// CheckTopicName returns an error that wraps [ErrInvalidTopic] for a name that Kafka refuses.
func CheckTopicName(name string) error {
	illegal := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '.' && r != '_' && r != '-'
	}
	if name == "" || name == "." || name == ".." || len(name) > maxTopicName || strings.ContainsFunc(name, illegal) {
		return fmt.Errorf("%w: topic name %.260q must be 1 to %d of a-z, A-Z, 0-9, '.', '_' and '-', and not \".\" or \"..\"",
			ErrInvalidTopic, name, maxTopicName)
	}
	return nil
}

// RecordID tells one record from every other in its partition, wherever and
// however often it is stored. Kafka has no such thing: it is how the simulator
// knows that a record was lost or duplicated. The records of a batch have
// consecutive ids, and a retry keeps them.
type RecordID int64

const sequenceBits = 40

// NewRecordID returns the id of the nth record that a source sent to a partition.
func NewRecordID(source int32, n int64) RecordID {
	return RecordID(int64(source)<<sequenceBits + n)
}

// Source returns the number of the producer that sent the record.
func (id RecordID) Source() int32 { return int32(id >> sequenceBits) }

// Sequence returns how many records its source had sent to the partition before this one.
func (id RecordID) Sequence() int64 { return int64(id) & (1<<sequenceBits - 1) }

// PartitionState is a partition as the metadata store has it. A state is shared
// by every node that has heard of it, so neither it nor its lists may be changed.
type PartitionState struct {
	Leader         BrokerID // NoBroker if the partition is offline
	LeaderEpoch    int32
	PartitionEpoch int32 // under ZooKeeper, the version of the state node

	Replicas []BrokerID // the assignment, preferred leader first
	ISR      []BrokerID

	ELR          []BrokerID // eligible leader replicas (KIP-966)
	LastKnownELR []BrokerID

	Adding   []BrokerID // replicas that a running reassignment adds
	Removing []BrokerID // replicas that it removes once the others are in sync
}
