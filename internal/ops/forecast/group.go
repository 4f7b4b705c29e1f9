package forecast

import (
	"slices"

	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// group is partitions that compete to catch up, since they share brokers. Which of them goes first
// is chance, but not when the last one ends, so that is what an estimate tells.
type group struct {
	awaited []*snapshot.Partition
	// met are all whose traffic they meet, themselves included.
	met []*snapshot.Partition
	// slowest is the meter with the longest rough time, and bytes what they all must send.
	slowest *Meter
	bytes   float64
	// floods is set if a link that they fill also carries writes.
	floods bool
}

// measurable reports whether a partition has a known backlog, and known rates that are above its writes.
func (t *Traffic) measurable(p *snapshot.Partition) bool {
	_, sized := p.Bytes()
	return sized && t.copying[p] != nil && !slices.ContainsFunc(t.copying[p], func(id kafka.BrokerID) bool {
		m := t.Tightest(p, id)
		return m == nil || m.Starved()
	})
}

// groups sorts measurable partitions by the brokers that they share.
func (t *Traffic) groups(awaited []*snapshot.Partition) (groups []*group) {
	if awaited == nil {
		return nil
	}
	joined := map[kafka.BrokerID]kafka.BrokerID{}
	var root func(kafka.BrokerID) kafka.BrokerID
	root = func(id kafka.BrokerID) kafka.BrokerID {
		if next, ok := joined[id]; ok && next != id {
			joined[id] = root(next)
			return joined[id]
		}
		return id
	}
	for _, p := range awaited {
		for _, id := range t.copying[p] {
			joined[root(id)] = root(leaderOf(p))
		}
	}
	byRoot := map[kafka.BrokerID]*group{}
	for _, p := range awaited {
		g := byRoot[root(leaderOf(p))]
		if g == nil {
			g = &group{}
			byRoot[root(leaderOf(p))], groups = g, append(groups, g)
		}
		g.awaited = append(g.awaited, p)
		for _, id := range t.copying[p] {
			bytes, _ := toSend(p, id)
			m := t.Tightest(p, id)
			if g.slowest == nil || m.seconds() > g.slowest.seconds() {
				g.slowest = m
			}
			g.bytes, g.floods = g.bytes+float64(bytes), g.floods || m.Setting == "" && m.Load > 0
		}
	}
	for _, p := range t.s.Partitions {
		for _, id := range append(t.followers(p), leaderOf(p)) {
			if g := byRoot[root(id)]; g != nil && (g.met == nil || g.met[len(g.met)-1] != p) {
				g.met = append(g.met, p)
			}
		}
	}
	return groups
}
