package replica

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// Proposal is a leader's request for a new ISR. The store takes it only if the
// epochs are still current, which is how it tells a deposed leader from the real one.
type Proposal struct {
	LeaderEpoch    int32
	PartitionEpoch int32
	ISR            []kafka.BrokerID
	// BrokerEpochs has the epoch with which each member last fetched, or
	// [kafka.NoEpoch], as for the leader itself. It is nil without rule.broker-epoch-in-isr.
	BrokerEpochs []int64
}

// ShrinkISR proposes to drop the followers that are out of sync, if this is a leader that has any.
func (p *Partition) ShrinkISR(now time.Duration) {
	if !p.IsLeader() {
		return
	}
	if evictions := p.tracker.OutOfSync(now, p.log.End()); len(evictions) > 0 {
		p.propose(p.tracker.ProposeShrink(evictions), evictions)
	}
}

// Proposal returns the proposal that awaits the store's answer, or nil.
func (p *Partition) Proposal() *Proposal { return p.proposal }

func (p *Partition) propose(isr []kafka.BrokerID, evictions []kafka.Eviction) {
	if p.has(rule.ISRInHashOrder) {
		isr = inHashOrder(isr, len(evictions) == 0)
	}
	p.proposal = &Proposal{LeaderEpoch: p.state.LeaderEpoch, PartitionEpoch: p.state.PartitionEpoch, ISR: isr}
	if p.has(rule.BrokerEpochInISR) {
		for _, id := range isr {
			epoch := int64(kafka.NoEpoch)
			if progress, ok := p.tracker.Follower(id); ok {
				epoch = progress.BrokerEpoch
			}
			p.proposal.BrokerEpochs = append(p.proposal.BrokerEpochs, epoch)
		}
	}
	p.emit(&event.ISRProposed{Replica: p.id(), From: p.tracker.Committed(), To: isr, Evictions: evictions})
	if p.host.AlterISR != nil {
		p.host.AlterISR(p, p.proposal)
	}
}

// CompleteProposal takes the store's answer: its new state, or else why it refused.
// It reports whether the proposal should be sent again. An answer to a proposal
// that a newer state has overtaken is ignored.
func (p *Partition) CompleteProposal(now time.Duration, proposal *Proposal, state *kafka.PartitionState, err kafka.Error) (resend bool) {
	if proposal == nil || proposal != p.proposal {
		return false
	}
	if err != kafka.NoError {
		p.emit(&event.ISRRejected{Replica: p.id(), ISR: proposal.ISR, Err: err})
		return p.refused(err)
	}
	if state.LeaderEpoch != p.state.LeaderEpoch || state.PartitionEpoch < p.state.PartitionEpoch {
		return false
	}
	p.emit(&event.ISRConfirmed{Replica: p.id(), From: p.tracker.Committed(), To: state.ISR})
	// The answer carries the ISR and its version. The rest comes with the next full state.
	confirmed := *p.state
	confirmed.ISR, confirmed.PartitionEpoch = state.ISR, state.PartitionEpoch
	p.state, p.proposal = &confirmed, nil
	p.tracker.Confirm(state.ISR)
	if !p.has(rule.AlterISR) || p.has(rule.HWOnISRConfirmed) {
		p.advanceHighWatermark(now)
	}
	return false
}

func (p *Partition) refused(err kafka.Error) (resend bool) {
	switch {
	case !p.has(rule.AlterISR), err == kafka.ErrIneligibleReplica, err == kafka.ErrOperationNotAttempted:
		// Certainly not applied. The leader does not learn the store's version, so
		// if that was the trouble it will fail the same way until it is sent a new state.
		p.proposal = nil
		p.tracker.Withdraw()
		return false
	case err == kafka.ErrFencedLeaderEpoch, err == kafka.ErrInvalidUpdateVersion, err == kafka.ErrInvalidRequest,
		err == kafka.ErrUnknownTopicOrPartition, err == kafka.ErrUnknownTopicID, err == kafka.ErrNewLeaderElected:
		// An earlier attempt may have been applied, so the proposal stays pending until a new state comes.
		return false
	}
	return true
}
