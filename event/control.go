package event

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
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
	RecoveryElection  Election = "recovery"   // the longest log, with ISR and ELR empty; unclean, and only under a cure
)

// Unclean reports whether the winner may lack committed records.
func (e Election) Unclean() bool {
	return e == UncleanElection || e == LastKnownElection || e == RecoveryElection
}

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
	var clauses []string
	if e.Old == nil {
		clauses = []string{fmt.Sprintf("it starts with replicas %s, leader %v and ISR %s",
			kafka.FormatBrokers(e.New.Replicas), e.New.Leader, kafka.FormatBrokers(e.New.ISR))}
	} else {
		clauses = slices.DeleteFunc([]string{e.assignment(), e.leadership(), e.isr(), e.elr()}, func(s string) bool { return s == "" })
	}
	if len(clauses) == 0 {
		clauses = []string{fmt.Sprintf("its state is written again, in partition epoch %d", e.New.PartitionEpoch)}
	}
	what := strings.Join(clauses, "; ")
	if e.Reason == "" {
		return fmt.Sprintf("%v: %s", e.Partition, what)
	}
	return fmt.Sprintf("%v: because %s, %s", e.Partition, e.Reason, what)
}

func (e *PartitionChanged) leadership() string {
	old, now := e.Old, e.New
	switch {
	case now.Leader == old.Leader && now.LeaderEpoch == old.LeaderEpoch:
		return ""
	case now.Leader == old.Leader && now.Leader == kafka.NoBroker:
		return fmt.Sprintf("it stays offline, in epoch %d", now.LeaderEpoch)
	case now.Leader == old.Leader:
		return fmt.Sprintf("broker %v stays leader, in epoch %d", now.Leader, now.LeaderEpoch)
	case now.Leader == kafka.NoBroker:
		return "it goes offline with no replica fit to lead"
	}
	elected := fmt.Sprintf("broker %v is elected leader in epoch %d", now.Leader, now.LeaderEpoch)
	switch e.Election {
	case CleanElection:
		return elected + ", from the ISR"
	case PreferredElection:
		return elected + ", as the preferred replica"
	case ELRElection:
		return elected + ", from the eligible leader replicas (ELR)"
	case LastKnownElection:
		return elected + ", as the last known leader, and may lack committed records"
	case RecoveryElection:
		return elected + ", for having the longest log"
	case UncleanElection:
		return elected + ", uncleanly from outside the ISR, and may lack committed records"
	}
	return elected
}

func (e *PartitionChanged) isr() string {
	old, now := e.Old.ISR, e.New.ISR
	verb := "changes"
	switch grows, shrinks := !brokers.Subset(now, old), !brokers.Subset(old, now); {
	case !grows && !shrinks:
		return ""
	case len(now) == 0:
		return "the ISR empties"
	case len(old) == 0:
		return "the ISR becomes " + kafka.FormatBrokers(now)
	case !grows:
		verb = "shrinks"
	case !shrinks:
		verb = "grows"
	}
	return fmt.Sprintf("the ISR %s from %s to %s", verb, kafka.FormatBrokers(old), kafka.FormatBrokers(now))
}

func (e *PartitionChanged) elr() string {
	switch {
	case slices.Equal(e.Old.ELR, e.New.ELR):
		return ""
	case len(e.New.ELR) == 0:
		return "the ELR empties"
	}
	return "the ELR (out of the ISR, but safe to elect) becomes " + kafka.FormatBrokers(e.New.ELR)
}

func (e *PartitionChanged) assignment() string {
	old, now := e.Old, e.New
	if slices.Equal(old.Replicas, now.Replicas) && slices.Equal(old.Adding, now.Adding) && slices.Equal(old.Removing, now.Removing) {
		return ""
	}
	replicas := kafka.FormatBrokers(now.Replicas)
	switch {
	case len(now.Adding)+len(now.Removing) > 0:
		return fmt.Sprintf("the replicas become %s (adding %s, removing %s)", replicas, kafka.FormatBrokers(now.Adding), kafka.FormatBrokers(now.Removing))
	case len(old.Adding)+len(old.Removing) > 0:
		return "the reassignment ends with replicas " + replicas
	}
	return "the replicas become " + replicas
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
	SessionExpired Membership = "session-expired"
	ShuttingDown   Membership = "shutting-down"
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
	s := fmt.Sprintf("broker %v is %s", e.Broker, strings.ReplaceAll(string(e.Membership), "-", " "))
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
