package explore

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// disable takes a broker out of service by one of the run's faults, and reports whether it could.
func (g *Generator) disable(id kafka.BrokerID) bool {
	return g.disableBy(id, Crash, Pause, Cut, Link, Zone, Quorum, Stop, PowerOff, Wipe, FailDir, Fill)
}

func (g *Generator) disableBy(id kafka.BrokerID, among ...Fault) bool {
	process := func(kind event.FaultKind) bool { return g.run.Do(&script.Fault{Kind: kind, Broker: id}) }
	mayStop, mayLose := g.mayStop(id), g.run.mayLoseData(id)
	loses := func(f Fault) bool { return f == PowerOff || f == Wipe || f == FailDir }
	fault := g.fault(slices.DeleteFunc(among, func(f Fault) bool { return f == Stop && !mayStop || loses(f) && !mayLose })...)
	// A broker that loses data while no other stands by mostly ends the run, and always in the same way.
	if loses(fault) && g.run.space.has(Crash) && !g.hasStandby(id) && chance(g.source, 90) {
		fault = Crash
	}
	switch fault {
	case Fill, FailDir:
		return g.breakDisk(id, fault)
	case Zone:
		return g.loseZone(id)
	case Quorum:
		return g.loseQuorum(id)
	case Crash:
		return process(event.Crash)
	case Stop:
		return process(event.Stop)
	case Pause:
		return process(event.Pause)
	case Cut:
		return g.run.Do(&script.Cut{Broker: id, From: pick(g.source, nil, nil, []kafka.BrokerID{kafka.Quorum})})
	case Link:
		return g.run.Do(pick(g.source,
			&script.Link{Broker: id, Delay: 20 * time.Second, OneWay: true},
			&script.Link{Broker: id, Delay: 5 * time.Second},
			&script.Link{Broker: id, Loss: 0.8}))
	case PowerOff:
		if chance(g.source, 30) && process(event.Flush) {
			g.mayWrite()
		}
		if mayStop && g.run.space.has(Stop) && chance(g.source, 30) {
			process(event.Stop)
		}
		return process(event.PowerOff)
	case Wipe:
		if g.run.status(id) != isrsim.Down {
			if stopped := mayStop && chance(g.source, 50) && process(event.Stop); !stopped {
				process(event.Crash)
			}
		}
		return g.run.Do(&script.Disk{Broker: id, Wipe: true})
	}
	return false
}

// hasStandby reports whether another broker is running and in the ISR.
func (g *Generator) hasStandby(id kafka.BrokerID) bool {
	return slices.ContainsFunc(g.state().ISR, func(other kafka.BrokerID) bool { return other != id && g.run.status(other) == isrsim.Running })
}

// hinder stops or slows what a broker sends to some others, and perhaps what they send to it.
func (g *Generator) hinder(id kafka.BrokerID, others ...kafka.BrokerID) bool {
	others = brokers.Sorted(brokers.Without(others, id))
	if len(others) == 0 {
		return false
	}
	switch g.fault(Cut, Cut, Link) {
	case Cut:
		return g.run.Do(&script.Cut{Broker: id, From: others})
	case Link:
		link := &script.Link{Broker: id, To: others, OneWay: chance(g.source, 60)}
		if chance(g.source, 20) {
			link.Loss = pick(g.source, 0.5, 0.2, 0.9)
		} else {
			link.Delay = pick(g.source, time.Second, 200*time.Millisecond, 4*time.Second, 8*time.Second, 25*time.Second)
		}
		return g.run.Do(link)
	}
	return false
}

// mend ends the faults that were done to one broker, and mostly those between it and others as well.
func (g *Generator) mend(id kafka.BrokerID) {
	thorough := chance(g.source, 60)
	g.mendLinks(func(a kafka.BrokerID, others []kafka.BrokerID) bool {
		return a == id || thorough && slices.Contains(others, id)
	})
	g.run.revive(id)
}

