package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// A bug is a fault of some releases. A topic is open to it if the drill does harm on the cluster's
// release, and none on the first that has the cure. Otherwise the harm is the topic's own.
type bug struct {
	drill
	// cure is nil if no release has one. Then has says which releases have the bug.
	cure, has func(*kafka.Profile) bool
	// concerns is nil for every topic.
	concerns func(*topic) bool
	// grave is set if crashes and a network fault are enough to lose or corrupt acknowledged records, with default timers.
	grave bool
	text  string
}

func with(r kafka.Rule) func(*kafka.Profile) bool {
	return func(p *kafka.Profile) bool { return p.Has(r) }
}

var bugs = []*bug{{
	cure: with(rule.LeaderEpochs), grave: true,
	text: "a follower truncates to a stale HW, so two elections in quick succession lose records that acks=all acknowledged",
	drill: drill{cause: "kip-101", least: 3, steps: `
		produce {P} values=a
		wait 2s
		produce {P} values=b
		crash {A}
		cut {B} from={-AB}
		wait until {P} leader={B}
		wait 1s
		crash {B}
		wait until {P} leader={C}
		wait 1s
		expect acked=2 lost=1`},
}, {
	cure: with(rule.IterativeTruncation), grave: true,
	text: "after two unclean elections a follower keeps records that its leader lacks, and the replicas differ for good",
	drill: drill{cause: "kip-279", least: 2, steps: `
		produce {P} values=a
		wait 2s
		stop {-AB}
		cut {A} from={B}
		produce {P} values=b acks=1
		crash {A}
		wait until {P} leader={B}
		wait 1s
		produce {P} values=x acks=1
		crash {B}
		wait until {P} leader=none
		heal
		start {A}
		wait until {P} leader={A}
		wait 5s
		produce {P} values=c acks=1
		start {B}
		wait until {P} isr={AB}
		wait 2s
		expect diverged>0`},
}, {
	cure: with(rule.ExpandNeedsEpochStart), grave: true,
	text: "a lagging replica joins the ISR at a new leader's stale HW, and if it is elected it lacks records that acks=all acknowledged",
	drill: drill{cause: "kafka-7128", least: 3, steps: `
		produce {P} values=a
		wait 10s
		stop {A}
		stop {B}
		start {A}
		wait until {P} isr={-B}
		wait 30s
		produce {P} values=b
		cut {A} from={-AB}
		link {A} to={B} delay=1s
		elect {P} preferred
		start {B}
		wait until {P} isr={-}
		cut {A} from={B}
		crash {A}
		wait until {P} leader={B}
		wait 5s
		expect acked=2 lost=1`},
}, {
	cure: with(rule.MissedEpochTruncates), grave: true,
	text: "a follower that misses a change of leader and back does not truncate, and the replicas differ for good",
	drill: drill{cause: "kafka-7164", least: 3, steps: `
		produce {P} values=a
		wait 2s
		cut {A} from={-AC}
		produce {P} values=b timeout=100ms
		cut {C}
		wait until {P} isr={-C}
		crash {A}
		wait until {P} leader={B}
		wait 1s
		produce {P} values=c acks=1
		heal
		cut {C}
		start {A}
		wait until {P} isr={-C}
		elect {P} preferred
		wait 2s
		produce {P} values=d acks=1
		heal
		cut {C} from={A}
		wait 1m
		heal
		wait until {P} isr={-}
		wait 2s
		expect diverged>0`},
}, {
	cure: with(rule.CleanerStopsAtHW), concerns: func(t *topic) bool { return t.compacted },
	text: "if a segment rolls and is cleaned while the leader is cut off, an uncommitted record replaces a committed one, and a failover loses both",
	drill: drill{
		cause: "kafka-13194", least: 2,
		brokerSettings: kafka.Settings{"log.cleaner.backoff.ms": "1000", "log.cleaner.enable": "true"},
		topicSettings:  kafka.Settings{policySetting: "compact", "segment.ms": "1000", "min.cleanable.dirty.ratio": "0.01"},
		steps: `
		produce {P} keys=k values=old
		wait 2s
		cut {A} from={-A}
		produce {P} keys=k values=new timeout=2s
		produce {P} keys=j values=other timeout=2s
		crash {A}
		heal
		wait until {P} leader={B}
		start {A}
		wait until {P} isr={-}
		elect {P} preferred
		expect lost=1`,
	},
}, {
	cure: with(rule.BrokerEpochInISR), has: func(p *kafka.Profile) bool { return !snapshot.OnZooKeeper(p) },
	text: "a delayed request adds a broker to the ISR after it has lost its disk, and if it is elected all the records are lost",
	drill: drill{cause: "kip-903", least: 2, brokerSettings: kafka.Settings{"broker.session.timeout.ms": "20000"}, steps: `
		cut {B} from={A}
		produce {P} count=5 batch=5 timeout=2m
		heal
		cut {A} from=quorum
		wait 3s
		cut {B} from={A}
		stop {B}
		disk {B} wipe
		start {B}
		wait 5s
		heal
		cut {B} from={A}
		wait 1s
		crash {A}
		wait 30s
		expect acked=5 lost=5`},
}, {
	cure: with(rule.EligibleLeaderReplicas),
	text: "if the last replica in sync loses power, it is elected with less than it had, and the others truncate to match",
	drill: drill{cause: "kip-966", least: 2, steps: `
		produce {P} count=5
		wait 2s
		cut {-AB}
		wait until {P} isr={AB}
		cut {B}
		wait until {P} isr={A}
		poweroff {A}
		wait until {P} leader=none
		heal
		wait 1m
		start {A}
		wait 1m
		expect acked=5 lost=5`},
}, {
	cure: with(rule.OffsetsExpireWhenEmpty), concerns: func(t *topic) bool { return t.name == kafka.OffsetsTopic },
	text: "the offsets of a running group expire if it commits nothing for offsets.retention.minutes, and it skips or repeats records at its next restart",
	drill: drill{cause: "kafka-4682", least: 1, brokerSettings: kafka.Settings{"offsets.retention.minutes": "10", "offsets.topic.num.partitions": "1"}, steps: `
		topic data replicas={-}
		consume data member=a
		wait 10s
		produce data-0 count=10
		wait 1s
		expect consumer app committed=10
		wait 25m
		expect consumer app members=1 committed=none`},
}, {
	cure: with(rule.TransactionVerification), has: with(rule.Transactions), concerns: func(t *topic) bool { return t.name == kafka.TransactionsTopic },
	text: "a write that arrives after its transaction's abort leaves it open for ever, which stalls read_committed consumers",
	drill: drill{cause: "kip-890", least: 1, brokerSettings: kafka.Settings{"transaction.state.log.num.partitions": "1"}, steps: `
		topic data replicas={-}
		txn pay begin request.timeout.ms=5000 delivery.timeout.ms=5000
		inject produce delay=20s
		produce data-0 values=late txn=pay
		txn pay abort
		wait 30s
		produce data-0 values=a,b
		wait 10m
		expect data-0 hw=4 visible=none`},
}, {
	has: with(rule.EligibleLeaderReplicas), concerns: func(t *topic) bool { return t.minISR > 1 },
	text: "if every replica crashes and the last leader loses power too, it is elected with less than it had, although unclean election is off",
	drill: drill{cause: "last-known-leader", least: 2, steps: `
		produce {P}
		crash {-AB}
		wait 1m
		crash {B}
		wait until {P} isr={A}
		poweroff {A}
		wait until {P} leader=none
		start {-}
		wait 1m
		expect acked=1 lost=1`},
}}

