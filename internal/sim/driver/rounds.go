package driver

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/ring"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/internal/sim/timeline"
)

const notIdle = "isrsim has a bug: a connection that slept was not woken before its idle rounds changed"

// rounds is a connection's idle requests and answers: see [node.Polling].
//
// While it sleeps, the alarms of its two pipes and of both ends' timers are held out of the
// queue. Its past is made up only when somebody needs it. All but the last few rounds are
// then skipped, by moving those alarms. The rest are replayed by the nodes' own code, which
// leaves both ends, in whatever part of a round, just as the plain run would have.
type rounds struct {
	asker, answerer *conn
	stage           stage
	asleep          bool

	asking    node.Asking
	answering node.Answering
	// offeredAfter and agreedAfter are the wakings of each end's process when it spoke.
	offeredAfter, agreedAfter uint64
	agreedAt                  time.Duration

	timers []*timer
	alarms []*timeline.Alarm // of the timers and the pipes
	places [2]ring.Ring[dormant]
}

// stage is how many ends have called the present round idle.
type stage uint8

const (
	busy stage = iota
	offered
	agreed
)

// replayedRounds is how many are run after a skip. The first may hold times of an earlier one.
const replayedRounds = 2

// Repeat implements [node.Polling].
func (c *conn) Repeat(asking node.Asking) {
	if c.p.d.sleepless {
		return
	}
	if c.rounds == nil {
		far := c.end.Other().Owner.(*conn)
		if far.handler == nil {
			return // it may never be accepted
		}
		c.rounds = &rounds{asker: c, answerer: far}
		far.rounds = c.rounds
	}
	r := c.rounds
	if r.stage = offered; !r.asleep {
		r.asking, r.offeredAfter = asking, c.p.wakings
	}
}

// Idle implements [node.Polling].
func (c *conn) Idle(answering node.Answering) {
	r := c.rounds
	if r == nil || r.stage != offered {
		return
	}
	if r.asleep {
		r.stage = agreed
		return
	}
	if r.answering = answering; r.steady() {
		r.stage, r.agreedAfter, r.agreedAt = agreed, c.p.wakings, c.p.Now()
	}
}

// steady reports, as a request has been handled, whether no timeout can end this round or any like it.
func (r *rounds) steady() bool {
	d, hold := r.asker.p.d, r.answering.Hold
	_, flight := d.net.Flight()
	answers := 0
	if hold == 0 {
		answers = 1
	}
	trip := timeline.Add(hold, 2*flight)
	for _, t := range r.asking.Timers {
		if t != nil && t.(*timer).alarm.Due()-d.clock.Now() <= trip {
			return false
		}
	}
	period := r.period()
	return r.asker.end.InFlight() == 0 && r.answerer.end.InFlight() == answers &&
		period > 0 && timeline.Add(period, flight) < r.answering.Patience
}

// period returns the mean length of a round.
func (r *rounds) period() time.Duration {
	if r.asking.Every > 0 {
		return r.asking.Every
	}
	flight, _ := r.asker.p.d.net.Flight()
	return timeline.Add(timeline.Add(2*flight, r.answering.Hold), r.asking.Pause)
}

// sending comes before each message.
func (r *rounds) sending(from *conn) {
	if from.Wake(); from == r.asker {
		r.stage = busy
	}
}

// received follows each message. Without latency, the answer is due at once and sleep has to wait for it.
func (r *rounds) received(by *conn) {
	switch {
	case r.asleep && by == r.answerer && r.stage != agreed:
		panic(notIdle)
	case r.asleep || r.stage != agreed:
	case !r.undisturbed():
		r.stage = busy
	case !r.answerer.end.Alarm().Imminent():
		r.sleep()
	}
}

func (r *rounds) undisturbed() bool {
	a, b := r.asker, r.answerer
	return r.agreedAt == a.p.Now() && r.offeredAfter == a.p.wakings && r.agreedAfter == b.p.wakings &&
		a.p.ready() && b.p.ready() && a.end.Sound() && b.end.Sound()
}

func (r *rounds) sleep() {
	r.timers = r.timers[:0]
	r.alarms = append(slices.Grow(r.alarms[:0], 4), r.asker.end.Alarm(), r.answerer.end.Alarm())
	for _, t := range [...]node.Timer{r.asking.Timers[0], r.asking.Timers[1], r.asking.Timers[2], r.answering.Timer} {
		if t, ok := t.(*timer); ok {
			t.asleep = r
			r.timers, r.alarms = append(r.timers, t), append(r.alarms, &t.alarm)
		}
	}
	for _, a := range r.alarms {
		r.asker.p.d.clock.Hold(a)
	}
	r.asleep = true
	r.asker.p.sleepingConns.Add(&r.places[0], r)
	r.answerer.p.sleepingConns.Add(&r.places[1], r)
}

// Asleep implements [node.Polling].
func (c *conn) Asleep() bool { return c.rounds != nil && c.rounds.asleep }

// CatchUp implements [node.Polling].
func (c *conn) CatchUp() {
	if c.Asleep() && !c.p.d.replaying {
		c.rounds.catchUp()
	}
}

func (r *rounds) catchUp() {
	d := r.asker.p.d
	first := timeline.First(r.alarms)
	if first == nil || first.Due() > d.clock.Now() {
		return
	}
	if count := int64((d.clock.Now()-first.Due())/r.period()) - replayedRounds; count > 0 {
		r.skip(count)
	}
	delivered := d.delivered
	d.replaying = true
	d.clock.Replay(r.alarms)
	d.replaying, d.delivered = false, delivered
}

func (r *rounds) skip(count int64) {
	flights := r.asker.end.Skip(count) + r.answerer.end.Skip(count)
	length := time.Duration(count) * r.asking.Every
	if length == 0 {
		length = flights + time.Duration(count)*(r.answering.Hold+r.asking.Pause)
	}
	r.asker.end.Postpone(length)
	r.answerer.end.Postpone(length)
	for _, a := range r.alarms {
		a.Postpone(length)
	}
}

// Wake implements [node.Polling]. An offer is not the answerer's to take back.
func (c *conn) Wake() {
	if r := c.rounds; r != nil && (r.asleep || r.stage == agreed || c == r.asker) {
		r.wake()
	}
}

func (r *rounds) wake() {
	d := r.asker.p.d
	if d.replaying {
		return
	}
	if !r.asleep {
		r.stage = busy
		return
	}
	r.catchUp()
	r.stage, r.asleep = busy, false
	r.places[0].Leave()
	r.places[1].Leave()
	for _, t := range r.timers {
		t.asleep = nil
	}
	for _, a := range r.alarms {
		d.clock.Release(a)
	}
	if r.answering.Woke != nil {
		r.answering.Woke()
	}
}
