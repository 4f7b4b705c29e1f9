package doctor

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// The causes that only pastes and live clusters give, so that a scenario cannot expect them.
const (
	QuorumDegraded = "quorum-degraded"
	OffsetPastEnd  = "offset-past-end"
	ISRFlapping    = "isr-flapping"
	GroupStuck     = "group-stuck"
)

// urgency is [Causes] with those among them.
var urgency = slices.Insert(slices.Clone(Causes), slices.Index(Causes, TargetDown), QuorumDegraded, OffsetPastEnd, ISRFlapping, GroupStuck)

// checkObserved applies the rules for what only Kafka's own tools and logs show. Their advice looks, and changes nothing.
func (e *exam) checkObserved() {
	e.checkUnfinished()
	e.checkQuorum()
	e.checkISRLog()
	e.checkConsumers()
}

// checkUnfinished looks at the partitions that --verify calls in progress, where nothing shows the plan.
func (e *exam) checkUnfinished() {
	short, replaced := map[kafka.TopicPartition]int{}, map[kafka.TopicPartition]bool{}
	for i, f := range e.Findings {
		if e.Busy && f.Cause == UnderReplicated {
			short[f.Partition] = i
		}
	}
	for _, p := range e.Partitions {
		if !p.Unfinished || e.moves[p] != nil || e.Unnoticed(p) || e.leaderless(p) {
			continue
		}
		f := Finding{Partition: p.ID, Evidence: fmt.Sprintf("--verify says that the move of %v is still in progress.", p.ID)}
		at, waits := short[p.ID]
		if waits {
			was := &e.Findings[at]
			f.Brokers, f.Evidence = was.Brokers, f.Evidence+" "+was.Evidence+" A move waits for its replicas to be in sync, and never times out."
			if f.Candidates = []string{TargetDown, CannotFetch, ThrottleTooLow, LargeBacklog}; brokers.Same(those(e.Snapshot, f.Brokers, snapshot.No), f.Brokers) {
				was.Cause, was.Evidence = TargetDown, f.Evidence+" Nothing here shows whether that replica is new or stays."
				continue
			}
			replaced[p.ID] = true
		}
		e.undecided(f, script("Where it is moving, its state, and which brokers are up:", e.listMoves(), e.describeTopics(), e.listBrokers()))
	}
	e.Findings = slices.DeleteFunc(e.Findings, func(f Finding) bool { return f.Cause == UnderReplicated && replaced[f.Partition] })
}
