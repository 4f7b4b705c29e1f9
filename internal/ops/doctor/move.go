package doctor

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// controls is what the possible releases agree on.
type controls struct {
	zooKeeper snapshot.Answer
	// staysBlock says whether a move waits for a replica that stays, and staysBlockShrink the same of one that lowers the replication factor.
	staysBlock, staysBlockShrink snapshot.Answer
	capsMinISR                   snapshot.Answer
}

func newControls(r snapshot.Releases) controls {
	waits := func(lowersFactor bool) snapshot.Answer {
		return r.Ask(func(p *kafka.Profile) bool {
			return snapshot.OnZooKeeper(p) || p.Has(rule.ReassignmentNeedsFullISR) && (lowersFactor || !p.Has(rule.ReassignmentIgnoresStayers))
		})
	}
	return controls{zooKeeper: r.Ask(snapshot.OnZooKeeper), staysBlock: waits(false), staysBlockShrink: waits(true), capsMinISR: r.Has(rule.MinISRCapped)}
}

// waitsFor returns the replicas whose absence from the ISR keeps a move open, and whether those that stay are surely among them.
func (e *exam) waitsFor(m *snapshot.Move) (ids []kafka.BrokerID, staysBlock snapshot.Answer) {
	if !m.HasState {
		return m.New, snapshot.Unknown
	}
	out := brokers.Without(m.Target, m.ISR...)
	added := brokers.Within(out, m.New)
	switch staysBlock = e.controls.staysBlock; {
	case added == nil:
		staysBlock = snapshot.Yes // nothing else can be holding it up
	case len(m.Adding) < len(m.Removing):
		staysBlock = e.controls.staysBlockShrink
	}
	if staysBlock == snapshot.No {
		return added, snapshot.No
	}
	return out, staysBlock
}

// checkMove gives each replica that a move waits for its cause, and returns those replicas.
func (e *exam) checkMove(m *snapshot.Move) []kafka.BrokerID {
	waiting, staysBlock := e.waitsFor(m)
	if both := brokers.Within(m.Adding, m.Removing); both != nil && e.controls.zooKeeper != snapshot.Yes {
		e.retargeted(m, both)
		return brokers.Sorted(waiting, both)
	}
	if waiting == nil {
		e.nothingToWaitFor(m)
		return nil
	}
	stalled := filter(waiting, func(id kafka.BrokerID) bool { return e.stalled(m.Partition, id) })
	down := e.unserved(m.Partition, brokers.Without(waiting, stalled...))
	if targets := brokers.Within(down, m.New); targets != nil {
		e.targetDown(m, targets)
	}
	if stayers := brokers.Without(down, m.New...); stayers != nil {
		e.replicaDown(m, stayers, staysBlock)
	}
	if stalled != nil {
		e.cannotFetch(m, stalled)
	}
	if copying := brokers.Without(brokers.Without(waiting, stalled...), down...); copying != nil {
		e.checkCopying(m, copying, down != nil || stalled != nil)
	}
	return waiting
}

// stalled reports whether a replica's broker runs and yet gets nothing from the leader.
func (e *exam) stalled(p *snapshot.Partition, id kafka.BrokerID) bool {
	up, _ := e.Up(id)
	if p.Logs[id].Fetching != snapshot.No || up != snapshot.Yes && !e.running(id) || slices.Contains(p.Offline, id) {
		return false
	}
	return p.Logs[id].Cut || !e.traffic.Tightest(p, id).Starved()
}

func (e *exam) running(id kafka.BrokerID) bool { return e.Brokers[id] != nil && e.Brokers[id].Running }

func (e *exam) targetDown(m *snapshot.Move, ids []kafka.BrokerID) {
	f := Finding{
		Cause: TargetDown, Partition: m.ID, Brokers: ids,
		Evidence: fmt.Sprintf("%v, and %s. A move waits for its new replicas, and never times out.", m, e.whyDown(ids)),
		fix:      advise(e.revive(ids, "The move then goes on by itself.")), lastResort: e.abandon(m, ids),
	}
	if m.Guessed {
		f.Evidence += " Nothing here shows whether that replica is new or stays; either blocks the move, and the fix is the same."
		f.Candidates = []string{ReplicaDown}
		f.Confirm = script("The rollback plan that --execute printed has the old replicas. Failing that, a throttle lists the new ones:", e.describeConfigs("topics"))
	}
	e.report(f)
}

func (e *exam) replicaDown(m *snapshot.Move, ids []kafka.BrokerID, blocks snapshot.Answer) {
	f := Finding{
		Cause: ReplicaDown, Partition: m.ID, Brokers: ids,
		Evidence: fmt.Sprintf("%v, and %s. That replica is not moving, but the move ends only when all of %s are in the ISR.", m, e.whyDown(ids), list(m.Target)),
		fix:      advise(e.revive(ids, "The move ends once it has caught up.")), lastResort: e.abandon(m, ids),
	}
	if blocks == snapshot.Unknown {
		f.Evidence += " That is so under ZooKeeper, but only in some releases of KRaft."
		f.Candidates = []string{UnderReplicated}
		f.Confirm = script("On a broker's host, to give to --kafka:", e.showVersion())
	}
	e.report(f)
}

