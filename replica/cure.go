package replica

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// cure applies the cures of two flaws of Kafka's makeLeader to a leader that is
// told again that it leads. No release has them. It reports whether nothing is left to do.
func (p *Partition) cure(now time.Duration, state *kafka.PartitionState) (done bool) {
	expanding := len(p.tracker.Maximal()) > len(p.tracker.Committed())
	repeated := state.LeaderEpoch == p.state.LeaderEpoch && state.PartitionEpoch == p.state.PartitionEpoch
	if p.has(rule.CureForgottenProposal) && expanding && repeated {
		p.state = state // the store may yet admit the newcomer
		return true
	}
	if p.has(rule.CureSkippedEpoch) && p.has(rule.KeepFollowerProgress) && state.LeaderEpoch > p.state.LeaderEpoch+1 {
		if p.has(rule.ElectionKeepsLagClocks) {
			p.keepLagClocks(now, state.Replicas)
		}
		p.tracker = nil // another broker may have led meanwhile, and had the followers truncate
	}
	return false
}

// claimsMore reports whether a fetch would raise the LEO that a registered run of its follower gave.
func (p *Partition) claimsMore(req *FetchRequest) bool {
	known, _ := p.tracker.Follower(req.From)
	return known.BrokerEpoch != kafka.NoEpoch && req.Offset > known.LEO
}
