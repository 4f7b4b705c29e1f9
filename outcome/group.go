package outcome

import (
	"fmt"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Group counts what has happened to one consumer group, of simulated or real clients.
type Group struct {
	Name string
	// Rebalances counts those that began. The first member's arrival is one.
	Rebalances int64
	// Resets counts the positions that auto.offset.reset chose, apart from the group's first in each partition.
	Resets int64
	// LostCommits counts the acknowledged offsets that a new coordinator did not have, and Expired those that a coordinator let expire.
	LostCommits, Expired int64
	// FailedCommits counts those that a simulated consumer gave up on, and those of a real member that were refused.
	FailedCommits int64
}

// IncidentKind is what made a group lose its place.
type IncidentKind string

// The kinds of incident.
const (
	CommitLost     IncidentKind = "commit-lost"     // a new coordinator lacks an acknowledged commit
	CommitRewound  IncidentKind = "commit-rewound"  // a commit replaced an offset with a lower one
	OffsetsExpired IncidentKind = "offsets-expired" // by offsets.retention.minutes
	OffsetsDeleted IncidentKind = "offsets-deleted" // by a client, and a consumer then missed them
	OffsetReset    IncidentKind = "offset-reset"    // auto.offset.reset moved a consumer, for none of the reasons above
	MemberEvicted  IncidentKind = "member-evicted"  // a member was out of its group while it was still at work
)

// Incident is a group losing its place in some partitions: why, and what its consumers then skipped or repeated.
type Incident struct {
	Kind  IncidentKind
	Group string
	// Time is when it first happened. Count is how often, since incidents that recur share one story.
	Time  time.Duration
	Count int64
	// Offsets is what became of the committed offsets, with the first change of each partition.
	Offsets []Jump
	// Loss is how the offsets topic lost the record of a lost commit, or nil.
	Loss *Loss
	// Causes are sentences.
	Causes []string
	// Jumps is where consumers went on from, the first time in each partition. It is empty for an eviction.
	Jumps []Jump
	// Skipped and Repeated count the records, as [Consumer] does.
	Skipped, Repeated int64
	// Undone is set if later commits have made up for it, before any consumer started.
	Undone bool
}

// Jump is an offset being replaced by another, or by -1 for none.
type Jump struct {
	Partition kafka.TopicPartition
	Time      time.Duration
	From, To  int64
	// Reset means that auto.offset.reset chose To.
	Reset bool
}

// String tells the story, a sentence to a line.
func (i Incident) String() string {
	lines := []string{i.headline()}
	if l := i.Loss; l != nil {
		lines = append(lines, fmt.Sprintf("The commit was a record at %v of %v.", l.Records, l.Partition), l.Ack.sentence("it"))
		lines = append(lines, l.ending("it")...)
	}
	lines = append(lines, i.Causes...)
	for _, j := range i.Jumps[:min(len(i.Jumps), mostJumps)] {
		lines = append(lines, j.sentence())
	}
	if more := len(i.Jumps) - mostJumps; more > 0 {
		lines = append(lines, fmt.Sprintf("Much the same happened in %s.", phrase.Count(more, "more partition")))
	}
	return strings.Join(append(lines, i.harm()), "\n  ")
}

const mostJumps = 3

func (i Incident) headline() string {
	switch i.Kind {
	case CommitLost:
		return fmt.Sprintf("Group %s lost an acknowledged commit: %s.", i.Group, i.changes())
	case CommitRewound:
		return fmt.Sprintf("A commit took group %s backwards: %s.", i.Group, i.changes())
	case OffsetsExpired:
		return fmt.Sprintf("The offsets of group %s expired: %s.", i.Group, i.changes())
	case OffsetsDeleted:
		return fmt.Sprintf("The offsets of group %s were deleted: %s.", i.Group, i.changes())
	case MemberEvicted:
		return fmt.Sprintf("Group %s lost a member that was still at work, %s.", i.Group, times(i.Count))
	}
	return fmt.Sprintf("Group %s was reset, %s.", i.Group, times(i.Count))
}

func times(n int64) string { return phrase.Pick(n, "once", fmt.Sprintf("%d times", n)) }

func (i Incident) changes() string {
	var parts []string
	for _, o := range i.Offsets[:min(len(i.Offsets), mostJumps)] {
		to := fmt.Sprint(o.To)
		if o.To < 0 {
			to = "none"
		}
		parts = append(parts, fmt.Sprintf("%v went from offset %d to %s", o.Partition, o.From, to))
	}
	if more := len(i.Offsets) - mostJumps; more > 0 {
		parts = append(parts, "and "+phrase.Count(more, "more partition")+" likewise")
	}
	return strings.Join(parts, ", ")
}

func (j Jump) sentence() string {
	distance := "just where the group had been"
	if j.To > j.From {
		distance = fmt.Sprintf("%d ahead of where the group had been", j.To-j.From)
	} else if j.To < j.From {
		distance = fmt.Sprintf("%d behind where the group had been", j.From-j.To)
	}
	if j.Reset {
		return fmt.Sprintf("At %s auto.offset.reset took a consumer to offset %d of %v, %s.", phrase.Time(j.Time), j.To, j.Partition, distance)
	}
	return fmt.Sprintf("At %s a consumer started from offset %d of %v, %s.", phrase.Time(j.Time), j.To, j.Partition, distance)
}

func (i Incident) harm() string {
	switch {
	case i.Skipped > 0 && i.Repeated > 0:
		return fmt.Sprintf("As a result the group skipped %s, and repeated %d.", phrase.Count(i.Skipped, "record"), i.Repeated)
	case i.Skipped > 0:
		return fmt.Sprintf("As a result the group skipped %s.", phrase.Count(i.Skipped, "record"))
	case i.Repeated > 0:
		return fmt.Sprintf("As a result the group repeated %s.", phrase.Count(i.Repeated, "record"))
	case i.Undone:
		return "A later commit made up for it before any consumer started from there."
	case len(i.Jumps) == 0 && i.Kind != MemberEvicted:
		return "No consumer has started from there yet."
	}
	return "No record has been seen to be skipped or repeated as a result."
}
