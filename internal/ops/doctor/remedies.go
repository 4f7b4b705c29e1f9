package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// single is a remedy of one step.
func single(name, say string, actions ...action) remedy {
	return remedy{name: name, steps: []step{do(say, actions...)}}
}

// looking is a remedy that changes nothing.
func looking(say string, commands ...string) remedy {
	return remedy{steps: []step{look(say, commands...)}}
}

// revive returns how to bring brokers back.
func (e *exam) revive(ids []kafka.BrokerID, then string) (r remedy) {
	pick := func(holds func(*snapshot.Broker) bool) []kafka.BrokerID {
		picked := filter(ids, func(id kafka.BrokerID) bool { return holds(e.Brokers[id]) })
		ids = brokers.Without(ids, picked...)
		return picked
	}
	for _, id := range pick(func(b *snapshot.Broker) bool { return b == nil && e.Simulated }) {
		r = r.then(single("add broker "+id.String(),
			fmt.Sprintf("The cluster has never had a broker %v. If that id is no mistake, start a broker with it. %s On its host:", id, then), addBroker(id)))
	}
	if degraded := filter(ids, func(id kafka.BrokerID) bool { return e.OfflineDirs(id) != nil }); degraded != nil {
		r, ids = r.then(mendDisks(degraded, then)), brokers.Without(ids, degraded...)
	}
	frozen := pick(func(b *snapshot.Broker) bool { return b != nil && b.Frozen })
	running := pick(func(b *snapshot.Broker) bool { return b != nil && b.Running })
	if ids != nil {
		r = r.then(e.lookAtRoom(ids)).then(single("start "+phrase.Brokers(ids),
			fmt.Sprintf("Start %s. %s %s", phrase.Brokers(ids), then, phrase.Pick(len(ids), "On its host:", "On each host:")), start(ids)))
	}
	if frozen != nil {
		r = r.then(single("thaw "+phrase.Brokers(frozen),
			fmt.Sprintf("End what has frozen %s, such as a garbage collection, swapping or a suspended machine. %s", phrase.Brokers(frozen), then), resume(frozen)))
	}
	if running != nil {
		r = r.then(e.rejoin(running, then))
	}
	return r
}

// reviveFor brings brokers back before an election, which can choose only one that has registered.
func (e *exam) reviveFor(election remedy, ids []kafka.BrokerID, why string) remedy {
	return e.revive(ids, why).then(single("", "Let it register:", pause(time.Minute))).then(election)
}

// rejoin is for brokers that run, and that the controller does not count.
func (e *exam) rejoin(ids []kafka.BrokerID, then string) remedy {
	const log = "grep -iE 'zookeeper|heartbeat|regist' logs/server.log | tail"
	if e.Simulated && !slices.ContainsFunc(ids, func(id kafka.BrokerID) bool { return e.Brokers[id].Troubled }) {
		return remedy{name: "wait", steps: []step{{
			fmt.Sprintf("Wait for %s to register. %s Its log says how far it is:", phrase.Brokers(ids), then), []action{wait{}}, []string{log},
		}}}
	}
	return mendNetwork(fmt.Sprintf("Restore the network between %s and the metadata store. %s Its log says what fails:", phrase.Brokers(ids), then), log)
}

func mendNetwork(say string, commands ...string) remedy {
	return remedy{name: "restore the network", steps: []step{{say, []action{heal{}}, commands}}}
}

func (e *exam) reconnect(ids []kafka.BrokerID, p *snapshot.Partition) remedy {
	leader := "the leader"
	if p.HasState {
		leader = "broker " + p.Leader.String()
	}
	if slices.ContainsFunc(ids, func(id kafka.BrokerID) bool { return p.Logs[id].Stalled }) {
		return single("end the stall", fmt.Sprintf("Find what keeps %s from fetching, and end it.", phrase.Brokers(ids)), heal{stalled: true})
	}
	if e.Simulated && !slices.ContainsFunc(ids, func(id kafka.BrokerID) bool { return p.Logs[id].Cut }) {
		return e.waitFor(ids)
	}
	return mendNetwork(fmt.Sprintf("Restore the network from %s to the inter-broker listener of %s: check firewalls, DNS and certificates.", phrase.Brokers(ids), leader)).
		then(looking("If a fetcher thread has died instead, restart the follower. On its host, this shows which, and tests the link:",
			"grep ReplicaFetcher logs/server.log | tail", e.reachLeader()))
}

// waitFor is for replicas that may be catching up. Only a simulation shows whether they are, and then [exam.otherWays] has more.
func (e *exam) waitFor(ids []kafka.BrokerID) remedy {
	if e.Simulated {
		return remedy{name: "wait", steps: []step{{"Wait. This shows how far it has come:", []action{wait{}}, []string{e.describeLogDirs()}}}}
	}
	return looking(fmt.Sprintf("Run this twice. If the logs of %s grow, wait. If not, look for ReplicaFetcher errors in its server.log.", phrase.Brokers(ids)),
		e.describeLogDirs())
}

