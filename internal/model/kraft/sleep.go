package kraft

import (
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// This file holds no rule. It says when a heartbeat or a task would change nothing, so that the driver may skip it.

// noteIdle follows each request of a broker's lifecycle.
func (l *lifecycle) noteIdle() {
	if l.state == running && l.backoff == 0 && !l.urgent {
		l.channel.caller.Repeat(node.Asking{Pause: l.interval(), Timers: [3]node.Timer{l.timer, l.channel.deadline}})
	}
}

// noteIdle follows a heartbeat that has added nothing to the log, and reports whether it only renewed a session.
func (c *controller) noteIdle(conn node.Conn, h *heartbeat) bool {
	b, ok := c.log.image.Broker(conn.Peer())
	if !ok || b.Epoch != h.epoch || b.Fenced || h.wantShutDown {
		return false
	}
	c.sessions[b.ID].heartbeats = conn
	conn.Idle(node.Answering{Patience: c.config.BrokerSessionTimeout, Woke: c.sessionWoke})
	return true
}

// asleep reports whether the session is sure not to expire, until its connection wakes.
func (s *session) asleep() bool { return s.heartbeats != nil && s.heartbeats.Asleep() }

// wake brings a session, which may be nil, up to date.
func (s *session) wake() {
	if s != nil && s.heartbeats != nil {
		s.heartbeats.Wake()
	}
}

// watchSessions has the check of sessions take in one that has woken.
func (c *controller) watchSessions() {
	check := c.tasks[0]
	if c.profile.Has(rule.ControllerPolls) {
		check.timer.Wake()
	} else if d := check.delay(); d < check.due-c.env.Now() {
		check.arm(d)
	}
}

// rest follows a run of a task that found nothing to do. Only the log, or a session's end, can give it work.
func (c *controller) rest(t *task) {
	until := kafka.Never
	if t == c.tasks[0] {
		_, until = c.nextToExpire()
	}
	t.timer.Sleep(t.due-c.env.Now(), until)
}

func (c *controller) wakeTasks() {
	for _, t := range c.tasks {
		t.timer.Wake()
	}
}
