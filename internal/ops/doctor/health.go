package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// leaderless reports whether a partition has no leader, or a dead one.
func (e *exam) leaderless(p *snapshot.Partition) bool {
	if !p.HasState {
		return false
	}
	up, _ := e.Up(p.Leader)
	return p.Leader == kafka.NoBroker || up == snapshot.No || slices.Contains(p.Offline, p.Leader)
}

func (e *exam) noLeader(p *snapshot.Partition) {
	f := Finding{Cause: NoLeader, Partition: p.ID, Brokers: brokers.Sorted(p.ISR, p.ELR)}
	if p.Replicas != nil {
		f.Brokers = brokers.Within(f.Brokers, p.Replicas) // a cancelled move can leave an ISR of brokers that have no log
	}
	elects := "The controller then elects a leader that was in sync."
	f.Evidence = fmt.Sprintf("%v has no leader, so it takes no reads or writes.", p.ID)
	if p.Leader != kafka.NoBroker {
		f.Evidence = fmt.Sprintf("%v is led by broker %v, but %s.", p.ID, p.Leader, e.whyDown([]kafka.BrokerID{p.Leader}))
	}
	switch {
	case len(f.Brokers) > 0 && brokers.Without(p.Replicas, f.Brokers...) == nil:
		f.Evidence += fmt.Sprintf(" It is on %s alone.", phrase.Brokers(f.Brokers))
	case len(f.Brokers) > 0:
		f.Evidence += fmt.Sprintf(" Of its replicas, %s, only %s can lead without losing records.", list(p.Replicas), phrase.Brokers(f.Brokers))
	case len(p.LastKnownELR) > 0:
		f.Brokers, elects = brokers.Sorted(p.LastKnownELR), "The controller then elects it as the last known leader, which is an unclean election."
		f.Evidence += fmt.Sprintf(" Its ISR and ELR are empty, so no replica is known to have every record. Its last leader, %s, has left the ELR "+
			"by restarting after an unclean shutdown, and may have lost what it had not flushed.", phrase.Brokers(f.Brokers))
	case e.Simulated && e.onKRaft || e.Simulated && len(p.ISR) > 0 || e.Releases.Has(rule.EligibleLeaderReplicas) == snapshot.Yes && len(those(e.Snapshot, p.Replicas, snapshot.Yes)) == len(p.Replicas):
		e.noCandidate(f, p)
		return
	default:
		f.Brokers = brokers.Sorted(brokers.Without(p.Replicas, p.Adding...))
		f.Evidence += " Its ISR is shown as empty, so any of its replicas may be the one with every record."
	}
	if e.moves[p] != nil {
		f.Evidence += fmt.Sprintf(" Its move to %s has nothing to copy from.", list(e.moves[p].Target))
	}
	absent := brokers.Without(f.Brokers, brokers.Without(those(e.Snapshot, f.Brokers, snapshot.Yes), p.Offline...)...)
	if others := brokers.Without(p.Replicas, f.Brokers...); others != nil && (p.Leader == kafka.NoBroker || len(absent) == len(f.Brokers)) {
		f.lastResort = advise(e.electAmong(p, others, "Only if "+brokersAre(f.Brokers)+" gone for good.")...)
	}
	if absent != nil {
		f.Brokers, f.fix = absent, advise(e.revive(absent, elects))
	} else {
		f.fix = advise(e.wakeController(f.Brokers))
	}
	e.report(f)
}

// noCandidate is a partition that the controller will never give a leader, since no replica that it has is known to be whole.
func (e *exam) noCandidate(f Finding, p *snapshot.Partition) {
	f.Brokers = brokers.Sorted(p.Replicas)
	f.Evidence += " None of its replicas is in its ISR or ELR, so the controller elects none of them, even when all are up."
	if e.Releases.Has(rule.EligibleLeaderReplicas) == snapshot.Yes {
		f.Evidence += " A change of min.insync.replicas clears the ELR."
	}
	way := e.electAnyone(p, "Only an unclean election can give it a leader.")
	if down := e.unserved(p, p.Replicas); down != nil {
		way = e.reviveFor(way, down, "It may have the most records.")
	}
	f.fix = advise(way)
	e.report(f)
}

// wakeController is for replicas that could lead and are up, and yet do not lead.
func (e *exam) wakeController(ids []kafka.BrokerID) remedy {
	if e.Simulated {
		return single("wait", sentence(brokersAre(ids))+" up. Wait for the controller to elect a leader.", wait{})
	}
	return looking(sentence(brokersAre(ids))+" up, so a disk may have failed. If this shows an error, mend the disk and restart the broker:", e.describeLogDirs()).
		then(e.electController("If not, and under ZooKeeper, elect a new controller:"))
}

