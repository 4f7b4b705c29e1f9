package forecast

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const (
	century = 100 * 365 * 24 * 3600 // seconds
	// A single figure is at most tolerance, or some seconds of grace, from the truth. A less certain one is told as a range.
	tolerance, grace = 0.15, 3
)

// Estimate is how long the last of some partitions needs until its followers have caught up.
type Estimate struct {
	// Likely is zero if that is unknown, or never.
	Likely time.Duration
	// Soonest and Latest are set where Likely may be more than 15% off. With Soonest alone it may never end.
	Soonest, Latest time.Duration
	Never           bool
	// Bottleneck is the tightest meter of the partition that ended last, or nil if there is no estimate.
	Bottleneck *Meter
	// Partitions is how many it is for. Unmeasured counts those left out, for want of a size or a rate.
	Partitions, Unmeasured int
	// scale is how many times more there is to copy than the engine did.
	scale float64
	// troubled has the brokers whose links have a simulated fault, which the run lacked.
	troubled []kafka.BrokerID
}

// Of estimates when every follower that is up and out of sync has caught up, whether it is new or has fallen behind.
func Of(ctx context.Context, s *snapshot.Snapshot) (last Estimate, err error) {
	t := Survey(s)
	estimates, err := t.Estimates(ctx, func(*snapshot.Partition) bool { return true }, func(*Meter) bool { return true })
	measured := 0
	for _, p := range s.Partitions {
		e, ok := estimates[p]
		for _, id := range t.copying[p] {
			if m := t.Tightest(p, id); m.Starved() {
				e, ok = Estimate{Never: true, Bottleneck: m}, true
			}
		}
		if !ok {
			continue
		}
		if measured++; !last.Never && (e.Never || e.Likely > last.Likely) {
			last = e
		}
	}
	last.Partitions, last.Unmeasured = measured, len(t.copying)-measured
	return last, err
}

// Estimates runs the engine for some of the partitions that are catching up. Those that share brokers
// get one estimate, and are passed over unless one of their tightest meters is worth a run.
func (t *Traffic) Estimates(ctx context.Context, wanted func(*snapshot.Partition) bool, worth func(*Meter) bool) (map[*snapshot.Partition]Estimate, error) {
	var awaited []*snapshot.Partition
	for _, p := range t.s.Partitions {
		if t.copying[p] != nil && wanted(p) && t.measurable(p) {
			awaited = append(awaited, p)
		}
	}
	estimates := map[*snapshot.Partition]Estimate{}
	for _, g := range t.groups(awaited) {
		if !slices.ContainsFunc(g.awaited, func(p *snapshot.Partition) bool { return worth(t.bottleneck(p)) }) {
			continue
		}
		if err := t.miniature(g).estimate(ctx, estimates); err != nil {
			return estimates, fmt.Errorf("time the moves: %w", err)
		}
	}
	return estimates, nil
}

func (t *Traffic) bottleneck(p *snapshot.Partition) *Meter {
	var meters []*Meter
	for _, id := range t.copying[p] {
		meters = append(meters, t.Meters(p, id)...)
	}
	return tightest(meters)
}

// lucks returns the runs to make, the plain one first.
func (m *miniature) lucks() []luck {
	switch {
	case m.floods: // a move that fills a link delays producers, who may then write less, or make up for it
		return []luck{{1, 1}, {1.04, 0}, {0.96, 1.25}}
	case m.slowest.Load < m.slowest.Rate/10 && m.bytes/m.scale > fewBytes/4:
		return []luck{{1, 1}} // a few percent of a rate matter only beside many writes, or few fetches
	case m.slowest.seconds() < shortestThrottled/2: // chance has less time to even out
		return []luck{{1, 1}, {1.04, 1}, {0.96, 1}, {1.02, 1}, {0.98, 1}}
	}
	return []luck{{1, 1}, {1.04, 1}, {0.96, 1}}
}

