package driver_test

import (
	"context"
	"math"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

func never() bool { return false }

func TestAwait(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		r.tick(a, 7*ms)
		var s driver.Signal
		for round := range time.Duration(3) {
			r.do(func(*driver.World) { node.After(a, 50*ms, s.Fire) })
			require.NoError(r, r.d.BlockUntil(r.Context(), &s, math.MaxInt64))
			assert.Equal(r, round*150*ms+50*ms, r.d.Now())
			require.ErrorIs(r, r.d.BlockUntil(r.Context(), &s, 100*ms), driver.ErrDeadline)
			assert.Equal(r, (round+1)*150*ms, r.d.Now())
		}
		s.Fire()
		require.NoError(r, r.d.BlockUntil(r.Context(), &s, 0))
	})
}

func TestWaitUntil(t *testing.T) {
	onEach(t, func(r *rig) {
		r.tick(r.start(1), 10*ms)
		ticks := func(want int) func() bool {
			return func() (holds bool) {
				r.do(func(*driver.World) { holds = len(r.notes) == want })
				return holds
			}
		}
		require.NoError(r, r.d.WaitUntil(r.Context(), ticks(0), 0))
		require.NoError(r, r.d.WaitUntil(r.Context(), ticks(3), kafka.Never))
		assert.Equal(r, 30*ms, r.d.Now())
		require.ErrorIs(r, r.d.WaitUntil(r.Context(), never, 25*ms), driver.ErrDeadline)
		assert.Equal(r, 55*ms, r.d.Now())
		require.NoError(r, r.d.WaitUntil(r.Context(), func() bool { return r.d.Now() == 57*ms }, 2*ms), "it holds at the deadline")
	})
}

func TestTimeNeitherOverflowsNorRunsBack(t *testing.T) {
	onEach(t, func(r *rig) {
		r.wait(time.Second)
		r.wait(math.MinInt64)
		require.ErrorContains(r, r.d.Wait(r.Context(), math.MaxInt64), "clock ends")
		assert.Equal(r, time.Second, r.d.Now())
	})
}

// endless returns blocking calls that only an interruption ends.
func endless(d *driver.Driver) []func(context.Context) error {
	return []func(context.Context) error{
		func(ctx context.Context) error { return d.BlockUntil(ctx, new(driver.Signal), kafka.Never) },
		func(ctx context.Context) error { return d.Wait(ctx, kafka.Never/2) },
		func(ctx context.Context) error { return d.WaitUntil(ctx, never, kafka.Never) },
	}
}

func TestACancelledContextEndsACall(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		r.tick(a, ms)
		for _, call := range endless(r.d) {
			ctx, cancel := context.WithCancel(r.Context())
			r.do(func(*driver.World) { node.After(a, 10*ms, cancel) })
			require.ErrorIs(r, call(ctx), context.Canceled)
			require.ErrorIs(r, call(ctx), context.Canceled)
		}
	})
}

func TestCloseReleasesEveryCaller(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		r.start(2)
		r.tick(a, ms)
		r.do(func(w *driver.World) {
			a.Go(2, &worker{p: a, requests: []string{"unanswered"}})
			a.Go(2, &worker{p: a})
			w.Pause(2)
		})
		var results []<-chan error
		for _, call := range endless(r.d) {
			results = append(results, background(func() error { return call(r.Context()) }))
		}
		r.wait(20 * ms)
		var closers sync.WaitGroup
		closers.Go(r.d.Close)
		closers.Go(r.d.Close)
		closers.Wait()
		for i, call := range endless(r.d) {
			require.ErrorIs(r, <-results[i], driver.ErrClosed)
			require.ErrorIs(r, call(r.Context()), driver.ErrClosed)
		}
		require.ErrorIs(r, r.d.Do(func(*driver.World) { r.Error("ran after Close") }), driver.ErrClosed)
	})
}

func TestInspectOutlivesClose(t *testing.T) {
	onEach(t, func(r *rig) {
		r.start(1)
		var states []driver.State
		for range 2 {
			r.d.Inspect(func(w *driver.World) { states = append(states, w.State(1)) })
			r.d.Close()
		}
		assert.Equal(r, []driver.State{driver.Running, driver.Running}, states)
	})
}

func TestCancellingTheLiveDriverClosesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		r := &rig{T: t, d: driver.NewLive(ctx, driver.Config{})}
		r.tick(r.start(1), ms)
		result := background(func() error { return r.d.Wait(ctx, time.Hour) })
		synctest.Wait()
		cancel()
		require.ErrorIs(t, r.d.Do(func(*driver.World) {}), driver.ErrClosed)
		require.ErrorIs(t, <-result, driver.ErrClosed)
	})
}

func TestListenersGetClonesInOrderBeforeTheCallReturns(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		var heard []event.Event
		cancel := r.d.Listen(func(e event.Event) {
			if e.String() == "cause" {
				r.do(func(w *driver.World) { w.Emit(say("effect")) })
			}
			heard = append(heard, e)
		})
		var s driver.Signal
		r.do(func(w *driver.World) {
			reused := say("cause")
			w.Emit(reused)
			reused.text = "reused"
			w.Emit(reused)
			node.After(a, ms, func() {
				s.Fire()
				runtime.Gosched()
				a.say("same step")
			})
		})
		assert.Equal(r, []event.Event{say("cause"), say("reused"), say("effect")}, heard)
		require.NoError(r, r.d.BlockUntil(r.Context(), &s, time.Second))
		require.Len(r, heard, 4)
		assert.Equal(r, ms, heard[3].Stamp().Time)

		cancel()
		cancel()
		r.do(func(w *driver.World) { w.Emit(say("unheard")) })
		assert.Len(r, heard, 4)
	})
}

