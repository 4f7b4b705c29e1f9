package doctor_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

var (
	moves     = flag.Int("moves", 40, "how many random moves the time left is tried on")
	firstMove = flag.Int("first-move", 0, "the seed of the first of them")
)

// move is a random reassignment, and when the doctor is asked about it.
type move struct {
	release             string
	throttle, bandwidth int
	origins, targets    [][]int
	// batches is how many each partition holds, and written how many a second it is sent.
	batches             []int
	written             []int
	recordSize, records int
	// share is how much of the tightest rate the writes take.
	share float64
	asked time.Duration
}

type dice struct{ *rand.Rand }

// spread draws so that each order of magnitude is as likely as any other.
func (d dice) spread(least, most float64) float64 { return least * math.Pow(most/least, d.Float64()) }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func randomMove(seed int) move {
	d := dice{rand.New(rand.NewPCG(uint64(seed), 0))}
	releases := slices.Clone(everywhere)
	for _, v := range kafka.ReferenceVersions() {
		releases = append(releases, v.String())
	}
	m := move{release: releases[d.IntN(len(releases))]}

	rate := d.spread(1e6, 100e6)
	switch hasThrottles := !strings.HasPrefix(m.release, "0.8") && !strings.HasPrefix(m.release, "0.9"); {
	case !hasThrottles || d.oneIn(4):
		rate = d.spread(12.5e6, 1250e6)
		m.bandwidth = int(rate)
	case d.oneIn(2):
		m.throttle, m.bandwidth = int(rate), int(max(rate*d.spread(1, 20), 12.5e6))
	default:
		m.throttle = int(rate)
	}

	// Brokers 1 to 4 have the partitions, and 5 to 7 get them.
	factor := 1 + d.IntN(3)
	sources, targets, added, kept := factor+d.IntN(5-factor), 1+d.IntN(3), 1+d.IntN(4)/3, d.IntN(2)
	partitions, oneLeader, uneven := int(d.spread(1, 41)), d.oneIn(3), d.spread(1, 20)
	added = min(added, targets)
	sizes, writes := make([]float64, partitions), make([]float64, partitions)
	copied, passing := map[int]float64{}, map[int]float64{}
	for n := range partitions {
		origin, fresh := d.Perm(sources)[:factor], d.Perm(targets)[:added]
		if oneLeader {
			origin = []int{0, 1, 2}[:factor]
		}
		if sizes[n] = d.spread(1, uneven); n == 0 || !d.oneIn(3) {
			writes[n] = sizes[n]
		}
		for i := range origin {
			origin[i]++
		}
		for i := range fresh {
			fresh[i] += 5
			copied[fresh[i]] += sizes[n]
			passing[fresh[i]] += writes[n]
		}
		copied[origin[0]] += sizes[n] * float64(added)
		passing[origin[0]] += writes[n] * float64(factor-1+added)
		m.origins, m.targets = append(m.origins, origin), append(m.targets, slices.Concat(origin[1-kept:], fresh))
	}
	var mostCopied, mostPassing float64
	for id := range copied {
		mostCopied, mostPassing = max(mostCopied, copied[id]), max(mostPassing, passing[id])
	}

	if !d.oneIn(3) {
		m.share = 0.95 * d.Float64()
	}
	seconds := d.spread(10, 3600)
	// A long, fast move gets large batches, and is cut short if it still has too many to be quick.
	const mostBatches = 10_000
	batch := d.spread(min(max(rate*seconds/mostBatches, 2e3), 100e3), 900e3)
	seconds = min(seconds, mostBatches*batch/rate)
	m.recordSize = int(d.spread(min(1000, batch), batch))
	m.records = int(batch) / m.recordSize
	batch = float64(m.records * m.recordSize)
	for n := range partitions {
		m.batches = append(m.batches, 1+int(sizes[n]/mostCopied*rate*(1-m.share)*seconds/batch))
		m.written = append(m.written, int(writes[n]/mostPassing*rate*m.share))
	}
	m.asked = time.Second
	if d.oneIn(2) {
		m.asked = time.Duration(0.7 * d.Float64() * seconds * float64(time.Second)).Round(time.Millisecond)
	}
	return m
}

// start plays a move up to the question.
func (m move) start(r rig, seed int) {
	bandwidth, throttle, plan, replicas := "", "", "", []string(nil)
	if m.bandwidth > 0 {
		bandwidth = fmt.Sprint(" bandwidth=", m.bandwidth)
	}
	if m.throttle > 0 {
		throttle = fmt.Sprint(" throttle=", m.throttle)
	}
	for n, origin := range m.origins {
		replicas, plan = append(replicas, list(origin...)), plan+fmt.Sprintf(" t-%d replicas=%s", n, list(m.targets[n]...))
	}
	r.do("cluster kafka=%s brokers=7 seed=%d%s", m.release, seed, bandwidth)
	r.do("topic t replicas=%s", strings.Join(replicas, "/"))
	for n, batches := range m.batches {
		r.do("produce t-%d count=%d size=%d batch=%d", n, batches*m.records, m.recordSize, m.records)
	}
	r.do("wait 20s")
	for n, bytes := range m.written {
		// A producer that has little to send does not wait long to fill a batch.
		if size := min(m.recordSize, bytes); size > 0 {
			r.do("load t-%d rate=%d size=%d batch=%d", n, bytes/size, size, min(m.records, 3*bytes/size))
		}
	}
	r.do("wait 20s")
	r.do("reassign%s%s", plan, throttle)
	r.do("wait %v", m.asked)
}