func (b *bug) afflicts(p *kafka.Profile) bool {
	return (b.has == nil || b.has(p)) && (b.cure == nil || !b.cure(p))
}

// curedIn returns the first release from p on that has the cure as it is installed, or nil.
func (b *bug) curedIn(p *kafka.Profile) *kafka.Profile {
	for _, later := range snapshot.AllReleases() {
		if b.cure != nil && later.Version().Compare(p.Version()) >= 0 && b.cure(later) {
			return later
		}
	}
	return nil
}

// openTo returns the topics that are open to a bug on a release, each with a layout that shows it.
func (a *audit) openTo(ctx context.Context, b *bug, release *kafka.Profile) (open []placement, err error) {
	cured := b.curedIn(release)
	for _, t := range a.topics {
		if b.concerns != nil && !b.concerns(t) {
			continue
		}
		found, err := a.where(t, func(l layout) (bool, error) {
			l.together = nil
			harms, err := a.drilled.harms(ctx, &b.drill, release, l)
			if !harms || cured == nil {
				return harms, err
			}
			anyway, err := a.drilled.harms(ctx, &b.drill, cured, l)
			return !anyway, err
		})
		if err != nil {
			return nil, err
		}
		if found.ids != nil {
			open = append(open, found)
		}
	}
	return open, nil
}

func (a *audit) findBugs(ctx context.Context) error {
	for _, b := range bugs {
		afflicted := a.known.Releases.Where(b.afflicts)
		if len(afflicted) == 0 || !b.afflicts(a.profile) && !b.grave {
			continue
		}
		release := afflicted[len(afflicted)-1]
		open, err := a.openTo(ctx, b, release)
		switch {
		case err != nil:
			return err
		case open != nil && release != a.profile:
			a.doubts[fmt.Sprintf("%s (to %v)", b.cause, release.Version())] = true
		case open != nil:
			if err = a.reportBug(b, open); err != nil {
				return err
			}
		}
	}
	return nil
}

// reportBug gives a grave bug a row for each topic, and any other one warning.
func (a *audit) reportBug(b *bug, open []placement) error {
	row := verdict.Row{Level: verdict.Unsafe, Cause: b.cause, Text: fmt.Sprintf("On Kafka %v, %s.", a.profile.Version(), b.text), Fix: "No release mends it. Keep the replicas on separate power."}
	if cured := b.curedIn(a.profile); cured != nil && cured.Version() == a.profile.Version() {
		row.Fix = "Set the feature " + snapshot.ELRFeature + " to 1, with kafka-features."
	} else if cured != nil {
		row.Fix = fmt.Sprintf("Upgrade to Kafka %v or later.", cured.Version())
	}
	if !b.grave {
		var names []string
		for _, found := range open {
			names, row.Partitions = append(names, found.topic.name), append(row.Partitions, found.ids...)
		}
		row.Level, row.Text = verdict.Warning, row.Text+" Open to it: "+phrase.Few(names)+"."
		return a.add(row, &b.drill, a.profile, open[0])
	}
	for _, found := range open {
		row.Topic, row.Partitions = found.topic.name, slices.Clip(found.ids)
		if err := a.add(row, &b.drill, a.profile, found); err != nil {
			return err
		}
	}
	return nil
}
