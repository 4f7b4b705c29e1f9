package replica

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// FetchRequest is one partition's part of a fetch.
type FetchRequest struct {
	// From is the follower, or [kafka.Clients] for a consumer.
	From   kafka.BrokerID
	Offset int64
	// LogStart is a follower's own, from which the leader knows that it has deleted records.
	LogStart int64
	// MaxBytes limits the answer. With WholeFirst the first batch is returned even if it is larger.
	MaxBytes   int
	WholeFirst bool
	// ReadCommitted stops a consumer at the last stable offset.
	ReadCommitted bool
	// AnyReplica is set by a consumer that can read from a follower (KIP-392).
	AnyReplica bool

	// Each epoch is [kafka.NoEpoch] where the sender or its version does not send it.
	LeaderEpoch      int32 // the current one, as the sender knows it
	LastFetchedEpoch int32 // the last one in the sender's log
	BrokerEpoch      int64 // the follower's own
}

// FetchResponse is one partition's part of the answer.
type FetchResponse struct {
	Err kafka.Error
	log.Slice
	HW, LogStart int64
	// Diverged says that the sender's log is not a prefix of the leader's, and Diverging where to look.
	Diverged  bool
	Diverging log.EpochEnd
}

// Read answers a fetch and changes nothing. A follower reads up to the LEO, and a consumer up to the HW.
func (p *Partition) Read(req FetchRequest) FetchResponse {
	if err := p.checkFetch(&req); err != kafka.NoError {
		return failedFetch(err)
	}
	resp := FetchResponse{HW: p.log.HighWatermark(), LogStart: p.log.Start()}
	if req.LastFetchedEpoch != kafka.NoEpoch && p.has(rule.TruncateOnFetch) {
		end := p.log.EndOffsetFor(req.LastFetchedEpoch)
		if end.Offset < 0 || end.Epoch < 0 || req.Offset < resp.LogStart {
			return failedFetch(kafka.ErrOffsetOutOfRange)
		}
		if end.Epoch < req.LastFetchedEpoch || end.Offset < req.Offset {
			resp.Diverged, resp.Diverging = true, end
			return resp
		}
	}
	readable := p.log.End()
	if req.From == kafka.Clients {
		readable = p.Readable(req.ReadCommitted)
	}
	switch {
	case req.Offset < resp.LogStart || req.Offset > p.log.End():
		return failedFetch(kafka.ErrOffsetOutOfRange)
	case req.Offset < readable:
		resp.Slice = p.log.Read(req.Offset, readable, req.MaxBytes, req.WholeFirst)
	case req.Offset > readable && req.Offset < p.log.End() && p.has(rule.ReadAboveHWFails):
		return failedFetch(kafka.ErrUnknownServerError)
	}
	return resp
}

func failedFetch(err kafka.Error) FetchResponse { return FetchResponse{Err: err, HW: -1, LogStart: -1} }

// ServeFetch answers a fetch that has just arrived. A follower's fetch is also its
// acknowledgement of everything below its offset, so it may expand the ISR and raise
// the HW. The answer has the HW from before that, which is why a follower's HW trails.
func (p *Partition) ServeFetch(now time.Duration, req FetchRequest) FetchResponse {
	resp := p.Read(req)
	if req.From == kafka.Clients {
		return resp
	}
	failed := resp.Err != kafka.NoError || resp.Diverged
	switch {
	case !p.IsLeader():
	case !p.assigned(req.From):
		resp.Slice = log.Slice{} // it gets its records when the parked fetch is read again
	case !failed:
		p.recordFetch(now, &req, req.Offset)
	case !p.has(rule.IgnoreFailedFetches):
		p.recordFetch(now, &req, isr.Unknown)
	}
	p.answerProduces()
	return resp
}

func (p *Partition) recordFetch(now time.Duration, req *FetchRequest, offset int64) {
	moved := p.tracker.RecordFetch(now, req.From, offset, p.log.End(), req.BrokerEpoch)
	if p.tracker.MayJoin(req.From, p.log.HighWatermark()) {
		p.propose(p.tracker.ProposeExpand(req.From), nil)
	}
	if moved || !p.has(rule.HWOnFollowerProgress) {
		p.advanceHighWatermark(now)
	}
}

