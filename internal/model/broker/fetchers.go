package broker

import (
	"math"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

type fetcherKey struct {
	source kafka.BrokerID
	number int
}

// Fetchers returns how many fetchers the broker runs, but for those that it has only for some topics.
func (b *Broker) Fetchers(without ...string) (n int) {
	theirs := map[*fetcher]int{}
	for _, name := range without {
		for i := 0; b.topics[name] != nil && i < len(b.topics[name].partitions); i++ {
			theirs[b.topics[name].partitions[i].fetcher]++
		}
	}
	for _, f := range b.fetchers {
		n += count(theirs[f] == 0 || theirs[f] < f.assigned)
	}
	return n
}

// attachFetcher gives a follower to the fetcher for its leader, and starts that fetcher if need be.
func (b *Broker) attachFetcher(p *partition) {
	if b.static.Stalls[p.Name()] {
		return
	}
	source, number := p.State().Leader, fetcherNumber(p.Name(), b.config.NumReplicaFetchers)
	f := b.fetcherFor[fetcherKey{source, number}]
	if f == nil {
		b.env.Emit(&event.FetcherChanged{Broker: b.id, Source: source, Started: true})
		f = startFetcher(b, source, number)
		b.fetchers, b.fetcherFor[fetcherKey{source, number}] = append(b.fetchers, f), f
	}
	if f.holdsUp() {
		b.idleFetchers.Reset(0) // it no longer will
	}
	p.fetcher = f
	p.fetcher.add(p)
}

// detachFetcher takes a replica from its fetcher. One that is left with nothing stops only
// after a whole update of roles, which may give it a partition again, mid-fetch.
func (b *Broker) detachFetcher(p *partition) {
	if f := p.fetcher; f != nil {
		p.fetcher = nil
		f.remove(p)
		b.mayHaveIdleFetcher = b.mayHaveIdleFetcher || f.assigned == 0
	}
}

// sweepFetchers stops the idle fetchers once the present update is over.
func (b *Broker) sweepFetchers() {
	b.mayHaveIdleFetcher = b.mayHaveIdleFetcher && slices.ContainsFunc(b.fetchers, func(f *fetcher) bool { return f.assigned == 0 })
	if b.mayHaveIdleFetcher {
		b.idleFetchers.Reset(0)
	}
}

func (b *Broker) stopIdleFetchers() {
	b.fetchers = slices.DeleteFunc(b.fetchers, func(f *fetcher) bool {
		ends := f.assigned == 0 && !f.holdsUp()
		if ends {
			f.stop()
			delete(b.fetcherFor, fetcherKey{f.source, f.number})
		}
		return ends
	})
	if done := b.fetchersEnded; done != nil && !slices.ContainsFunc(b.fetchers, (*fetcher).holdsUp) {
		b.fetchersEnded = nil
		done()
	}
}

// holdsUp reports whether the fetcher has nothing left to fetch, and cannot be stopped until its request ends.
func (f *fetcher) holdsUp() bool {
	return f.assigned == 0 && f.asking && f.b.profile.Has(rule.FetcherFinishesRequest)
}

// AwaitFetchers implements [control.Broker].
func (b *Broker) AwaitFetchers(done func()) (waits bool) {
	if waits = slices.ContainsFunc(b.fetchers, (*fetcher).holdsUp); waits {
		b.fetchersEnded = done
	}
	return waits
}

// redistributeFetchers follows a change of num.replica.fetchers.
func (b *Broker) redistributeFetchers() {
	for _, p := range b.live() {
		if p.fetcher != nil && !b.closed {
			b.detachFetcher(p)
			b.attachFetcher(p)
		}
	}
	b.sweepFetchers()
}

// fetcherNumber is Kafka's choice among the fetchers for one source, by Java's string hash.
func fetcherNumber(tp kafka.TopicPartition, fetchers int) int {
	var hash int32
	for i := range len(tp.Topic) {
		hash = 31*hash + int32(tp.Topic[i])
	}
	n := 31*hash + tp.Partition
	if n == math.MinInt32 {
		return 0
	}
	return int(max(n, -n)) % fetchers
}
