package explore

import (
	"context"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// lookout watches a run for the occasions that a survey found rare.
type lookout struct {
	stops int // at how many to aim
	armed bool
	// halt ends the wait that is running, and is nil between waits.
	halt   func()
	seen   []occasion // in the present step
	sought *occasion
	// news has the kinds of this run that the survey never reached.
	news map[kind]bool
}

// steeredBy has the generator stop at rare occasions to strike, and play on while it reaches new ones. A nil survey does neither.
func (g *Generator) steeredBy(s *survey) *Generator {
	if s == nil {
		return g
	}
	l, occasions := &g.lookout, newOccasions(g.run)
	l.stops, l.news = pick(g.source, 0, 3, 8, 20), map[kind]bool{}
	var cue func()
	g.run.engine().Inspect(func() { cue = g.run.engine().World().Cue(func() { g.consider(s) }) })
	g.run.tap(func(e event.Event) {
		o := occasions.of(e)
		if o.step == "" {
			return
		}
		if s.times[o.kind] == 0 {
			l.news[o.kind] = true
		}
		if l.halt != nil && l.sought == nil {
			if l.seen = append(l.seen, o); len(l.seen) == 1 {
				cue()
			}
		}
	})
	return g
}

// consider decides, after a step, whether to stop at one of its occasions.
func (g *Generator) consider(s *survey) {
	l := &g.lookout
	for _, o := range l.seen {
		if o.step == storeStep && !g.pressed && len(g.weaklings(o.partition)) > 0 || g.source.Choose(1000) < s.odds(o.kind, l.stops) {
			l.sought = new(o)
			l.halt()
			break
		}
	}
	l.seen = l.seen[:0]
}

// pass runs a command that waits, and reports whether it had its effect. Once in a move, an ambush may come between.
func (g *Generator) pass(wait script.Command) bool {
	l := &g.lookout
	if !l.armed || l.stops == 0 {
		return g.run.Do(wait)
	}
	ctx, halt := context.WithCancel(g.run.ctx)
	defer halt()
	l.halt = halt
	done := g.run.doUnless(ctx, wait)
	sought := l.sought
	if l.halt, l.sought = nil, nil; sought == nil {
		return done
	}
	l.armed = false
	partition := g.partition
	g.ambush(*sought)
	g.partition = partition
	_, awaits := wait.(*script.WaitUntil)
	return done || awaits && g.run.Do(wait)
}

// waylay is an ambush at no particular occasion, of a follower and its leader.
func (g *Generator) waylay() {
	state := g.state()
	pair := []kafka.BrokerID{g.oneOf(brokers.Without(state.Replicas, state.Leader)), state.Leader}
	first := g.source.Choose(2)
	g.ambush(occasion{partition: g.partition, actor: pair[first], peer: pair[1-first]})
}

// ambush holds up messages that are under way, changes the world, and then lets them arrive one link at a time.
func (g *Generator) ambush(o occasion) {
	if slices.Contains(g.all, o.partition) {
		g.partition = o.partition
	}
	g.pressAdvantage()
	releases := g.holdAround(o)
	for range pick(g.source, 1, 2, 3) {
		g.upset(o)
		g.beat()
	}
	for len(releases) > 0 {
		at := g.source.Choose(len(releases))
		releases[at]()
		releases = slices.Delete(releases, at, at+1)
		if len(g.state().ISR) > 0 {
			g.awaitOtherISR(pick(g.source, time.Second, 10*time.Millisecond, 3*time.Second))
		}
		g.pressAdvantage()
	}
}

// holdAround holds up some of the ways to and from an occasion's actor, and returns what frees each.
func (g *Generator) holdAround(o occasion) (releases []func()) {
	store := g.controller()
	for _, way := range [][2]kafka.BrokerID{{o.actor, store}, {o.actor, o.peer}, {o.peer, o.actor}, {store, o.actor}} {
		from, to := way[0], []kafka.BrokerID{way[1]}
		if from == way[1] || slices.Contains(way[:], kafka.NoBroker) || g.faults[Link] == 0 || !chance(g.source, 40) {
			continue
		}
		// Unlike a cut, a delay outlives the sender.
		if g.run.Do(&script.Link{Broker: from, To: to, Delay: pick(g.source, time.Minute, time.Minute, 5*time.Second), OneWay: true}) {
			releases = append(releases, func() {
				g.mendLinks(func(id kafka.BrokerID, others []kafka.BrokerID) bool { return id == from && slices.Equal(others, to) })
			})
		}
	}
	// While the store is down, requests to it can wait for long, and nobody is fenced.
	if g.faults[Quorum] > 0 && chance(g.source, 15) && g.run.Do(&script.Fault{Kind: event.Crash, Broker: kafka.Quorum}) {
		releases = append(releases, func() {
			g.idle()
			g.run.reviveQuorum()
		})
	}
	return releases
}

// upset does one thing, mostly to those who have a part in an occasion.
func (g *Generator) upset(o occasion) {
	state := g.state()
	victim := g.oneOf(pick(g.source, []kafka.BrokerID{o.peer}, []kafka.BrokerID{o.actor}, brokers.Without(state.Replicas, o.actor)))
	switch g.source.Choose(10) {
	case 0, 1:
		g.write()
	case 2, 3, 4:
		g.replace(victim)
	case 5:
		g.disable(victim)
	case 6:
		if state.Leader != kafka.NoBroker && g.depose(state) {
			g.awaitOtherLeader(state.Leader)
		}
	case 7:
		g.mend(g.oneOf(brokers.Without(state.Replicas, o.actor, o.peer)))
	default:
		g.upsetClients()
	}
}

// replace gives a broker a new process at once, while the others still count on the last. It may keep that from catching up.
// Mostly the last stops cleanly, because after a crash the next must wait out a session, which few messages outlast.
func (g *Generator) replace(id kafka.BrokerID) {
	if g.run.space.has(Stop) && chance(g.source, 60) && g.mayStop(id) && g.run.Do(&script.Fault{Kind: event.Stop, Broker: id}) {
		g.disableBy(id, Stop, Wipe, FailDir)
	} else if !g.disableBy(id, Crash, Stop, PowerOff, Wipe, FailDir) {
		return
	}
	if leader := g.state().Leader; leader != kafka.NoBroker && chance(g.source, 50) {
		g.hinder(id, leader)
	}
	if g.run.revive(id); chance(g.source, 70) {
		g.awaitLive(id)
	} else {
		g.wait(100*time.Millisecond, 3*time.Second)
	}
}

// awaitLive waits until the controller counts on a broker's present process, if a session is enough for that.
func (g *Generator) awaitLive(id kafka.BrokerID) {
	for _, step := range []time.Duration{500 * time.Millisecond, 2 * time.Second, 3 * time.Second, 7 * time.Second} {
		g.wait(step)
		c, live := g.run.engine(), false
		c.Inspect(func() { live = c.Store().Image().AliveEpoch(id) != kafka.NoEpoch && !c.Checker().Unregistered(id) })
		if live {
			return
		}
	}
}

// upsetClients has a client or an operator do something.
func (g *Generator) upsetClients() {
	switch {
	case g.members != nil && chance(g.source, 50):
		g.churn()
	case g.txn != nil && chance(g.source, 70):
		g.transact()
	default:
		g.administer()
	}
}