// checkISR looks at the replicas that are out of sync, but for those that a move's findings explain.
func (e *exam) checkISR(p *snapshot.Partition, explained []kafka.BrokerID) {
	if !p.HasState {
		return
	}
	out := brokers.Without(p.Replicas, p.ISR...)
	if move := e.moves[p]; move != nil {
		out = brokers.Without(out, move.New...)
	}
	if least := e.minISR(p); len(p.ISR) < least {
		f := Finding{
			Cause: UnderMinISR, Partition: p.ID, Brokers: brokers.Sorted(out),
			Evidence: fmt.Sprintf("%v has ISR %s, fewer than min.insync.replicas=%d, so writes with acks=all fail with NOT_ENOUGH_REPLICAS.", p.ID, list(p.ISR), least),
		}
		if out == nil {
			f.fix = advise(e.lowerMinISR(p, "Too few replicas are assigned. Add some by a reassignment, or ask for fewer:"))
		} else {
			f.fix = advise(e.restore(p, f.Brokers))
			f.lastResort = advise(e.lowerMinISR(p, fmt.Sprintf("To take writes now, with fewer copies of each (put it back to %d afterwards):", p.MinISR)))
		}
		e.report(f)
	}
	if out = brokers.Sorted(brokers.Without(out, explained...)); len(out) > 0 {
		e.report(Finding{
			Cause: UnderReplicated, Partition: p.ID, Brokers: out, fix: advise(e.restore(p, out)),
			Evidence: fmt.Sprintf("%v has replicas %s but ISR %s: %s.", p.ID, list(p.Replicas), list(p.ISR), e.whyOut(p, out)),
		})
	}
}

// minISR returns how many replicas acks=all needs, or 0 if that is unknown.
func (e *exam) minISR(p *snapshot.Partition) int {
	if e.controls.capsMinISR == snapshot.Yes && p.Replicas != nil {
		return min(p.MinISR, len(p.Replicas))
	}
	return p.MinISR
}

const inOfflineDir = "has that replica in a log directory that is offline"

// whyDown says why some brokers do not serve a replica.
func (e *exam) whyDown(ids []kafka.BrokerID) string {
	return explainEach(ids, func(id kafka.BrokerID) string {
		up, why := e.Up(id)
		if up == snapshot.Yes {
			return inOfflineDir
		}
		return why
	})
}

// explainEach says something of each broker, and once for all if it is the same.
func explainEach(ids []kafka.BrokerID, why func(kafka.BrokerID) string) string {
	parts, same := make([]string, len(ids)), len(ids) > 1
	for i, id := range ids {
		parts[i], same = fmt.Sprintf("broker %v %s", id, why(id)), same && why(id) == why(ids[0])
	}
	if same {
		return "each of " + phrase.Brokers(ids) + " " + why(ids[0])
	}
	return strings.Join(parts, ", and ")
}

func (e *exam) whyOut(p *snapshot.Partition, ids []kafka.BrokerID) string {
	return explainEach(ids, func(id kafka.BrokerID) string {
		up, why := e.Up(id)
		switch {
		case slices.Contains(p.Offline, id):
			why = inOfflineDir
		case e.stalled(p, id):
			why = "is running, but gets nothing from the leader"
		case up == snapshot.Yes:
			why = "is up, but behind"
		case up == snapshot.Unknown:
			why = "is down or behind (nothing here shows which)"
		}
		return why
	})
}

// listGaps says what the snapshot was too thin to check.
func (e *exam) listGaps() {
	gap := func(what string, commands ...string) {
		e.Gaps = append(e.Gaps, Gap{what, strings.Join(commands, "\n")})
	}
	var stateless, noMinISR, hidden, pending int
	for _, p := range e.Partitions {
		short := p.HasState && len(p.ISR) < len(p.Replicas) && p.Leader != kafka.NoBroker
		stateless += count(!p.HasState)
		noMinISR += count(short && p.MinISR == 0)
		hidden += count(p.HasState && !p.MoveShown && e.moves[p] == nil && len(p.ISR) < len(p.Replicas))
		pending += count(e.Pending(p) && p.Replicas != nil)
	}
	switch {
	case stateless == len(e.Partitions):
		gap("Leaders and ISRs: no partition's state is shown.", e.describeTopics())
	case stateless > 0:
		gap(fmt.Sprintf("The leader and ISR of %s, such as %v.", phrase.Count(stateless, "partition"),
			e.Partitions[slices.IndexFunc(e.Partitions, func(p *snapshot.Partition) bool { return !p.HasState })].ID), e.describeTopics())
	}
	if pending > 0 {
		gap(fmt.Sprintf("How the plan would go: it changes %s, and has not begun. isrsim import makes a scenario to rehearse it.", phrase.Count(pending, "partition")))
	}
	if hidden > 0 && e.PlanZNode == snapshot.Unknown && !e.AllMovesListed {
		gap("Whether a replica that is out of sync is being added by a move: this output may not show moves.", e.listMoves())
	}
	if noMinISR > 0 {
		gap("under-min-isr: min.insync.replicas is not shown, and the brokers may have a default for it.", "grep min.insync.replicas config/server.properties")
	}
	if len(e.moves) == 0 && e.Throttle == nil && !e.anyBrokerSettings() && e.Releases.Has(rule.ReplicationThrottles) != snapshot.No {
		gap("leftover-throttle: the brokers' settings are not shown.", e.describeConfigs("brokers"))
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