// restore returns how to get replicas back into the ISR.
func (e *exam) restore(p *snapshot.Partition, ids []kafka.BrokerID) (r remedy) {
	stalled := filter(ids, func(id kafka.BrokerID) bool { return e.stalled(p, id) })
	ids = brokers.Without(ids, stalled...)
	if unknown := those(e.Snapshot, ids, snapshot.Unknown); unknown != nil {
		r = looking("See whether "+brokersAre(unknown)+" up:", e.listBrokers()).then(e.lookAtRoom(unknown)).
			then(single("start "+phrase.Brokers(unknown), "If it is not up, on its host:", start(unknown)))
	}
	if down := e.unserved(p, ids); down != nil {
		r = r.then(e.revive(down, "It rejoins the ISR once it has caught up."))
	}
	if stalled != nil {
		r = r.then(e.reconnect(stalled, p))
	}
	if behind := those(e.Snapshot, brokers.Without(ids, p.Offline...), snapshot.Yes); behind != nil {
		r = r.then(e.waitFor(behind))
	}
	return r
}

// electController has no steps under KRaft.
func (e *exam) electController(say string) remedy {
	if e.onKRaft {
		return remedy{}
	}
	return single("elect a new controller", say, e.newController())
}

// bounce restarts brokers, one at a time.
func bounce(ids []kafka.BrokerID) remedy {
	r := remedy{name: "restart " + phrase.Brokers(ids)}
	for _, id := range ids {
		r.steps = append(r.steps, stopBroker(id), startBroker(id), do("Give it time to register, and to rejoin its ISRs:", pause(time.Minute)))
	}
	r.steps = r.steps[:max(len(r.steps)-1, 0)]
	return r
}

func stopBroker(id kafka.BrokerID) step {
	return do(fmt.Sprintf("Stop broker %v. On its host:", id), stop(id))
}

func startBroker(id kafka.BrokerID) step {
	return do(fmt.Sprintf("Start broker %v. On its host:", id), start{id})
}

// otherWays returns more to try if a fix is not enough. The metadata does not show all that can hold a replica back, but a simulation can try each cure.
func (e *exam) otherWays(a *advice) (ways []remedy) {
	first := a.findings[0]
	if !e.Simulated || a.isResort || slices.Contains([]string{LeftoverThrottle, StoreDown, DeletionWaits, RetargetedMove}, first.Cause) {
		return nil
	}
	var ids []kafka.BrokerID
	var raises []action
	for _, f := range a.findings {
		ids = append(ids, brokers.Without(f.Brokers, ids...)...)
		if p := e.Find(f.subject()); p != nil && f.Cause != NoLeader {
			raises = e.raise(raises, p, f.Brokers, unthrottled)
		}
	}
	ids = filter(brokers.Sorted(ids), func(id kafka.BrokerID) bool { return e.Brokers[id] != nil })
	base := a.ways[0]
	if base.scenario() == "" {
		base = remedy{}
	}
	cures := []remedy{
		mendNetwork("Restore the network between the brokers, and to the metadata store."),
		e.electController("Elect a new controller, which tells every broker what it should be doing:"),
	}
	if raises != nil {
		cures = append(cures, single("raise the throttle", fmt.Sprintf("Raise the throttle that holds it back, say to %s/s:", phrase.Size(unthrottled)), raises...))
	}
	for _, id := range ids {
		cures = append(cures, single("mend the disk", fmt.Sprintf("Find what slows the disk of broker %v, and end it.", id), mendDisk{broker: id, work: speedUpDisk}))
	}
	for _, id := range ids {
		// A broker that is down may have a disk that would fill as soon as it started.
		for _, dir := range filter(e.Brokers[id].Dirs, func(dir snapshot.Dir) bool { return dir.Size > 0 }) {
			if room := (remedy{name: "make room", steps: []step{makeRoom(id, dir)}}); !base.includes(room) {
				ways = append(ways, room.then(base))
			}
		}
	}
	for _, cure := range append(cures, bounce(filter(ids, e.running))) {
		if cure.steps != nil && !slices.ContainsFunc(a.ways, func(way remedy) bool { return way.includes(cure) }) {
			ways = append(ways, base.then(cure))
		}
	}
	return ways
}

// unthrottled is a rate that holds back little.
const unthrottled = 100_000_000

const uncleanSetting = "unclean.leader.election.enable"

// electAmong returns the ways to an unclean election, which needs one of the other replicas to be up. It has none if all are known to be down.
func (e *exam) electAmong(p *snapshot.Partition, others []kafka.BrokerID, when string) []remedy {
	if len(e.unserved(p, others)) == len(others) {
		return nil
	}
	election := e.electAnyone(p, when)
	unknown := those(e.Snapshot, others, snapshot.Unknown)
	if unknown == nil || those(e.Snapshot, others, snapshot.Yes) != nil {
		return []remedy{election}
	}
	afterStart := election
	afterStart.steps = slices.Concat(e.lookAtRoom(unknown[:1]).steps, []step{
		do(fmt.Sprintf("An election needs a replica that is up. Unless %s, start it, and let it register:", brokersAre(unknown[:1])+" up"), start(unknown[:1]), pause(time.Minute)),
	}, election.steps)
	return []remedy{election, afterStart}
}