func TestAListenerCanInjectAFault(t *testing.T) {
	onEach(t, func(r *rig) {
		r.d.Listen(func(e event.Event) {
			if e.String() == "tick 2" {
				r.do(func(w *driver.World) { w.Kill(1) })
			}
		})
		r.tick(r.start(1), ms)
		r.expect("tick 1", "tick 2")
	})
}

func deep(frames int, f func()) {
	if frames == 0 {
		f()
		return
	}
	deep(frames-1, f)
}

func TestOnlyAListenerIsRefusedABlockingCall(t *testing.T) {
	onEach(t, func(r *rig) {
		var other <-chan error
		r.d.Listen(func(event.Event) {
			for _, call := range endless(r.d) {
				deep(100, func() { assert.ErrorIs(r, call(r.Context()), driver.ErrInListener) })
			}
			other = background(func() error { return r.d.Wait(r.Context(), 0) })
			time.Sleep(ms)
			assert.Empty(r, other, "another goroutine waits for the listener")
		})
		r.do(func(w *driver.World) { w.Emit(say("x")) })
		require.NoError(r, <-other)
	})
}

func TestCloseFromAListener(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		var heard []string
		r.d.Listen(func(e event.Event) {
			r.d.Close()
			heard = append(heard, e.String())
		})
		r.do(func(*driver.World) { node.After(a, ms, func() { a.say("x"); a.say("y") }) })
		require.ErrorIs(r, r.d.BlockUntil(r.Context(), new(driver.Signal), time.Hour), driver.ErrClosed)
		r.d.Close()
		assert.Equal(r, []string{"x", "y"}, heard)
	})
}

func TestAListenerMayEndItsGoroutine(t *testing.T) {
	onEach(t, func(r *rig) {
		heard := make(chan string, 10)
		r.d.Listen(func(e event.Event) {
			if heard <- e.String(); e.String() == "tick 1" {
				runtime.Goexit()
			}
		})
		r.tick(r.start(1), 10*ms)
		var caller sync.WaitGroup
		caller.Go(func() { _ = r.d.BlockUntil(r.Context(), new(driver.Signal), 15*ms) })
		caller.Wait()
		require.ErrorIs(r, r.d.BlockUntil(r.Context(), new(driver.Signal), 25*ms-r.d.Now()), driver.ErrDeadline)
		assert.Len(r, heard, 2)
	})
}

func TestAPanicLeavesNoLockHeld(t *testing.T) {
	onEach(t, func(r *rig) {
		a := r.start(1)
		assert.Panics(r, func() {
			_ = r.d.Do(func(*driver.World) {
				a.timer("survives").Reset(ms)
				panic("in Do")
			})
		})
		r.expect("survives")
	})

	r := &rig{T: t, d: driver.NewManual(driver.Config{})}
	defer r.d.Close()
	var heard []string
	r.d.Listen(func(e event.Event) {
		if heard = append(heard, e.String()); len(heard) == 1 {
			panic("in a listener")
		}
	})
	r.tick(r.start(1), ms)
	assert.PanicsWithValue(t, "in a listener", func() { r.wait(time.Second) })
	r.wait(ms)
	assert.Equal(t, []string{"tick 1", "tick 2"}, heard)
}

func TestPacedFollowsTheWallClockAndJumps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, d: driver.NewPaced(driver.Config{})}
		defer r.d.Close()
		began := time.Now()
		heard := make(chan time.Duration, 10)
		r.d.Listen(func(event.Event) { heard <- time.Since(began) })
		var jumps []time.Duration
		r.d.BeforeJump(func() { r.do(func(w *driver.World) { jumps = append(jumps, w.Now()) }) })

		a := r.start(1)
		r.do(func(*driver.World) {
			a.timer("paced").Reset(time.Second)
			a.timer("jumped").Reset(time.Minute)
			a.timer("paced again").Reset(time.Hour + 3*time.Second)
		})
		time.Sleep(2 * time.Second)
		assert.Equal(t, 2*time.Second, r.d.Now())
		r.wait(time.Hour)
		assert.Equal(t, []time.Duration{2 * time.Second}, jumps)
		assert.Equal(t, []time.Duration{time.Second, 2 * time.Second, 3 * time.Second}, []time.Duration{<-heard, <-heard, <-heard})

		var s driver.Signal
		r.do(func(*driver.World) { node.After(a, 0, s.Fire) })
		assert.True(t, s.Fired(), "Do runs what it made due")
	})
}

// The first process cannot finish its call unless the second is inside one too.
func TestLiveProcessesRunInParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, d: driver.NewLive(t.Context(), driver.Config{})}
		defer r.d.Close()
		a, b := r.start(1), r.start(2)
		meet := make(chan struct{})
		var s driver.Signal
		r.do(func(*driver.World) {
			node.After(a, ms, func() { <-meet; s.Fire() })
			node.After(b, ms, func() { meet <- struct{}{} })
		})
		require.NoError(t, r.d.BlockUntil(t.Context(), &s, time.Second))
	})
}
