package film

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/internal/app/web/clustermap"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// What a frame holds of groups at most.
const (
	maxGroups   = 8
	maxMembers  = 8
	maxAssigned = 8 // partitions of one member
)

// Group is a consumer group as its coordinator has it.
type Group struct {
	Name string `json:"name"`
	// Coordinator leads Log, the partition of the offsets topic that holds the group.
	Coordinator kafka.BrokerID `json:"coordinator"`
	Log         string         `json:"log"`
	// State is Kafka's, or "unavailable" while no coordinator can tell.
	State      string `json:"state"`
	Generation int32  `json:"generation"`
	// Members are the first of MemberCount.
	Members     []Member `json:"members,omitempty"`
	MemberCount int      `json:"memberCount"`
	// Offsets has what is committed in the partitions that are followed.
	Offsets map[string]int64 `json:"offsets,omitempty"`
}

// Member is one member of a group.
type Member struct {
	Name string `json:"name"`
	// Running is false for a process that has ended, which its coordinator may not know yet.
	Running bool `json:"running"`
	// Partitions are the first of the PartitionCount that it was last assigned.
	Partitions     []string `json:"partitions"`
	PartitionCount int      `json:"partitionCount"`
}

// memberName tells the members of all groups apart.
type memberName struct{ group, member string }

func (r *recorder) lookAtGroups() (groups []Group) {
	names := slices.Sorted(slices.Values(r.engine.Checker().GroupNames()))
	for _, name := range names[:min(len(names), maxGroups)] {
		if found := r.engine.FindGroup(name); !clustermap.Unasked(r.engine, found) {
			groups = append(groups, r.describeGroup(found))
		}
	}
	return groups
}

func (r *recorder) describeGroup(found engine.Group) Group {
	g := Group{Name: found.Name, Coordinator: found.Coordinator, Log: found.Log.String(), State: "unavailable"}
	if !found.Loaded {
		return g
	}
	g.State, g.Generation, g.MemberCount = string(found.State), found.Generation, len(found.Members)
	for _, m := range found.Members {
		member := Member{Name: cmp.Or(m.Client.ID, m.MemberID), Partitions: []string{}, PartitionCount: len(m.Partitions)}
		member.Running = !r.stopped[memberName{g.Name, member.Name}]
		for _, tp := range m.Partitions[:min(len(m.Partitions), maxAssigned)] {
			member.Partitions = append(member.Partitions, tp.String())
		}
		g.Members = append(g.Members, member)
	}
	slices.SortStableFunc(g.Members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	g.Members = g.Members[:min(len(g.Members), maxMembers)]
	for _, o := range found.Offsets {
		if f := r.find(o.Partition); f != nil {
			put(&g.Offsets, f.name, o.Offset)
		}
	}
	return g
}

// noteCommitted replaces what consumers last heard by what their coordinators have, which an election can take back.
func (f *followed) noteCommitted(groups []Group) {
	for _, g := range groups {
		if at := f.findConsumer(g.Name); at >= 0 && g.State != "unavailable" {
			offset, committed := g.Offsets[f.name]
			if f.consumers[at].Committed = offset; !committed {
				f.consumers[at].Committed = -1
			}
		}
	}
}

func groupsSize(groups []Group) (bytes int) {
	for _, g := range groups {
		bytes += 150 + 30*len(g.Offsets)
		for _, m := range g.Members {
			bytes += 70 + 20*len(m.Partitions)
		}
	}
	return bytes
}