func (e *exam) cannotFetch(m *snapshot.Move, ids []kafka.BrokerID) {
	seen := "its log did not grow between two runs of kafka-log-dirs"
	if e.Simulated {
		seen = "gets nothing from the leader"
	}
	if m.Logs[ids[0]].Cut {
		seen = fmt.Sprintf("the network does not carry its fetches to the leader, broker %v", m.Leader)
	}
	f := Finding{
		Cause: CannotFetch, Partition: m.ID, Brokers: ids,
		Evidence: fmt.Sprintf("%v. %s running, but %s.", m, sentence(brokersAre(ids)), seen),
		fix:      advise(e.reconnect(ids, m.Partition)), lastResort: e.abandon(m, ids),
	}
	if !m.Logs[ids[0]].Cut && e.rateUnknown(m.Partition, ids[0]) {
		f.Candidates, f.Confirm = []string{ThrottleTooLow}, script("The throttle (or give --throttle):", e.describeConfigs("brokers"))
	}
	e.report(f)
}

// retargeted is a move that was given a new target which adds no broker. KRaft then keeps the old list of replicas to add.
func (e *exam) retargeted(m *snapshot.Move, both []kafka.BrokerID) {
	ways := []remedy{cancelMove(m, "Cancel")}
	if !brokers.Same(m.Target, brokers.Without(m.Replicas, m.Adding...)) {
		ways[0].steps = append(ways[0].steps, do("Then ask for the target anew:", redirect{m.ID, m.Target}))
	}
	e.report(Finding{
		Cause: RetargetedMove, Partition: m.ID, Brokers: both, fix: advise(ways...),
		Evidence: fmt.Sprintf("%v is both adding and removing %s. Its move was given a new target, %s, which adds no broker, and the controller kept the old list of "+
			"replicas to add. So it waits for a replica that it is also removing, and the move never ends.", m.ID, phrase.Brokers(both), list(m.Target)),
	})
}

// nothingToWaitFor is a move that should end in a moment. A simulated one is left to do so.
func (e *exam) nothingToWaitFor(m *snapshot.Move) {
	if e.PlanRead != snapshot.Unknown {
		return
	}
	f := Finding{Partition: m.ID, Evidence: fmt.Sprintf("%v, and none of those is known to be out of the ISR.", m)}
	if m.HasState {
		f.Evidence = fmt.Sprintf("%v, and all of those are in the ISR: it is about to end, or the controller has missed that.", m)
	}
	if e.controls.zooKeeper != snapshot.No {
		f.Candidates, f.lastResort = []string{PlanUnnoticed}, advise(e.electController("If it stays so, elect a new controller:"))
	}
	e.undecided(f, script("Look again in a minute:", e.describeTopics()))
}

// undecided reports a finding whose only fix is to find out more.
func (e *exam) undecided(f Finding, confirm string) {
	f.Cause, f.Fix, f.Confirm = Undecided, confirm, confirm
	e.report(f)
}

// checkPlan looks at a plan that has not begun.
func (e *exam) checkPlan(p *snapshot.Partition) {
	if e.Unnoticed(p) {
		e.report(Finding{
			Cause: PlanUnnoticed, Partition: p.ID,
			Evidence: fmt.Sprintf("%s asks for %v on %s, but the controller has not acted on it: the replicas are %s. "+
				"A controller misses a plan that is edited in place, or written after the last one was deleted by hand.",
				e.path(planPath), p.ID, list(p.Planned), list(p.Replicas)),
			fix: advise(e.electController("Elect a new controller, which reads the plan as it starts. Leaders stay where they are.")),
		})
		return
	}
	if !e.Pending(p) || e.moves[p] != nil {
		return
	}
	if down := those(e.Snapshot, p.Wanted, snapshot.No); down != nil {
		e.report(Finding{
			Cause: TargetDown, Partition: p.ID, Brokers: down, notBegun: true,
			Evidence: fmt.Sprintf("The plan puts %v on %s, but %s. The tool refuses such a plan, and one that is running waits.", p.ID, list(p.Wanted), e.whyDown(down)),
			fix:      advise(e.revive(down, "Or take it out of the plan.")),
		})
	} else if p.Replicas != nil && p.HasState && !p.Proposed && e.PlanZNode == snapshot.Unknown && e.controls.zooKeeper != snapshot.No && !e.byAPI {
		e.undecided(Finding{
			Partition: p.ID, Candidates: []string{PlanUnnoticed},
			Evidence: fmt.Sprintf("The plan puts %v on %s, but its replicas are %s: either the plan was never submitted, or the controller has not read it.",
				p.ID, list(p.Wanted), list(p.Replicas)),
		}, script("Whether the plan was submitted:", e.zk("get", planPath)))
	}
}

// checkBusy looks at a tool's word that a plan is running, if nothing else shows one.
func (e *exam) checkBusy() {
	if !e.Busy || len(e.moves) > 0 || slices.ContainsFunc(e.Partitions, func(p *snapshot.Partition) bool { return p.Unfinished || e.Unnoticed(p) }) {
		return
	}
	e.undecided(Finding{Evidence: "A reassignment is running, but nothing here shows of what. One never times out, and most often waits for a broker that is down."},
		script("What is moving, its state, and which brokers are up:", e.listMoves(), e.describeTopics(), e.listBrokers()))
}
