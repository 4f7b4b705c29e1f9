package doctor

import (
	"cmp"
	"container/heap"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// Neither a throttle nor a link delivers its rate. A fetcher that is held back sleeps while allowance goes unused,
// a meter is asked before a fetch and so lets a whole one through, and a link waits for each round trip.
// No formula covers that, so the time left comes from playing the fetchers, with each log as a number of bytes.

const (
	// tick is how often writes are played. It is out of step with Kafka's timers.
	tick = 0.137
	// assumedBatch is the producer's default batch.size.
	assumedBatch = 16 << 10
	// mostWork bounds one rehearsal, in looks at a replica.
	mostWork = 3_000_000
)

// tuning is the brokers' settings, in bytes and seconds.
type tuning struct {
	fetchBytes, responseBytes float64
	wait, backoff, latency    float64
	window, memory            float64
	threads                   int
}

// tuningOf has Kafka's defaults where the settings are unknown.
func tuningOf(s *snapshot.Snapshot) tuning {
	t := tuning{fetchBytes: 1 << 20, responseBytes: 10 << 20, wait: 0.5, backoff: 1, latency: 0.0005, window: 1, memory: 11, threads: 1}
	if c := s.Config; c != nil {
		t.fetchBytes, t.responseBytes = float64(max(c.ReplicaFetchMaxBytes, 1)), float64(max(c.ReplicaFetchResponseMaxBytes, 1))
		t.wait, t.backoff = max(c.ReplicaFetchWaitMax.Seconds(), 0.001), max(c.ReplicaFetchBackoff.Seconds(), 0.001)
		t.window, t.memory = c.QuotaWindow.Seconds(), c.QuotaWindow.Seconds()*float64(c.QuotaWindows)
		t.latency, t.threads = s.Latency.Seconds(), max(c.NumReplicaFetchers, 1)
	}
	if s.Releases.Has(rule.FetchResponseLimit) == snapshot.No {
		t.responseBytes = math.Inf(1)
	}
	return t
}

// source is a partition under one leader, in a rehearsal.
type source struct {
	*snapshot.Partition
	leader kafka.BrokerID
	// Writes come as a batch every gap.
	batch, gap, phase float64
	// awaited counts the replicas that are catching up. When none is, a move ends and sets moved.
	awaited int
	moved   bool
}

func (s *source) batches(now float64) float64 {
	return math.Floor(math.Floor(now/tick)*tick/s.gap + s.phase)
}

func (s *source) written(now float64) float64 { return s.batches(now) * s.batch }

func (s *source) nextWrite(now float64) float64 {
	return (math.Floor((s.batches(now)+1-s.phase)*s.gap/tick) + 1.001) * tick
}

type route struct {
	from, to kafka.BrokerID
	thread   int
}

// rehearsal plays some brokers' fetchers once.
type rehearsal struct {
	*exam
	tuning
	luck luck
	// random stands for the timing that a snapshot does not show.
	random *rand.Rand

	gates    map[*meter]*gate
	links    map[meterID]*link
	fetchers map[route]*fetcher
	agenda   agenda
	spare    []*follower

	now     float64
	ends    map[*snapshot.Partition]float64
	changed []*source
}

// rehearse returns the seconds that each of a group's moves needs, which may be infinite, or nil if that is too much work.
// A long move is played in miniature: with a fraction of each backlog it takes that fraction of the time.
func (e *exam) rehearse(g *group, luck luck) map[*snapshot.Partition]float64 {
	r := &rehearsal{
		exam: e, tuning: tuningOf(e.Snapshot), luck: luck, random: rand.New(rand.NewPCG(math.Float64bits(luck.rates), 0)),
		gates: map[*meter]*gate{}, links: map[meterID]*link{}, fetchers: map[route]*fetcher{}, ends: map[*snapshot.Partition]float64{},
	}
	scale := max(1, g.seconds/600, min(g.seconds/100, g.bytes/5e9))
	for _, p := range g.partitions {
		r.cast(p, leaderOf(p), e.followers(p), 1/scale)
	}
	horizon := 4*g.seconds/scale + 10*r.memory
	for work, waiting := 0, g.moves; len(waiting) > 0 && r.now < horizon; {
		f := r.agenda[0]
		if work += 1 + len(f.followers); work > mostWork {
			return nil
		}
		r.now = f.at
		f.step(f)
		heap.Fix(&r.agenda, 0)
		r.endMoves()
		for len(waiting) > 0 && r.ends[waiting[0]] > 0 {
			waiting = waiting[1:]
		}
	}
	r.extrapolate(scale)
	for p := range r.ends {
		r.ends[p] *= scale
	}
	return r.ends
}

// cast has a partition's followers fetch from a leader, with a fraction of their backlogs.
func (r *rehearsal) cast(p *snapshot.Partition, leader kafka.BrokerID, followers []kafka.BrokerID, fraction float64) {
	s := &source{Partition: p, leader: leader, batch: float64(cmp.Or(p.WriteBatch, assumedBatch)), phase: r.random.Float64()}
	s.gap = s.batch / (float64(writeRate(p)) * r.luck.writes)
	r.link(leader, true).produced += s.batch / s.gap
	for _, id := range followers {
		c := &follower{source: s, copied: s.written(r.now), inSync: true}
		if backlog, known := toSend(p, id); known && fraction > 0 && slices.Contains(r.copying[p], id) {
			c.old, c.inSync, c.lagging = float64(backlog)*fraction, false, true
			s.awaited++
		}
		for _, m := range r.metersBetween(p, leader, id) {
			switch m.setting {
			case snapshot.LeaderRate:
				c.sending = r.gate(m)
			case snapshot.FollowerRate:
				c.receiving = r.gate(m)
			}
		}
		// One idle replica keeps a fetcher awake as well as many do.
		f := r.fetcher(route{leader, id, int(p.ID.Partition) % r.threads})
		if !c.idle() || !slices.ContainsFunc(f.followers, (*follower).idle) {
			f.followers = append(f.followers, c)
		}
	}
}

func (c *follower) idle() bool { return c.awaited == 0 && writeRate(c.Partition) == 0 }

func (r *rehearsal) gate(m *meter) *gate {
	if r.gates[m] == nil {
		r.gates[m] = &gate{rate: float64(m.rate) * r.luck.rates, window: r.window, memory: r.memory}
	}
	return r.gates[m]
}

func (r *rehearsal) link(broker kafka.BrokerID, inward bool) *link {
	id := meterID{broker, "", inward}
	if r.links[id] == nil {
		r.links[id] = &link{rate: math.Inf(1)}
		if r.Bandwidth != nil {
			r.links[id].rate = float64(*r.Bandwidth) * r.luck.rates
		}
	}
	return r.links[id]
}

func (r *rehearsal) fetcher(way route) *fetcher {
	if r.fetchers[way] == nil {
		r.fetchers[way] = &fetcher{
			rehearsal: r, out: r.link(way.from, false), in: r.link(way.to, true),
			at: r.now + r.random.Float64()*r.wait, step: (*fetcher).send,
		}
		heap.Push(&r.agenda, r.fetchers[way])
	}
	return r.fetchers[way]
}

func (r *rehearsal) caughtUp(s *source) {
	if s.awaited--; s.awaited == 0 {
		r.ends[s.Partition], r.changed = r.now, append(r.changed, s)
	}
}

// endMoves drops the old replicas of partitions that have caught up, and so moves the load of their writes.
func (r *rehearsal) endMoves() {
	for _, s := range r.changed {
		if m := r.moves[s.Partition]; m != nil && s.HasState {
			s.moved = true
			r.link(s.leader, true).produced -= s.batch / s.gap
			leader := s.leader
			if !slices.Contains(m.Target, leader) {
				leader = m.Target[0]
			}
			r.cast(s.Partition, leader, brokers.Without(m.Target, []kafka.BrokerID{leader}...), 0)
		}
	}
	r.changed = nil
}

// extrapolate ends the moves that are left at the pace that they have had.
func (r *rehearsal) extrapolate(scale float64) {
	for way, f := range r.fetchers {
		for _, c := range f.followers {
			if !c.inSync {
				backlog, _ := toSend(c.Partition, way.to)
				done := 1 - c.behind(r.now)*scale/float64(backlog+1)
				r.ends[c.Partition] = max(r.ends[c.Partition], r.now/max(done, 0))
			}
		}
	}
}
