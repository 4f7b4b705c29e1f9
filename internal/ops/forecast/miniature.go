package forecast

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// A miniature takes about longestRun seconds. One that would copy more than fewBytes is cut further,
	// but lasts many rounds of a throttle's eleven windows, or of a fetch's wait.
	longestRun, shortestThrottled, shortestLinked = 300, 100, 20
	fewBytes                                      = 3e9
	// Past manyBytes its fetches grow, while a throttle or link still lets fineRate through for each default fetch size.
	manyBytes, fineRate = 10e9, 25e6
	// Past mostWhole partitions, those between the same two brokers are merged. A fetch has room for ten.
	mostWhole, mostOnARoute, mostMerged = 100, 10, 2000
)

// miniature is the layout of a small cluster whose moves behave as a group's do.
type miniature struct {
	*Traffic
	*group
	// Each backlog is divided by scale, and the sizes of fetches and batches and the latency are multiplied by grain.
	scale, grain float64
	standIns     []*standIn
}

// standIn is a partition of a miniature.
type standIn struct {
	// origin has the leader first, and is in sync. A move to target adds the replicas in copying.
	origin, target, copying []kafka.BrokerID
	// sending and receiving are the replicas that the two throttles bind.
	sending, receiving []kafka.BrokerID
	// backlog is the real bytes for each of copying, and writes the bytes a second.
	backlog, writes float64
	// like gives the size of its writes.
	like *snapshot.Partition
	// awaited are the group's partitions that have not caught up before it has.
	awaited []*snapshot.Partition
}

// route is what must agree for two followers' traffic to be merged.
type route struct {
	leader, follower            kafka.BrokerID
	copying, sending, receiving bool
}

func (t *Traffic) miniature(g *group) *miniature {
	seconds, shortest := g.slowest.seconds(), float64(shortestThrottled)
	if g.slowest.Setting == "" {
		shortest = shortestLinked
	}
	m := &miniature{Traffic: t, group: g, scale: max(1, seconds/longestRun, min(seconds/shortest, g.bytes/fewBytes))}
	m.grain = max(1, min(g.bytes/m.scale/manyBytes, float64(g.slowest.Rate)/fineRate*(1<<20)/t.fetchBytes(), 50))

	awaited, copies, busy := map[*snapshot.Partition]bool{}, map[[2]kafka.BrokerID]bool{}, 0
	for _, p := range g.awaited {
		awaited[p] = true
	}
	for _, p := range g.met {
		for _, id := range t.copying[p] {
			copies[[2]kafka.BrokerID{leaderOf(p), id}] = true
		}
		if t.copying[p] != nil || writeRate(p) > 0 {
			busy++
		}
	}
	var routes []route
	flows := map[route][]*snapshot.Partition{}
	for _, p := range g.met {
		followers := t.followers(p)
		if busy <= mostWhole && followers != nil && (t.copying[p] != nil || writeRate(p) > 0) {
			followers = brokers.Without(followers, m.addWhole(p, awaited[p])...)
		}
		for _, id := range followers {
			r := route{leader: leaderOf(p), follower: id, copying: slices.Contains(t.copying[p], id)}
			if r.copying || writeRate(p) > 0 {
				r.sending, _ = t.listed(p, r.leader)
				_, r.receiving = t.listed(p, id)
			} else if !copies[[2]kafka.BrokerID{r.leader, id}] {
				continue // an idle replica matters only because it keeps a fetcher from sleeping
			}
			if flows[r] == nil {
				routes = append(routes, r)
			}
			flows[r] = append(flows[r], p)
		}
	}
	for _, r := range routes {
		m.addMerged(r, flows[r], min(max(mostMerged/len(routes), 1), mostOnARoute), awaited)
	}
	return m
}

// addWhole gives a partition a stand-in of its own, and returns the followers that this covers.
func (m *miniature) addWhole(p *snapshot.Partition, awaited bool) []kafka.BrokerID {
	leader, copying := []kafka.BrokerID{leaderOf(p)}, m.copying[p]
	whole := &standIn{origin: leader, copying: copying, writes: float64(writeRate(p)), like: p}
	if whole.writes > 0 {
		whole.origin = slices.Concat(leader, brokers.Without(m.followers(p), copying...))
	}
	all := slices.Concat(whole.origin, copying)
	for _, id := range all {
		asLeader, asFollower := m.listed(p, id)
		if asLeader {
			whole.sending = append(whole.sending, id)
		}
		if asFollower {
			whole.receiving = append(whole.receiving, id)
		}
	}
	if m.standIns = append(m.standIns, whole); copying == nil {
		return all
	}
	if awaited {
		whole.awaited = []*snapshot.Partition{p}
	}
	// At its end a move drops the old replicas, and so shifts the load of its writes.
	if whole.target = all; m.moves[p] != nil && p.HasState {
		whole.target = brokers.Within(m.moves[p].Target, all)
		whole.target = append(whole.target, brokers.Without(copying, whole.target...)...)
	}
	backlogs := make([]float64, len(copying))
	for i, id := range copying {
		bytes, _ := toSend(p, id)
		backlogs[i] = float64(bytes)
	}
	// New replicas all start with nothing, so what one lacks more than another is a partition apart.
	whole.backlog = slices.Min(backlogs)
	for i, id := range copying {
		if more := backlogs[i] - whole.backlog; more > whole.backlog/100 {
			pair := []kafka.BrokerID{leader[0], id}
			m.standIns = append(m.standIns, &standIn{
				origin: leader, target: pair, copying: pair[1:], backlog: more, awaited: whole.awaited,
				sending: brokers.Within(whole.sending, leader), receiving: brokers.Within(whole.receiving, pair[1:]),
			})
		}
	}
	return all
}

// addMerged deals the partitions of a route out to a few stand-ins.
func (m *miniature) addMerged(r route, partitions []*snapshot.Partition, most int, awaited map[*snapshot.Partition]bool) {
	pair := []kafka.BrokerID{r.leader, r.follower}
	shape := standIn{origin: pair}
	if r.copying {
		shape = standIn{origin: pair[:1], target: pair, copying: pair[1:]}
	} else {
		most = 1
	}
	if r.sending {
		shape.sending = pair[:1]
	}
	if r.receiving {
		shape.receiving = pair[1:]
	}
	first := len(m.standIns)
	for i, p := range partitions {
		if i < most {
			m.standIns = append(m.standIns, new(shape))
		}
		merged := m.standIns[first+i%most]
		if merged.writes += float64(writeRate(p)); merged.like == nil || writeRate(p) > writeRate(merged.like) {
			merged.like = p
		}
		if r.copying {
			bytes, _ := toSend(p, r.follower)
			if merged.backlog += float64(bytes); awaited[p] {
				merged.awaited = append(merged.awaited, p)
			}
		}
	}
}