func (m *miniature) estimate(ctx context.Context, into map[*snapshot.Partition]Estimate) error {
	var runs []map[*snapshot.Partition]float64
	for _, luck := range m.lucks() {
		seconds, err := m.run(ctx, luck)
		if err != nil {
			return err
		}
		runs = append(runs, seconds)
	}
	var ending []*snapshot.Partition
	lasts := make([]float64, len(runs))
	for _, p := range m.awaited {
		if !slices.ContainsFunc(runs, func(seconds map[*snapshot.Partition]float64) bool { return seconds[p] < century }) {
			into[p] = Estimate{Never: true, Bottleneck: m.bottleneck(p), Partitions: 1, scale: m.scale}
			continue
		}
		ending = append(ending, p)
		for i, seconds := range runs {
			lasts[i] = max(lasts[i], seconds[p])
		}
	}
	if ending == nil {
		return nil
	}
	// Of those that end at about the same time, chance decides the last, so the tightest of their meters is named.
	var meters []*Meter
	for _, p := range ending {
		if runs[0][p] >= (1-tolerance)*lasts[0] {
			meters = append(meters, m.bottleneck(p))
		}
	}
	slices.Sort(lasts)
	e := between(max(lasts[0]-m.slack(), 0), lasts[len(lasts)/2], lasts[len(lasts)-1]+m.slack())
	e.Bottleneck, e.Partitions, e.scale = tightest(meters), len(ending), m.scale
	e.troubled = brokers.Where(m.brokers(), func(id kafka.BrokerID) bool { return m.s.Brokers[id] != nil && m.s.Brokers[id].Troubled })
	if (e.Bottleneck.Doubtful() || e.troubled != nil) && !e.Never {
		e.Soonest, e.Latest = e.Likely, 0
	}
	for _, p := range ending {
		into[p] = e
	}
	return nil
}

// slack returns the seconds that a fetcher's sleep and the controller's round trips can add or save.
// No snapshot shows where a throttle is in its round, which matters if one fetch uses up seconds of it and writes pile up meanwhile.
func (m *miniature) slack() float64 {
	const least, most = 2, 6
	if m.slowest.Setting == "" {
		return least
	}
	rate := float64(m.slowest.Rate)
	fetch := float64(min(m.slowest.Replicas, mostOnARoute)) * m.fetchBytes() / rate
	return least + min(2*fetch, most-least)*math.Sqrt(float64(m.slowest.Load)/rate)
}

func between(least, likely, most float64) Estimate {
	switch {
	case least >= century:
		return Estimate{Never: true}
	case most >= century:
		return Estimate{Likely: duration(least), Soonest: duration(least)}
	case likely-least <= max(tolerance*least, grace) && most-likely <= max(tolerance*most, grace):
		return Estimate{Likely: duration(likely)}
	}
	return Estimate{Likely: duration(likely), Soonest: duration(least), Latest: duration(most)}
}

func duration(seconds float64) time.Duration {
	return max(time.Duration(seconds*float64(time.Second)).Round(time.Second), time.Second)
}

// String completes "It takes", as in "about 17 minutes".
func (e Estimate) String() string {
	switch {
	case e.Never:
		return "for ever"
	case e.Likely == 0:
		return "an unknown time"
	case e.Soonest == 0:
		return "about " + phrase.Span(e.Likely)
	case e.Latest != 0:
		return fmt.Sprintf("about %s, or anything from %s to %s", phrase.Span(e.Likely), phrase.Span(e.Soonest), phrase.Span(e.Latest))
	case e.Bottleneck.Doubtful() || e.troubled != nil:
		return "at least " + phrase.Span(e.Soonest)
	}
	return fmt.Sprintf("at least %s, and it may never end, since the writes leave so little room", phrase.Span(e.Soonest))
}

// Method says what the engine's run left out, in sentences. It may be empty.
func (e Estimate) Method() string {
	var sentences []string
	if e.scale >= 1.05 {
		sentences = append(sentences, fmt.Sprintf("The simulator copied %.2g%% of the bytes, and the time is extended from that.", 100/e.scale))
	}
	if e.troubled != nil {
		sentences = append(sentences, fmt.Sprintf("The time does not allow for the faults on the links of %s.", phrase.Brokers(e.troubled)))
	}
	return strings.Join(sentences, " ")
}