// mendOne ends one fault, whichever.
func (g *Generator) mendOne() {
	halted := slices.DeleteFunc(slices.Clone(g.brokers), func(id kafka.BrokerID) bool {
		return g.run.status(id) == isrsim.Running && len(g.run.brokenDirs(id)) == 0
	})
	faults := len(halted) + len(g.run.network)
	if faults == 0 {
		g.write()
		return
	}
	if n := g.source.Choose(faults) - len(halted); n < 0 {
		g.run.revive(halted[n+len(halted)])
	} else {
		g.mendLinks(func(kafka.BrokerID, []kafka.BrokerID) bool { n--; return n == -1 })
	}
	g.beat()
}

// mendLinks ends some faults of the network. A heal ends them all, and the rest are back before any time has passed.
func (g *Generator) mendLinks(ends func(id kafka.BrokerID, others []kafka.BrokerID) bool) {
	rest := slices.DeleteFunc(slices.Clone(g.run.network), func(command script.Command) bool {
		if cut, ok := command.(*script.Cut); ok {
			return ends(cut.Broker, cut.From) || slices.ContainsFunc(cut.Nodes.IDs, func(id kafka.BrokerID) bool { return ends(id, cut.From) })
		}
		link := command.(*script.Link)
		return ends(link.Broker, link.To)
	})
	if len(rest) < len(g.run.network) {
		g.run.Do(&script.Heal{})
		for _, command := range rest {
			g.run.Do(command)
		}
	}
}

// tripClients has a request go wrong for the clients that run by themselves.
func (g *Generator) tripClients() {
	switch {
	case g.loaded && (g.members == nil || chance(g.source, 50)):
		g.trip("produce")
	case g.members != nil:
		g.trip(pick(g.source, "offsetcommit", "offsetfetch", "joingroup", "syncgroup", "heartbeat", "consumergroupheartbeat"))
	}
}

// trip has the next requests of one kind be late, lose their connection, or fail as a real broker's can.
func (g *Generator) trip(request string) {
	injection := kafka.Injection{Request: request, Count: pick(g.source, 0, 0, 3)}
	switch kind := g.source.Choose(4); kind {
	case 0, 1:
		injection.Delay = pick(g.source, 40*time.Second, 10*time.Second, 4*time.Second, 100*time.Second)
	case 2:
		injection.Drop, injection.After = true, chance(g.source, 60)
	default:
		mishaps := slices.DeleteFunc(protocol.Mishaps(request), func(m protocol.Mishap) bool {
			return m.AcksAll && g.run.space.Acks != ack.All || !m.In(g.run.space.Profile)
		})
		mishap := pick(g.source, mishaps...)
		// While a slow one waits, others queue behind it.
		injection.Err, injection.After, injection.Delay = mishap.Err, mishap.After, pick(g.source, 0, 3*time.Second)
	}
	g.run.Do(&script.Inject{Injection: injection})
}

// administer is what an operator does.
func (g *Generator) administer() {
	switch g.fault(Elect, Reassign, Reassign, Failover) {
	case Elect:
		g.run.Do(&script.Elect{Partition: g.partition, Unclean: g.run.space.allows(Unclean) && g.state().Leader == kafka.NoBroker})
	case Reassign:
		g.reassign()
	case Failover:
		g.run.Do(&script.Failover{})
	}
	g.beat()
}

// reassign reorders the replicas, replaces some, or cancels the move that is running.
func (g *Generator) reassign() {
	state := g.state()
	moving := len(state.Adding)+len(state.Removing) > 0
	if moving && chance(g.source, 40) {
		g.run.Do(&script.ReassignCancel{})
		return
	}
	size := g.factors[g.partition]
	if g.run.space.allows(Resize) {
		size = 1 + g.source.Choose(len(g.brokers))
	}
	var target []kafka.BrokerID
	for range size {
		target = append(target, pick(g.source, brokers.Without(g.brokers, target...)...))
	}
	g.run.Do(&script.Reassign{Moves: []kafka.Move{{Partition: g.partition, Replicas: target}}, Additional: moving})
}
