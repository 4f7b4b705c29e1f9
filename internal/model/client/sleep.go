package client

import (
	"slices"

	"github.com/isrsim/isrsim/internal/sim/node"
)

// This file holds no rule. It says when a consumer's fetch would change nothing, so that the driver may skip it.

// idle reports whether an empty answer would make the consumer do nothing but send the same fetch again.
// Heartbeats and commits have a connection of their own, and their answers make the consumer poll.
func (c *Consumer) idle() bool {
	s, now := &c.commits, c.env.Now()
	return c.settled() && c.running && !c.stale && c.workLen == 0 && !c.job.waiting() && len(c.unplaced) == 0 &&
		s.unsent == nil && !s.due && s.awaited == nil && c.config.FetchMaxWait >= node.MinRetry &&
		!slices.ContainsFunc(c.partitions, func(in *inbox) bool { return !in.busy || !in.replica.steady(now) })
}

// settled reports whether a poll has nothing to do for the consumer's group.
func (c *Consumer) settled() bool {
	known := c.coordinator.conn != nil && !c.coordinator.paused
	switch m := c.group.(type) {
	case *classicMember:
		return known && m.state == stable && !m.rejoin && !m.assigned && !m.beatDue
	case *epochMember:
		return known && !m.out && m.target == nil && !m.beatDue
	}
	return c.config.Member == ""
}

// noteIdle ends each poll, with the fetches that it has sent.
func (c *Consumer) noteIdle(sent []*fetchRequest) {
	if !c.idle() {
		c.wakePeers()
		return
	}
	for _, r := range sent {
		r.repeat()
	}
}

func (r *fetchRequest) repeat() {
	if p := r.peer; p.waiting.Len() == 1 {
		p.conn.Repeat(node.Asking{Timers: [3]node.Timer{p.timer}})
	}
}

// replayed sends an idle fetch again if its connection sleeps. The consumer may have changed since, and has no part in that.
func (r *fetchRequest) replayed() bool {
	p := r.peer
	if p.conn == nil || !p.conn.Asleep() {
		return false
	}
	r.sentAt = r.consumer.env.Now()
	p.call(&r.message, r.consumer.requestTimeout, r)
	r.repeat()
	return true
}

// wakePeers must follow whatever ends [Consumer.idle] without a poll.
func (r *router) wakePeers() {
	for _, p := range r.dialled {
		if p.fetching && p.conn != nil {
			p.conn.Wake()
		}
	}
}
