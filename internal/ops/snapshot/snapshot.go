// Package snapshot holds what is known of a cluster at one moment. A simulated cluster
// or pasted text gives one, and the doctor and the importer read it.
package snapshot

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Answer is yes, no, or not known.
type Answer uint8

// The answers.
const (
	Unknown Answer = iota
	Yes
	No
)

// Known returns [Yes] or [No].
func Known(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

// Snapshot is what is known of a cluster at one moment. Anything may be unknown, and a zero value says so.
type Snapshot struct {
	// Releases are those that the cluster may be running, oldest first.
	Releases Releases
	Address  Address
	// Simulated is set if it is of a simulated cluster, whose records are all known.
	Simulated bool
	// Inputs says where all this came from, and Warnings what makes it less than the whole cluster. [Snapshot.Account] prints both.
	Inputs   []Input
	Warnings []string
	// Incomplete is set if a warning says that partitions or replicas are left out, and nothing else shows which.
	Incomplete bool

	Brokers map[kafka.BrokerID]*Broker
	// AllLiveListed is set if a broker that is not known to be up is down.
	AllLiveListed bool
	// BrokerDefaults are the dynamic settings of the entity <default>.
	BrokerDefaults kafka.Settings
	// DefaultMinISR is min.insync.replicas in server.properties.
	DefaultMinISR int
	// ServerSettings are those in server.properties that the model knows. They are nil if unknown.
	ServerSettings kafka.Settings
	// Controller is the broker that is the controller or, under KRaft, the node that leads the Quorum, which need not be a broker.
	Controller *kafka.BrokerID
	Quorum     *Quorum

	Topics map[string]*Topic
	// Partitions are in order.
	Partitions []*Partition
	// PlanZNode says whether /admin/reassign_partitions exists, and PlanRead whether the controller has read it.
	PlanZNode, PlanRead Answer
	// AllMovesListed is set if a partition that is not known to be moving is not.
	AllMovesListed bool
	// Busy is set if a tool said that a reassignment is running.
	Busy bool

	// Groups names the consumer groups in each partition of the offsets topic. It is nil if they are unknown.
	Groups map[kafka.TopicPartition][]string
	// OffsetsTopicUnasked is set if a simulated cluster made that topic by itself. It then matters only for its groups.
	OffsetsTopicUnasked bool
	// UsedTransactionLogs, unless nil, says likewise that it made the transactions topic. Only these partitions of it hold an id.
	UsedTransactionLogs map[kafka.TopicPartition]bool

	// ConsumerGroups are in order of name, and ISRChanges of time. Only pastes and live clusters give them.
	ConsumerGroups []Group
	ISRChanges     []ISRChange

	Beliefs Beliefs

	// Throttle stands for the rates of all brokers, in bytes a second.
	Throttle *int64
	// Bandwidth is what a broker's link carries, in bytes a second.
	Bandwidth *int64
	// Config has the brokers' fetch and quota settings, and is nil if unknown. Latency, one way, counts only with it.
	Config  *kafka.BrokerConfig
	Latency time.Duration
}

// Address is how Kafka's tools reach the cluster.
type Address struct {
	Bootstrap, ZooKeeper, Chroot string
	// CommandConfig is the file with the tools' credentials. A leading "~/", $NAME and ${NAME} in it are for the shell to expand.
	CommandConfig string
	// BareNames is set where the tools' names lack ".sh".
	BareNames bool
}

// Broker is what is known of one broker.
type Broker struct {
	// Up says whether the controller counts it as alive, and Why how that is known, as in "is not in /brokers/ids".
	Up  Answer
	Why string
	// Running is set if it has a process that is at work, registered or not.
	Running bool
	// Frozen is set if its process is paused, and Troubled if the network has a fault on one of its links. Only a simulation shows them.
	Frozen, Troubled bool
	Rack             string
	// Settings are its dynamic settings. They are nil if unknown.
	Settings kafka.Settings
	// DiskRate is the bytes a second that a simulated disk is slowed to, or 0.
	DiskRate int64
	// Dirs are its log directories, as far as they are known.
	Dirs []Dir
}

// Dir is what is known of one log directory.
type Dir struct {
	Path string
	// Number is its place among a simulated broker's directories, from 1. It is 0 if there is only one, or that is unknown.
	Number int
	// Offline is set if the broker does not use it, or would not if it were started.
	Offline bool
	// Filled says whether that is because it ran out of room, and not because its disk has failed. HasRoom is set if it has been given more since.
	Filled  Answer
	HasRoom bool
	// Size is its capacity, or 0 if that is unknown. Used counts only with it.
	Size, Used int64
	Partitions []kafka.TopicPartition
}

// OfflineDirs returns a broker's directories that are known to be offline.
func (s *Snapshot) OfflineDirs(id kafka.BrokerID) (offline []Dir) {
	if b := s.Brokers[id]; b != nil {
		for _, dir := range b.Dirs {
			if dir.Offline {
				offline = append(offline, dir)
			}
		}
	}
	return offline
}

// Topic is what is known of a topic apart from its partitions.
type Topic struct {
	// Settings are nil if unknown.
	Settings   kafka.Settings
	Partitions int
	// Deleting is set if it is marked for deletion.
	Deleting bool
}

// Partition is what is known of one partition.
type Partition struct {
	ID kafka.TopicPartition
	// Replicas is nil if unknown. Leader, ISR and ELR count only if HasState.
	kafka.PartitionState
	HasState bool
	// MoveShown is set if empty Adding and Removing lists mean that it is not moving.
	MoveShown bool

	// Offline has the replicas that a broker which is up has in an offline log directory.
	Offline []kafka.BrokerID
	// Observers are Confluent's replicas that stay out of the ISR by design. They are not among Replicas, unless they have been promoted into the ISR.
	Observers []kafka.BrokerID
	// Unfinished is set if --verify said that its reassignment is still in progress.
	Unfinished bool

	// Planned is its entry in the plan's znode. Wanted is that in a plan's file, which may never have been submitted.
	Planned, Wanted []kafka.BrokerID
	// Proposed is set if Wanted is only what --generate suggested.
	Proposed bool
	// Original is what its replicas were before the move.
	Original []kafka.BrokerID

	// MinISR is min.insync.replicas, with the brokers' default applied.
	MinISR int
	// Size is the leader's bytes, and stands above Logs. WriteRate is its bytes a second.
	Size, WriteRate *int64
	// WriteBatch is the mean bytes of one write, and WriteUnit of what a fetch cannot split. They are zero if unknown.
	WriteBatch, WriteUnit int64
	Logs                  map[kafka.BrokerID]Log
}

// Log is what is known of one replica.
type Log struct {
	Bytes int64
	// ToSend is the bytes that fetches will send for its backlog, with the partial batches that it discards. It is zero if unknown.
	ToSend int64
	// Fetching says whether it gets anything from its leader: its link is whole, or it was seen to grow.
	Fetching Answer
	// Cut is set if the network is known to be why it does not.
	Cut bool
	// Stalled is set if a simulated broker is kept from fetching it, which stands for a reason that is not known.
	Stalled bool
}

// Up says whether a broker is alive, and how that is known.
func (s *Snapshot) Up(id kafka.BrokerID) (up Answer, why string) {
	if b := s.Brokers[id]; b != nil && b.Up != Unknown {
		return b.Up, b.Why
	}
	if s.AllLiveListed {
		return No, "is not among the live brokers"
	}
	return Unknown, ""
}

// Find returns a partition, or nil.
func (s *Snapshot) Find(id kafka.TopicPartition) *Partition {
	if at, ok := slices.BinarySearchFunc(s.Partitions, id, func(p *Partition, id kafka.TopicPartition) int { return p.ID.Compare(id) }); ok {
		return s.Partitions[at]
	}
	return nil
}

// Bytes returns the size of the leader's log or, failing that, of the largest replica.
func (p *Partition) Bytes() (bytes int64, known bool) {
	if p.Size != nil {
		return *p.Size, true
	}
	if l, ok := p.Logs[p.Leader]; ok && p.HasState {
		return l.Bytes, true
	}
	for id, l := range p.Logs {
		if !p.HasState || slices.Contains(p.ISR, id) {
			bytes, known = max(bytes, l.Bytes), true
		}
	}
	return bytes, known
}
