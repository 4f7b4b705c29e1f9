package isr

import (
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// Unknown is the LEO of a follower that the leader has not heard from.
	Unknown int64 = -1
	// LongAgo is the time of something that has not happened under this leader.
	LongAgo = -kafka.Never
)

// Progress is what a leader knows of one follower.
type Progress struct {
	Follower kafka.BrokerID
	// LEO is the offset of its last fetch, or [Unknown].
	LEO int64
	// LastFetch is when that fetch arrived. Answering a parked fetch does not count.
	LastFetch time.Duration
	// LastCaughtUp is the latest moment at which the leader had nothing that the follower lacks now.
	LastCaughtUp time.Duration
	// BrokerEpoch is the run of the follower that sent the fetch, or [kafka.NoEpoch].
	BrokerEpoch int64
}

// Session is the fetches of one fetcher, each of which asks for all its partitions.
// A follower that has every record shares the session's time, so that an idle
// partition costs a fetch nothing: see [Tracker.Share].
type Session struct {
	LastFetch time.Duration
}

type follower struct {
	Progress
	// leaderLEO is the leader's LEO as of LastFetch.
	leaderLEO int64
	// While session is set, LEO equals the leader's, and every fetch of the session is this follower's too.
	session *Session
}

// takeInSharedFetches takes in the fetches that the session has had since the follower's last own one.
func (f *follower) takeInSharedFetches() {
	if f.session != nil {
		f.LastFetch = max(f.LastFetch, f.session.LastFetch)
		f.LastCaughtUp = max(f.LastCaughtUp, f.LastFetch)
	}
}

func (f *follower) unshare() {
	f.takeInSharedFetches()
	f.session = nil
}

// RecordFetch notes that a follower fetched from offset while the leader's log
// ended at leaderLEO, and reports whether the follower's LEO changed. A failed
// fetch that the version records has the offset [Unknown].
func (t *Tracker) RecordFetch(now time.Duration, id kafka.BrokerID, offset, leaderLEO, brokerEpoch int64) bool {
	f := t.follower(id)
	if f == nil {
		return false
	}
	f.unshare()
	switch {
	case offset == Unknown:
		leaderLEO = math.MaxInt64 // the next fetch cannot count as having caught up with this one
	case offset >= leaderLEO:
		f.LastCaughtUp = max(f.LastCaughtUp, now)
	case offset >= f.leaderLEO && t.config.Profile.Has(rule.PreviousFetchCatchesUp):
		// Under a steady load a healthy follower is always one fetch behind.
		f.LastCaughtUp = max(f.LastCaughtUp, f.LastFetch)
	}
	moved := f.LEO != offset
	f.LEO, f.LastFetch, f.BrokerEpoch = offset, now, brokerEpoch
	f.leaderLEO = leaderLEO
	return moved
}

// Share lets a follower whose last recorded fetch was at the leader's LEO take
// its times from the session. The caller may then leave that follower's fetches
// unrecorded, and must call [Tracker.Unshare] as soon as one would say something
// new: after an append, an error, or the partition leaving the session.
func (t *Tracker) Share(id kafka.BrokerID, s *Session) {
	if f := t.follower(id); f != nil && f.LEO != Unknown && f.LEO >= f.leaderLEO {
		f.unshare()
		f.session = s
	}
}

// Unshare ends [Tracker.Share], keeping the times that the session has given so far.
func (t *Tracker) Unshare(id kafka.BrokerID) {
	if f := t.follower(id); f != nil {
		f.unshare()
	}
}

// Shared reports whether every follower in the ISR takes its times from a session.
func (t *Tracker) Shared() bool {
	return !slices.ContainsFunc(t.followers, func(f follower) bool { return f.session == nil && slices.Contains(t.committed, f.Follower) })
}

// Follower returns what the leader knows of a follower, and false if that broker is not one.
func (t *Tracker) Follower(id kafka.BrokerID) (Progress, bool) {
	f := t.follower(id)
	if f == nil {
		return Progress{}, false
	}
	f.takeInSharedFetches()
	return f.Progress, true
}

// Followers returns what the leader knows of every follower, in the order of the assignment.
func (t *Tracker) Followers() []Progress {
	all := make([]Progress, len(t.followers))
	for i := range t.followers {
		t.followers[i].takeInSharedFetches()
		all[i] = t.followers[i].Progress
	}
	return all
}

func (t *Tracker) follower(id kafka.BrokerID) *follower {
	for i := range t.followers {
		if t.followers[i].Follower == id {
			return &t.followers[i]
		}
	}
	return nil
}
