package doctor

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const (
	century = 100 * 365 * 24 * 3600 // seconds
	// A single figure is at most tolerance, or some seconds of grace, from the truth. A less certain forecast is told as a range.
	tolerance, grace = 0.15, 3
	// slack is the seconds that a fetcher's sleep and the controller's round trips can add or save.
	slack = 2
)

// luck scales every rate, and the writes, in one rehearsal.
type luck struct{ rates, writes float64 }

var (
	// A few percent more or less of each rate hardly matter, unless the writes take nearly all of it.
	lucks = []luck{{1.04, 1}, {1.02, 1}, {1, 1}, {0.98, 1}, {0.96, 1}}
	// A move that fills a link delays producers, who may then write less, or make up for it.
	floodLucks = append([]luck{{1.04, 0}, {0.96, 1.25}}, lucks...)
)

// group is moves that compete, since they share brokers. Which of them goes first is
// chance, but not when the last one ends, so that is what a forecast tells.
type group struct {
	moves []*snapshot.Partition
	// partitions are all whose traffic they meet, themselves included.
	partitions []*snapshot.Partition
	// Roughly how long they take, and how much they send.
	seconds, bytes float64
	// floods is set if a link that they fill also carries writes.
	floods bool
}

// forecast is the seconds that a group of so many moves needs. Any of them may be infinite.
type forecast struct {
	least, likely, most float64
	moves               int
}

// groups returns the moves that have a known backlog, and a known rate that is above their writes.
func (e *exam) groups() (groups []*group) {
	joined := map[kafka.BrokerID]kafka.BrokerID{}
	var root func(kafka.BrokerID) kafka.BrokerID
	root = func(id kafka.BrokerID) kafka.BrokerID {
		if next, ok := joined[id]; ok && next != id {
			joined[id] = root(next)
			return joined[id]
		}
		return id
	}
	moves := filter(e.Partitions, func(p *snapshot.Partition) bool {
		if len(e.copying[p]) == 0 || e.moves[p] == nil {
			return false
		}
		_, sized := p.Bytes()
		return sized && !slices.ContainsFunc(e.copying[p], func(id kafka.BrokerID) bool { return e.tightest(p, id).verdict() <= starved })
	})
	for _, p := range moves {
		for _, id := range e.copying[p] {
			joined[root(id)] = root(leaderOf(p))
		}
	}
	byRoot := map[kafka.BrokerID]*group{}
	for _, p := range moves {
		g := byRoot[root(leaderOf(p))]
		if g == nil {
			g = &group{}
			byRoot[root(leaderOf(p))], groups = g, append(groups, g)
		}
		g.moves = append(g.moves, p)
		for _, id := range e.copying[p] {
			bytes, _ := toSend(p, id)
			m := e.tightest(p, id)
			g.seconds, g.bytes, g.floods = max(g.seconds, m.seconds()), g.bytes+float64(bytes), g.floods || m.setting == "" && m.load > 0
		}
	}
	if groups == nil {
		return nil
	}
	for _, p := range e.Partitions {
		for _, id := range append(e.followers(p), leaderOf(p)) {
			if g := byRoot[root(id)]; g != nil && (g.partitions == nil || g.partitions[len(g.partitions)-1] != p) {
				g.partitions = append(g.partitions, p)
			}
		}
	}
	return groups
}

func (e *exam) forecastMoves() {
	for _, g := range e.groups() {
		var runs []map[*snapshot.Partition]float64
		lucks := lucks
		if g.floods {
			lucks = floodLucks
		}
		for _, luck := range lucks {
			ends := e.rehearse(g, luck)
			if ends == nil {
				break
			}
			runs = append(runs, ends)
		}
		left, moves := forecast{least: g.seconds / 2, likely: g.seconds, most: g.seconds * 2}, g.moves
		if len(runs) == len(lucks) {
			moves = filter(moves, func(p *snapshot.Partition) bool {
				never := math.Inf(1)
				e.forecasts[p] = forecast{never, never, never, 1}
				return slices.ContainsFunc(runs, func(ends map[*snapshot.Partition]float64) bool { return ends[p] < never })
			})
			left = sum(moves, runs)
		}
		left.moves = len(moves)
		for _, p := range moves {
			e.forecasts[p] = left
		}
	}
}

// sum makes a forecast of when the last of some moves ended in each rehearsal.
func sum(moves []*snapshot.Partition, runs []map[*snapshot.Partition]float64) forecast {
	lasts := make([]float64, len(runs))
	for i, ends := range runs {
		for _, p := range moves {
			lasts[i] = max(lasts[i], ends[p])
		}
	}
	slices.Sort(lasts)
	return forecast{least: max(lasts[0]-slack, 0), likely: lasts[len(lasts)/2], most: lasts[len(lasts)-1] + slack}
}

// hopeless reports whether a replica falls behind at least as fast as its throttle lets it catch up.
func (e *exam) hopeless(p *snapshot.Partition, id kafka.BrokerID) bool {
	m := e.tightest(p, id)
	return m.verdict() == starved || m.verdict() == ample && m.setting != "" && math.IsInf(e.forecasts[p].least, 1)
}

func (left forecast) certain() bool {
	return left.likely-left.least <= max(tolerance*left.least, grace) && left.most-left.likely <= max(tolerance*left.most, grace) && left.most < century
}

// tell puts a forecast into a finding.
func (left forecast) tell(f *Finding, slowest *meter) {
	if left.least >= century {
		f.Evidence += " At this pace it does not end."
		return
	}
	f.TimeLeft = duration(left.likely)
	text := "about " + span(f.TimeLeft)
	switch {
	case slowest.verdict() == doubtful:
		f.Soonest, text = f.TimeLeft, "at least "+span(f.TimeLeft)
	case left.most >= century:
		f.TimeLeft, f.Soonest = duration(left.least), duration(left.least)
		text = fmt.Sprintf("at least %s, and it may never end, since the writes leave so little room", span(f.Soonest))
	case !left.certain():
		f.Soonest, f.Latest = duration(left.least), duration(left.most)
		text += fmt.Sprintf(", or anything from %s to %s", span(f.Soonest), span(f.Latest))
	}
	if left.moves > 1 {
		f.Evidence += fmt.Sprintf(" Time left for the %d moves that share these brokers: %s.", left.moves, text)
	} else {
		f.Evidence += " Time left: " + text + "."
	}
}

func discards(p *snapshot.Partition, follower kafka.BrokerID) string {
	bytes, _ := backlogOf(p, follower)
	switch sent := p.Logs[follower].ToSend; {
	case sent == 0 && bytes > 0:
		return " That assumes Kafka's default fetch settings and small batches; batches of hundreds of KB can double it."
	case float64(sent) > 1.1*float64(bytes):
		return fmt.Sprintf(" Copying it sends %s, since each fetch ends in part of a batch, which is discarded.", phrase.Size(sent))
	}
	return ""
}

func duration(seconds float64) time.Duration {
	return max(time.Duration(min(seconds, century)*float64(time.Second)).Round(time.Second), time.Second)
}
