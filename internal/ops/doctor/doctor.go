// Package doctor says why a reassignment is stuck, or a partition unhealthy. One set of
// rules reads a [snapshot.Snapshot], which may come from a simulated cluster or from pasted text.
package doctor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// The causes.
const (
	DiskFull         = "disk-full"
	DiskFailed       = "disk-failed"
	DiskTooSmall     = "disk-too-small"
	NoLeader         = "no-leader"
	UnderMinISR      = "under-min-isr"
	GroupsStopped    = "groups-stopped"
	TargetDown       = "target-down"
	ReplicaDown      = "replica-down"
	CannotFetch      = "cannot-fetch"
	PlanUnnoticed    = "plan-unnoticed"
	ThrottleTooLow   = "throttle-too-low"
	Undecided        = "undecided"
	UnderReplicated  = "under-replicated"
	LargeBacklog     = "large-backlog"
	LeftoverThrottle = "leftover-throttle"
	StoreDown        = "store-down"
	StaleLeader      = "stale-leader"
	StaleMetadata    = "stale-metadata"
	StaleReads       = "stale-reads"
	DeletionWaits    = "deletion-waits"
	RetargetedMove   = "retargeted-move"
)

// Causes lists the causes, the most urgent first.
var Causes = []string{
	StoreDown, DiskFull, DiskFailed, NoLeader, UnderMinISR, GroupsStopped, StaleLeader, StaleMetadata, StaleReads,
	TargetDown, ReplicaDown, CannotFetch, PlanUnnoticed, RetargetedMove, DeletionWaits,
	DiskTooSmall, ThrottleTooLow, Undecided, UnderReplicated, LargeBacklog, LeftoverThrottle,
}

// Finding is one thing that is wrong. Fix, LastResort and Confirm are shell scripts that explain themselves in comments.
type Finding struct {
	Cause string
	// Partition is zero if the finding is about the whole cluster.
	Partition kafka.TopicPartition
	Brokers   []kafka.BrokerID
	Evidence  string
	Fix       string
	// LastResort is for when Fix cannot be done, and has a price.
	LastResort string
	// TimeLeft is how long a move still needs, or zero if that is not known.
	TimeLeft time.Duration
	// Soonest and Latest are set where TimeLeft may be more than 15% off. With Soonest alone it may never end.
	Soonest, Latest time.Duration
	// Candidates are the other causes that the snapshot cannot rule out, and Confirm prints what would.
	Candidates []string
	Confirm    string
	// FixTrial and LastResortTrial say what happened when each was played on a copy of the cluster.
	FixTrial, LastResortTrial Trial

	// fix and lastResort become the texts. Advice that only looks may be given as text instead.
	fix, lastResort *advice
	// about is the partition that the fix is for, if the finding is about several.
	about kafka.TopicPartition
	// notBegun is set if it is about a plan that has not been submitted.
	notBegun bool
}

func (f *Finding) subject() kafka.TopicPartition { return cmp.Or(f.Partition, f.about) }

// title names a finding in a sentence.
func (f *Finding) title() string {
	if f.Partition.Topic == "" {
		return f.Cause
	}
	return f.Cause + " on " + f.Partition.String()
}

// Gap is something that could not be checked, with the commands whose output would allow it.
type Gap struct{ What, Commands string }

// Diagnosis is all that the doctor has to say.
type Diagnosis struct {
	// Findings has the most urgent cause first, and then goes by partition.
	Findings []Finding
	Gaps     []Gap
}

// exam is one reading of a snapshot.
type exam struct {
	*snapshot.Snapshot
	tools
	Diagnosis
	// copy is nil if the engine is not to be run.
	ctx  context.Context
	copy Copy

	moves    map[*snapshot.Partition]*snapshot.Move
	controls controls
	traffic  *forecast.Traffic
	// forecasts lacks some moves if untimed says why.
	forecasts map[*snapshot.Partition]forecast.Estimate
	untimed   error

	// advice has one copy of each. replans is by the brokers that are gone, and undoomed by topic.
	advice   map[adviceKey]*advice
	replans  map[string]*advice
	undoomed map[string][]remedy
}

// Diagnose finds the causes. It does not run the engine, so no fix is tried and all are comments.
func Diagnose(s *snapshot.Snapshot) Diagnosis {
	d, _ := Try(context.Background(), s, nil)
	return d
}

// Try is [Diagnose] with every fix played on copies of the cluster. It fails only if ctx ends.
func Try(ctx context.Context, s *snapshot.Snapshot, fresh Copy) (Diagnosis, error) {
	e := examine(ctx, s, fresh)
	e.tryAdvice()
	return e.Diagnosis, ctx.Err()
}

// examine applies every rule to a snapshot.
func examine(ctx context.Context, s *snapshot.Snapshot, fresh Copy) *exam {
	e := &exam{
		ctx: ctx, copy: fresh,
		Snapshot: s, tools: newTools(s), controls: newControls(s.Releases),
		moves: map[*snapshot.Partition]*snapshot.Move{}, traffic: forecast.Survey(s),
		advice: map[adviceKey]*advice{}, replans: map[string]*advice{}, undoomed: map[string][]remedy{},
	}
	for _, move := range s.Moves() {
		e.moves[move.Partition] = move
	}
	e.forecastMoves()
	for _, p := range s.Partitions {
		if e.deleting(p.ID.Topic) {
			e.checkDeletion(p)
			continue
		}
		e.checkPlan(p)
		if e.leaderless(p) {
			e.noLeader(p)
			continue
		}
		var explained []kafka.BrokerID
		if move := e.moves[p]; move != nil {
			explained = e.checkMove(move)
		}
		e.checkISR(p, explained)
	}
	e.checkBeliefs()
	e.checkDisks()
	e.checkGroups()
	e.checkObserved()
	e.checkBusy()
	e.checkLeftovers()
	e.listGaps()
	e.Findings = byCause(e.Findings)
	return e
}

func (e *exam) report(f Finding) {
	f.fix, f.lastResort = e.share(f.fix, f.Cause, false), e.share(f.lastResort, f.Cause, true)
	e.Findings = append(e.Findings, f)
}

// byCause puts findings in the order of [Causes], and keeps their order within each.
func byCause(findings []Finding) []Finding {
	sorted := slices.Grow([]Finding(nil), len(findings))
	for _, cause := range urgency {
		for i := range findings {
			if findings[i].Cause == cause {
				sorted = append(sorted, findings[i])
			}
		}
	}
	return sorted
}

// those returns the brokers that are up, down, or not known to be either.
func those(s *snapshot.Snapshot, ids []kafka.BrokerID, up snapshot.Answer) []kafka.BrokerID {
	return filter(ids, func(id kafka.BrokerID) bool {
		is, _ := s.Up(id)
		return is == up
	})
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
