package explore

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// holdProposal keeps a leader from the metadata store until it has asked for a new ISR, and what that rested on has changed:
// the newcomer's process, the partition's state or the HW.
func (g *Generator) holdProposal(leader, newcomer kafka.BrokerID) {
	straggler := kafka.NoBroker
	// The leader can be held for less than a session, so the newcomer must be ready by then.
	if g.faults[Cut] > 0 && chance(g.source, 70) && g.run.Do(&script.Cut{Broker: newcomer, From: []kafka.BrokerID{leader}}) {
		g.awaitLive(newcomer)
		if chance(g.source, 50) {
			straggler = g.leaveUncommitted(leader)
			g.holdUp(leader, newcomer) // it then reaches the HW, and never the log's end
		}
		g.release(newcomer, leader)
	}
	// With only its requests held up, the leader may still hear of a change.
	if held := chance(g.source, 50) && g.holdUp(leader, kafka.Quorum) || g.hinder(leader, kafka.Quorum); !held {
		return
	}
	g.wait(100*time.Millisecond, time.Second, 2*time.Second)
	switch g.source.Choose(5) {
	case 0:
	case 1:
		g.administer()
	case 2:
		if chance(g.source, 50) {
			g.hinder(newcomer, leader)
		}
		if g.disable(newcomer) && chance(g.source, 80) {
			g.run.revive(newcomer)
		}
		g.wait(3*time.Second, time.Second, 2*time.Second, 5*time.Second)
	default:
		g.replace(newcomer)
	}
	if straggler != kafka.NoBroker {
		g.release(straggler, leader)
		g.wait(100 * time.Millisecond)
	}
	g.release(leader, kafka.Quorum)
}

// leaveUncommitted writes records that a member of the ISR cannot fetch. It returns that member, if there is one.
func (g *Generator) leaveUncommitted(leader kafka.BrokerID) kafka.BrokerID {
	members := brokers.Without(g.state().ISR, leader)
	if len(members) == 0 {
		return kafka.NoBroker
	}
	member := pick(g.source, members...)
	if g.run.Do(&script.Cut{Broker: member, From: []kafka.BrokerID{leader}}) {
		g.write()
	}
	return member
}

// holdUp keeps what one node sends to another from arriving, and lets the other way be.
func (g *Generator) holdUp(from, to kafka.BrokerID) bool {
	return g.faults[Link] > 0 && g.run.Do(&script.Link{Broker: from, To: []kafka.BrokerID{to}, Delay: time.Minute, OneWay: true})
}

// release ends the faults that were put on a broker's way to another node.
func (g *Generator) release(id, other kafka.BrokerID) {
	g.mendLinks(func(a kafka.BrokerID, others []kafka.BrokerID) bool { return a == id && slices.Contains(others, other) })
}
