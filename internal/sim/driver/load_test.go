package driver_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// chatter is a process that echoes requests, and whose threads never rest.
type chatter struct {
	env  node.Env
	note note
}

func (c *chatter) Accept(node.Conn) node.Handler          { return c }
func (c *chatter) Receive(conn node.Conn, m node.Message) { conn.Send(m) }
func (c *chatter) Closed(node.Conn)                       {}
func (c *chatter) Next() (node.Message, time.Duration)    { return c, 30 * time.Second }
func (c *chatter) Done(node.Message, kafka.Error)         { c.env.Emit(&c.note) }

func startChatter(w *driver.World, id kafka.BrokerID, peers ...kafka.BrokerID) *chatter {
	c := &chatter{note: note{text: id.String()}}
	w.Start(id, func(env node.Env) node.Process {
		c.env = env
		for _, peer := range peers {
			env.Go(peer, c)
		}
		return c
	})
	return c
}

// meddle does something at random to nodes 1 to 3.
func meddle(w *driver.World, random *rand.Rand) {
	switch id := kafka.BrokerID(1 + random.IntN(3)); random.IntN(9) {
	case 0:
		w.Kill(id)
	case 1:
		w.Pause(id)
	case 2:
		w.Resume(id)
	case 3:
		w.Cut(id, id%3+1)
	case 4:
		w.Link(id, nil, network.Fault{Loss: 0.2, Delay: ms, Rate: 50_000})
	case 5, 6:
		w.Heal()
	default:
		startChatter(w, id, 1, 2, 3)
	}
}

func TestASeedRepeats(t *testing.T) {
	run := func(seed uint64, meddled bool) (troubled, apart []note) {
		r := &rig{T: t, d: driver.NewManual(driver.Config{Seed: seed, Latency: latency, Observe: func(e event.Event) {
			if n := *e.(*note); n.text == "4" {
				apart = append(apart, n)
			} else {
				troubled = append(troubled, n)
			}
		}})}
		defer r.d.Close()
		r.do(func(w *driver.World) {
			startChatter(w, 4, 5)
			startChatter(w, 5)
		})
		random := rand.New(rand.NewPCG(1, 2))
		for range 100 {
			if meddled {
				r.do(func(w *driver.World) { meddle(w, random) })
			}
			r.wait(20 * ms)
		}
		return troubled, apart
	}
	troubled, apart := run(1, true)
	require.Greater(t, len(troubled), 500)
	again, _ := run(1, true)
	assert.Equal(t, troubled, again)
	other, _ := run(2, true)
	assert.NotEqual(t, troubled, other)
	_, alone := run(1, false)
	assert.Equal(t, alone, apart, "what happens elsewhere leaves a link's jitter alone")
}

// This one runs on the real clock, for the race detector.
func TestManyCallers(t *testing.T) {
	for _, kind := range drivers {
		t.Run(kind.name, func(t *testing.T) {
			var observed, heard []note
			d := kind.open(t, driver.Config{Latency: ms / 5, Observe: func(e event.Event) { observed = append(observed, *e.(*note)) }})
			d.Listen(func(e event.Event) { heard = append(heard, *e.(*note)) })
			r := &rig{T: t, d: d}
			client := r.start(kafka.Clients)
			r.do(func(w *driver.World) { startChatter(w, 4, 4) })

			var callers sync.WaitGroup
			for i := range uint64(6) {
				callers.Go(func() {
					random := rand.New(rand.NewPCG(i, i))
					var s driver.Signal
					for range 30 {
						assert.NoError(t, d.Do(func(w *driver.World) {
							meddle(w, random)
							caller := node.NewCaller(client, 4)
							caller.Call(&s, time.Minute, func(answer node.Message, _ kafka.Error) {
								assert.Same(t, &s, answer)
								caller.Close()
								s.Fire()
							})
						}))
						assert.NoError(t, d.BlockUntil(t.Context(), &s, time.Minute))
						assert.NoError(t, d.Wait(t.Context(), ms))
					}
				})
			}
			callers.Wait()
			d.Close()

			require.NotEmpty(t, observed)
			assert.Equal(t, observed, heard)
			for i := 1; i < len(observed); i++ {
				require.LessOrEqual(t, observed[i-1].Time, observed[i].Time)
			}
		})
	}
}

