package broker

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// repeat is a short cut, and no rule. Without rule.fetch-backoff a fetcher whose leader is
// down tries every millisecond, and building each fetch anew would visit all its partitions.
type repeat struct {
	// partitions is the list of the last fetch, if [fetcher.resetSession] would lead to the same. It is never changed.
	partitions []fetchChange
	// waiting is set while the next fetch is that list again, and the session has not been reset.
	waiting bool
}

// noteSent follows the building of each fetch. rebuilt is false if no partition was looked at for it.
func (f *fetcher) noteSent(request *followerFetch, rebuilt bool) {
	f.repeat.waiting = false
	if rebuilt && !request.incremental && !f.b.profile.Has(rule.FetchBackoff) && !f.b.static.plainFetches &&
		slices.IsSortedFunc(request.changed, func(a, b fetchChange) int { return a.name.Compare(b.name) }) {
		f.repeat.partitions = slices.Clip(request.changed)
	}
}

// startRepeating readies a failed fetch to be sent again, unless a partition has changed since.
func (f *fetcher) startRepeating() bool {
	if f.repeat.partitions == nil || len(f.review) > 0 {
		return false
	}
	f.fetch, f.repeat.waiting = &followerFetch{changed: f.repeat.partitions}, true
	return true
}

// stopRepeating must come before a partition is added or removed.
func (f *fetcher) stopRepeating() {
	if f.repeat.waiting {
		f.resetSession()
	}
}
