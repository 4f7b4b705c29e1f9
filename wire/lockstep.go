package wire

import (
	"cmp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/sim/bubble"
	"github.com/isrsim/isrsim/internal/sim/driver"
)

const (
	// dueFlights is how many messages in a row an answer may wait for and still be due. An acks=all produce needs four.
	dueFlights = 32
	// maxStreak is how many rounds of requests are answered while the bubble's clock stands still. A client
	// that sends the next as soon as it has an answer would otherwise keep every sleeper asleep for ever.
	maxStreak = 256
	// maxLead is how far the cluster runs on for one answer while a mutex stops the bubble's clock. It outlasts a failover.
	maxLead = time.Minute
	// maxRescues is how often in a row it does so before the test is taken to be stuck.
	maxRescues = 400
)

// lockstep runs a server in a synctest bubble. The clients and the cluster take turns: once the clients
// have come to rest it admits their requests, in an order that does not depend on how they raced. Then it
// steps the cluster up to the next answer. So runs repeat.
//
// A client that waits for a mutex stops the bubble's clock. So the cluster does not wait for that
// clock to deliver the messages that are in flight: it runs ahead, as if in a tiny jump.
type lockstep struct {
	s      *Server
	bubble *bubble.Bubble
	watch  *bubble.Watch
	flight time.Duration // the longest that a message takes
	wake   chan struct{}
	flush  chan chan struct{}

	// These are used only while the world is stopped.
	arrived  []arrival
	open     []arrival // admitted, and not known to be answered
	greeted  []*exchange
	links    int
	answered bool // since the last turn
	dueUntil time.Duration

	// The pump's.
	admittedAt      time.Time // by the bubble's clock
	streak, rescues int       // since that last moved
	// looping means that a streak has not ended, and so its answers take their time on the bubble's clock.
	looping bool
}

// arrival is a request, or else the end of a connection.
type arrival struct {
	link    *link
	x       *exchange
	checked bool // nobody waited for a mutex when it was first left to the bubble's clock
}

// newLockstep returns nil outside a bubble.
func newLockstep(s *Server) *lockstep {
	b := bubble.Current()
	if b == nil {
		return nil
	}
	latency := s.engine.Setup().Latency
	return &lockstep{
		s: s, bubble: b, watch: b.Watch(func(why string) { panic("isrsim: " + why) }), flight: latency + latency/10,
		wake: make(chan struct{}, 1), flush: make(chan chan struct{}),
	}
}

func (ls *lockstep) arrive(l *link, x *exchange) {
	ls.arrived = append(ls.arrived, arrival{link: l, x: x})
	ls.ring()
}

func (ls *lockstep) ring() {
	select {
	case ls.wake <- struct{}{}:
	default:
	}
}

// finish hands an answer to its connection. Greetings all look alike, so nothing decides their order. Their answers
// therefore go out together, and the connections are told apart by what they ask next.
func (ls *lockstep) finish(x *exchange) {
	if ls.ring(); x.greets() && x.image != nil {
		ls.greeted = append(ls.greeted, x)
		return
	}
	ls.answered = true
	close(x.finished)
}

// takeIn returns once the clients' requests are in the simulated network.
func (ls *lockstep) takeIn() {
	done := make(chan struct{})
	select {
	case ls.flush <- done:
		<-done
	case <-ls.s.engine.Driver().Done():
	}
}

// pump runs until the cluster closes.
func (ls *lockstep) pump() {
	for ls.rescues <= maxRescues {
		select {
		case <-ls.wake:
		case done := <-ls.flush:
			ls.admit()
			close(done) // what follows waits for the jump to end, since it waits for the bubble to rest
		case <-ls.s.engine.Driver().Done():
			return
		}
		for ls.rescues <= maxRescues && ls.turn() {
			ls.watch.Beat()
		}
	}
	ls.watch.Report()
}

// turn reports whether it did anything that the clients may react to.
func (ls *lockstep) turn() bool {
	admitted := ls.admit()
	return !ls.looping && ls.runAhead(ls.dueUntil, ls.flight) || ls.greet() || admitted || ls.rescue()
}

