package isr

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// HighWatermark returns where the HW may move from hw, given the leader's LEO
// and min.insync.replicas. It never returns less than hw, so one member whose
// LEO is [Unknown] holds the HW still.
func (t *Tracker) HighWatermark(now time.Duration, hw, leo int64, minISR int) int64 {
	if t.config.Profile.Has(rule.HWNeedsMinISR) && len(t.committed) < minISR {
		return hw
	}
	lowest := leo
	for i := range t.followers {
		f := &t.followers[i]
		if f.LEO < lowest && (slices.Contains(t.maximal, f.Follower) || t.aboutToJoin(now, f)) {
			lowest = f.LEO
		}
	}
	return max(hw, lowest)
}

// aboutToJoin reports whether the HW waits for a follower outside the ISR.
// If it did not, a lone leader's HW would always be a step ahead of that follower.
func (t *Tracker) aboutToJoin(now time.Duration, f *follower) bool {
	f.takeInSharedFetches()
	return t.config.Profile.Has(rule.HWWaitsForCaughtUp) && now-f.LastCaughtUp <= t.config.MaxLag &&
		(!t.config.Profile.Has(rule.HWWaitsOnlyForEligible) || t.eligible(f))
}

// MayJoin reports whether the leader should propose adding a follower to the ISR.
// The follower need not have reached the leader's LEO, nor have caught up recently.
func (t *Tracker) MayJoin(id kafka.BrokerID, hw int64) bool {
	if t.pending || slices.Contains(t.committed, id) {
		return false
	}
	f := t.follower(id)
	if f == nil || f.LEO < hw {
		return false
	}
	// A new leader's HW is stale: anything below the start of its epoch may have been committed.
	if t.config.Profile.Has(rule.ExpandNeedsEpochStart) && f.LEO < t.epochStart {
		return false
	}
	return t.eligible(f)
}

func (t *Tracker) eligible(f *follower) bool {
	return !t.config.Profile.Has(rule.ISREligibility) || t.config.Eligible == nil || t.config.Eligible(f.Follower, f.BrokerEpoch)
}

// OutOfSync returns the followers that should leave the ISR, and why, given the
// leader's LEO. Kafka asks only every [Config.ShrinkInterval], so a burst that
// is absorbed in between goes unnoticed. min.insync.replicas is no obstacle.
func (t *Tracker) OutOfSync(now time.Duration, leo int64) []kafka.Eviction {
	if t.pending {
		return nil
	}
	var evictions []kafka.Eviction
	for i := range t.followers {
		f := &t.followers[i]
		if eviction, lags := t.judge(now, leo, f); lags && slices.Contains(t.committed, f.Follower) {
			evictions = append(evictions, eviction)
		}
	}
	return evictions
}

func (t *Tracker) judge(now time.Duration, leo int64, f *follower) (kafka.Eviction, bool) {
	c := t.config
	if f.LEO == leo && c.Profile.Has(rule.EqualLEOStaysInSync) {
		return kafka.Eviction{}, false
	}
	f.takeInSharedFetches()
	since := f.LastFetch
	if c.Profile.Has(rule.LagByCaughtUpTime) {
		since = f.LastCaughtUp
	}
	e := kafka.Eviction{Follower: f.Follower, Kind: kafka.Slow, Behind: Unknown, MaxMessages: -1, Lag: now - max(since, 0), MaxLag: c.MaxLag}
	if f.LEO != Unknown {
		e.Behind = leo - f.LEO
	}
	switch {
	case now-since > c.MaxLag:
		if now-f.LastFetch > c.MaxLag {
			e.Kind = kafka.Stuck
		}
	case c.Profile.Has(rule.LagByMessages) && e.Behind > c.MaxMessages:
		e.MaxMessages = c.MaxMessages
	default:
		return kafka.Eviction{}, false
	}
	return e, true
}

// ShrinkInterval returns how often a broker looks for followers that are out of sync.
func (c *Config) ShrinkInterval() time.Duration {
	if c.Profile.Has(rule.HalfLagShrinkInterval) {
		return c.MaxLag / 2
	}
	return c.MaxLag
}

// Reached returns how many members of the committed ISR have every record below offset, the leader among them.
func (t *Tracker) Reached(offset int64) int {
	n := 1
	for i := range t.followers {
		if f := &t.followers[i]; f.LEO >= offset && slices.Contains(t.committed, f.Follower) {
			n++
		}
	}
	return n
}
