package broker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// finishPartition ends one partition's part in an answer. After an error it backs off, and the others go on without it.
func (f *fetcher) finishPartition(s *slot, err kafka.Error) {
	p := s.partition
	f.b.touch(p)
	f.b.recheckFollowersConsumers(p)
	f.reconsider(s)
	if err != s.failure && err != kafka.NoError {
		f.b.env.Emit(&event.FetchFailed{Replica: event.Replica{Partition: s.name, Broker: f.b.id}, Leader: f.source, Err: err})
	}
	s.failure = err
	switch {
	case f.dead:
	case p.Step() == replica.Stopped:
		f.b.detachFetcher(p)
	case err != kafka.NoError:
		f.delay(s, f.b.env.Now())
	}
}

// disconnected fails every partition. The leader's session went with the connection.
func (f *fetcher) disconnected(err kafka.Error) {
	if err != f.failure {
		f.b.env.Emit(&event.FetcherFailed{Broker: f.b.id, Source: f.source, Err: err})
	}
	f.failure = err
	f.sleepUntil = max(f.b.env.Now(), f.sentAt+node.MinRetry)
	if f.b.profile.Has(rule.FetcherSleepsAfterFailure) {
		f.sleepUntil += f.backoff()
	}
	if f.startRepeating() {
		return
	}
	f.resetSession()
	for _, s := range f.review {
		if s.partition != nil && s.retryAt <= f.b.env.Now() {
			f.delay(s, f.sleepUntil)
		}
	}
}

// resetSession has the next fetch list every partition.
func (f *fetcher) resetSession() {
	f.fetch, f.fetching, f.repeat = nil, 0, repeat{}
	for _, s := range f.slots.Sorted() {
		s.inSession = false
		f.reconsider(s)
	}
}

func (f *fetcher) delay(s *slot, from time.Duration) {
	if f.b.profile.Has(rule.FetchBackoff) {
		s.retryAt = from + f.backoff()
		at := len(f.delayed)
		for at > 0 && f.delayed[at-1].until > s.retryAt {
			at--
		}
		f.delayed = slices.Insert(f.delayed, at, delay{s, s.retryAt})
	}
}

func (f *fetcher) backoff() time.Duration {
	return min(max(f.b.config.ReplicaFetchBackoff, node.MinRetry), kafka.Never/4)
}
