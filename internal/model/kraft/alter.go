package kraft

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

// alterPartition takes a leader's proposals. This is the only way into an ISR, and
// its checks are what stop a deposed leader from shrinking one and committing alone.
func (c *controller) alterPartition(from kafka.BrokerID, request *alterPartition) *alterPartitionAnswer {
	if b, ok := c.log.image.Broker(from); !ok || b.Epoch != request.epoch {
		return &alterPartitionAnswer{err: kafka.ErrStaleBrokerEpoch}
	}
	answer := &alterPartitionAnswer{results: make([]alterResult, len(request.changes))}
	reason := fmt.Sprintf("leader %v asks for it", from)
	for i, proposal := range request.changes {
		answer.results[i] = c.alterISR(from, proposal, reason)
	}
	return answer
}

func (c *controller) alterISR(from kafka.BrokerID, proposal control.ISRChange, reason string) alterResult {
	if err := c.checkProposal(from, proposal); err != kafka.NoError {
		return alterResult{err: err}
	}
	ch := c.newChange(proposal.Partition)
	ch.next.ISR = proposal.ISR
	c.apply(proposal.Partition, ch, reason)

	state := c.log.image.Partition(proposal.Partition)
	switch {
	case state.Leader == from:
		return alterResult{state: state}
	case c.profile.Has(rule.ISREligibility):
		// The new ISR completed a reassignment that removes the sender.
		return alterResult{err: kafka.ErrNewLeaderElected}
	}
	return alterResult{err: kafka.ErrFencedLeaderEpoch}
}

// checkProposal makes Kafka's checks in Kafka's order.
func (c *controller) checkProposal(from kafka.BrokerID, p control.ISRChange) kafka.Error {
	topic, state := c.log.image.Topic(p.Partition.Topic), c.log.image.Partition(p.Partition)
	switch {
	case topic == nil || topic.ID != p.TopicID:
		return kafka.ErrUnknownTopicID
	case state == nil:
		return kafka.ErrUnknownTopicOrPartition
	case p.LeaderEpoch != state.LeaderEpoch:
		return kafka.ErrFencedLeaderEpoch
	case from != state.Leader:
		return kafka.ErrInvalidRequest
	case p.PartitionEpoch != state.PartitionEpoch:
		return kafka.ErrInvalidUpdateVersion
	case !brokers.Subset(p.ISR, state.Replicas) || !slices.Contains(p.ISR, from):
		return kafka.ErrInvalidRequest
	case c.profile.Has(rule.ISREligibility) && !c.allEligible(p):
		return kafka.ErrIneligibleReplica
	}
	return kafka.NoError
}

// allEligible reports whether each member is active, and is still the run of
// its broker that the leader saw fetching. A later run may have an empty disk.
func (c *controller) allEligible(p control.ISRChange) bool {
	for i, id := range p.ISR {
		b, ok := c.log.image.Broker(id)
		if !ok || !b.Active() {
			return false
		}
		if i < len(p.BrokerEpochs) && p.BrokerEpochs[i] != kafka.NoEpoch && p.BrokerEpochs[i] != b.Epoch {
			return false
		}
	}
	return true
}