// end returns how long the last of some partitions takes to have all its targets in sync, or zero if that is more than a limit.
func (m move) end(r rig, partitions []int32, limit time.Duration) time.Duration {
	c := r.Cluster()
	for start := c.Now(); c.Now()-start < limit; {
		require.NoError(r.t, c.Wait(context.Background(), max((c.Now()-start)/100, 100*time.Millisecond)))
		states := c.Topics()[0].Partitions
		partitions = slices.DeleteFunc(partitions, func(n int32) bool {
			return len(states[n].Replicas) == len(m.targets[n]) && !slices.ContainsFunc(m.targets[n], func(id int) bool { return !slices.Contains(states[n].ISR, kafka.BrokerID(id)) })
		})
		if len(partitions) == 0 {
			return c.Now() - start
		}
	}
	return 0
}

// forecastOf returns the finding that ends last, and every partition that is still moving. No fix is tried.
func forecastOf(t *testing.T, s *snapshot.Snapshot) (last doctor.Finding, moving []int32) {
	d, err := doctor.Try(t.Context(), s, func(context.Context) (*engine.Cluster, error) { return nil, errors.ErrUnsupported })
	require.NoError(t, err)
	for _, f := range d.Findings {
		if f.Cause == doctor.LargeBacklog || f.Cause == doctor.ThrottleTooLow {
			moving = append(moving, f.Partition.Partition)
			if last.Cause != doctor.ThrottleTooLow && f.TimeLeft >= last.TimeLeft {
				last = f
			}
		}
	}
	return last, moving
}

// pasted returns what an operator could tell the doctor: the tools' output, and each partition's write rate.
// It has no batch size, and nothing of the network.
func (m move) pasted(r rig) *snapshot.Snapshot {
	s := r.paste("", 0)
	for n, bytes := range m.written {
		s.Partitions[n].WriteRate = new(int64(bytes))
	}
	return s
}

// score counts how some forecasts turned out.
type score struct{ figures, figuresNear, ranges, inRange, rangesNear, hopeless, ended int }

// add takes an end of zero for a move that outlasted the limit. It returns false for a single figure that is wrong.
func (s *score) add(f doctor.Finding, end, limit time.Duration) bool {
	near := end > 0 && (f.TimeLeft-end).Abs() <= max(end*15/100, 3*time.Second)
	switch {
	case f.Cause == doctor.ThrottleTooLow:
		s.hopeless, s.ended = s.hopeless+1, s.ended+count(end > 0)
	case f.Soonest == 0:
		s.figures, s.figuresNear = s.figures+1, s.figuresNear+count(near)
		return near
	default:
		end = cmp.Or(end, limit)
		s.ranges, s.rangesNear = s.ranges+1, s.rangesNear+count(near)
		s.inRange += count(end >= f.Soonest && (end <= f.Latest || f.Latest == 0))
	}
	return true
}

// The forecast runs a new cluster, with other batches, seeds and sizes, so it knows no more of a move than its snapshot shows.
// With -v and -moves, this prints the figures in docs/evidence/forecasts.md.
func TestTheTimeLeftIsWithin15PercentOrToldAsARange(t *testing.T) {
	var simulated, pasted, pastedLarge score
	for seed := *firstMove; seed < *firstMove+*moves; seed++ {
		r, m := newRig(t), randomMove(seed)
		m.start(r, seed)
		f, moving := forecastOf(t, snapshot.Of((*engine.Cluster)(r.Cluster())))
		if moving == nil {
			require.NoError(t, r.Close())
			continue
		}
		var fromPaste doctor.Finding
		if m.throttle > 0 && (m.bandwidth == 0 || m.bandwidth > 3*m.throttle) {
			fromPaste, _ = forecastOf(t, m.pasted(r))
		}
		limit := 2*min(max(f.TimeLeft, f.Latest), time.Hour) + time.Minute
		if f.Cause == doctor.ThrottleTooLow {
			limit = 20 * time.Minute
			assert.Greater(t, m.share, 0.3, "seed %d: %s", seed, f.Evidence)
		}
		end := m.end(r, moving, limit)
		require.NoError(t, r.Close())

		assert.True(t, simulated.add(f, end, limit), "seed %d ended in %v: %s", seed, end, f.Evidence)
		switch {
		case fromPaste.Cause == "":
		case m.records*m.recordSize <= 100_000:
			pasted.add(fromPaste, end, limit)
		default:
			pastedLarge.add(fromPaste, end, limit)
		}
	}
	t.Logf("simulated: %+v\npasted, with batches up to 100 KB: %+v\npasted, with larger ones: %+v", simulated, pasted, pastedLarge)
	assert.Greater(t, simulated.figures, simulated.ranges, "a range is the exception")
	assert.GreaterOrEqual(t, simulated.inRange, simulated.ranges*9/10)
	assert.Positive(t, pasted.figures+pasted.ranges)
	assert.Equal(t, pasted.figures, pasted.figuresNear)
	assert.GreaterOrEqual(t, pasted.inRange, pasted.ranges*3/4)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
