package isrsim

import (
	"context"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Group is a handle on a consumer group, of simulated consumers or real clients. The group need not exist yet.
type Group struct {
	cluster *engine.Cluster
	name    string
}

// GroupState is a group at one moment, as its coordinator has it.
type GroupState struct {
	Name string
	// Log is the partition of __consumer_offsets that holds the group.
	Log kafka.TopicPartition
	// Coordinator is that partition's leader. It is [kafka.NoBroker] if there is none, as before any group has been used.
	Coordinator kafka.BrokerID
	// Loaded is false while the coordinator is missing, down or reading its log. Nobody then knows what the group has, and the rest is empty.
	Loaded bool

	State kafka.GroupState
	// Protocol is "classic", or "consumer" for KIP-848's, as in the setting group.protocol.
	Protocol string
	// Generation rises with each rebalance. Under KIP-848 it is the group's epoch.
	Generation int
	Members    []GroupMember
	// Committed has the offset from which the group would go on reading each partition.
	Committed map[kafka.TopicPartition]int64
}

// GroupMember is one member of a group.
type GroupMember struct {
	// ID is from the coordinator. InstanceID is group.instance.id, and empty unless the member is static.
	ID, InstanceID, ClientID string
	// Partitions is its assignment, in order. A classic group has none during a rebalance.
	Partitions []kafka.TopicPartition
}

// Group returns a handle on a consumer group.
func (c *Cluster) Group(name string) *Group { return &Group{c.engine(), name} }

// Groups returns every group that a coordinator has, by name.
func (c *Cluster) Groups() (groups []GroupState) {
	for _, g := range c.engine().Groups() {
		groups = append(groups, groupState(g))
	}
	return groups
}

// Name returns the group's id.
func (g *Group) Name() string { return g.name }

// State looks at the group. It sends no request, and takes no time.
func (g *Group) State() GroupState { return groupState(g.cluster.Group(g.name)) }

// WaitStable waits until the group is stable with so many members, or with any number if members is 0.
// It gives up after ten minutes on the cluster's clock, or when ctx ends. A paced clock does not jump
// meanwhile, so real clients have the time to join.
func (g *Group) WaitStable(ctx context.Context, members int) error {
	return g.cluster.WaitStable(ctx, g.name, members)
}

// Expire has the coordinator end a member's session now, as if its heartbeats had not come. member is
// its ID, its InstanceID, or a ClientID that no other member has. A client that is still running joins again.
//
// It is how a test gets a real client thrown out without waiting, since a jump of the clock never does that.
func (g *Group) Expire(member string) error { return g.cluster.ExpireMember(g.name, member) }

func groupState(g engine.Group) GroupState {
	s := GroupState{Name: g.Name, Log: g.Log, Coordinator: g.Coordinator, Loaded: g.Loaded}
	if !g.Loaded {
		return s
	}
	s.State, s.Protocol, s.Generation, s.Committed = g.State, "classic", int(g.Generation), map[kafka.TopicPartition]int64{}
	if g.ServerSide {
		s.Protocol = "consumer"
	}
	for _, m := range g.Members {
		s.Members = append(s.Members, GroupMember{ID: m.MemberID, InstanceID: m.InstanceID, ClientID: m.Client.ID, Partitions: m.Partitions})
	}
	for _, o := range g.Offsets {
		s.Committed[o.Partition] = o.Offset
	}
	return s
}
