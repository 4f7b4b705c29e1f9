package broker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// This file holds no rule. It says when a fetch or a periodic task would change nothing, so that the driver may skip it.

// noteIdle follows the building of each fetch. rebuilt is false if no partition was looked at for it.
func (f *fetcher) noteIdle(request *followerFetch, rebuilt bool) {
	if !rebuilt && request.incremental && len(f.delayed) == 0 && f.b.config.ReplicaFetchWaitMax >= node.MinRetry {
		f.thread.Repeat()
	}
}

// noteIdle follows the parking of each fetch. A throttle counts even empty answers, so under one there is no idle fetch.
func (s *session) noteIdle() {
	if b := s.c.b; len(s.active) == 0 && !b.leaderQuota.limited() {
		s.c.conn.Idle(node.Answering{Hold: s.request.maxWait, Patience: b.host.MaxLag, Timer: s.c.timer, Woke: b.tasks.woke})
	}
}

// noteIdle follows the parking of a consumer's fetch. While that sleeps it stays on its partitions' lists and
// reads nothing, since they may have changed by the time that it is replayed. It keeps the empty answer that it has.
// One that may yet be sent to a follower stays awake, since that depends on the followers' fetches.
func (f *consumerFetch) noteIdle() {
	if f.request.Size() > 0 || f.c.strike != nil {
		return
	}
	if !f.c.conn.Asleep() && slices.ContainsFunc(f.watching, func(w watched) bool { return f.mayRedirect(w.p) }) {
		return
	}
	if f.woke == nil {
		f.woke = func() {
			if f.request == nil {
				f.unwatch()
			}
		}
	}
	f.c.conn.Idle(node.Answering{Hold: f.request.MaxWait, Patience: kafka.Never, Timer: f.c.timer, Woke: f.woke})
}

// wakeConsumers goes backwards, because a fetch that wakes between two rounds leaves the list.
func (p *partition) wakeConsumers() {
	for i := len(p.consumers) - 1; i >= 0; i-- {
		p.consumers[i].c.conn.Wake()
	}
}

// catchUp must come before reading the times of a leader's followers.
func (p *partition) catchUp() {
	for _, sp := range p.sessions {
		sp.session.c.conn.CatchUp()
	}
}

// catchUp must come before counting the parked fetches.
func (b *Broker) catchUp() {
	for _, c := range b.connections {
		c.conn.CatchUp()
	}
}

// cannotLag reports whether every follower in the ISR is sure to fetch in time, until its connection wakes.
// A session sleeps only with all its partitions quiet, and their followers are in the ISR.
func (p *partition) cannotLag() bool {
	if !p.IsLeader() {
		return true
	}
	followers := len(p.Tracker().Committed()) - 1
	for _, sp := range p.sessions {
		if !sp.active && sp.session.c.conn.Asleep() {
			followers--
		}
	}
	return followers == 0
}

// schedule runs a periodic task, which returns a time before which it will have nothing to do, unless [tasks.wake] is called.
func (b *Broker) schedule(first time.Duration, interval func() time.Duration, task func() (idleUntil time.Duration)) {
	var timer node.Timer
	timer = node.Every(b.env, first, interval, func() {
		if until := task(); until > b.env.Now() {
			b.tasks.asleep = true
			timer.Sleep(max(interval(), node.MinRetry), until)
		}
	})
	b.tasks.timers = append(b.tasks.timers, timer)
}

// wake must follow whatever may give a task something to do.
func (t *tasks) wake() {
	if t.asleep {
		t.asleep = false
		for _, timer := range t.timers {
			timer.Wake()
		}
	}
}
