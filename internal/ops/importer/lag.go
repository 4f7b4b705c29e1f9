package importer

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// namesPerLine keeps a list of partitions far within the longest line.
const namesPerLine = 1000

func names(partitions []*partition) (ids []kafka.TopicPartition) {
	for _, p := range partitions {
		ids = append(ids, p.id)
	}
	return ids
}

// stall stalls some replicas of each partition or, with ok, frees them. It returns how many they are.
func (b *builder) stall(ok bool, pick func(*partition) brokerList) (n int) {
	on := map[kafka.BrokerID][]*partition{}
	for _, p := range b.partitions {
		for _, id := range pick(p) {
			on[id], n = append(on[id], p), n+1
		}
	}
	for _, id := range b.ids {
		for some := range slices.Chunk(on[id], namesPerLine) {
			b.add(&script.Stall{Broker: id, Partitions: names(some), OK: ok})
		}
	}
	return n
}

// mustShrink reports whether the leader has to drop the replicas that are behind. Otherwise their brokers' crashes do.
func (b *builder) mustShrink(p *partition) bool {
	return p.behind != nil && (b.up(p.behind) != nil || p.target != nil || p.short() || len(p.pasted.ELR) > 0)
}

// leaveBehind writes, and waits until the leaders of the partitions that must shrink have dropped their stalled followers.
// The lag time passes first, since it costs nothing to simulate while no follower lacks anything.
func (b *builder) leaveBehind(chosen, mustShrink func(*partition) bool, write func(func(*partition) bool)) {
	led, most := map[kafka.BrokerID]int{}, 0
	for _, p := range b.partitions {
		if chosen(p) && mustShrink(p) {
			led[p.leader]++
			most = max(most, led[p.leader])
		}
	}
	lag, margin := b.config.ReplicaLagTimeMax, time.Second
	if !b.profile.Has(rule.AlterISR) { // a leader writes each ISR to ZooKeeper by itself
		margin += b.timeFor(most / 3)
	}
	switch {
	case most == 0:
		write(chosen)
		return
	case b.profile.Has(rule.HalfLagShrinkInterval):
		b.wait(lag)
		write(chosen)
		b.wait(lag/2 + margin)
	default:
		write(chosen)
		b.wait(2*lag + margin)
	}
	if b.onZooKeeper() && b.profile.Has(rule.AlterISR) && !b.profile.Has(rule.HWOnISRConfirmed) {
		// Or the HW would stay behind, and the follower be back at once.
		b.nudge(func(p *partition) bool { return chosen(p) && p.behind != nil && p.bytes > 0 })
	}
}

// fallBehind brings the data, the moves and the ISRs to where they are, but for the brokers that are down.
func (b *builder) fallBehind() {
	b.section("The replicas that are out of sync fetch nothing, so that they miss the end of the data.")
	b.stall(false, (*partition).stalled)

	// A move that adds no replica would end at once, unless the one that it waits for has left the ISR before.
	early := func(p *partition) bool { return p.target != nil && p.copying == nil && p.joining == nil }
	b.section("The data of the moves that wait for one of those.")
	b.leaveBehind(early, b.mustShrink, b.fill)
	b.startMoves()

	b.section("The data.")
	b.leaveBehind(func(p *partition) bool { return !early(p) }, b.mustShrink, b.fill)
	b.section("These new replicas are in sync, though their moves go on.")
	if n := b.stall(true, func(p *partition) brokerList { return p.joining }); n > 0 {
		b.settle(n)
	}
	b.electNewReplicas(func(p *partition) bool { return p.joining != nil })
	b.orderTargets()
}

// formELRs lets the eligible replicas leave their ISRs, now that those are at min.insync.replicas.
func (b *builder) formELRs() {
	b.section("The eligible leader replicas leave last, and lack only what was never committed.")
	b.stall(false, func(p *partition) brokerList { return p.eligible })
	hasELR := func(p *partition) bool { return p.eligible != nil }
	b.leaveBehind(hasELR, hasELR, b.nudge)
}

func (b *builder) crash() {
	b.section("The brokers and directories that are down, in an order that leaves the same replicas in sync.")
	session := b.config.BrokerSessionTimeout
	if b.onZooKeeper() {
		session = b.config.ZooKeeperSessionTimeout
	}
	for _, group := range b.crashes {
		for _, id := range group {
			if slices.Contains(b.down, id) {
				b.add(&script.Fault{Kind: event.Crash, Broker: id})
			}
			b.failDirs(id)
		}
		b.wait(session + 5*time.Second + b.timeFor(len(b.partitions)))
	}

	b.section("A broker that registers after a crash leaves the ELR. These then died again, before they could lead.")
	var back brokerList
	for _, p := range b.partitions {
		if !p.leaderless() || !b.profile.Has(rule.EligibleLeaderReplicas) || len(p.pasted.ISR) > 0 || slices.Contains(p.pasted.ELR, p.leader) ||
			!slices.Contains(p.pasted.LastKnownELR, p.leader) || !slices.Contains(b.down, p.leader) || slices.Contains(back, p.leader) {
			continue
		}
		back = append(back, p.leader)
		left := script.Check{
			Subject:    script.Subject{Kind: script.OfPartition, Partition: p.id},
			Conditions: []script.Condition{{Key: "elr", Op: "!=", Want: script.Value{Brokers: append(slices.Clone(p.eligible), p.leader)}}},
		}
		b.add(&script.Fault{Kind: event.Start, Broker: p.leader}, &script.WaitUntil{Check: left}, &script.Fault{Kind: event.Crash, Broker: p.leader})
		b.wait(session + 5*time.Second)
	}
}

// release ends each stall for which there is now a real cause: a broker or directory that is down, or a throttle.
func (b *builder) release() {
	unexplained := func(p *partition) brokerList {
		if p.leaderless() {
			return nil
		}
		return brokers.Without(b.serving(p, slices.Concat(p.behind, p.copying, p.eligible)), p.paced...)
	}
	b.section("From here on, what keeps these replicas behind is what does in the real cluster.")
	b.stall(true, func(p *partition) brokerList {
		return brokers.Without(b.up(slices.Concat(p.behind, p.copying, p.eligible)), unexplained(p)...)
	})
	for _, id := range b.down {
		if slices.ContainsFunc(b.partitions, func(p *partition) bool { return slices.Contains(p.stalled(), id) || slices.Contains(p.eligible, id) }) {
			b.add(&script.Stall{Broker: id, OK: true})
		}
	}
	b.stillStalled = b.caveatFor(`Nothing shows what keeps live replicas of %s out of sync, so they are stalled. To let them catch up, add the line "heal".`,
		func(p *partition) bool { return unexplained(p) != nil })
}
