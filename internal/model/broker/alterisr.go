package broker

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// locks models the partition's write lock. Before rule.alter-isr a leader holds
// it while it writes ZooKeeper, so one that cannot reach ZooKeeper stops taking
// produces and followers' fetches for that partition the moment it tries.
type locks struct {
	held    []*partition
	waiting []func() // each runs at the next release, and waits again if it must
}

func (l *locks) holds(p *partition) bool { return len(l.held) > 0 && slices.Contains(l.held, p) }

func (l *locks) wait(retry func()) { l.waiting = append(l.waiting, retry) }

// unlock ends the lock of a replica that no longer has a proposal out.
func (b *Broker) unlock(p *partition) {
	l := &b.locks
	if !l.holds(p) {
		return
	}
	l.held = slices.DeleteFunc(l.held, func(other *partition) bool { return other == p })
	waiting := l.waiting
	l.waiting = nil
	for _, retry := range waiting {
		if !b.closed {
			retry()
		}
	}
}

// alterISR takes a leader's proposal to the metadata store.
func (b *Broker) alterISR(r *replica.Partition, proposal *replica.Proposal) {
	p := b.partitions.Get(r.Name())
	b.touch(p)
	if !b.profile.Has(rule.AlterISR) {
		b.locks.held = append(b.locks.held, p)
	}
	change := control.ISRChange{
		Partition: p.Name(), TopicID: p.topicID, LeaderEpoch: proposal.LeaderEpoch, PartitionEpoch: proposal.PartitionEpoch,
		ISR: proposal.ISR, BrokerEpochs: slices.Clone(proposal.BrokerEpochs),
	}
	if change.BrokerEpochs != nil {
		if own := slices.Index(change.ISR, b.id); own >= 0 {
			change.BrokerEpochs[own] = b.agent.BrokerEpoch()
		}
	}
	current := func() bool { return !b.closed && !p.deleted && p.Proposal() == proposal }
	b.agent.AlterISR(change, func(state *kafka.PartitionState, err kafka.Error) {
		if !current() {
			return
		}
		if p.CompleteProposal(b.env.Now(), proposal, state, err) {
			node.After(b.env, node.MinRetry, func() {
				if current() {
					b.alterISR(r, proposal)
				}
			})
			return
		}
		b.wakeFetches(p)
		b.unlock(p)
	})
}
