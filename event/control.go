package event

import (
	"fmt"

	"github.com/isrsim/isrsim/kafka"
)

// Election is how a leader was chosen. It is empty if none was.
type Election string

// The kinds of election.
const (
	CleanElection     Election = "clean"      // from the ISR
	PreferredElection Election = "preferred"  // the first replica, which is in the ISR
	ELRElection       Election = "elr"        // from the eligible leader replicas
	LastKnownElection Election = "last-known" // the last leader, with ISR and ELR empty; unclean
	UncleanElection   Election = "unclean"    // any replica
)

// Unclean reports whether the winner may lack committed records.
func (e Election) Unclean() bool { return e == UncleanElection || e == LastKnownElection }

// PartitionChanged is the metadata store taking a new state for a partition.
// It is emitted as the store writes it, before any broker has heard.
type PartitionChanged struct {
	At
	Partition kafka.TopicPartition
	Old, New  *kafka.PartitionState // Old is nil for a new partition
	Election  Election
	// Reason completes "because", as in "broker 1 is fenced".
	Reason string
}

func (e *PartitionChanged) String() string {
	return fmt.Sprintf("%v has leader %v and ISR %s: %s", e.Partition, e.New.Leader, kafka.FormatBrokers(e.New.ISR), e.Reason)
}

// TopicDeleted is the metadata store forgetting a topic.
type TopicDeleted struct {
	At
	Topic string
}

func (e *TopicDeleted) String() string { return fmt.Sprintf("topic %s is deleted", e.Topic) }

// Membership is what the metadata store thinks of a broker.
type Membership string

// The changes of membership.
const (
	Registered     Membership = "registered"
	Unfenced       Membership = "unfenced"
	Fenced         Membership = "fenced"
	SessionExpired Membership = "session expired"
	ShuttingDown   Membership = "shutting down"
	Unregistered   Membership = "unregistered"
)

// MembershipChanged is the metadata store changing its mind about a broker.
type MembershipChanged struct {
	At
	Broker     kafka.BrokerID
	Membership Membership
	// Reason completes "because", and may be empty.
	Reason string
}

func (e *MembershipChanged) String() string {
	s := fmt.Sprintf("broker %v is %s", e.Broker, e.Membership)
	if e.Membership == SessionExpired {
		s = fmt.Sprintf("the ZooKeeper session of broker %v expires", e.Broker)
	}
	if e.Reason != "" {
		s += ": " + e.Reason
	}
	return s
}

// ControllerElected is a new controller taking over: a broker, or under KRaft the quorum's next leader.
type ControllerElected struct {
	At
	Controller kafka.BrokerID
	Epoch      int32
}

func (e *ControllerElected) String() string {
	if e.Controller == kafka.Quorum {
		return fmt.Sprintf("a KRaft controller takes over in epoch %d", e.Epoch)
	}
	return fmt.Sprintf("broker %v becomes the controller, in epoch %d", e.Controller, e.Epoch)
}
