package doctor

import (
	"cmp"
	"math"
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// A throttle does not deliver its rate. A fetcher runs until a meter is over, and then pauses while allowance goes
// unused, which costs about a tenth. And a meter is asked before a fetch, so even a tiny rate lets a whole fetch
// through whenever it has forgotten the last. So the time left comes from playing the meters, with bytes as a fluid.

// Kafka's defaults, in bytes and ticks.
const (
	ticksPerSecond  = 20
	quotaWindows    = 11
	followerPause   = ticksPerSecond     // replica.fetch.backoff.ms
	leaderPause     = ticksPerSecond / 2 // replica.fetch.wait.max.ms
	fetchBytes      = 1 << 20            // replica.fetch.max.bytes
	fetchPartitions = 10                 // how many of those fit in replica.fetch.response.max.bytes

	// mostFetchers bounds the work. Among more, these effects average out.
	mostFetchers = 200
)

// gate is a meter in play. A nil one is no throttle.
type gate struct {
	rate, steady float64
	samples      []sample
	bytes        float64 // of all the samples
	fetchers     int
}

type sample struct {
	start int
	bytes float64
}

func (g *gate) record(now int, bytes float64) {
	if g == nil {
		return
	}
	if n := len(g.samples); n == 0 || now-g.samples[n-1].start >= ticksPerSecond {
		g.samples = append(g.samples, sample{start: now})
	}
	g.samples[len(g.samples)-1].bytes += bytes
	g.bytes += bytes
}

// room returns one fetcher's share of what may pass before the meter is over, and is negative if it is.
func (g *gate) room(now int) float64 {
	if g == nil {
		return math.Inf(1)
	}
	for ; len(g.samples) > 0 && now-g.samples[0].start >= quotaWindows*ticksPerSecond; g.samples = g.samples[1:] {
		g.bytes -= g.samples[0].bytes
	}
	age := ticksPerSecond
	if len(g.samples) > 0 {
		age = max(age, now-g.samples[0].start)
	}
	return (g.rate*float64(age)/ticksPerSecond - g.bytes) / float64(g.fetchers)
}

type replicaID struct {
	partition *Partition
	broker    kafka.BrokerID
}

type backlog struct {
	replicaID
	bytes, writes float64
}

// fetcher is one follower copying from one leader. Its partitions take turns, so each has gained the same.
type fetcher struct {
	leader, follower *gate
	backlogs         []backlog // smallest first
	fetch, writes    float64
	// copied is all that it has fetched in this round of play.
	gained, copied float64
	wake           int
	parked         bool
}

// step makes one burst of fetches, and reports whether it could.
func (f *fetcher) step(now int) bool {
	if now < f.wake || len(f.backlogs) == 0 {
		return false
	}
	sending, receiving, parked := f.leader.room(now), f.follower.room(now), f.parked
	switch f.parked = false; {
	case receiving < 0 && (!parked || sending < 0):
		f.wake = now + followerPause
		return false
	case sending < 0:
		f.wake, f.parked = now+leaderPause, true
		return false
	}
	fetch := f.fetch * float64(min(len(f.backlogs), fetchPartitions))
	bytes := fetch * max(math.Floor(min(sending, receiving)/fetch), 1)
	f.leader.record(now, bytes)
	f.follower.record(now, bytes)
	f.gained, f.copied = f.gained+bytes/float64(len(f.backlogs)), f.copied+bytes
	return true
}

// rehearsal finds when each throttled replica will have caught up.
type rehearsal struct {
	gates    []*gate
	fetchers []*fetcher
	now      int
	// skipped is the seconds that were not played.
	skipped float64
	ends    map[replicaID]float64
}

// rehearse returns the seconds that replicas need. It leaves out those that it cannot tell.
func (e *exam) rehearse() map[replicaID]float64 {
	r := e.cast()
	if len(r.fetchers) > mostFetchers {
		return nil
	}
	for r.play() {
	}
	return r.ends
}

func (e *exam) cast() *rehearsal {
	r := &rehearsal{ends: map[replicaID]float64{}}
	gates := map[*meter]*gate{}
	type route struct {
		from, to kafka.BrokerID
		gates    [2]*gate
	}
	fetchers := map[route]*fetcher{}
	for _, id := range e.copying {
		p := id.partition
		way := route{from: p.Leader, to: id.broker}
		for _, m := range e.metersOf(p, id.broker) {
			if m.setting == "" {
				continue
			}
			if gates[m] == nil {
				gates[m] = &gate{rate: float64(m.rate), steady: float64(m.steady + framing*int64(count(!m.inward)))}
				r.gates = append(r.gates, gates[m])
			}
			way.gates[count(m.inward)] = gates[m]
		}
		bytes, known := p.backlog(id.broker)
		if !known || way.gates == [2]*gate{} {
			continue
		}
		f := fetchers[way]
		if f == nil {
			f = &fetcher{leader: way.gates[0], follower: way.gates[1]}
			fetchers[way], r.fetchers = f, append(r.fetchers, f)
			f.eachGate(func(g *gate) { g.fetchers++ })
		}
		writes := float64(p.writes())
		f.backlogs, f.writes = append(f.backlogs, backlog{id, float64(bytes), writes}), f.writes+writes
		f.fetch = max(f.fetch, float64(cmp.Or(p.Logs[id.broker].NextFetch, fetchBytes)))
	}
	for _, f := range r.fetchers {
		slices.SortStableFunc(f.backlogs, func(a, b backlog) int { return cmp.Compare(a.bytes, b.bytes) })
	}
	return r
}

func (f *fetcher) eachGate(do func(*gate)) {
	for _, g := range []*gate{f.leader, f.follower} {
		if g != nil {
			do(g)
		}
	}
}

func (r *rehearsal) seconds() float64 { return r.skipped + float64(r.now)/ticksPerSecond }

// play runs for some minutes, and then skips ahead at that pace to the next end. It reports whether anything is still gaining.
func (r *rehearsal) play() bool {
	const seconds = 30 * quotaWindows
	busy := r.busy()
	for _, f := range r.fetchers {
		f.copied = 0
	}
	for range seconds * ticksPerSecond {
		if !r.tick() {
			return false
		}
	}
	if r.busy() < busy {
		return true // the others have more room now, so their pace must be taken again
	}
	skip, pace := math.Inf(1), make([]float64, len(r.fetchers))
	for i, f := range r.fetchers {
		if n := len(f.backlogs); n > 0 {
			if pace[i] = (f.copied/seconds - f.writes) / float64(n); pace[i] > 0 {
				skip = min(skip, (f.backlogs[0].bytes-f.gained)/pace[i])
			}
		}
	}
	if skip > century {
		return false
	}
	// Many small skips would take long, and add little.
	skip = max(skip, r.skipped/8)
	for i, f := range r.fetchers {
		start, from := r.seconds(), f.gained
		f.gained += pace[i] * skip
		r.retire(f, func(b backlog) float64 { return start + (b.bytes-from)/pace[i] })
	}
	r.skipped += skip
	return r.skipped < century
}

func (r *rehearsal) busy() (fetchers int) {
	for _, f := range r.fetchers {
		fetchers += count(len(f.backlogs) > 0)
	}
	return fetchers
}

func (r *rehearsal) tick() (busy bool) {
	for _, g := range r.gates {
		if g.steady > 0 {
			g.record(r.now, g.steady/ticksPerSecond)
		}
	}
	for fetching := true; fetching; {
		fetching = false
		for _, f := range r.fetchers {
			if f.step(r.now) {
				fetching = true
				r.retire(f, func(backlog) float64 { return r.seconds() })
			}
		}
	}
	for _, f := range r.fetchers {
		if n := len(f.backlogs); n > 0 {
			busy, f.gained = true, f.gained-f.writes/ticksPerSecond/float64(n)
		}
	}
	r.now++
	return busy
}

// retire takes out the replicas that have caught up. Their writes go on counting, but can no longer be held back.
func (r *rehearsal) retire(f *fetcher, when func(backlog) float64) {
	for ; len(f.backlogs) > 0 && f.backlogs[0].bytes < f.gained; f.backlogs = f.backlogs[1:] {
		b := f.backlogs[0]
		r.ends[b.replicaID], f.writes = when(b), f.writes-b.writes
		f.eachGate(func(g *gate) { g.steady += b.writes })
	}
}
