package network

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/internal/sim/timeline"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

const second = time.Second

// bytes is a message of that size.
type bytes int

func (b bytes) Size() int { return int(b) }

// arrival has a nil message for a reset.
type arrival struct {
	message node.Message
	at      time.Duration
}

// world is nodes 1 to 3, and what has reached each end.
type world struct {
	*Network
	hosts [4]*Host
	got   map[*End][]arrival
}

func newWorld(seed uint64, latency time.Duration) *world {
	w := &world{Network: New(new(timeline.Queue), seed, latency), got: map[*End][]arrival{}}
	for id := range kafka.BrokerID(3) {
		w.hosts[id+1] = w.Listen(id+1, w)
	}
	return w
}

func (w *world) Arrive(e *End, m node.Message) {
	w.got[e] = append(w.got[e], arrival{m, w.clock.Now()})
}

func (w *world) run(d time.Duration) {
	until := w.clock.Now() + d
	for w.clock.Next() <= until {
		w.clock.Step(until)
	}
	w.clock.Advance(until)
}

func (w *world) send(from, to kafka.BrokerID, messages ...node.Message) *End {
	e := w.hosts[from].Dial(to, new([2]End))
	for _, m := range messages {
		e.Send(m)
	}
	return e
}

// far returns what has reached the other end.
func (w *world) far(e *End) []arrival { return w.got[e.out.to] }

func TestCutsAddUpAndCoverLaterNodes(t *testing.T) {
	w := newWorld(1, 0)
	w.Cut(1, 2)
	w.Cut(1, 1, 3)
	w.Link(1, nil, Fault{})
	assert.False(t, w.Reachable(2, 1), "a fault does not replace a cut")
	assert.False(t, w.Reachable(1, 3))
	assert.True(t, w.Reachable(1, 1))
	assert.True(t, w.Reachable(2, 3))
	w.Cut(2)
	assert.False(t, w.Reachable(9, 2))
	w.Heal()
	assert.True(t, w.Reachable(1, 2))
	assert.True(t, w.Reachable(8, 2))
}

func TestOnlyTheResetOutlivesACut(t *testing.T) {
	for _, fault := range []Fault{{Loss: 1}, {Loss: 0.999999}} {
		w := newWorld(1, 0)
		e := w.send(1, 2, "before")
		w.run(second)
		w.Link(1, nil, fault)
		e.Send("held")
		w.run(second)
		e.Send("behind")
		e.Close()
		w.run(second)
		require.Len(t, w.far(e), 1)
		w.Heal()
		w.run(maxBackoff)
		require.Len(t, w.far(e), 2)
		assert.Nil(t, w.far(e)[1].message)
	}
}

