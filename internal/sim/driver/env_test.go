package driver_test

import (
	"maps"
	"math"
	"slices"
	"strings"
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

func TestRoundTrip(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		r.startEcho()
		var hops []kafka.BrokerID
		r.do(func(w *driver.World) {
			w.Trace(func(d network.Delivery) event.Event {
				hops = append(hops, d.From, d.To)
				assert.Equal(r, "x", d.Message)
				assert.Equal(r, d.To == 1, d.Answer)
				assert.InDelta(r, latency*21/20, d.Arrives-d.Sent, float64(latency/20))
				return nil
			})
		})
		r.send(a, 2, "x")
		notes := r.expect("2 got x", "1 got x")
		assert.InDelta(r, latency*21/10, notes[1].Time, float64(latency/10))
		r.do(func(w *driver.World) {
			assert.Equal(r, []kafka.BrokerID{1, 2, 2, 1}, hops)
			assert.EqualValues(r, 2, w.Delivered())
		})
	})
}

func TestNothingHappensInsideTheCallThatCausedIt(t *testing.T) {
	onEachWith(t, driver.Config{}, func(r *rig) {
		a := r.start(1)
		r.do(func(*driver.World) {
			a.Dial(1, a).Send("x")
			a.timer("timer").Reset(-1)
			a.say("returned")
		})
		notes := r.expect("returned", "1 got x", "timer")
		assert.Zero(r, notes[2].Time)
	})
}

func TestEndsOfAConnection(t *testing.T) {
	for name, tc := range map[string]struct {
		end  func(w *driver.World, a *peer, c node.Conn)
		want []string
	}{
		"close":         {func(_ *driver.World, _ *peer, c node.Conn) { c.Close(); c.Send("late") }, []string{"2 got y", "2 lost 1"}},
		"exit":          {func(_ *driver.World, a *peer, _ node.Conn) { a.Exit() }, []string{"2 got y", "2 lost 1"}},
		"kill the peer": {func(w *driver.World, _ *peer, _ node.Conn) { w.Kill(2) }, []string{"1 lost 2"}},
		"restart the peer": {func(w *driver.World, _ *peer, _ node.Conn) {
			w.Start(2, func(env node.Env) node.Process { return &peer{Env: env} })
		}, []string{"1 lost 2"}},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(r *rig) {
				a := r.start(1)
				r.startEcho()
				c := r.send(a, 2, "x")
				r.expect("2 got x", "1 got x")
				r.do(func(w *driver.World) {
					c.Send("y")
					tc.end(w, a, c)
				})
				r.expect(tc.want...)
			})
		})
	}
}

func TestRefusalTakesTimeEvenWithoutLatency(t *testing.T) {
	onEachWith(t, driver.Config{}, func(r *rig) {
		a, b := r.start(1), r.start(2)
		r.do(func(*driver.World) { b.refuse = true })
		for _, dial := range []func(){
			func() { r.send(a, 2, "x", "y") },
			func() { r.send(a, 3, "x") },
			func() { r.send(a, 3) },
		} {
			began := r.d.Now()
			dial()
			r.wait(time.Second)
			notes := r.take()
			require.Len(r, notes, 1)
			assert.Contains(r, notes[0].text, "1 lost")
			assert.Equal(r, began+node.MinRetry, notes[0].Time)
		}
	})
}

func TestFaultsHoldMessagesUntilHealed(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		r.start(2)
		for _, fault := range []func(*driver.World){
			func(w *driver.World) { w.Cut(2, 1) },
			func(w *driver.World) { w.Link(2, nil, network.Fault{Loss: 1}) },
		} {
			r.send(a, 2, "x", "y")
			r.do(fault)
			r.expect()
			r.do(func(w *driver.World) {
				assert.False(r, w.Reachable(1, 2))
				w.Heal()
				assert.True(r, w.Reachable(1, 2))
			})
			r.expect("2 got x", "2 got y")
		}
	})
}

