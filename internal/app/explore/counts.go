package explore

import (
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/kafka"
)

// Situation is something that a search must reach to have tested anything.
type Situation int

// The situations.
const (
	Acknowledged Situation = iota
	Refused
	Elections
	ELRElections
	UncleanElections
	Offline
	Shrinks
	Expansions
	RejectedISRs
	Truncations
	FencedFetches
	LostLogs
	Moves
	ControllerChanges
	Commits
	Rebalances
	CoordinatorChanges
	OfflineDirs
	situations
)

var situationNames = [situations]string{
	"acked-records", "failed-records", "elections", "elr-elections", "unclean-elections", "offline-partitions", "isr-shrinks",
	"isr-expansions", "isr-rejections", "truncations", "fenced-fetches", "disk-losses", "finished-moves", "controller-changes",
	"commits", "rebalances", "coordinator-changes", "offline-dirs",
}

func (s Situation) String() string { return situationNames[s] }

// Counts is how often each [Situation] was reached.
type Counts [situations]int64

func (c *Counts) add(other Counts) {
	for i, n := range other {
		c[i] += n
	}
}

func (c *Counts) note(s Situation, reached bool) {
	if reached {
		c[s]++
	}
}

func (c *Counts) observe(e event.Event) {
	switch e := e.(type) {
	case *event.Acked:
		c[Acknowledged] += int64(e.Count)
	case *event.Failed:
		c[Refused] += int64(e.Count)
	case *event.PartitionChanged:
		if e.Old != nil {
			c.observeChange(e)
		}
	case *event.ISRRejected:
		c[RejectedISRs]++
	case *event.Truncated:
		c.note(Truncations, e.Cause != event.PowerLoss)
		c.note(LostLogs, e.Cause == event.PowerLoss)
	case *event.LogDiscarded:
		c.note(LostLogs, e.Cause == event.DiskLost && e.End > e.Start)
	case *event.DirOffline:
		c[OfflineDirs]++
	case *event.FetchFailed:
		c.note(FencedFetches, e.Err == kafka.ErrFencedLeaderEpoch || e.Err == kafka.ErrUnknownLeaderEpoch)
	case *event.ControllerElected:
		c[ControllerChanges]++
	case *event.CommitAnswered:
		c.note(Commits, e.Err == kafka.NoError)
	case *event.RebalanceStarted:
		c[Rebalances]++
	case *event.CoordinatorLoaded:
		c.note(CoordinatorChanges, len(e.Groups) > 0)
	}
}

func (c *Counts) observeChange(e *event.PartitionChanged) {
	old, now := e.Old, e.New
	c.note(Elections, now.Leader != old.Leader && now.Leader != kafka.NoBroker)
	c.note(ELRElections, e.Election == event.ELRElection)
	c.note(UncleanElections, e.Election.Unclean())
	c.note(Offline, now.Leader != old.Leader && now.Leader == kafka.NoBroker)
	c.note(Shrinks, !brokers.Subset(old.ISR, now.ISR))
	c.note(Expansions, !brokers.Subset(now.ISR, old.ISR))
	c.note(Moves, !brokers.Subset(old.Replicas, now.Replicas))
}
