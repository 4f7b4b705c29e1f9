package broker

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/replica"
)

// The bytes that a fetch response takes without records, which the leader's throttle counts too.
const (
	responseOverhead  = 18
	partitionOverhead = 42
)

// serveFollowerFetch is the leader's side of replication. The fetch is recorded as
// it arrives, and then parked until there is something to send or its wait is over.
func (c *connection) serveFollowerFetch(request *followerFetch) {
	s := &c.session
	if s.c == nil && request.incremental {
		request.sessionLost = true
		c.returnAsAnswer(request)
		return
	}
	if s.c == nil {
		*s = session{c: c, follower: c.conn.Peer(), partitions: partmap.Sized[sessionPartition](len(request.changed)), brokerEpoch: request.brokerEpoch}
	}
	s.request = request
	s.update(request)
	if c.b.io.busy() && len(s.active) > 0 {
		c.b.io.add(func() int { return 0 }, s.arrive)
	} else {
		s.arrive()
	}
}

func (s *session) arrive() {
	b := s.c.b
	if s.locked() {
		b.locks.wait(s.arrive)
		return
	}
	s.LastFetch = b.env.Now()
	satisfied := s.read(true)
	for _, p := range s.raised {
		b.wakeFetches(p)
	}
	s.raised = s.raised[:0]
	b.recheckDeletions()
	if s.locked() {
		// The thread that serves the fetch is the one that writes the larger ISR to ZooKeeper.
		s.afterLock()
	} else {
		s.answerOrPark(satisfied)
	}
}

func (s *session) afterLock() {
	if s.locked() {
		s.c.b.locks.wait(s.afterLock)
	} else {
		s.answerOrPark(s.read(false))
	}
}

func (s *session) locked() bool {
	for _, p := range s.c.b.locks.held {
		if s.partitions.Get(p.Name()) != nil {
			return true
		}
	}
	return false
}

func (s *session) answerOrPark(satisfied bool) {
	if satisfied || s.request.maxWait <= 0 {
		s.answer()
		return
	}
	s.parked = true
	s.c.b.parkedFetches++
	s.c.parked = s
	s.c.timer.Reset(s.request.maxWait)
	s.noteIdle()
}

func (s *session) expire() {
	s.read(false)
	s.answer()
}

// read reads every active partition, and reports whether the answer should be sent now.
// Only a fetch that is arriving tells the leader anything about the follower.
func (s *session) read(arriving bool) bool {
	b := s.c.b
	budget := b.newBudget(s.request.maxBytes)
	for _, sp := range s.active {
		p, err := sp.find()
		if arriving {
			sp.watch(p)
		}
		if p == nil {
			sp.response = replica.FetchResponse{Err: err}
		} else {
			sp.request.BrokerEpoch = s.brokerEpoch
			sp.read(p, &budget, arriving)
		}
		budget.spend(&sp.response)
		if p != nil && p.Log().HighWatermark() > sp.hw && b.profile.Has(rule.HWWakesFollowers) {
			budget.urgent = true
		}
	}
	return budget.satisfied(s.request.minBytes)
}

func (sp *sessionPartition) read(p *partition, budget *budget, arriving bool) {
	b, req := sp.session.c.b, sp.remembered()
	budget.limit(&req)
	if arriving {
		hw := p.Log().HighWatermark()
		if sp.response = p.ServeFetch(b.env.Now(), req); p.Log().HighWatermark() != hw {
			sp.session.raised = append(sp.session.raised, p)
		}
	} else {
		sp.response = p.Read(req)
	}
	if sp.response.Bytes > 0 && sp.throttled(p) {
		sp.response.Slice = log.Slice{}
	}
}

// remembered returns the follower's request as the session has it.
func (sp *sessionPartition) remembered() replica.FetchRequest {
	req := sp.request
	if s := sp.session; s.request.incremental && s.c.b.profile.Has(rule.SessionForgetsEpoch) {
		req.LeaderEpoch = kafka.NoEpoch
	}
	return req
}

// throttled reports whether the leader withholds records. A follower in the ISR is never held back.
func (sp *sessionPartition) throttled(p *partition) bool {
	return !slices.Contains(p.Tracker().Committed(), sp.session.follower) && sp.overQuota(p)
}

func (sp *sessionPartition) overQuota(p *partition) bool {
	b := sp.session.c.b
	return b.leaderQuota.limited() && p.Config().LeaderThrottled.Contains(sp.name.Partition, b.id) && b.leaderQuota.exceeded(b.env.Now())
}

// recheck answers a parked fetch if the change to this partition has given it something to say.
func (sp *sessionPartition) recheck() {
	if s := sp.session; s.parked && sp.hasNews() && s.read(false) {
		s.answer()
	}
}

// hasNews looks at this partition alone, which spares reading all the others for a change of HW.
func (sp *sessionPartition) hasNews() bool {
	profile := sp.session.c.b.profile
	p, _ := sp.find()
	if p == nil {
		return true
	}
	newHW := p.Log().HighWatermark() > sp.hw && profile.Has(rule.HWWakesFollowers)
	newRecords := sp.request.Offset < p.Log().End() && (!profile.Has(rule.ThrottleDelaysISR) || !sp.overQuota(p))
	if newHW || newRecords {
		return true
	}
	resp := p.Read(sp.remembered())
	return resp.Err != kafka.NoError || resp.Diverged
}

func (s *session) answer() {
	b, request := s.c.b, s.request
	if s.parked {
		s.parked = false
		b.parkedFetches--
	}
	if !request.incremental {
		request.answers = slices.Grow(request.answers, len(s.active))
	}
	metered := 0
	waiting := s.active[:0]
	for _, sp := range s.active {
		resp := &sp.response
		if sp.changed || resp.Err != kafka.NoError || resp.Diverged || resp.Bytes > 0 || resp.HW != sp.hw || resp.LogStart != sp.logStart {
			request.answers = append(request.answers, fetchAnswer{sp.name, *resp})
			request.bytes += resp.Bytes
			sp.hw, sp.logStart, sp.changed = resp.HW, resp.LogStart, false
			if p := sp.partition; p != nil && p.Config().LeaderThrottled.Contains(sp.name.Partition, b.id) {
				metered += partitionOverhead + resp.Bytes
			}
		}
		switch {
		case resp.Bytes > 0:
			s.served = append(s.served, sp)
		case !sp.quieten():
			waiting = append(waiting, sp)
		}
		resp.Slice = log.Slice{Bytes: resp.Bytes, More: resp.More} // which lets go of the entries
	}
	s.active, s.served = append(waiting, s.served...), s.served[:0]
	if metered > 0 || b.leaderQuota.limited() {
		b.leaderQuota.record(b.env.Now(), responseOverhead+metered)
	}
	s.request = nil
	s.c.returnAsAnswer(request)
}
