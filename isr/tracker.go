package isr

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// Config is what all the trackers of one broker share.
type Config struct {
	Profile     *kafka.Profile
	MaxLag      time.Duration // replica.lag.time.max.ms
	MaxMessages int64         // replica.lag.max.messages, used under rule.lag-by-messages
	// Eligible says whether, as far as the leader knows, that run of that broker
	// may join an ISR. It is asked under rule.isr-eligibility. Nil means yes.
	Eligible func(id kafka.BrokerID, brokerEpoch int64) bool
}

// Tracker is one leader's view of one partition's followers. It lasts for as long as the broker leads.
type Tracker struct {
	config    *Config
	followers []follower
	// epochStart is the leader's LEO when its epoch began.
	epochStart int64
	// committed is the ISR as the store last confirmed it.
	committed []kafka.BrokerID
	// maximal is every broker that the store may count as in sync: committed, and
	// whoever a pending proposal adds. The store may elect any of them, so the HW waits for all.
	maximal []kafka.BrokerID
	pending bool
	leader  kafka.BrokerID
}

// New returns the tracker of a broker that has just become state.Leader, with its log ending at leo.
func New(config *Config, now time.Duration, state *kafka.PartitionState, leo int64) *Tracker {
	t := &Tracker{config: config, leader: state.Leader}
	t.SetState(state)
	t.startEpoch(now, leo, true)
	return t
}

// SetState takes the store's replicas and ISR, and forgets any pending proposal.
func (t *Tracker) SetState(state *kafka.PartitionState) {
	followers := make([]follower, 0, max(len(state.Replicas)-1, 0))
	for _, id := range state.Replicas {
		if known := t.follower(id); known != nil {
			known.unshare()
			followers = append(followers, *known)
		} else if id != t.leader {
			followers = append(followers, unheardOf(id))
		}
	}
	t.followers = followers
	t.Confirm(state.ISR)
}

// StartEpoch begins a new leader epoch under the same leader. Call [Tracker.SetState] first.
func (t *Tracker) StartEpoch(now time.Duration, leo int64) {
	t.startEpoch(now, leo, !t.config.Profile.Has(rule.KeepFollowerProgress))
}

func (t *Tracker) startEpoch(now time.Duration, leo int64, forget bool) {
	t.epochStart = leo
	for i := range t.followers {
		f := &t.followers[i]
		f.unshare()
		caughtUp := f.LastCaughtUp
		if forget {
			*f = unheardOf(f.Follower)
		} else {
			f.leaderLEO, f.LastFetch = leo, now
		}
		// Members get a full lag time to show up. The others have to prove themselves.
		f.LastCaughtUp = LongAgo
		if slices.Contains(t.committed, f.Follower) {
			f.LastCaughtUp = now
		} else if t.config.Profile.Has(rule.OutsidersStartUnheard) {
			f.LastFetch = LongAgo
		}
		if t.config.Profile.Has(rule.ElectionKeepsLagClocks) {
			f.LastCaughtUp = caughtUp
			if caughtUp == LongAgo {
				f.LastCaughtUp = now // the clock starts when the broker hears of the replica
			}
		}
		if !t.config.Profile.Has(rule.LagByCaughtUpTime) {
			f.LastFetch = now
		}
	}
}

// Inherit takes the times at which followers last caught up from before this broker
// led, as under rule.election-keeps-lag-clocks. They may be older than the lag allows.
func (t *Tracker) Inherit(earlier []Progress) {
	for _, progress := range earlier {
		if f := t.follower(progress.Follower); f != nil {
			f.LastCaughtUp = progress.LastCaughtUp
		}
	}
}

func unheardOf(id kafka.BrokerID) follower {
	return follower{
		Progress:  Progress{Follower: id, LEO: Unknown, LastFetch: LongAgo, LastCaughtUp: LongAgo, BrokerEpoch: kafka.NoEpoch},
		leaderLEO: Unknown,
	}
}

// EpochStart returns the leader's LEO at the start of its epoch.
func (t *Tracker) EpochStart() int64 { return t.epochStart }

// Committed returns the ISR that the store last confirmed. The caller must not change it.
func (t *Tracker) Committed() []kafka.BrokerID { return t.committed }

// Maximal returns the committed ISR and whoever a pending proposal adds. The caller must not change it.
func (t *Tracker) Maximal() []kafka.BrokerID { return t.maximal }

// Pending reports whether a proposal awaits the store's answer. No other is made meanwhile.
func (t *Tracker) Pending() bool { return t.pending }

// ProposeExpand marks a proposal to add a follower as pending, and returns the ISR to ask for.
func (t *Tracker) ProposeExpand(id kafka.BrokerID) []kafka.BrokerID {
	t.pending = true
	t.maximal = append(slices.Clip(t.committed), id)
	return t.maximal
}

// ProposeShrink marks a proposal to drop followers as pending, and returns the
// ISR to ask for. They hold the HW back until the store agrees.
func (t *Tracker) ProposeShrink(evictions []kafka.Eviction) []kafka.BrokerID {
	t.pending = true
	return slices.DeleteFunc(slices.Clone(t.committed), func(id kafka.BrokerID) bool {
		return slices.ContainsFunc(evictions, func(e kafka.Eviction) bool { return e.Follower == id })
	})
}

// Confirm takes the ISR that the store has, which ends a pending proposal.
func (t *Tracker) Confirm(isr []kafka.BrokerID) {
	t.committed, t.maximal, t.pending = isr, isr, false
}

// Withdraw ends a pending proposal that is certain not to have been applied.
func (t *Tracker) Withdraw() { t.Confirm(t.committed) }
