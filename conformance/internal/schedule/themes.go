package schedule

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/kafka"
)

// theme is what a schedule has beside plain writes and the faults of single brokers.
type theme struct {
	settings kafka.Settings
	dirs     bool
	// clients says that a Java client runs. No broker is paused then, since that client asks one at random for metadata.
	clients     bool
	setUp       func(*drawer) []string
	work, fault func(*drawer, recorded.State) string
}

// themes are taken in turn. Those that leave a cluster fit to be used again come more often.
var themes = []theme{zones, compaction, commits, transactions, quorum, disks, zones, compaction, consumers, transactions}

func thirdTopic(d *drawer) []string { return []string{d.topic("v"), "produce v-0 values=c"} }

var zones = theme{setUp: thirdTopic, fault: func(d *drawer, _ recorded.State) string {
	switch roll := d.random.IntN(4); {
	case roll == 0 && d.store == kafka.ZooKeeper && !d.isolated:
		return pick(d.random, "cut controller", "pause controller")
	case roll == 1:
		return elections + "elect all preferred"
	case roll == 2 && !d.isolated:
		return racks + "cut rack=" + pick(d.random, "a", "b")
	}
	return fmt.Sprintf("cut %s from=3", pick(d.random, "1", "2", "1,2"))
}}

var quorum = theme{setUp: thirdTopic, fault: func(d *drawer, _ recorded.State) string {
	if d.quorumDown {
		return "start quorum"
	}
	return "crash quorum"
}}

var compaction = theme{
	setUp: func(d *drawer) []string {
		// Every write begins a segment, so the cleaner may take all but the last.
		topic := d.topic("c")
		return []string{
			requests + topic + " cleanup.policy=compact,delete segment.ms=1000 min.cleanable.dirty.ratio=0.01",
			requests + "produce c-0 keys=k,j,k values=c,d,e",
		}
	},
	work: func(d *drawer, _ recorded.State) string {
		switch key := pick(d.random, "k", "j"); d.random.IntN(6) {
		case 0:
			return requests + "produce c-0 keys=" + key + " tombstone acks=1 timeout=8s"
		case 1, 2:
			return fmt.Sprintf("%sdelete-records %s-0 before=%s", requests, pick(d.random, "c", "c", "t"), pick(d.random, "1", "2", "hw"))
		default:
			return fmt.Sprintf("%sproduce c-0 keys=%s values=%s acks=%s timeout=8s", requests, key, d.value(), pick(d.random, "1", "all"))
		}
	},
}

var disks = theme{dirs: true, setUp: thirdTopic, fault: func(d *drawer, state recorded.State) string {
	b := pick(d.random, state.Brokers...)
	switch {
	case b.Status == isrsim.Down:
		return pick(d.random, fmt.Sprintf("disk %v wipe", b.ID), fmt.Sprintf("%sdisk %v wipe dir=2", dirs, b.ID))
	case b.Status != isrsim.Running || !b.Live:
		return ""
	case d.random.IntN(3) == 0:
		return fmt.Sprintf("disk %v fail", b.ID)
	}
	// A broker is slow to notice the failure of a directory that has no log.
	if slices.ContainsFunc(d.partition(state).Logs, func(l recorded.Log) bool { return l.Broker == b.ID && l.Dir == 2 }) {
		return fmt.Sprintf("%sdisk %v fail dir=2", dirs, b.ID)
	}
	return ""
}}

var groupSettings = kafka.Settings{"offsets.topic.num.partitions": "1", "group.initial.rebalance.delay.ms": "0"}

// internalTopic creates one, so that its replicas are known.
func (d *drawer) internalTopic(name string) string { return d.topic(name) + " cleanup.policy=compact" }

// strike returns a theme's fault, which is one of a coordinator.
func strike(guard, key string) func(*drawer, recorded.State) string {
	return func(d *drawer, _ recorded.State) string {
		if d.isolated {
			return "heal"
		}
		return guard + pick(d.random, "cut", "cut", "crash", "stop") + " " + key
	}
}

var commits = theme{
	settings: groupSettings, fault: strike("", "leader=__consumer_offsets-0"),
	setUp: func(d *drawer) []string {
		return []string{d.internalTopic(kafka.OffsetsTopic), requests + "commit t-0 offset=1"}
	},
	work: func(d *drawer, state recorded.State) string {
		return fmt.Sprintf("%scommit %v offset=%d group=%s", requests, d.partition(state).ID, 2+d.random.IntN(98), pick(d.random, "app", "app", "other"))
	},
}

// warmUp follows the start of a consumer, whose first poll goes on loading classes. No time is compared after a wait.
const warmUp = "wait 1s"

var consumers = theme{
	settings: groupSettings, clients: true, fault: strike(javaClient, "coordinator=app"),
	setUp: func(d *drawer) []string {
		return []string{
			javaClient + d.internalTopic(kafka.OffsetsTopic),
			javaClient + "consume t member=a session.timeout.ms=10000 heartbeat.interval.ms=500",
			javaClient + warmUp, javaClient + "wait until consumer app committed=1 within=40s",
		}
	},
	work: func(d *drawer, _ recorded.State) string {
		if d.random.IntN(3) == 0 {
			return javaClient + "consumer " + pick(d.random, "stop", "crash", "restart") + " member=a"
		}
		return fmt.Sprintf("produce t-0 values=%s acks=%s timeout=8s", d.value(), pick(d.random, "1", "all"))
	},
}

var transactions = theme{
	settings: kafka.Settings{"transaction.state.log.num.partitions": "1"}, clients: true, fault: strike(javaClient, "coordinator=pay"),
	setUp: func(d *drawer) []string {
		return []string{
			javaClient + d.internalTopic(kafka.TransactionsTopic),
			javaClient + "txn pay begin timeout=15m", javaClient + "produce t-0 values=c txn=pay",
		}
	},
	work: func(d *drawer, state recorded.State) string {
		if d.random.IntN(5) < 2 {
			return fmt.Sprintf("%sproduce %v values=%s txn=pay", javaClient, d.partition(state).ID, d.value())
		}
		return javaClient + "txn pay " + pick(d.random, "commit", "commit", "abort", "restart")
	},
}
