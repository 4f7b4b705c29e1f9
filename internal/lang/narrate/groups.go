package narrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// groupSentence is [Sentence] for the events of a coordinator. It reports false for any other.
func groupSentence(e event.Event) (string, bool) {
	switch e := e.(type) {
	case *event.CommitAppended, *event.OffsetsFetched, *event.MemberJoined, *event.CoordinatorUnloaded:
		return "", true // what the client or the rebalance makes of it is told
	case *event.CoordinatorLoaded:
		if len(e.Groups) == 0 {
			return "", true
		}
	case *event.RebalanceEnded:
		var shares []string
		for _, m := range firstFew(e.Members) {
			shares = append(shares, fmt.Sprintf("%s has %s", cmp.Or(m.ClientID, m.Member), partitionList(m.Partitions)))
		}
		return strings.TrimSuffix(e.String()+": "+strings.Join(shares, "; "), ": "), true
	}
	return "", false
}

// groupTraffic is [Narrator.traffic] for commits. It tells the coordinator's side, which is the same for every kind of client.
func (n *Narrator) groupTraffic(e event.Event) bool {
	switch e := e.(type) {
	case *event.CommitAnswered:
		if e.Err != kafka.NoError {
			return e.Err == kafka.ErrCoordinatorLoadInProgress || e.Err == kafka.ErrNotCoordinator // the client just asks again
		}
		for _, o := range e.Offsets {
			n.extend(flowKey{kind: storingOffsets, partition: o.Partition, consumer: "consumer " + e.Group}, e.Time, o.Offset, 0, false)
		}
		n.coordinated[e.Group] = true
	case *event.OffsetCommitted:
		if !n.coordinated[e.Consumer] { // it keeps its offsets in ZooKeeper
			n.extend(flowKey{kind: storingOffsets, partition: e.Partition, consumer: "consumer " + e.Consumer}, e.Time, e.Offset, 0, false)
		}
	default:
		return false
	}
	return true
}

func partitionList(partitions []kafka.TopicPartition) string {
	const most = 4
	var names []string
	for _, tp := range partitions[:min(len(partitions), most)] {
		names = append(names, tp.String())
	}
	if len(partitions) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ","), len(partitions)-most)
	}
	return cmp.Or(strings.Join(names, ","), "nothing")
}

// Groups is a table of every group as its coordinator has it, with a row for each partition and each idle member.
func Groups(c *isrsim.Cluster) string {
	var t table
	t.row("GROUP", "STATE", "COORDINATOR", "PARTITION", "COMMITTED", "HW", "LAG", "MEMBER")
	groups := (*engine.Cluster)(c).Groups()
	if len(groups) == 0 {
		return "  There are no groups.\n"
	}
	for _, g := range groups {
		state, rows := any(g.State), 0
		if !g.Loaded {
			state = "unavailable"
		}
		row := func(cells ...any) {
			rows++
			t.row(append([]any{g.Name, state, orNone(int64(g.Coordinator))}, cells...)...)
		}
		for _, p := range places(g) {
			hw, lag := int64(-1), any("-")
			if partition, err := c.Partition(p.Partition).State(); err == nil {
				hw = partition.HW
			}
			if hw >= 0 && p.Offset.Offset >= 0 {
				lag = hw - p.Offset.Offset
			}
			row(p.Partition, orNone(p.Offset.Offset), orNone(hw), lag, cmp.Or(p.member, "-"))
		}
		for _, m := range g.Members {
			if len(m.Partitions) == 0 {
				row("-", "-", "-", "-", cmp.Or(m.Client.ID, m.MemberID))
			}
		}
		if rows == 0 {
			row("-", "-", "-", "-", "-")
		}
	}
	return t.String()
}

type groupPlace struct {
	protocol.Offset
	member string
}

// places returns the partitions that a group has an offset or a member for, in order.
func places(g engine.Group) []groupPlace {
	found := map[kafka.TopicPartition]groupPlace{}
	for _, o := range g.Offsets {
		found[o.Partition] = groupPlace{Offset: o}
	}
	for _, m := range g.Members {
		for _, tp := range m.Partitions {
			p, ok := found[tp]
			if !ok {
				p.Offset = protocol.Offset{Partition: tp, Offset: -1}
			}
			p.member = cmp.Or(m.Client.ID, m.MemberID)
			found[tp] = p
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b groupPlace) int { return a.Partition.Compare(b.Partition) })
}

// groupLines has a line for each group to which something has happened.
func groupLines(groups []outcome.Group) (lines []string) {
	for _, g := range groups {
		var parts []string
		for _, c := range []struct {
			count int64
			what  string
		}{{g.Rebalances, "rebalance"}, {g.Resets, "reset"}, {g.LostCommits, "lost commit"}, {g.FailedCommits, "failed commit"}, {g.Expired, "expired offset"}} {
			if c.count > 0 {
				parts = append(parts, phrase.Count(c.count, c.what))
			}
		}
		if parts != nil {
			lines = append(lines, fmt.Sprintf("group %s had %s\n", g.Name, strings.Join(parts, ", ")))
		}
	}
	return lines
}
