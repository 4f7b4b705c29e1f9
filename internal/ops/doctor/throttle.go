package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// checkCopying judges the replicas of a move that are not known to be down or cut off.
// If others are, the move has its cause, and only a throttle that would stall it again is worth a finding.
func (e *exam) checkCopying(m *snapshot.Move, ids []kafka.BrokerID, blocked bool) {
	starving := filter(ids, func(id kafka.BrokerID) bool { return e.hopeless(m.Partition, id) })
	if starving != nil {
		e.throttleTooLow(m, starving)
	}
	if starving != nil || blocked {
		return
	}
	last := slices.MaxFunc(ids, func(a, b kafka.BrokerID) int { return cmp.Compare(m.Logs[b].Bytes, m.Logs[a].Bytes) })
	slowest := e.traffic.Tightest(m.Partition, last)
	backlog, sized := forecast.Backlog(m.Partition, last)
	f := Finding{Cause: LargeBacklog, Partition: m.ID, Brokers: ids}
	e.doubts(&f, m, slowest)
	fetching := !slices.Contains(f.Candidates, CannotFetch)
	if !fetching && !slowest.Ample() && (!sized || slowest == nil && m.Logs[last].Bytes == 0) {
		f.Candidates = append(f.Candidates, LargeBacklog)
		f.Evidence = fmt.Sprintf("%v, and waits for %s. Nothing here shows whether it is getting anywhere.", m, phrase.Brokers(ids))
		e.undecided(f, f.Confirm)
		return
	}

	f.Evidence = fmt.Sprintf("%v, and waits for %s.", m, phrase.Brokers(ids))
	if sized {
		f.Evidence = fmt.Sprintf("%v, and broker %v has %s left to copy.", m, last, phrase.Size(backlog))
	}
	if f.fix = advise(looking("Wait. This shows how far it has come:", e.describeLogDirs())); e.Simulated {
		f.fix = advise(e.waitFor(ids))
	}
	if slowest != nil {
		f.Evidence += " " + slowest.String()
		e.tellTime(&f, m.Partition, last)
		if slowest.Setting != "" {
			f.fix = advise(single("double the throttle", "Wait or, if the network and disks have room, double the throttle:", e.raise(nil, m.Partition, ids, 2*min(slowest.Rate, 1<<60))...))
		}
	}
	e.report(f)
}

// doubts gives a finding the causes that the snapshot leaves open, and the commands that would close them.
func (e *exam) doubts(f *Finding, m *snapshot.Move, slowest *forecast.Meter) {
	var steps []string
	if !m.HasState {
		f.Candidates = append(f.Candidates, NoLeader)
		steps = append(steps, script("Its leader and ISR:", e.describeTopics()))
	}
	if unknown := those(e.Snapshot, f.Brokers, snapshot.Unknown); unknown != nil {
		if brokers.Within(unknown, m.New) != nil {
			f.Candidates = append(f.Candidates, TargetDown)
		}
		if brokers.Without(unknown, m.New...) != nil {
			f.Candidates = append(f.Candidates, ReplicaDown)
		}
		steps = append(steps, script("Which brokers are up (or give --live-brokers):", e.listBrokers()))
	}
	ratesUnknown := e.rateUnknown(m.Partition, f.Brokers[0])
	if ratesUnknown {
		steps = append(steps, script("The throttle (or give --throttle):", e.describeConfigs("brokers")))
	}
	if ratesUnknown || slowest.Doubtful() {
		f.Candidates = append(f.Candidates, ThrottleTooLow)
		steps = append(steps, script("For the write rate, see how much the leader's log grows in a minute below, and give --write-rate."))
	}
	unseen := slices.ContainsFunc(f.Brokers, func(id kafka.BrokerID) bool { return m.Logs[id].Fetching == snapshot.Unknown })
	if unseen {
		f.Candidates = append(f.Candidates, CannotFetch)
	}
	if unseen || steps != nil {
		steps = append(steps, script("The sizes, twice, to see whether the new replica grows:", e.describeLogDirs(), "sleep 60", e.describeLogDirs()))
	}
	f.Confirm = strings.Join(steps, "\n")
}

// rateUnknown reports whether a follower may be held back by a throttle whose rate is not shown.
func (e *exam) rateUnknown(p *snapshot.Partition, follower kafka.BrokerID) bool {
	if t := e.Topics[p.ID.Topic]; e.throttles == snapshot.No || e.traffic.Tightest(p, follower) != nil || t != nil && t.Settings != nil && !forecast.HasLists(t.Settings) {
		return false
	}
	// A rate that is set and cannot be read is one that the tool hid.
	b := e.Brokers[follower]
	return !e.anyBrokerSettings() || b != nil && b.Settings[snapshot.FollowerRate] != ""
}

func (e *exam) anyBrokerSettings() bool {
	for _, b := range e.Brokers {
		if b.Settings != nil {
			return true
		}
	}
	return e.BrokerDefaults != nil
}

func (e *exam) throttleTooLow(m *snapshot.Move, ids []kafka.BrokerID) {
	var load int64
	for _, id := range ids {
		for _, meter := range e.traffic.Meters(m.Partition, id) {
			load = max(load, (meter.Load+meter.Discarded)*int64(count(meter.Setting != "")))
		}
	}
	tightest := e.traffic.Tightest(m.Partition, ids[0])
	verdict := "That leaves nothing to catch up with."
	switch {
	case tightest.Rate <= forecast.Framing:
		verdict = "Even empty fetches use up more than that."
	case tightest.Rate > tightest.Load && tightest.Discarded > tightest.Load/10:
		verdict = fmt.Sprintf("Each fetch ends in part of a batch, which is discarded, so they count as %s/s. That leaves nothing to catch up with.",
			phrase.Size(tightest.Load+tightest.Discarded))
	case tightest.Rate > tightest.Load:
		verdict = "A throttle lets through about a tenth less than its rate, which leaves nothing to catch up with."
	}
	if tightest.Steady > 0 {
		verdict += " Writes count once for each follower, even one that is in sync."
	}
	const megabyte = 1_000_000
	rate := (max(2*load, load+10*megabyte) + megabyte - 1) / megabyte * megabyte
	f := Finding{
		Cause: ThrottleTooLow, Partition: m.ID, Brokers: ids,
		Evidence: fmt.Sprintf("%v. %s %s", m, tightest.String(), verdict),
		fix: advise(single("raise the throttle", fmt.Sprintf("Raise the throttle well above the writes, say to %s/s. It takes effect at once.", phrase.Size(rate)),
			e.raise(nil, m.Partition, ids, rate)...)),
	}
	if unknown := those(e.Snapshot, ids, snapshot.Unknown); unknown != nil {
		f.Candidates, f.Confirm = []string{TargetDown}, script("Which brokers are up (or give --live-brokers):", e.listBrokers())
	}
	e.report(f)
}

// raise adds the actions that lift to a rate every throttle between a leader and some followers. It lowers none.
func (e *exam) raise(actions []action, p *snapshot.Partition, followers []kafka.BrokerID, rate int64) []action {
	for _, id := range followers {
		for _, m := range e.traffic.Meters(p, id) {
			known := func(a action) bool {
				c, _ := a.(configure)
				return c.broker == m.Broker && c.changes[m.Setting] != ""
			}
			if m.Setting != "" && m.Rate < rate && !slices.ContainsFunc(actions, known) {
				actions = append(actions, configure{broker: m.Broker, changes: kafka.Settings{m.Setting: fmt.Sprint(rate)}})
			}
		}
	}
	return actions
}
