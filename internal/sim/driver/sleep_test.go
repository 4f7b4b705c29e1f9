package driver_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

// pollCase is two nodes, of which the first polls the second. Its times are a few milliseconds, so ties and near misses are common.
type pollCase struct {
	Latency, Hold, Pause, Every, Timeout, Patience, Tick time.Duration
	Steps                                                []pollStep
}

type pollStep struct {
	Do   string
	Node kafka.BrokerID
	Wait time.Duration
}

// poller asks for ever, and says when it hears news or gives up.
type poller struct {
	peer
	pollCase
	conn          node.Conn
	next, timeout node.Timer
	answeredAt    time.Duration
}

func (p *poller) ask() {
	if p.conn == nil {
		p.conn = p.Dial(2, p)
	}
	p.conn.Send("")
	if p.timeout.Reset(p.Timeout); p.Every > 0 {
		p.next.Reset(p.Every)
	}
	p.conn.Repeat(node.Asking{Pause: p.Pause, Every: p.Every, Timers: [3]node.Timer{p.next, p.timeout}})
}

func (p *poller) Receive(_ node.Conn, m node.Message) {
	if m != "" {
		p.say("heard %v", m)
	}
	p.answeredAt = p.Now()
	if p.timeout.Stop(); p.Every == 0 {
		p.next.Reset(p.Pause)
	}
}

func (p *poller) Closed(node.Conn) {
	p.say("gave up")
	p.conn.Close()
	p.conn = nil
	p.timeout.Stop()
	p.next.Reset(7 * ms)
}

// polled holds each request, and has a periodic task that turns work into news.
type polled struct {
	peer
	pollCase
	conn                node.Conn
	hold, silence, task node.Timer
	askedAt             time.Duration
	work                bool
	news                string
}

func (p *polled) Accept(node.Conn) node.Handler { return p }

func (p *polled) Receive(c node.Conn, _ node.Message) {
	if p.conn != nil && p.conn != c {
		p.conn.Close()
	}
	p.conn, p.askedAt = c, p.Now()
	idle := node.Answering{Hold: p.Hold, Patience: p.Patience, Timer: p.hold}
	switch {
	case p.news != "":
		p.answer()
		return
	case p.Hold == 0:
		p.answer()
		p.silence.Reset(p.Patience)
		idle.Timer = p.silence
	default:
		p.hold.Reset(p.Hold)
	}
	c.Idle(idle)
}

func (p *polled) answer() {
	p.conn.Send(p.news)
	p.news = ""
}

func (p *polled) tick() {
	if !p.work {
		p.task.Sleep(p.Tick, kafka.Never)
		return
	}
	if p.say("worked"); p.conn != nil {
		p.conn.Wake()
	}
	p.work, p.news = false, "news"
}

func (c pollCase) play(t *rapid.T, sleepless bool) (seen []string, steps int64) {
	d := driver.NewManual(driver.Config{Latency: c.Latency, Sleepless: sleepless, Observe: func(e event.Event) {
		seen = append(seen, fmt.Sprint(e.Stamp().Time, e))
	}})
	defer d.Close()
	a, b := &poller{pollCase: c}, &polled{pollCase: c}
	var errand node.Timer // made between the others, so that it ties both ways
	require.NoError(t, d.Do(func(w *driver.World) {
		w.Start(2, func(env node.Env) node.Process {
			b.Env, b.hold = env, env.NewTimer(b.answer)
			errand = env.NewTimer(func() {
				b.task.Wake()
				b.work = true
			})
			b.silence, b.task = b.timer("silence"), node.Every(env, c.Tick, func() time.Duration { return c.Tick }, b.tick)
			return b
		})
		w.Start(1, func(env node.Env) node.Process {
			a.Env, a.next, a.timeout = env, env.NewTimer(a.ask), env.NewTimer(func() { a.Closed(nil) })
			a.ask()
			return a
		})
	}))
	for _, step := range c.Steps {
		require.NoError(t, d.Wait(t.Context(), step.Wait))
		require.NoError(t, d.Do(func(w *driver.World) {
			switch step.Do {
			case "work":
				errand.Reset(step.Wait % (9 * ms))
			case "pause":
				w.Pause(step.Node)
			case "cut":
				w.Cut(step.Node)
			case "delay":
				w.Link(step.Node, nil, network.Fault{Delay: 2 * ms, OneWay: true})
			case "mend":
				w.Heal()
				w.Resume(1)
				w.Resume(2)
			case "look":
				if b.conn != nil {
					b.conn.CatchUp()
				}
				seen = append(seen, fmt.Sprint(a.answeredAt, b.askedAt))
			}
			steps = w.Delivered()
		}))
	}
	return seen, steps
}

func TestSleepingPollsAndTasksWakeWhereTheyWouldHaveBeen(t *testing.T) {
	var all, taken int64
	rapid.Check(t, func(t *rapid.T) {
		millis := func(name string, from, to int) time.Duration {
			return time.Duration(rapid.IntRange(from, to).Draw(t, name)) * ms
		}
		c := pollCase{Latency: millis("latency", 0, 1), Hold: millis("hold", 0, 4), Tick: millis("tick", 1, 4)}
		// A margin is either ample, or within the jitter.
		margin := rapid.SampledFrom([]time.Duration{20 * ms, ms / 7, 3 * ms})
		trip := c.Hold + 2*c.Latency
		if c.Timeout = trip + margin.Draw(t, "timeout"); c.Hold == 0 && rapid.Bool().Draw(t, "every") {
			c.Every = millis("every", 2, 5)
		} else {
			c.Pause = max(millis("pause", 0, 3), ms-c.Hold)
		}
		c.Patience = max(c.Every, trip+c.Pause) + margin.Draw(t, "patience")
		for range 30 {
			c.Steps = append(c.Steps, pollStep{
				Do:   rapid.SampledFrom([]string{"work", "look", "mend", "pause", "work", "mend", "cut", "delay", "mend"}).Draw(t, "do"),
				Node: rapid.SampledFrom([]kafka.BrokerID{2, 1}).Draw(t, "node"), Wait: millis("wait", 0, 200),
			})
		}
		want, allSteps := c.play(t, true)
		got, steps := c.play(t, false)
		require.Equal(t, want, got)
		all, taken = all+allSteps, taken+steps
	})
	assert.Less(t, taken, all*2/3, "too little was skipped")
}