func TestTimers(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		r.do(func(*driver.World) {
			for text, resets := range map[string][]time.Duration{
				"later": {ms, 30 * ms}, "earlier": {time.Hour, 10 * ms}, "once": {20 * ms, 20 * ms},
				"never": {ms, kafka.Never}, "beyond": {math.MaxInt64},
			} {
				timer := a.timer(text)
				for _, d := range resets {
					timer.Reset(d)
				}
			}
			stopped := a.timer("stopped")
			stopped.Reset(ms)
			stopped.Stop()
		})
		for i, n := range r.expect("earlier", "once", "later") {
			assert.Equal(r, time.Duration(i+1)*10*ms, n.Time)
		}
		r.wait(2 * time.Hour)
		r.expect()
		r.do(func(w *driver.World) { assert.EqualValues(r, 3, w.Delivered()) })
	})
}

func TestAnEndedProcessCanDoNothing(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		r.start(2)
		r.do(func(*driver.World) {
			a.timer("set before").Reset(2 * ms)
			node.After(a, ms, a.Exit)
		})
		r.expect()
		r.start(1)
		r.do(func(*driver.World) {
			a.timer("set after").Reset(0)
			a.Dial(2, a).Send("x")
			a.Go(2, &worker{p: a, requests: []string{"y"}}).Wake()
			a.Exit()
		})
		r.expect()
		r.do(func(w *driver.World) { assert.Equal(r, driver.Running, w.State(1)) })
	})
}

func TestRandCarriesOnAcrossRestarts(t *testing.T) {
	onEach(t, func(r *rig) {
		want := network.Stream(1, 7, kafka.NoBroker)
		for range 3 {
			p := r.start(7)
			r.do(func(*driver.World) { assert.Equal(r, want.Uint64(), p.Rand().Uint64()) })
		}
	})
}

func TestResumeTossesACoin(t *testing.T) {
	onEach(t, func(r *rig) {
		a, b := r.start(1), r.start(2)
		orders := map[string]bool{}
		for range 20 {
			r.do(func(w *driver.World) {
				b.timer("timer").Reset(latency / 2)
				w.Pause(2)
			})
			r.send(a, 2, "x", "y")
			r.expect()
			r.do(func(w *driver.World) {
				assert.Equal(r, "paused", w.State(2).String())
				w.Resume(2)
			})
			r.wait(ms)
			orders[strings.Join(texts(r.take()), ", ")] = true
		}
		assert.Equal(r, map[string]bool{"timer, 2 got x, 2 got y": true, "2 got x, 2 got y, timer": true}, orders)
	})
}

func TestResumeShufflesOnlyTheConnectionsOfClients(t *testing.T) {
	onEach(t, func(r *rig) {
		r.start(2)
		for from, want := range map[kafka.BrokerID][]string{1: {"xyz"}, kafka.Clients: {"xyz", "xzy", "zxy"}} {
			sender, orders := r.start(from), map[string]bool{}
			for range 20 {
				r.do(func(w *driver.World) { w.Pause(2) })
				r.send(sender, 2, "x", "y")
				r.expect()
				r.send(sender, 2, "z")
				r.expect()
				r.do(func(w *driver.World) { w.Resume(2) })
				r.wait(ms)
				orders[strings.ReplaceAll(strings.Join(texts(r.take()), ""), "2 got ", "")] = true
			}
			assert.Equal(r, want, slices.Sorted(maps.Keys(orders)))
		}
	})
}

func TestWaitingInputsCanBeCancelled(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		r.startEcho()
		c := r.send(a, 2, "x")
		var stopped, moved node.Timer
		r.do(func(w *driver.World) {
			stopped, moved = a.timer("stopped"), a.timer("moved")
			stopped.Reset(ms)
			moved.Reset(ms)
			w.Pause(1)
		})
		r.expect("2 got x")
		r.do(func(w *driver.World) {
			w.Resume(1)
			stopped.Stop()
			moved.Reset(10 * ms)
			c.Close()
		})
		r.expect("2 lost 1", "moved")
	})
}

func TestPost(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		post := func(w *driver.World, text string) { w.Post(1, func() { a.Emit(say(text)) }) }
		r.do(func(w *driver.World) {
			post(w, "at once")
			assert.Len(r, r.notes, 1)
			w.Pause(1)
			post(w, "first")
		})
		r.expect("at once")
		r.do(func(w *driver.World) {
			w.Resume(1)
			post(w, "second")
		})
		r.expect("first", "second")
		r.do(func(w *driver.World) {
			w.Pause(1)
			post(w, "killed")
			w.Kill(1)
			post(w, "down")
			w.Resume(1)
			assert.Equal(r, driver.Down, w.State(1))
		})
		r.start(1)
		r.expect()
	})
}

