package isrsim

import (
	"context"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/kafka"
)

// Finding is one thing that [Cluster.Diagnose] finds wrong.
type Finding struct {
	// Cause is "no-leader", "under-min-isr", "groups-stopped", "target-down", "replica-down", "cannot-fetch",
	// "plan-unnoticed", "retargeted-move", "deletion-waits", "throttle-too-low", "under-replicated", "large-backlog", "leftover-throttle",
	// "disk-full", "disk-failed", "disk-too-small", "store-down", "stale-leader", "stale-metadata" or "stale-reads".
	Cause string
	// Partition is zero if the finding is about the whole cluster.
	Partition kafka.TopicPartition
	// Brokers are those at fault, or waited for.
	Brokers  []kafka.BrokerID
	Evidence string
	// Fix is what an operator of real Kafka would run, as a shell script with comments.
	// LastResort, if any, is for when that cannot be done, and has a price.
	// In both, a command that changes the cluster is a comment unless its trial was safe.
	Fix, LastResort string
	// TimeLeft is how long a "large-backlog", and the moves that share its brokers, still need.
	// It is zero if neither a throttle nor [Config.Bandwidth] limits them.
	TimeLeft time.Duration
	// Soonest and Latest are zero unless TimeLeft may be more than 15% off. With Soonest alone, the move may never end.
	Soonest, Latest time.Duration
	// FixTrial and LastResortTrial say what happened when each was played on a fork of the cluster.
	FixTrial, LastResortTrial Trial
}

// Trial is what came of playing a fix on a fork of the cluster. It is zero if there is no fix, or if the fix only looks.
type Trial struct {
	// Verdict is "safe" if the fix did its job, lost nothing and left no partition worse. It is "costly" if the
	// fix did harm and is the only way, "withheld" if it did harm or no good, and "untried" if it could not be played.
	Verdict string
	// Summary is a sentence, such as "Tried: in sync after 4 minutes, nothing lost."
	Summary string
	// Took is how long the fix needed to do its job, or zero if the trial did not time that.
	Took time.Duration
	// Lost counts the acknowledged records that it lost, and Worse has the partitions that it harmed.
	Lost  int64
	Worse []kafka.TopicPartition
	// Scenario is the fix as lines of a scenario, whatever the verdict.
	Scenario string
}

// Diagnose says why reassignments have not ended and which partitions are unhealthy, the most urgent first.
// It takes no simulated time and changes nothing, but it tries each fix on a [Cluster.Fork], which replays the cluster's past.
// No fix is tried on a cluster that cannot be forked, nor from a listener or the condition of a wait.
func (c *Cluster) Diagnose() (findings []Finding) {
	diagnosis, _ := doctor.Examine(context.Background(), c.engine()) // which fails only with its context
	for _, f := range diagnosis.Findings {
		findings = append(findings, Finding{
			f.Cause, f.Partition, slices.Clone(f.Brokers), f.Evidence, f.Fix, f.LastResort, f.TimeLeft, f.Soonest, f.Latest,
			trialOf(f.FixTrial), trialOf(f.LastResortTrial),
		})
	}
	return findings
}

func trialOf(t doctor.Trial) Trial {
	t.Worse = slices.Clone(t.Worse)
	return Trial(t)
}
