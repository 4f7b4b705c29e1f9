package replica

import (
	"errors"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// StartFetching begins following a new leader, whose log may lack this one's tail.
// There have been three ways to find where to cut:
//
//   - At the follower's own HW, without asking. That HW trails the leader's, so committed
//     records go too, and they are lost if this replica is elected before it has them back.
//   - Where the leader says that the follower's last epoch ended (rule.leader-epochs).
//   - The same, asked in every fetch (rule.truncate-on-fetch).
func (p *Partition) StartFetching() {
	hasEpochs := p.log.LatestEpoch() != kafka.NoEpoch
	p.step = Fetch
	switch {
	case !p.has(rule.LeaderEpochs), !hasEpochs && p.has(rule.Fencing):
		p.truncate(p.log.HighWatermark(), event.ToHighWatermark)
	case !p.has(rule.TruncateOnFetch):
		p.step = AskEpochEnd
	}
}

// ApplyEpochEnd takes the leader's answer for the latest epoch in the follower's log.
func (p *Partition) ApplyEpochEnd(end log.EpochEnd) {
	if p.step == AskEpochEnd && p.truncateToEpochEnd(end, p.log.HighWatermark()) {
		p.step = Fetch
	}
}

// truncateToEpochEnd cuts the log by the leader's answer, or at fallback if the leader
// has none. It reports whether the logs now agree, or the follower must ask again.
func (p *Partition) truncateToEpochEnd(leader log.EpochEnd, fallback int64) (done bool) {
	if leader.Offset < 0 {
		p.truncate(fallback, event.ToHighWatermark)
		return true
	}
	target, done := leader.Offset, true
	if p.has(rule.IterativeTruncation) && leader.Epoch != kafka.NoEpoch {
		// The leader may have answered for an older epoch than it was asked about.
		// Whatever this log has after that epoch, the leader never saw.
		switch own := p.log.EndOffsetFor(leader.Epoch); {
		case own.Offset < 0:
		case own.Epoch != leader.Epoch:
			target, done = own.Offset, false
		default:
			target = min(leader.Offset, own.Offset)
		}
	}
	p.truncate(min(target, p.log.End()), event.ToEpochEnd)
	return done
}

// ErrAheadOfLeader is why a broker exits under rule.exit-when-ahead-of-leader.
var ErrAheadOfLeader = errors.New("its log is longer than the leader's, which only an unclean election should cause, and those are off")

// ApplyRange takes the leader's log start and LEO after a fetch that was out of
// range. No records are compared, so logs that have diverged stay so.
func (p *Partition) ApplyRange(start, end int64) error {
	if p.step != AskRange {
		return nil
	}
	p.step = Fetch
	switch {
	case end < p.log.End():
		if p.has(rule.ExitWhenAheadOfLeader) && !p.config.UncleanLeaderElection {
			p.StopFetching()
			return ErrAheadOfLeader
		}
		p.truncate(end, event.ToLeaderEnd)
	case start > p.log.End() || !p.has(rule.OutOfRangeKeepsLog):
		p.discard(start, event.BehindLogStart)
	}
	return nil
}

func (p *Partition) truncate(offset int64, cause event.TruncationCause) {
	if offset < p.log.Start() {
		p.discard(offset, event.TruncatedBelowStart)
		return
	}
	end, hw, firstRemoved := p.log.End(), p.log.HighWatermark(), offset
	if holding := p.log.Read(offset, end, 1, true).Entries; len(holding) > 0 {
		firstRemoved = min(offset, holding[0].Offset) // a batch goes whole
	}
	p.log.TruncateTo(offset)
	if p.log.End() < end {
		p.emit(&event.Truncated{Replica: p.id(), From: end, To: firstRemoved, Cause: cause})
	}
	p.emitHighWatermark(hw)
}

func (p *Partition) discard(restart int64, cause event.DiscardCause) {
	p.emit(&event.LogDiscarded{Replica: p.id(), Start: p.log.Start(), End: p.log.End(), Restart: restart, Cause: cause})
	p.log.Reset(restart)
}