func (p *Partition) checkFetch(req *FetchRequest) kafka.Error {
	if req.From == kafka.Clients && req.AnyReplica && p.has(rule.FollowerReads) {
		return p.checkEpoch(req.LeaderEpoch)
	}
	if err := p.checkLeader(req.LeaderEpoch); err != kafka.NoError || req.From == kafka.Clients {
		return err
	}
	switch assigned := p.assigned(req.From); {
	case !assigned && p.has(rule.UnassignedFetchEmpty):
	case !assigned && req.LeaderEpoch != kafka.NoEpoch:
		// The follower has heard of a reassignment before the leader has.
		return kafka.ErrUnknownLeaderEpoch
	case !assigned:
		return kafka.ErrNotLeaderOrFollower
	case p.has(rule.StaleBrokerFetchRefused) && p.fromEarlierRun(req):
		return kafka.ErrNotLeaderOrFollower
	}
	return kafka.NoError
}

func (p *Partition) assigned(id kafka.BrokerID) bool { return slices.Contains(p.state.Replicas, id) }

func (p *Partition) fromEarlierRun(req *FetchRequest) bool {
	if req.BrokerEpoch == kafka.NoEpoch {
		return p.has(rule.CureUnregisteredFetch) && p.claimsMore(req)
	}
	return p.host.BrokerEpoch != nil && req.BrokerEpoch < p.host.BrokerEpoch(req.From)
}

// checkLeader tests that this replica leads, in the epoch that the sender believes current.
func (p *Partition) checkLeader(leaderEpoch int32) kafka.Error {
	if err := p.checkEpoch(leaderEpoch); err != kafka.NoError || p.IsLeader() {
		return err
	}
	return kafka.ErrNotLeaderOrFollower
}

func (p *Partition) checkEpoch(leaderEpoch int32) kafka.Error {
	if p.has(rule.Fencing) && leaderEpoch != kafka.NoEpoch {
		if leaderEpoch < p.leaderEpoch() {
			return kafka.ErrFencedLeaderEpoch
		}
		if leaderEpoch > p.leaderEpoch() {
			return kafka.ErrUnknownLeaderEpoch
		}
	}
	return kafka.NoError
}

// EpochEnd answers OffsetsForLeaderEpoch: where epoch ended in the leader's log.
// leaderEpoch is the current one as the sender knows it, or [kafka.NoEpoch].
func (p *Partition) EpochEnd(leaderEpoch, epoch int32) (log.EpochEnd, kafka.Error) {
	if err := p.checkLeader(leaderEpoch); err != kafka.NoError {
		return log.EpochEnd{Epoch: kafka.NoEpoch, Offset: -1}, err
	}
	return p.log.EndOffsetFor(epoch), kafka.NoError
}

// Range answers a follower that is out of range with the leader's log start and LEO.
func (p *Partition) Range(leaderEpoch int32) (start, end int64, err kafka.Error) {
	if err := p.checkLeader(leaderEpoch); err != kafka.NoError {
		return -1, -1, err
	}
	return p.log.Start(), p.log.End(), kafka.NoError
}

// LatestOffset answers a client that asks for the end of the partition, which is the HW.
// A new leader's may be lower than what the last leader said.
func (p *Partition) LatestOffset(leaderEpoch int32) (int64, kafka.Error) {
	if err := p.checkLeader(leaderEpoch); err != kafka.NoError {
		return -1, err
	}
	if p.has(rule.OffsetNotAvailable) && p.log.HighWatermark() < p.tracker.EpochStart() {
		return -1, kafka.ErrOffsetNotAvailable
	}
	return p.log.HighWatermark(), kafka.NoError
}

// OffsetForTime answers a client that asks for the first committed offset appended at or after t: -1 if there is none.
func (p *Partition) OffsetForTime(leaderEpoch int32, t time.Duration) (int64, kafka.Error) {
	_, err := p.LatestOffset(leaderEpoch)
	if err != kafka.NoError && err != kafka.ErrOffsetNotAvailable {
		return -1, err
	}
	if offset, ok := p.log.OffsetForTime(t); ok && offset < p.log.HighWatermark() {
		return offset, kafka.NoError
	}
	return -1, err
}
