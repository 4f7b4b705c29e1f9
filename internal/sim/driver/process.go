package driver

import (
	"math/rand/v2"
	"slices"

	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/base/ring"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/internal/sim/timeline"
	"github.com/isrsim/isrsim/kafka"
)

// process is one life of a node.
type process struct {
	d       *Driver
	machine *machine
	node    node.Process
	host    *network.Host
	state   State

	// mailbox holds what the process has yet to see. The live driver passes everything
	// through it; the simulated driver only what came during a pause, or behind that.
	mailbox fifo.Queue[input]
	posts   int            // how many of its inputs are posts
	backlog timeline.Alarm // in the simulated driver, takes one input a step
	live    *liveProcess

	sleepingTimers, sleepingConns ring.Ring[dormant]
	wakings                       uint64 // calls of WakeAll
}

// input is a timer, a post, or what arrived on a connection.
type input struct {
	timer   *timer
	post    func()
	conn    *conn
	message node.Message
}

func newProcess(d *Driver, m *machine) *process {
	p := &process{d: d, machine: m, state: Running}
	p.host = d.net.Listen(m.id, p)
	p.backlog.Ringer = timeline.Func(func() {
		if in, ok := p.take(); ok {
			p.notify()
			in.handle()
		}
	})
	if d.live != nil {
		d.live.startProcess(p)
	}
	return p
}

// ready reports whether an input can skip the mailbox.
func (p *process) ready() bool { return p.live == nil && p.state == Running && p.mailbox.Len() == 0 }

// Arrive implements [network.Receiver].
func (p *process) Arrive(end *network.End, m node.Message) {
	c := end.Owner.(*conn)
	if c.p == nil {
		c.p, c.end = p, end
	}
	if p.ready() {
		p.d.delivered++
		if c.receive(m); c.rounds != nil {
			c.rounds.received(c)
		}
	} else {
		p.enqueue(input{conn: c, message: m})
	}
}

func (p *process) post(f func()) {
	if p.state == Running && p.posts == 0 {
		f()
		return
	}
	p.posts++
	p.enqueue(input{post: f})
}

func (p *process) enqueue(in input) {
	if p.state != Down {
		p.mailbox.Push(in)
		p.notify()
	}
}

// notify has the mailbox read, if it can be.
func (p *process) notify() {
	switch {
	case p.state != Running || p.mailbox.Len() == 0:
	case p.live != nil:
		p.live.mail.ring()
	default:
		p.d.clock.Set(&p.backlog, 0)
	}
}

// take returns the next input, passing over those that the process has since cancelled.
func (p *process) take() (input, bool) {
	p.d.lock()
	defer p.d.unlock()
	for p.state == Running && p.mailbox.Len() > 0 {
		in := p.mailbox.Pop()
		switch {
		case in.post != nil:
			p.posts--
			return in, true
		case in.timer != nil && in.timer.overdue:
			in.timer.overdue = false
		case in.timer != nil || in.conn.closed:
			continue
		}
		p.d.delivered++
		return in, true
	}
	return input{}, false
}

func (in input) handle() {
	switch {
	case in.post != nil:
		in.post()
	case in.timer != nil:
		in.timer.fire()
	default:
		in.conn.receive(in.message)
	}
}

func (p *process) pause() {
	p.WakeAll()
	p.state = Paused
	if p.live != nil {
		p.live.resumed = make(chan struct{})
	}
}

func (p *process) resume() {
	var timers, others []input
	for p.mailbox.Len() > 0 {
		if in := p.mailbox.Pop(); in.timer != nil {
			timers = append(timers, in)
		} else {
			others = append(others, in)
		}
	}
	p.shuffleClients(others)
	first, second := timers, others
	if p.machine.coin.Uint64()&1 == 0 {
		first, second = others, timers
	}
	for _, in := range slices.Concat(first, second) {
		p.mailbox.Push(in)
	}
	p.state = Running
	p.notify()
	if p.live != nil {
		close(p.live.resumed)
	}
}

// shuffleClients reorders what clients have sent during a pause, since each socket has its own
// buffer and nothing tells which filled first. A connection keeps its order, and all else its place.
func (p *process) shuffleClients(inputs []input) {
	var places []int
	var turns []*conn
	waiting := map[*conn][]input{}
	for i, in := range inputs {
		if in.conn != nil && in.conn.Peer() == kafka.Clients {
			places, turns, waiting[in.conn] = append(places, i), append(turns, in.conn), append(waiting[in.conn], in)
		}
	}
	if len(waiting) < 2 {
		return
	}
	rand.New(p.machine.coin).Shuffle(len(turns), func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })
	for i, c := range turns {
		inputs[places[i]], waiting[c] = waiting[c][0], waiting[c][1:]
	}
}
