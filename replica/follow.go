package replica

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Step is what a follower must next ask its leader.
type Step uint8

const (
	// Stopped asks nothing until [Partition.StartFetching].
	Stopped Step = iota
	// AskEpochEnd asks where its last epoch ended, for [Partition.ApplyEpochEnd].
	AskEpochEnd
	// AskRange asks for the leader's first and last offsets, for [Partition.ApplyRange].
	AskRange
	// Fetch asks for records, for [Partition.ApplyFetch].
	Fetch
)

// Step returns what the follower must next ask its leader.
func (p *Partition) Step() Step { return p.step }

// Lag returns how far below the leader's HW the follower's last fetch left it, or -1 if it does not know yet.
func (p *Partition) Lag() int64 { return p.lag }

// StopFetching ends a follower's fetching, and leaves its log as it is.
func (p *Partition) StopFetching() { p.step, p.lag = Stopped, isr.Unknown }

// NextFetch returns the follower's next fetch. The caller adds its limits and its broker epoch.
func (p *Partition) NextFetch(maxBytes int) FetchRequest {
	req := FetchRequest{
		From: p.host.Broker, Offset: p.log.End(), LogStart: p.log.Start(), MaxBytes: maxBytes, WholeFirst: p.has(rule.FetchResponseLimit),
		LeaderEpoch: kafka.NoEpoch, LastFetchedEpoch: kafka.NoEpoch, BrokerEpoch: kafka.NoEpoch,
	}
	if p.has(rule.Fencing) {
		req.LeaderEpoch = p.leaderEpoch()
	}
	if p.has(rule.TruncateOnFetch) {
		req.LastFetchedEpoch = p.log.LatestEpoch()
	}
	return req
}

// ApplyFetch takes the leader's answer to req. An error means that the follower
// should back off, unless its [Partition.Step] is now [Stopped].
func (p *Partition) ApplyFetch(now time.Duration, req FetchRequest, resp FetchResponse) kafka.Error {
	if !p.expects(&req) {
		return kafka.NoError
	}
	switch {
	case resp.Err == kafka.ErrOffsetOutOfRange:
		p.step = AskRange
	case resp.Err != kafka.NoError:
		return p.Refused(req.LeaderEpoch, resp.Err)
	case resp.Diverged:
		if !p.has(rule.DivergingFetchKeepsHW) {
			p.adopt(&resp)
		}
		p.truncateToEpochEnd(resp.Diverging, p.log.End())
	default:
		if err := p.appendFetched(now, &resp.Slice); err != kafka.NoError {
			return err
		}
		p.adopt(&resp)
	}
	return kafka.NoError
}

// expects reports whether the answer to req is still wanted. Most versions compare
// only the offset, so an answer from before a change of leader can pass.
func (p *Partition) expects(req *FetchRequest) bool {
	if p.has(rule.FetchAnswerCheckedByEpoch) && req.LeaderEpoch != p.leaderEpoch() {
		return false
	}
	return p.step == Fetch && req.Offset == p.log.End()
}

// Refused takes an error with which the leader answered a request sent in
// leaderEpoch, and returns it. A follower whose own epoch is fenced stops until it hears of the new one.
func (p *Partition) Refused(leaderEpoch int32, err kafka.Error) kafka.Error {
	if err == kafka.ErrFencedLeaderEpoch && leaderEpoch == p.leaderEpoch() {
		p.StopFetching()
	}
	return err
}

func (p *Partition) appendFetched(now time.Duration, read *log.Slice) kafka.Error {
	for _, entry := range read.Entries {
		if entry.Epoch > p.leaderEpoch() && p.has(rule.NewerEpochBatchesRefused) {
			break
		}
		if entry.Offset < p.log.End() && p.log.Start() == p.log.End() {
			// An empty log can start in the middle of the leader's first batch.
			p.discard(entry.Offset, event.BehindLogStart)
		}
		if !p.reserve(entry.Batch.Size()) {
			return kafka.ErrKafkaStorageError
		}
		p.ExpireProducers(now)
		flushed := p.log.RecoveryPoint()
		if p.log.AppendFetched(now, entry, read) != nil {
			// The logs have diverged inside a batch, and only a new leader epoch mends that.
			p.StopFetching()
			return kafka.ErrUnknownServerError
		}
		p.emitAppend(entry, flushed)
	}
	return kafka.NoError
}

// adopt takes the leader's HW and log start. The HW is assigned, so it can fall.
func (p *Partition) adopt(resp *FetchResponse) {
	from, hw := p.log.HighWatermark(), min(p.log.End(), resp.HW)
	if p.has(rule.HWNotBelowLogStart) {
		hw = max(hw, p.log.Start())
	}
	p.log.SetHighWatermark(hw)
	p.emitHighWatermark(from)
	if start := p.log.Start(); resp.LogStart > start && resp.LogStart <= hw && p.has(rule.LogStartPropagation) {
		p.log.RaiseStart(resp.LogStart)
		p.emitStart(start, true)
	}
	if len(resp.Entries) > 0 || !p.has(rule.IdleFollowerThrottled) {
		p.lag = max(0, resp.HW-p.log.End())
	}
}
