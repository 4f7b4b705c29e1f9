package zk

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// Kafka's znodes, with the type of each one's value.
const (
	brokersPath         = "/brokers/ids"             // a brokerNode under it for each live broker
	topicsPath          = "/brokers/topics"          // a topicNode for each topic, and below that its stateNodes
	controllerPath      = "/controller"              // controllerNode
	controllerEpochPath = "/controller_epoch"        // epochNode
	deletionsPath       = "/admin/delete_topics"     // an empty node for each topic to delete
	topicConfigsPath    = "/config/topics"           // kafka.Settings for each topic
	brokerConfigsPath   = "/config/brokers"          // kafka.Settings for each broker
	configChangesPath   = "/config/changes"          // a configChangeNode for each change to those
	isrChangesPath      = "/isr_change_notification" // isrChangeNodes
	featurePath         = "/feature"

	// PlanPath is the znode through which the old tool asks for a reassignment. Its value is a planNode.
	PlanPath = "/admin/reassign_partitions"
)

func brokerPath(id kafka.BrokerID) string { return brokersPath + "/" + id.String() }
func topicPath(name string) string        { return topicsPath + "/" + name }
func topicConfigPath(name string) string  { return topicConfigsPath + "/" + name }
func deletionPath(name string) string     { return deletionsPath + "/" + name }

const defaultConfigPath = brokerConfigsPath + "/<default>"

func brokerConfigPath(id kafka.BrokerID) string {
	if id == kafka.AllBrokers {
		return defaultConfigPath
	}
	return brokerConfigsPath + "/" + id.String()
}

func statePath(tp kafka.TopicPartition) string {
	return topicsPath + "/" + tp.Topic + "/partitions/" + strconv.Itoa(int(tp.Partition)) + "/state"
}

// stateOwner undoes [statePath]. For any other path it returns no partition.
func stateOwner(p string) kafka.TopicPartition {
	topic, rest, _ := strings.Cut(strings.TrimPrefix(p, topicsPath+"/"), "/partitions/")
	n, _ := strconv.Atoi(strings.TrimSuffix(rest, "/state"))
	if tp := (kafka.TopicPartition{Topic: topic, Partition: int32(n)}); statePath(tp) == p {
		return tp
	}
	return kafka.TopicPartition{}
}

// brokerNode is ephemeral. The zxid of its creation is the broker epoch.
type brokerNode struct {
	id    kafka.BrokerID
	rack  string
	since time.Duration
}

// controllerNode is ephemeral, and whoever creates it is the controller.
type controllerNode struct {
	id    kafka.BrokerID
	since time.Duration
}

// epochNode counts elections of a controller.
type epochNode int32

// topicNode has an assignment for each partition. The zxid of its creation serves as the topic's id.
type topicNode []assignment

// assignment is where a partition's replicas are. adding and removing are empty before rule.reassignment-api.
type assignment struct{ replicas, adding, removing []kafka.BrokerID }

func (a assignment) moving() bool             { return len(a.adding)+len(a.removing) > 0 }
func (a assignment) origin() []kafka.BrokerID { return brokers.Without(a.replicas, a.adding...) }
func (a assignment) target() []kafka.BrokerID { return brokers.Without(a.replicas, a.removing...) }

// reassignTo returns the assignment during a move. Replicas that an earlier move was adding are abandoned.
func (a assignment) reassignTo(target []kafka.BrokerID) assignment {
	leaving := brokers.Without(a.origin(), target...)
	return assignment{slices.Concat(target, leaving), brokers.Without(target, a.origin()...), leaving}
}

func (a assignment) equal(b assignment) bool {
	return slices.Equal(a.replicas, b.replicas) && slices.Equal(a.adding, b.adding) && slices.Equal(a.removing, b.removing)
}

// stateNode is a partition's leader and ISR. Its version is the partition epoch.
type stateNode struct {
	partition       kafka.TopicPartition // as its path says
	leader          kafka.BrokerID
	leaderEpoch     int32
	isr             []kafka.BrokerID
	controllerEpoch int32 // of the controller that last decided on it
}

// join makes a partition's state out of its two znodes.
func join(a assignment, s stateNode, version int32) *kafka.PartitionState {
	return &kafka.PartitionState{
		Leader: s.leader, LeaderEpoch: s.leaderEpoch, PartitionEpoch: version, ISR: s.isr,
		Replicas: a.replicas, Adding: a.adding, Removing: a.removing,
	}
}

// planNode lists the moves that have not finished.
type planNode []control.Move

// configChangeNode is the path of the settings that changed.
type configChangeNode string

// isrChangeNode lists partitions whose leader has written a new ISR.
type isrChangeNode []kafka.TopicPartition

// value returns what a read found, or the zero value for a missing znode.
func value[T any](r server.Result) T {
	v, _ := r.Data.(T)
	return v
}

// gets returns a read of each child of a znode.
func gets(parent string, children []string) []server.Op {
	ops := make([]server.Op, len(children))
	for i, child := range children {
		ops[i] = server.Get(parent + "/" + child)
	}
	return ops
}

// The notes that travel with operations. They let the store explain what it sees, and are no part of Kafka.
type (
	// why is the reason for a write to a partition's znodes.
	why struct {
		election event.Election
		reason   string
	}
	// planTaken marks the controller's acting on the plan, and its own writes to it.
	planTaken struct{}
	// deletionBegun marks the controller's last look at a topic, before it has the replicas deleted.
	deletionBegun struct{}
	// successor is whom the operator who deleted /controller wants to win.
	successor kafka.BrokerID
)

func because(format string, args ...any) why { return why{reason: fmt.Sprintf(format, args...)} }
