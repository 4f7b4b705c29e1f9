package driver_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const (
	ms      = time.Millisecond
	latency = ms
)

var drivers = []struct {
	name string
	open func(testing.TB, driver.Config) *driver.Driver
}{
	{"manual", func(_ testing.TB, cfg driver.Config) *driver.Driver { return driver.NewManual(cfg) }},
	{"paced", func(_ testing.TB, cfg driver.Config) *driver.Driver { return driver.NewPaced(cfg) }},
	{"live", func(t testing.TB, cfg driver.Config) *driver.Driver { return driver.NewLive(t.Context(), cfg) }},
}

// note is the tests' only event.
type note struct {
	event.At
	text string
}

func (n *note) String() string { return n.text }

func say(text string) *note { return &note{text: text} }

// rig is a driver and the events that it has emitted.
type rig struct {
	*testing.T
	d     *driver.Driver
	notes []note
}

// onEach runs a test on every driver, inside a bubble that fails if a goroutine is left over.
func onEach(t *testing.T, test func(r *rig)) {
	onEachWith(t, driver.Config{Seed: 1, Latency: latency}, test)
}

func onEachWith(t *testing.T, cfg driver.Config, test func(r *rig)) {
	for _, kind := range drivers {
		t.Run(kind.name, func(t *testing.T) { inBubble(t, kind.open, cfg, test) })
	}
}

func inBubble(t *testing.T, open func(testing.TB, driver.Config) *driver.Driver, cfg driver.Config, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t}
		cfg.Observe = func(e event.Event) { r.notes = append(r.notes, *e.(*note)) }
		r.d = open(t, cfg)
		defer r.d.Close()
		test(r)
	})
}

func (r *rig) do(f func(*driver.World)) {
	r.Helper()
	require.NoError(r, r.d.Do(f))
}

func (r *rig) wait(d time.Duration) {
	r.Helper()
	require.NoError(r, r.d.Wait(r.Context(), d))
}

// take returns the events since it was last called.
func (r *rig) take() (notes []note) {
	r.do(func(*driver.World) { notes, r.notes = r.notes, nil })
	return notes
}

func texts(notes []note) (all []string) {
	for _, n := range notes {
		all = append(all, n.text)
	}
	return all
}

// expect lets a second pass, and checks what happened since the last check.
func (r *rig) expect(want ...string) []note {
	r.Helper()
	r.wait(time.Second)
	notes := r.take()
	require.Equal(r, want, texts(notes))
	return notes
}

// peer is a process that says what reaches it.
type peer struct {
	node.Env
	echo, refuse bool
}

func (r *rig) start(id kafka.BrokerID) *peer {
	p := &peer{}
	r.do(func(w *driver.World) {
		w.Start(id, func(env node.Env) node.Process {
			p.Env = env
			return p
		})
	})
	return p
}

// startEcho starts node 2, which sends back what it gets.
func (r *rig) startEcho() *peer {
	p := r.start(2)
	r.do(func(*driver.World) { p.echo = true })
	return p
}

// send opens a connection with some messages.
func (r *rig) send(from *peer, to kafka.BrokerID, messages ...string) (c node.Conn) {
	r.do(func(*driver.World) {
		c = from.Dial(to, listenOnly{from})
		for _, m := range messages {
			c.Send(m)
		}
	})
	return c
}

func (p *peer) say(format string, args ...any) { p.Emit(say(fmt.Sprintf(format, args...))) }

func (p *peer) timer(text string) node.Timer { return p.NewTimer(func() { p.Emit(say(text)) }) }

func (p *peer) Accept(node.Conn) node.Handler {
	if p.refuse {
		return nil
	}
	return p
}

func (p *peer) Receive(c node.Conn, m node.Message) {
	listenOnly{p}.Receive(c, m)
	if p.echo {
		c.Send(m)
	}
}

func (p *peer) Closed(c node.Conn) { p.say("%v lost %v", p.ID(), c.Peer()) }

type listenOnly struct{ *peer }

func (l listenOnly) Receive(_ node.Conn, m node.Message) { l.say("%v got %v", l.ID(), m) }

// tick has a process emit an event at an interval, for ever.
func (r *rig) tick(p *peer, interval time.Duration) {
	r.do(func(*driver.World) {
		n := 0
		node.Every(p, interval, func() time.Duration { return interval }, func() {
			n++
			p.say("tick %d", n)
		})
	})
}

// background runs a call on another goroutine.
func background(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	return result
}
