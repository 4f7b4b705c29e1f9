package client

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// process is the environment of one application among the many in the clients' node. It can be
// paused alone: its timers and messages then wait, while its peers go on without it.
type process struct {
	node.Env
	paused   bool
	since    time.Duration // of the pause
	overdue  []node.Timer
	received []func()
}

func (p *process) NewTimer(fire func()) (timer node.Timer) {
	timer = p.Env.NewTimer(func() {
		if p.paused {
			p.overdue = append(p.overdue, timer)
			return
		}
		fire()
	})
	return timer
}

// resume delivers what has arrived before it rings any timer, as Kafka's clients read their sockets before they look for timeouts.
func (p *process) resume() {
	overdue, received := p.overdue, p.received
	p.paused, p.overdue, p.received = false, nil, nil
	for _, timer := range overdue {
		timer.Reset(0)
	}
	for _, deliver := range received {
		deliver()
	}
}

// holds keeps something that has arrived on a connection until the process resumes, if it is paused.
func (c *connection) holds(deliver func(*connection)) bool {
	p, ok := c.env.(*process)
	if !ok || !p.paused {
		return false
	}
	closes := c.closes
	p.received = append(p.received, func() {
		if c.closes == closes {
			deliver(c)
		}
	})
	return true
}

// Pause stops the consumer's whole process, heartbeats and all.
func (c *Consumer) Pause() {
	c.wakePeers()
	c.host.paused, c.host.since = true, c.env.Now()
	c.env.Emit(&event.ConsumerPaused{Consumer: c.config.Group, Member: c.config.Member})
}

// Resume lets a paused process go on, with no idea of what it has missed.
func (c *Consumer) Resume() {
	c.env.Emit(&event.ConsumerPaused{Consumer: c.config.Group, Member: c.config.Member, Resumed: true})
	c.host.resume()
	// After a whole session without an answer it blames the coordinator. While it looks for another, it reads on from what it had.
	if m, classic := c.group.(*classicMember); classic && m.state == stable && c.env.Now()-c.host.since > c.config.SessionTimeout-m.interval() {
		c.coordinator.lose(kafka.ErrRequestTimedOut)
	}
}

// Paused reports whether the process is paused.
func (c *Consumer) Paused() bool { return c.host.paused }
