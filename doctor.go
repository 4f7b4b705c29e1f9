package isrsim

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// Finding is one thing that [Cluster.Diagnose] finds wrong.
type Finding struct {
	// Cause is "no-leader", "under-min-isr", "groups-stopped", "target-down", "replica-down", "cannot-fetch",
	// "plan-unnoticed", "throttle-too-low", "under-replicated", "large-backlog", "leftover-throttle",
	// "disk-full", "disk-failed", "disk-too-small", "store-down", "stale-leader", "stale-metadata" or "stale-reads".
	Cause string
	// Partition is zero if the finding is about the whole cluster.
	Partition kafka.TopicPartition
	// Brokers are those at fault, or waited for.
	Brokers  []kafka.BrokerID
	Evidence string
	// Fix is what an operator of real Kafka would run, as a shell script with comments.
	// LastResort, if any, is for when that cannot be done, and has a price.
	Fix, LastResort string
	// TimeLeft is how long a "large-backlog", and the moves that share its brokers, still need.
	// It is zero if neither a throttle nor [Config.Bandwidth] limits them.
	TimeLeft time.Duration
	// Soonest and Latest are zero unless TimeLeft may be more than 15% off. With Soonest alone, the move may never end.
	Soonest, Latest time.Duration
}

// Diagnose says why reassignments have not ended and which partitions are unhealthy, the most urgent first. It takes no time.
func (c *Cluster) Diagnose() (findings []Finding) {
	for _, f := range doctor.Diagnose(snapshot.Of(c.engine())).Findings {
		findings = append(findings, Finding{f.Cause, f.Partition, slices.Clone(f.Brokers), f.Evidence, f.Fix, f.LastResort, f.TimeLeft, f.Soonest, f.Latest})
	}
	return findings
}
