package event

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// SourceChanged is a simulated consumer getting its first answer from a follower, or from the leader again after one (KIP-392).
type SourceChanged struct {
	At
	Consumer, Member string
	Partition        kafka.TopicPartition
	Broker           kafka.BrokerID
	// Follower is false if Broker is the leader.
	Follower bool
	// Reason completes "because".
	Reason string
}

func (e *SourceChanged) String() string {
	role := "leader"
	if e.Follower {
		role = "follower"
	}
	return fmt.Sprintf("%s now reads %v from %s %v: %s", phrase.Consumer(e.Consumer, e.Member), e.Partition, role, e.Broker, e.Reason)
}
