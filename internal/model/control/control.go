// Package control is the contract between a control plane, ZooKeeper or KRaft,
// and the rest of a cluster. A broker's data path knows only this.
package control

import (
	"time"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Config is what a control plane is told when its cluster is made.
type Config struct {
	Profile *kafka.Profile
	// Settings are the cluster's static broker settings, and Broker is what they resolve to.
	Settings kafka.Settings
	Broker   *kafka.BrokerConfig
	// Controller wins the first election under ZooKeeper.
	Controller kafka.BrokerID
	// Chroot prefixes every ZooKeeper path.
	Chroot string
	// Dirs is how many log directories each broker has.
	Dirs int
}

// Plane makes the parts of a control plane, each of which runs in its own node.
type Plane interface {
	// NewStore returns the process of the node [kafka.Quorum].
	NewStore(node.Env) Store
	// NewAgent returns the part that runs inside a broker, and starts it registering.
	NewAgent(node.Env, Broker) Agent
	// NewAdmin returns the part that runs in the node [kafka.Clients].
	NewAdmin(node.Env) Admin
}

// Store is the metadata store. Its getters are for the user looking in; no node calls them.
type Store interface {
	node.Process
	// Image returns the metadata as the store has it now.
	Image() *metadata.Image
	// BrokerSettings returns a broker's dynamic settings.
	BrokerSettings(kafka.BrokerID) kafka.Settings
	// Controller returns a broker, [kafka.Quorum] under KRaft, or [kafka.NoBroker] during an election.
	Controller() (id kafka.BrokerID, epoch int32)
	// Crashed says that the store's process has been killed. It keeps all that it had written.
	Crashed()
	// Restart goes on from there, in a new process.
	Restart(node.Env)
}

// Agent is a broker's dealings with the control plane: its registration and
// session, the metadata that it is sent, and under ZooKeeper the controller itself.
type Agent interface {
	// Receive handles a message that the data path does not know, and answers on conn if need be.
	Receive(conn node.Conn, m node.Message)
	// BrokerEpoch returns the epoch of this broker's registration, or [kafka.NoEpoch].
	BrokerEpoch() int64
	// AlterISR asks the store for a new ISR, and retries what Kafka retries below
	// the partition. It calls done later, at most once, with the new state or the refusal.
	AlterISR(change ISRChange, done func(*kafka.PartitionState, kafka.Error))
	// Shutdown runs a controlled shutdown, if that is enabled. However that goes, it
	// ends with [Broker.Close], then gives up the session, and then exits the process.
	Shutdown(reason string)
	// Awaited names what a broker that is starting or shutting down is waiting for, for the user looking in.
	Awaited() string
}

// ISRChange is a leader's proposal. The epochs are those that it believes current.
type ISRChange struct {
	Partition      kafka.TopicPartition
	TopicID        int64
	LeaderEpoch    int32
	PartitionEpoch int32
	ISR            []kafka.BrokerID
	// BrokerEpochs has the epoch with which each member of ISR last fetched, or
	// [kafka.NoEpoch]. It is nil without rule.broker-epoch-in-isr.
	BrokerEpochs []int64
}

// Broker is the data path of one run of a broker, as its [Agent] sees it.
type Broker interface {
	Rack() string
	// Config returns the static settings with the dynamic ones applied.
	Config() *kafka.BrokerConfig
	// PreviousEpoch returns the broker epoch that a clean shutdown left on the disk, or [kafka.NoEpoch].
	PreviousEpoch() int64
	// Dirs returns nil for a broker with one log directory, which lives and dies with it.
	Dirs() Dirs
	// RecoverLogs reports whether the logs need time to recover. If so it calls done later, unless the broker closes first.
	RecoverLogs(done func()) (waits bool)

	// Listen opens the broker's port. Until then connections are refused.
	Listen()
	// SetImage replaces what the broker tells clients, and what it believes about other brokers.
	SetImage(*metadata.Image)
	// SetTopicSettings and SetBrokerSettings replace all the dynamic settings of a topic or of this broker.
	SetTopicSettings(topic string, settings kafka.Settings)
	SetBrokerSettings(kafka.Settings)

	// Lead and Follow apply a state that the agent has found to be no older than
	// [Broker.State], and create the replica if it is new. A log of another topic id
	// is discarded first. Follow takes the role without fetching if fetch is false,
	// as when the leader is not alive or this broker is shutting down.
	Lead(tp kafka.TopicPartition, topicID int64, state *kafka.PartitionState)
	Follow(tp kafka.TopicPartition, topicID int64, state *kafka.PartitionState, fetch bool)
	// State returns the state that the replica last applied or had confirmed, or nil.
	State(kafka.TopicPartition) *kafka.PartitionState
	// LogEnd returns the leader epoch of a replica's last record, and its LEO.
	LogEnd(kafka.TopicPartition) (lastEpoch int32, end int64)
	// StopFetching stops a follower until it next hears of a leader.
	StopFetching(kafka.TopicPartition)
	// AwaitFetchers reports whether a fetcher that the calls before left idle has yet to end. If so it calls done later, unless the broker closes first.
	AwaitFetchers(done func()) (waits bool)
	// Delete removes a replica and its log, if there is one.
	Delete(kafka.TopicPartition)
	// Logs lists the partitions that are on the disk, in order, whether or not they have a role.
	Logs() []kafka.TopicPartition

	// Close stops serving and fetching, flushes the logs, checkpoints the HWs and
	// marks the shutdown clean. The agent's own connections stay open.
	Close()
	// Hang reports whether a shutdown can get no further than the port, and if so closes that: see rule.fetcher-exit-deadlocks.
	Hang() bool
	// Exit ends the process, and says why.
	Exit(reason string)
}

// Admin is an operator's tools. Every call ends by calling done once, later, within
// [AdminTimeout]. Errors wrap a [kafka.Error] and say what Kafka's would. Callers
// have checked names and settings; the rest is checked here, against the store.
type Admin interface {
	CreateTopic(topic NewTopic, done func(error))
	// CreatePartitions grows a topic to count partitions. replicas is nil, or has a list for each new one.
	CreatePartitions(topic string, count int, replicas [][]kafka.BrokerID, done func(error))
	DeleteTopic(topic string, done func(error))
	// AlterTopicSettings and AlterBrokerSettings set each setting given, and remove those whose value is empty.
	AlterTopicSettings(topic string, changes kafka.Settings, done func(error))
	AlterBrokerSettings(id kafka.BrokerID, changes kafka.Settings, done func(error))
	Elect(tp kafka.TopicPartition, unclean bool, done func(error))
	// ElectAllPreferred passes over the partitions that have their preferred leaders. If some cannot have them, it fails, and the other elections stand.
	ElectAllPreferred(done func(error))
	// Failover forces a change of controller. Under ZooKeeper to wins, unless it is [kafka.NoBroker].
	Failover(to kafka.BrokerID, done func(error))
	// Reassign is the AlterPartitionReassignments request. done gets one error for each move.
	Reassign(moves []Move, done func([]error))
}

// NewTopic is a topic to create: with Replicas as given, or else placed by the version's rule.
type NewTopic struct {
	Name              string
	Replicas          [][]kafka.BrokerID
	Partitions        int
	ReplicationFactor int
	Settings          kafka.Settings
}

// Move is one partition's new replicas. Nil cancels its reassignment.
type Move struct {
	Partition kafka.TopicPartition
	Replicas  []kafka.BrokerID
}

// AdminTimeout is how long a tool waits before it fails with [kafka.ErrRequestTimedOut].
const AdminTimeout = time.Minute
