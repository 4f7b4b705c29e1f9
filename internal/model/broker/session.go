package broker

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// session is the leader's memory of what one fetcher asks for. A fetch visits only
// the active partitions. The others are quiet: their follower is in the ISR, has
// every record and knows the HW, so a fetch says nothing about them but its time,
// which they share.
type session struct {
	isr.Session
	c          *connection // nil until a fetch starts the session
	follower   kafka.BrokerID
	partitions partmap.Map[sessionPartition]
	// active is in the order of service: a partition that got records goes to the back.
	active, served []*sessionPartition
	brokerEpoch    int64

	// The current fetch.
	request *followerFetch
	parked  bool
	raised  []*partition // those whose HW it moved; others hear once the whole fetch is recorded
}

// sessionPartition is one partition of a session.
type sessionPartition struct {
	session *session
	fetchChange
	// partition is the replica that it watches, or nil if the broker had none at the last look.
	partition *partition
	// hw and logStart are what the follower was last told.
	hw, logStart int64
	// changed is set until the follower has had an answer to its latest request.
	changed         bool
	active, removed bool
	response        replica.FetchResponse // to the current fetch
}

// update applies the differences that a fetch lists.
func (s *session) update(request *followerFetch) {
	for _, name := range request.forgotten {
		if sp := s.partitions.Get(name); sp != nil {
			s.partitions.Delete(name)
			sp.removed = true
			sp.watch(nil)
		}
	}
	if len(request.forgotten) > 0 {
		s.active = slices.DeleteFunc(s.active, func(sp *sessionPartition) bool { return sp.removed })
	}
	for i := range request.changed {
		change := &request.changed[i]
		sp := s.partitions.Get(change.name)
		if sp == nil {
			sp = &sessionPartition{session: s, hw: isr.Unknown}
			s.partitions.Set(change.name, sp)
		}
		sp.fetchChange, sp.changed = *change, true
		sp.activate()
	}
	if request.brokerEpoch != s.brokerEpoch {
		s.brokerEpoch = request.brokerEpoch
		for _, sp := range s.partitions.Sorted() {
			sp.activate()
		}
	}
}

// end forgets the session. A fetch that is in progress ends with no partitions.
func (s *session) end() {
	for sp := range s.partitions.Unordered() {
		sp.watch(nil)
	}
	s.partitions, s.active = partmap.Map[sessionPartition]{}, nil
}

// find returns the replica that the partition names, or the error for its absence.
func (sp *sessionPartition) find() (*partition, kafka.Error) {
	p, err := sp.partition, kafka.NoError
	if p == nil || p.deleted {
		p, err = sp.session.c.b.lookup(sp.name)
	}
	if p != nil && p.topicID != sp.topicID {
		return nil, kafka.ErrUnknownTopicID
	}
	return p, err
}

func (sp *sessionPartition) watch(p *partition) {
	if old := sp.partition; old != p {
		if old != nil {
			sp.unshare()
			old.sessions = slices.DeleteFunc(old.sessions, func(other *sessionPartition) bool { return other == sp })
		}
		if sp.partition = p; p != nil {
			if twin := sp.twin(); twin != nil {
				twin.activate()
			}
			p.sessions = append(p.sessions, sp)
			sp.session.c.b.unsettle(p)
		}
	}
}

// twin returns the same follower's place in another session, which it has while the partition moves
// between fetchers or connections. The leader keeps one set of times for both, so neither may be quiet.
func (sp *sessionPartition) twin() *sessionPartition {
	for _, other := range sp.partition.sessions {
		if other != sp && other.session.follower == sp.session.follower {
			return other
		}
	}
	return nil
}

func (sp *sessionPartition) activate() {
	if !sp.active {
		sp.session.c.conn.Wake()
		sp.unshare()
		sp.active = true
		sp.session.active = append(sp.session.active, sp)
	}
}

func (sp *sessionPartition) unshare() {
	if p := sp.partition; !sp.active && p != nil && p.IsLeader() {
		p.Tracker().Unshare(sp.session.follower)
		sp.session.c.b.unsettle(p)
	}
}

// quieten makes the partition quiet if the same fetch again would change nothing but the time.
func (sp *sessionPartition) quieten() bool {
	p, s := sp.partition, sp.session
	if p == nil || p.deleted || !p.IsLeader() || sp.response.Err != kafka.NoError || sp.response.Diverged || s.c.b.static.plainFetches {
		return false
	}
	end, tracker := p.Log().End(), p.Tracker()
	if sp.request.Offset != end || sp.hw != end || sp.logStart != p.Log().Start() || p.Log().HighWatermark() != end ||
		tracker.Pending() || !slices.Contains(tracker.Committed(), s.follower) {
		return false
	}
	// A new epoch may have made the leader forget the fetch that is now being answered.
	if progress, _ := tracker.Follower(s.follower); progress.LEO != end || progress.BrokerEpoch != s.brokerEpoch || sp.twin() != nil {
		return false
	}
	tracker.Share(s.follower, &s.Session)
	sp.active = false
	return true
}