// electAnyone is an unclean election.
func (e *exam) electAnyone(p *snapshot.Partition, when string) remedy {
	r := remedy{name: "elect uncleanly", within: scope(p.ID), hasPrice: true}
	warning := when + " Records that the new leader lacks are lost for good:"
	if e.electsByAPI == snapshot.Yes || e.electsByAPI == snapshot.Unknown && e.byAPI {
		r.steps = []step{do(warning, electUnclean(p.ID))}
		return r
	}
	// Where the topic's settings are not shown, the setting was off, or the partition would have a leader.
	was := "false"
	if t := e.Topics[p.ID.Topic]; t != nil && t.Settings != nil {
		was = t.Settings[uncleanSetting]
	}
	set := func(value string) action {
		return configure{topic: p.ID.Topic, changes: kafka.Settings{uncleanSetting: value}}
	}
	r.within.Partition = wholeTopic
	r.steps = []step{do(warning, set("true"), e.newController(), pause(30*time.Second)), do("Once it has a leader, put the setting back as it was:", set(was))}
	return r
}

func (e *exam) lowerMinISR(p *snapshot.Partition, say string) remedy {
	r := single("lower "+snapshot.MinISRSetting, say, configure{topic: p.ID.Topic, changes: kafka.Settings{snapshot.MinISRSetting: fmt.Sprint(max(len(p.ISR), 1))}})
	r.within = scope{p.ID.Topic, wholeTopic}
	return r
}

// abandon returns the ways to end a move without some of its brokers.
func (e *exam) abandon(m *snapshot.Move, gone []kafka.BrokerID) *advice {
	if e.Unnoticed(m.Partition) {
		return nil // the plan that is waiting to be read replaces this move
	}
	when := "If " + brokersAre(gone) + " gone for good"
	if !e.byAPI {
		return e.replacePlan(m, gone, when)
	}
	var ways []remedy
	// Under KRaft a new target that adds nothing would go on waiting for the old one's replicas, so cancelling comes first.
	if brokers.Within(gone, m.Adding) != nil {
		ways = append(ways, cancelMove(m, when+", cancel"))
	}
	if target := without(m, gone); target != nil {
		r := single("redirect the move", sending(m, target, when)+":", redirect{m.ID, target})
		r.within = scope(m.ID)
		ways = append(ways, r)
	}
	return advise(ways...)
}

func cancelMove(m *snapshot.Move, say string) remedy {
	r := single("cancel the move", fmt.Sprintf("%s the move. That leaves %v on %s:", say, m.ID, list(brokers.Without(m.Replicas, m.Adding...))), cancel{m.ID, m.Target})
	r.within = scope(m.ID)
	return r
}

// without returns a move's target, with replicas that are in sync in place of some that are gone. It is nil if there can be none.
func without(m *snapshot.Move, gone []kafka.BrokerID) []kafka.BrokerID {
	if !m.HasState {
		return nil
	}
	target := slices.Concat(brokers.Without(m.Target, gone...), brokers.Without(brokers.Without(m.ISR, m.Target...), gone...))
	return target[:min(len(target), len(m.Target))]
}

func sending(m *snapshot.Move, target []kafka.BrokerID, when string) string {
	say := fmt.Sprintf("%s, send %v to %s instead", when, m.ID, list(target))
	if len(target) < len(m.Target) {
		say += ", and add a replica later"
	}
	return say
}

// replacePlan is for a tool that cannot cancel. The znode is replaced whole, so one remedy serves every move that waits for these brokers.
func (e *exam) replacePlan(m *snapshot.Move, gone []kafka.BrokerID, when string) *advice {
	if without(m, gone) == nil {
		return nil
	}
	if a := e.replans[list(gone)]; a != nil {
		return a
	}
	var moves []kafka.Move
	changed := 0
	for _, p := range e.Partitions {
		if other := e.moves[p]; other != nil {
			target := other.Target
			if instead := without(other, gone); instead != nil && brokers.Within(target, gone) != nil {
				target, changed = instead, changed+1
			}
			moves = append(moves, kafka.Move{Partition: p.ID, Replicas: target})
		} else if p.Planned != nil {
			moves = append(moves, kafka.Move{Partition: p.ID, Replicas: p.Planned})
		}
	}
	say := sending(m, without(m, gone), when)
	if changed > 1 {
		say = fmt.Sprintf("%s, send %d partitions to replicas that are in sync instead, and add any that they then lack later", when, changed)
	}
	e.replans[list(gone)] = advise(single("replace the plan", say+". This tool cannot cancel, so replace the plan and make a new controller read it:",
		e.znode(planPath), e.znode(planPath, moves...), e.newController()))
	return e.replans[list(gone)]
}