// worker sends its requests, and then sleeps.
type worker struct {
	p        *peer
	requests []string
	onDone   func()
}

func (w *worker) Next() (node.Message, time.Duration) {
	if len(w.requests) == 0 {
		w.p.say("sleep")
		return nil, 0
	}
	request := w.requests[0]
	w.requests = w.requests[1:]
	return request, 100 * ms
}

func (w *worker) Done(answer node.Message, err kafka.Error) {
	if err == kafka.NoError {
		w.p.say("done %v", answer)
	} else {
		w.p.say("failed %d", err)
	}
	if w.onDone != nil {
		w.onDone()
	}
}

func TestThread(t *testing.T) {
	onEach(t, func(r *rig) {
		a, b := r.start(1), r.startEcho()
		w := &worker{p: a, requests: []string{"x", "y"}}
		var thread node.Thread
		ask := func(request string) {
			r.do(func(*driver.World) {
				w.requests = []string{request}
				thread.Wake()
				thread.Wake()
			})
		}
		r.do(func(*driver.World) {
			thread = a.Go(2, w)
			thread.Wake()
		})
		r.expect("2 got x", "done x", "2 got y", "done y", "sleep")

		r.do(func(*driver.World) { b.echo = false })
		ask("ignored")
		notes := r.expect("2 got ignored", "failed 7", "sleep", "2 lost 1")
		assert.InDelta(r, 99*ms, notes[1].Time-notes[0].Time, float64(latency/10))

		r.do(func(w *driver.World) { w.Kill(2) })
		ask("refused")
		r.expect("failed 13", "sleep")

		r.startEcho()
		ask("paused")
		r.do(func(w *driver.World) { w.Pause(1) })
		r.wait(10 * ms)
		assert.NotContains(r, texts(r.take()), "done paused")
		r.do(func(world *driver.World) {
			w.onDone = thread.Stop
			world.Resume(1)
		})
		r.wait(time.Second)
		after := texts(r.take())
		assert.Equal(r, []string{"done paused", "2 lost 1"}, after[len(after)-2:])
		ask("stopped")
		r.expect()
	})
}

func TestAThreadEndsWithItsProcess(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		r.startEcho()
		r.do(func(*driver.World) { a.Go(2, &worker{p: a, requests: []string{"x", "y"}, onDone: a.Exit}) })
		r.expect("2 got x", "done x", "2 lost 1")
	})
}

func TestAReleasedConnectionLeavesTheNextAlone(t *testing.T) {
	for name, tc := range map[string]struct {
		before func(w *driver.World)
		waited time.Duration
		reused bool
		want   []string // besides what the next connection carries
	}{
		"refused":        {func(w *driver.World) { w.Kill(2) }, time.Second, true, []string{"1 lost 2"}},
		"being refused":  {func(w *driver.World) { w.Kill(2) }, latency * 3 / 2, true, nil},
		"held by a cut":  {func(w *driver.World) { w.Cut(2) }, time.Second, true, nil},
		"on its way":     {func(*driver.World) {}, 0, false, []string{"2 got old", "2 lost 1"}},
		"accepted":       {func(*driver.World) {}, time.Second, false, []string{"2 got old", "2 lost 1"}},
		"in the mailbox": {func(w *driver.World) { w.Kill(2); w.Pause(1) }, time.Second, false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, drivers[0].open, driver.Config{Seed: 1, Latency: latency}, func(r *rig) {
				a, _, _ := r.start(1), r.start(2), r.start(3)
				var old node.Conn
				r.do(func(w *driver.World) {
					tc.before(w)
					old = a.Dial(2, a)
					old.Send("old")
				})
				r.wait(tc.waited)
				r.do(func(w *driver.World) {
					old.Release()
					next := a.Dial(3, a)
					assert.Equal(r, tc.reused, next == old)
					next.Send("new")
					if w.Heal(); w.State(1) == driver.Paused {
						w.Resume(1)
					}
				})
				r.wait(time.Second)
				assert.ElementsMatch(r, append(tc.want, "3 got new"), texts(r.take()))
			})
		})
	}
}
