package doctor

import (
	"cmp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// The causes.
const (
	NoLeader         = "no-leader"
	UnderMinISR      = "under-min-isr"
	TargetDown       = "target-down"
	ReplicaDown      = "replica-down"
	CannotFetch      = "cannot-fetch"
	PlanUnnoticed    = "plan-unnoticed"
	ThrottleTooLow   = "throttle-too-low"
	Undecided        = "undecided"
	UnderReplicated  = "under-replicated"
	LargeBacklog     = "large-backlog"
	LeftoverThrottle = "leftover-throttle"
)

// Causes lists the causes, the most urgent first.
var Causes = []string{
	NoLeader, UnderMinISR, TargetDown, ReplicaDown, CannotFetch, PlanUnnoticed,
	ThrottleTooLow, Undecided, UnderReplicated, LargeBacklog, LeftoverThrottle,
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
	*Snapshot
	tools
	Diagnosis

	moves    map[*Partition]*Move
	meters   map[meterID]*meter
	lists    map[string]*kafka.TopicConfig
	controls controls
	// copying has the followers that are catching up.
	copying   map[*Partition][]kafka.BrokerID
	forecasts map[*Partition]forecast
}

// Diagnose applies every rule to a snapshot.
func Diagnose(s *Snapshot) Diagnosis {
	e := &exam{
		Snapshot: s, tools: newTools(s), controls: newControls(s.Releases),
		moves: map[*Partition]*Move{}, meters: map[meterID]*meter{}, lists: map[string]*kafka.TopicConfig{},
		copying: map[*Partition][]kafka.BrokerID{}, forecasts: map[*Partition]forecast{},
	}
	for _, move := range s.Moves() {
		e.moves[move.Partition] = move
	}
	e.loadMeters()
	e.forecastMoves()
	for _, p := range s.Partitions {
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
	e.checkBusy()
	e.checkLeftovers()
	e.listGaps()
	slices.SortStableFunc(e.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(Causes, a.Cause), slices.Index(Causes, b.Cause))
	})
	return e.Diagnosis
}

func (e *exam) report(f Finding) { e.Findings = append(e.Findings, f) }

// those returns the brokers that are up, down, or not known to be either.
func (s *Snapshot) those(ids []kafka.BrokerID, up Answer) []kafka.BrokerID {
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

// Without returns the ids that are not among the others.
func Without(ids, others []kafka.BrokerID) []kafka.BrokerID {
	return filter(ids, func(id kafka.BrokerID) bool { return !slices.Contains(others, id) })
}

func within(ids, others []kafka.BrokerID) []kafka.BrokerID {
	return filter(ids, func(id kafka.BrokerID) bool { return slices.Contains(others, id) })
}

func sameSet(a, b []kafka.BrokerID) bool { return Without(a, b) == nil && Without(b, a) == nil }

func sorted(lists ...[]kafka.BrokerID) []kafka.BrokerID {
	ids := slices.Concat(lists...)
	slices.Sort(ids)
	return slices.Compact(ids)
}
