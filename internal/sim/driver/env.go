package driver

import (
	"math/rand/v2"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/internal/sim/timeline"
	"github.com/isrsim/isrsim/kafka"
)

// A process is its node's [node.Env].

func (p *process) ID() kafka.BrokerID { return p.machine.id }
func (p *process) Rand() *rand.Rand   { return p.machine.random }
func (p *process) Now() time.Duration { return p.d.now() }
func (p *process) Emit(e event.Event) { p.d.emit(e) }

func (p *process) Stir() {
	p.d.lock()
	defer p.d.unlock()
	if p.d.emitted++; p.d.live != nil {
		p.d.live.ringWatchers()
	}
}

func (p *process) NewTimer(fire func()) node.Timer {
	t := &timer{}
	t.init(p, fire)
	return t
}

func (p *process) Dial(to kafka.BrokerID, h node.Handler) node.Conn {
	return p.dial(to, h)
}

func (p *process) dial(to kafka.BrokerID, h node.Handler) *conn {
	p.d.lock()
	defer p.d.unlock()
	both := p.d.newPair()
	both.ends[0].Owner, both.ends[1].Owner = &both.near, &both.far
	both.near = conn{p: p, end: p.host.Dial(to, &both.ends), handler: h, pair: both}
	return &both.near
}

// pair is both ends of a connection, in one piece of memory.
type pair struct {
	near conn
	ends [2]network.End
	far  conn
}

func (d *Driver) newPair() *pair {
	last := len(d.spare) - 1
	if last < 0 {
		return new(pair)
	}
	both := d.spare[last]
	d.spare, *both = d.spare[:last], pair{}
	return both
}

func (p *process) Go(peer kafka.BrokerID, w node.Worker) node.Thread {
	if p.d.live != nil {
		return p.d.live.startThread(p, peer, w)
	}
	return startSteppedThread(p, peer, w)
}

func (p *process) Exit() {
	if p.state == Down {
		return
	}
	p.WakeAll()
	p.d.lock()
	defer p.d.unlock()
	p.state = Down
	p.mailbox.Clear()
	p.host.Close()
	if p.d.live != nil {
		p.live.cancel()
	}
}

type timer struct {
	p       *process
	fire    func()
	alarm   timeline.Alarm
	overdue bool // it has rung, and waits in the mailbox
	// asleep is what the timer sleeps in, or nil: a connection's rounds, or its own ticks.
	asleep dormant
	ticks  *ticks // nil until it first sleeps alone
}

func (t *timer) init(p *process, fire func()) {
	t.p, t.fire, t.alarm.Ringer = p, fire, t
	p.d.lock()
	p.d.clock.Rank(&t.alarm)
	p.d.unlock()
}

func (t *timer) Reset(after time.Duration) {
	t.Wake()
	d := t.p.d
	d.lock()
	t.overdue = false
	if t.p.state != Down {
		d.clock.Set(&t.alarm, timeline.Add(d.clock.Now(), after))
	}
	d.unlock()
}

func (t *timer) Stop() {
	t.Wake()
	t.p.d.lock()
	t.overdue = false
	t.alarm.Stop()
	t.p.d.unlock()
}

// Ring implements [timeline.Ringer].
func (t *timer) Ring() {
	if t.asleep != nil && !t.p.d.replaying {
		t.Stop() // its sleep has run out
	}
	if p := t.p; p.ready() {
		p.d.delivered++
		t.fire()
	} else {
		t.overdue = true
		p.enqueue(input{timer: t})
	}
}

type conn struct {
	p       *process
	end     *network.End
	handler node.Handler // nil until accepted
	closed  bool         // as far as the process knows
	rounds  *rounds      // shared with the other end, and nil until a request is first repeated
	pair    *pair        // nil at the far end
}

func (c *conn) Peer() kafka.BrokerID { return c.end.Peer() }

func (c *conn) Send(m node.Message) {
	if c.rounds != nil {
		c.rounds.sending(c)
	}
	c.p.d.lock()
	c.end.Send(m)
	c.p.d.unlock()
}

func (c *conn) Close() {
	c.Wake()
	c.p.d.lock()
	c.closed = true
	c.end.Close()
	c.p.d.unlock()
}

// Release keeps the memory if nobody else can know of it: neither the peer, nor the network, nor the mailbox.
// Most connections are such, since a node dials again and again while its peer is down or cut off.
func (c *conn) Release() {
	if c.Close(); c.p.ready() && c.end.Traceless() {
		c.p.d.spare = append(c.p.d.spare, c.pair)
	}
}

// receive hands the process a message, or for nil the news that the peer has closed.
func (c *conn) receive(m node.Message) {
	switch {
	case m == nil:
		if c.closed = true; c.handler != nil {
			c.handler.Closed(c)
		}
	case c.handler != nil || c.accept():
		c.handler.Receive(c, m)
	}
}

func (c *conn) accept() bool {
	p := c.p
	if p.node != nil {
		c.handler = p.node.Accept(c)
	}
	if c.handler == nil {
		p.d.lock()
		c.closed = true
		c.end.Refuse()
		p.d.unlock()
	}
	return !c.closed && p.state != Down
}