// admit waits for the clients to rest, sends what they have asked, and reports whether there was anything.
func (ls *lockstep) admit() bool {
	ls.bubble.Settle()
	select {
	case <-ls.wake:
	default:
	}
	if !ls.transmit() {
		return false
	}
	if gap := time.Since(ls.admittedAt); gap > 0 {
		ls.admittedAt, ls.streak, ls.rescues = time.Now(), 0, 0
		ls.looping = ls.looping && gap <= dueFlights*ls.flight
	}
	ls.streak++
	ls.looping = ls.looping || ls.streak > maxStreak
	return true
}

func (ls *lockstep) transmit() (admitted bool) {
	_ = ls.s.do(func(w *driver.World) { // a closed cluster admits nothing
		ls.answered, admitted = false, len(ls.arrived) > 0
		for _, a := range inOrder(ls.arrived) {
			if a.x == nil {
				a.link.hangUp()
				continue
			}
			if a.link.number == 0 && !a.x.greets() {
				ls.links++
				a.link.redial(ls.links)
			}
			a.link.transmit(a.x)
			ls.open, ls.dueUntil = append(ls.open, a), w.Now()+dueFlights*ls.flight
		}
		ls.arrived, ls.open = nil, slices.DeleteFunc(ls.open, arrival.over)
	})
	return admitted
}

// close is called once every connection has ended.
func (ls *lockstep) close() {
	ls.transmit()
	ls.watch.Stop()
}

// over reports whether the client has nothing more to wait for.
func (a arrival) over() bool {
	select {
	case <-cmp.Or(a.x.done, a.x.finished): // a change to the cluster is made after the broker has answered
		return true
	default:
		return a.x.oneWay || a.link.conn == nil
	}
}

func (a arrival) greeting() bool { return a.x.greets() && a.x.image == nil && a.link.conn != nil }

// runAhead steps the cluster up to the next answer, and reports whether there was any step to take.
func (ls *lockstep) runAhead(until, gap time.Duration) bool {
	return ls.s.engine.Driver().RunAhead(driver.Lead{Until: until, Gap: gap, Enough: func() bool {
		return len(ls.open) == 0 || ls.answered || len(ls.greeted) > 0 && !slices.ContainsFunc(ls.open, arrival.greeting)
	}})
}

func (ls *lockstep) greet() (greeted bool) {
	_ = ls.s.do(func(*driver.World) { // a closed cluster has closed its connections
		for _, x := range ls.greeted {
			close(x.finished)
		}
		greeted, ls.greeted = len(ls.greeted) > 0, nil
	})
	return greeted
}

// rescue is the last chance to act before answers are left to the bubble's clock. If a mutex has stopped
// that clock, the cluster runs on alone until one of them comes. If none does, it breaks the newest
// connection that waits, as the client's own timeout would have if it could ring.
func (ls *lockstep) rescue() bool {
	var held []arrival
	unchecked := false
	_ = ls.s.do(func(*driver.World) { // a closed cluster holds nothing
		for i, a := range ls.open {
			if !a.x.polls() {
				held, unchecked = append(held, a), unchecked || !a.checked
				ls.open[i].checked = true
			}
		}
	})
	if !unchecked || !ls.bubble.Locked() {
		return false
	}
	ls.rescues, ls.streak, ls.looping = ls.rescues+1, 0, false
	until := ls.s.Now() + maxLead
	for freed := false; !freed; {
		moved := ls.runAhead(until, maxLead)
		moved = ls.greet() || moved
		moved = ls.admit() || moved
		err := ls.s.do(func(*driver.World) {
			if freed = slices.ContainsFunc(held, arrival.over); !freed && !moved {
				held[len(held)-1].link.Closed(nil)
				freed = true
			}
			for i := range ls.open {
				ls.open[i].checked = false
			}
		})
		freed = freed || err != nil
	}
	return true
}
