package check

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/phrase"
)

// A weakness is a risk that a topic has by its settings and its placement.
type weakness struct {
	drill
	// hides are later causes that would only say the same again.
	hides []string
	tell  func(l layout, rack string) (text, fix string)
}

const (
	equalsFactor    = "min-isr-equals-factor"
	rackUnderMinISR = "rack-under-min-isr"
	uncleanElection = "unclean-election"
	spreadFix       = "Spread the replicas over three racks with a reassignment."
)

var weaknesses = []*weakness{{
	drill: drill{cause: "min-isr-above-factor", least: 1, steps: `
		produce {P}
		expect error=NOT_ENOUGH_REPLICAS`},
	hides: []string{equalsFactor, rackUnderMinISR},
	tell: func(l layout, _ string) (string, string) {
		return fmt.Sprintf("With %s and min.insync.replicas=%d, acks=all is always refused.", phrase.Count(len(l.replicas), "replica"), l.topic.minISR), minISRFix(len(l.replicas))
	},
}, {
	drill: drill{cause: "replication-factor-1", least: 1, most: 1, steps: `
		produce {P} count=3 acks=1
		crash {A}
		wait 1m
		expect {P} leader=none
		disk {A} wipe
		start {A}
		wait 1m
		expect lost=3`},
	tell: func(layout, string) (string, string) {
		return "With a replication factor of 1, one broker's stop takes a partition offline, and one disk takes all its records.", raiseFactor
	},
}, {
	drill: drill{cause: "min-isr-1", least: 2, steps: `
		stop {-A}
		wait until {P} isr={A}
		wait 1s
		produce {P} count=3
		expect acked=3
		crash {A}
		disk {A} wipe
		wait 1m
		start {-}
		wait 1m
		expect lost=3`},
	tell: func(l layout, _ string) (text, fix string) {
		text, fix = "With min.insync.replicas=1", "Set min.insync.replicas=2."
		if l.topic.minISR == 0 {
			text = "If min.insync.replicas is left at Kafka's default of 1"
		}
		if len(l.replicas) < 3 {
			fix = minISRFix(len(l.replicas))
		}
		return text + ", a leader that is alone in sync acknowledges acks=all, and its disk can then take those records.", fix
	},
}, {
	drill: drill{cause: equalsFactor, least: 2, steps: `
		stop {A}
		wait 1m
		produce {P}
		expect error=NOT_ENOUGH_REPLICAS`},
	hides: []string{rackUnderMinISR},
	tell: func(l layout, _ string) (string, string) {
		return fmt.Sprintf("With %d replicas and min.insync.replicas=%d, acks=all is refused whenever one broker restarts.", len(l.replicas), l.topic.minISR), minISRFix(len(l.replicas))
	},
}, {
	drill: drill{cause: "one-rack", least: 2, steps: `
		produce {P}
		crash {rack}
		wait 1m
		expect {P} leader=none`},
	tell: func(_ layout, rack string) (string, string) {
		return fmt.Sprintf("A partition has all its replicas in one rack, such as %s, and goes offline with it.", rack), spreadFix
	},
}, {
	drill: drill{cause: rackUnderMinISR, least: 2, steps: `
		crash {rack}
		wait 1m
		produce {P}
		expect error=NOT_ENOUGH_REPLICAS`},
	tell: func(l layout, rack string) (string, string) {
		return fmt.Sprintf("A partition has %d of its %d replicas in one rack, such as %s, and refuses acks=all without it.", len(l.together), len(l.replicas), rack), spreadFix
	},
}, {
	drill: drill{cause: uncleanElection, least: 2, steps: `
		produce {P} values=a
		crash {B}
		wait 1m
		produce {P} values=b
		produce {P} values=c acks=1
		crash {-B}
		start {B}
		wait until {P} leader={B}
		wait 10s
		expect lost>0`},
	tell: func(layout, string) (string, string) {
		return "Unclean election is on, so a replica that is out of sync can become the leader, and acknowledged records are then lost though no disk is.",
			"Set unclean.leader.election.enable=false."
	},
}}