// loaded returns a cluster with 30 requests in flight, each with its timeout.
func loaded(t testing.TB, d *driver.Driver) *chatter {
	t.Cleanup(d.Close)
	var c *chatter
	require.NoError(t, d.Do(func(w *driver.World) {
		for id := range kafka.BrokerID(6) {
			c = startChatter(w, id, (id+1)%6, (id+2)%6, (id+3)%6, (id+4)%6, (id+5)%6)
		}
	}))
	require.NoError(t, d.Wait(t.Context(), 10*ms))
	return c
}

func TestTheManualPathAllocatesNothing(t *testing.T) {
	d := driver.NewManual(driver.Config{Latency: latency, Observe: func(event.Event) {}})
	var s driver.Signal
	timer := loaded(t, d).env.NewTimer(s.Fire)
	ctx := t.Context()
	var failed error
	assert.Zero(t, testing.AllocsPerRun(20, func() {
		if failed = d.Do(func(*driver.World) { timer.Reset(10 * ms) }); failed == nil {
			failed = d.BlockUntil(ctx, &s, time.Second)
		}
	}))
	require.NoError(t, failed)
}

func delivered(b *testing.B, d *driver.Driver) (n int64) {
	require.NoError(b, d.Do(func(w *driver.World) { n = w.Delivered() }))
	return n
}

// perEvent reports the cost of a delivery, while each iteration lets some time pass.
func perEvent(b *testing.B, d *driver.Driver, step time.Duration) {
	b.ReportAllocs()
	before := delivered(b, d)
	for b.Loop() {
		if err := d.Wait(b.Context(), step); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(delivered(b, d)-before), "ns/event")
}

func BenchmarkEvent(b *testing.B) {
	for _, kind := range drivers {
		b.Run(kind.name, func(b *testing.B) {
			cfg := driver.Config{Latency: latency, Observe: func(event.Event) {}}
			if kind.name == "live" {
				cfg.Latency = 0 // or it would measure sleeping
			}
			d := kind.open(b, cfg)
			loaded(b, d)
			perEvent(b, d, 100*ms)
		})
	}
}

// Parked connections each have a request outstanding, and its timeout set.
func BenchmarkIdle(b *testing.B) {
	for _, parked := range []int{0, 10_000} {
		b.Run(fmt.Sprint("parked=", parked), func(b *testing.B) {
			d := driver.NewManual(driver.Config{Latency: 250 * ms})
			defer d.Close()
			require.NoError(b, d.Do(func(w *driver.World) {
				client := startChatter(w, 1, 2, 3)
				startChatter(w, 2, 1, 3)
				startChatter(w, 3, 1, 2)
				w.Start(4, func(env node.Env) node.Process { return &peer{Env: env} })
				for range parked {
					node.NewCaller(client.env, 4).Call(client, kafka.Never/2, nil)
				}
			}))
			require.NoError(b, d.Wait(b.Context(), time.Second))
			perEvent(b, d, time.Minute)
		})
	}
}

// BenchmarkBareHeap is the yardstick for an event: one pop and one push, with 30 pending.
func BenchmarkBareHeap(b *testing.B) {
	type item struct{ at, order uint64 }
	less := func(x, y item) bool { return x.at < y.at || x.at == y.at && x.order < y.order }
	var heap [30]item
	random, order := rand.NewPCG(1, 1), uint64(0)
	for b.Loop() {
		const last = len(heap) - 1
		now := heap[0].at
		heap[0] = heap[last]
		for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
			if child+1 < last && less(heap[child+1], heap[child]) {
				child++
			}
			if !less(heap[child], heap[i]) {
				break
			}
			heap[i], heap[child] = heap[child], heap[i]
		}
		order++
		heap[last] = item{now + uint64(latency) + random.Uint64()%uint64(latency/10), order}
		for i := last; i > 0 && less(heap[i], heap[(i-1)/2]); i = (i - 1) / 2 {
			heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
		}
	}
}
