package explore

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// moves has the simplest first. A run multiplies each weight by a drawn factor, of which least is the lowest.
var moves = []struct {
	play          func(*Generator)
	weight, least int
}{
	{(*Generator).idle, 1, 1},
	{(*Generator).write, 2, 0},
	{(*Generator).changeLeader, 6, 1},
	{(*Generator).evict, 2, 0},
	{(*Generator).readmit, 4, 1},
	{(*Generator).mendOne, 2, 0},
	{(*Generator).calm, 1, 1},
	{(*Generator).strike, 2, 0},
	{(*Generator).administer, 1, 0},
	{(*Generator).waylay, 2, 0},
}

func (g *Generator) idle() {
	g.wait(time.Second, 100*time.Millisecond, 3*time.Second, 7*time.Second, 20*time.Second, 45*time.Second)
}

// write sends a short burst, now and then to a broker that may only believe that it leads.
func (g *Generator) write() {
	if g.Quiet {
		return
	}
	if g.txn != nil {
		g.step(false)
		return
	}
	if g.partition == offsetsPartition {
		g.makeCommit()
		return
	}
	produce := &script.Produce{Partition: g.partition, Acks: g.run.space.Acks, Count: pick(g.source, 0, 0, 0, 2, 3), Size: g.size}
	switch state := g.state(); {
	case chance(g.source, 10) && len(state.Replicas) > 0:
		produce.Via = new(pick(g.source, state.Replicas...))
	case state.Leader == kafka.NoBroker:
		return
	}
	if produce.Count > 0 && chance(g.source, 50) {
		produce.Batch = produce.Count
	}
	// A short timeout leaves the record in the log, and the run goes on while it is not yet committed.
	produce.Timeout = pick(g.source, 100*time.Millisecond, 100*time.Millisecond, 100*time.Millisecond, 0, time.Minute)
	if produce.Async = produce.Timeout == time.Minute; produce.Async {
		produce.Batch = produce.Count // so that it is all sent within this command
	}
	if produce.Batch > 1 {
		produce.Size = 0 // bulky ones would not fit
	}
	g.run.Do(produce)
	if produce.Async && chance(g.source, 70) {
		g.wait(10*time.Millisecond, time.Millisecond)
	}
}

func (g *Generator) mayWrite() {
	if chance(g.source, g.writing) {
		g.write()
	}
	if state := g.state(); !g.Quiet && chance(g.source, g.asking) && g.run.status(state.Leader) == isrsim.Running {
		g.run.Do(&script.Offset{Partition: g.partition})
	}
}

// changeLeader moves the leadership, with the replicas as unequal as a write and a bad link on either side of it can make them.
func (g *Generator) changeLeader() {
	state := g.state()
	leader := state.Leader
	if leader == kafka.NoBroker {
		g.mend(g.oneOf(slices.Concat(state.ISR, state.ELR), state.Replicas))
		g.awaitOtherLeader(leader)
		return
	}
	if len(state.ISR) == 1 && chance(g.source, 75) {
		g.readmit() // there is no one to hand over to
		return
	}
	followers := brokers.Without(state.ISR, leader)
	hinder := func() {
		if len(followers) > 0 && chance(g.source, 30) {
			g.hinder(pick(g.source, followers...), pick(g.source, state.Replicas...), leader)
		}
	}
	hinder()
	g.mayWrite()
	hinder()
	if !g.depose(state) {
		return
	}
	if g.awaitOtherLeader(leader) {
		g.beat()
		g.mayWrite()
	}
	if chance(g.source, g.mending) {
		g.mend(leader)
		if chance(g.source, 50) && !slices.Contains(g.state().ISR, leader) {
			g.awaitOtherISR(0)
		}
	}
}

// depose does something that should end a leader's term.
func (g *Generator) depose(state isrsim.PartitionState) bool {
	preferred := state.Replicas[0]
	if preferred != state.Leader && slices.Contains(state.ISR, preferred) && g.faults[Elect] > 0 && chance(g.source, 70) {
		g.run.Do(&script.Elect{Partition: g.partition})
		return g.state().Leader != state.Leader
	}
	g.last = state.Leader
	return g.disable(state.Leader)
}