func TestAbandonedConnectionsDoNotPileUp(t *testing.T) {
	for name, fault := range map[string]func(*world){
		"cut":          func(w *world) { w.Cut(1) },
		"loss":         func(w *world) { w.Link(1, nil, Fault{Loss: 0.999999}) },
		"answers lost": func(w *world) { w.Link(2, nil, Fault{Loss: 1, OneWay: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(1, time.Millisecond)
			fault(w)
			for i := range 100 {
				e := w.send(1, 2, "request")
				if w.run(time.Duration(i%2) * second); len(w.far(e)) > 0 {
					e.out.to.Send("answer")
				}
				w.run(time.Duration(i%2) * second)
				e.Close()
			}
			w.run(second)
			assert.Empty(t, w.waiting.Members())
			assert.Empty(t, w.hosts[1].ends.Members())
			assert.Empty(t, w.hosts[2].ends.Members())
			assert.Zero(t, w.clock.Len())
		})
	}
}

func TestRetransmissionDoublesToTwoMinutes(t *testing.T) {
	w := newWorld(1, 0)
	w.Link(1, nil, Fault{Loss: 0.999999})
	e := w.send(1, 2, "x", "y")
	w.run(0)
	for _, backoff := range []time.Duration{200, 400, 800, 1600, 3200, 6400, 12800, 25600, 51200, 102400, 120000, 120000} {
		require.Equal(t, backoff*time.Millisecond, w.clock.Next()-w.clock.Now())
		w.run(backoff * time.Millisecond)
	}
	w.Heal()
	next := w.clock.Now() + maxBackoff
	w.run(time.Hour)
	assert.Equal(t, []arrival{{"x", next}, {"y", next}}, w.far(e))
}

func TestLossHitsItsShare(t *testing.T) {
	w := newWorld(1, 0)
	w.Link(2, nil, Fault{Loss: 0.8})
	for range 5000 {
		w.send(1, 2, "x")
	}
	w.run(0)
	assert.InDelta(t, 1000, len(w.got), 100)
}

func TestDelayOneWayAndReplacement(t *testing.T) {
	w := newWorld(1, 0)
	w.Link(1, nil, Fault{Loss: 1, OneWay: true})
	w.Link(1, []kafka.BrokerID{2}, Fault{Delay: second, OneWay: true})
	delayed, back, lost := w.send(1, 2, "x", "y"), w.send(2, 1, "x"), w.send(1, 3, "x")
	w.run(2 * second)
	assert.Equal(t, []arrival{{"x", second}, {"y", second}}, w.far(delayed))
	assert.Equal(t, []arrival{{"x", 0}}, w.far(back))
	assert.Empty(t, w.far(lost))
}

func TestHealReleasesWhatAnExtremeFaultKeptBack(t *testing.T) {
	for _, fault := range []Fault{{Delay: math.MaxInt64}, {Rate: 1}, {Loss: math.Inf(1)}} {
		w := newWorld(1, 0)
		w.Link(1, nil, fault)
		a, b := w.send(1, 2, bytes(math.MaxInt)), w.send(1, 2, bytes(math.MaxInt))
		w.run(time.Hour)
		w.Heal()
		w.run(0)
		want := []arrival{{bytes(math.MaxInt), time.Hour}}
		assert.Equal(t, want, w.far(a))
		assert.Equal(t, want, w.far(b))
	}
}

func TestARateIsSharedInEachDirection(t *testing.T) {
	w := newWorld(1, 0)
	w.Link(1, nil, Fault{Rate: 100})
	bulk, small, in, apart := w.send(1, 2, bytes(500), bytes(500)), w.send(1, 3, "x"), w.send(2, 1, "x"), w.send(2, 3, "x")
	w.run(time.Minute)
	assert.Equal(t, []arrival{{bytes(500), 5 * second}, {bytes(500), 11 * second}}, w.far(bulk))
	assert.Equal(t, []arrival{{"x", 6 * second}}, w.far(small))
	assert.Equal(t, []arrival{{"x", second}}, w.far(in))
	assert.Equal(t, []arrival{{"x", 0}}, w.far(apart))
}

func TestBandwidth(t *testing.T) {
	w := newWorld(1, 0)
	w.SetBandwidth(1, 100)
	w.SetBandwidth(2, 1000)
	e, self := w.send(2, 1, bytes(1000)), w.send(1, 1, bytes(1000))
	w.run(2 * second)
	w.Heal()
	w.run(2 * second)
	w.SetBandwidth(1, 200)
	w.run(time.Minute)
	assert.Equal(t, []arrival{{bytes(1000), 7 * second}}, w.far(e), "400 bytes at the old rate, and 600 at the new")
	assert.Equal(t, []arrival{{bytes(1000), 0}}, w.far(self))
}

func TestAClosedReceiverFreesItsBandwidth(t *testing.T) {
	w := newWorld(1, 0)
	w.SetBandwidth(1, 100)
	bulk := w.send(1, 2, "x", bytes(1e6))
	w.run(2 * second)
	small := w.send(1, 3, "x")
	w.run(second)
	bulk.out.to.Close()
	w.run(time.Minute)
	assert.Equal(t, []arrival{{"x", 4 * second}}, w.far(small))
}

// Whatever the faults, an end hears a prefix of what was sent and then at most
// one reset. After healing it has heard everything, or else that reset.
func TestConnectionsAreOrderedAndReliable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(rapid.Uint64().Draw(t, "seed"), time.Millisecond)
		id := func(t *rapid.T) kafka.BrokerID { return kafka.BrokerID(rapid.IntRange(1, 3).Draw(t, "node")) }
		var dialled []*End
		sent, closed := map[*End]int{}, map[*End]bool{}
		end := func(t *rapid.T) *End {
			e := rapid.SampledFrom(dialled).Draw(t, "connection")
			if len(w.far(e)) > 0 && rapid.Bool().Draw(t, "far") {
				return e.out.to
			}
			return e
		}
		dial := func(t *rapid.T) { dialled = append(dialled, w.send(id(t), id(t))) }
		dial(t)
		t.Repeat(map[string]func(*rapid.T){
			"dial": dial,
			"send": func(t *rapid.T) {
				for range 3 {
					e := end(t)
					sent[e]++
					e.Send(bytes(sent[e]))
				}
			},
			"close": func(t *rapid.T) { e := end(t); closed[e] = true; e.Close() },
			"cut":   func(t *rapid.T) { w.Cut(id(t), id(t)) },
			"link": func(t *rapid.T) {
				w.Link(id(t), nil, Fault{
					Loss:   rapid.SampledFrom([]float64{0, 0.5, 1}).Draw(t, "loss"),
					Delay:  rapid.SampledFrom([]time.Duration{0, second}).Draw(t, "delay"),
					Rate:   rapid.Int64Range(0, 10).Draw(t, "rate"),
					OneWay: rapid.Bool().Draw(t, "one way"),
				})
			},
			"bandwidth": func(t *rapid.T) { w.SetBandwidth(id(t), rapid.Int64Range(0, 10).Draw(t, "rate")) },
			"heal":      func(*rapid.T) { w.Heal() },
			"run":       func(t *rapid.T) { w.run(time.Millisecond << rapid.IntRange(0, 12).Draw(t, "time")) },
		})
		w.Heal()
		w.run(24 * time.Hour)
		require.Empty(t, w.waiting.Members())
		require.Zero(t, w.clock.Len())

		for _, near := range dialled {
			for _, from := range []*End{near, near.out.to} {
				got, to := w.far(from), from.out.to
				wasReset := len(got) > 0 && got[len(got)-1].message == nil
				if wasReset {
					got = got[:len(got)-1]
				}
				for i, a := range got {
					require.Equal(t, bytes(i+1), a.message)
				}
				switch {
				case closed[to]:
				case closed[from]:
					require.Equal(t, to.host != nil, wasReset)
				default:
					require.False(t, wasReset)
					require.Len(t, got, sent[from])
				}
			}
		}
	})
}