// evict has a follower fall out of the ISR.
func (g *Generator) evict() {
	state := g.state()
	followers := brokers.Without(state.ISR, state.Leader)
	if len(followers) == 0 || state.Leader == kafka.NoBroker {
		g.readmit()
		return
	}
	victim := g.oneOf(followers)
	if len(followers) > 1 && chance(g.source, 25) {
		// It leaves with a record that the others lack.
		g.hinder(pick(g.source, brokers.Without(followers, victim)...), state.Leader)
		g.write()
	}
	if chance(g.source, 30) && g.hinder(victim, state.Leader) {
		g.write() // a follower that has every record may stay in the ISR
	} else if !g.disable(victim) {
		return
	}
	if slices.Contains(g.state().ISR, victim) {
		g.awaitOtherISR(0)
	}
	g.beat()
	g.mayWrite()
}

// readmit lets a replica come back, and aims at the moments when the leader asks for that and when it is granted.
func (g *Generator) readmit() {
	state := g.state()
	outsiders := brokers.Without(state.Replicas, state.ISR...)
	if len(outsiders) == 0 || state.Leader == kafka.NoBroker {
		g.mendOne()
		return
	}
	newcomer := g.oneOf(outsiders)
	g.mend(newcomer)
	switch g.source.Choose(7) {
	case 3: // the newcomer hears late from the leader
		g.hinder(state.Leader, newcomer)
	case 4: // or from the controller
		if g.hinder(newcomer, g.controller(), kafka.Quorum) {
			g.idle()
			g.mend(newcomer)
		}
	case 5, 6: // the leader's request is slow, and much may happen meanwhile
		g.holdProposal(state.Leader, newcomer)
	}
	if !slices.Contains(g.state().ISR, newcomer) {
		g.awaitOtherISR(pick(g.source, patience, 15*time.Second))
	}
}

// weaklings returns the followers that are eligible to lead, and lack a committed record.
func (g *Generator) weaklings(tp kafka.TopicPartition) []kafka.BrokerID {
	state, _ := g.run.Cluster().Partition(tp).State() // one that does not exist has none
	return slices.DeleteFunc(slices.Concat(state.ISR, state.ELR), func(id kafka.BrokerID) bool {
		return id == state.Leader || !g.run.lacksCommitted(tp, id) || g.run.status(id) == isrsim.Down
	})
}

// pressAdvantage tries to elect a weakling, before it can fetch what it lacks.
func (g *Generator) pressAdvantage() {
	state, weak := g.state(), g.weaklings(g.partition)
	if len(weak) == 0 || g.pressed || !chance(g.source, 80) {
		return
	}
	g.pressed = true
	heir := pick(g.source, weak...)
	if others := brokers.Without(state.Replicas, heir, g.controller()); g.run.space.has(Cut) && len(others) > 0 {
		g.run.Do(&script.Cut{Broker: heir, From: others})
	}
	for range state.Replicas {
		if state = g.state(); state.Leader == heir || state.Leader == kafka.NoBroker || !g.depose(state) || !g.awaitOtherLeader(state.Leader) {
			break
		}
	}
	g.wait(time.Second)
}

// calm ends every fault, and mostly waits for the ISR to be whole.
func (g *Generator) calm() {
	g.run.mendAll()
	if state := g.state(); len(state.ISR) < len(state.Replicas) && chance(g.source, 80) {
		g.await(0, "isr", "=", script.Value{Brokers: state.Replicas})
	}
	g.beat()
}

// strike is a fault with no plan, so that the other moves' habits leave nothing out of reach.
func (g *Generator) strike() {
	state := g.state()
	victim := g.oneOf(pick(g.source, state.Replicas, g.brokers, []kafka.BrokerID{state.Leader}, []kafka.BrokerID{g.controller()}))
	if chance(g.source, 50) {
		g.hinder(victim, pick(g.source, append([]kafka.BrokerID{kafka.Quorum, g.controller(), kafka.Clients}, g.brokers...)...))
	} else if g.disable(victim) && chance(g.source, g.mending) {
		g.beat()
		g.run.revive(victim)
	}
	g.beat()
}
