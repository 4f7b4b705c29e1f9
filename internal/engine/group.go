package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Group is a group as its coordinator has it.
type Group struct {
	protocol.GroupDescription
	// Log is the partition of the offsets topic that holds the group, and Coordinator its leader or [kafka.NoBroker].
	Log         kafka.TopicPartition
	Coordinator kafka.BrokerID
	// Loaded is false if nobody can say what the group has, since its coordinator is missing, down or loading. It is then [kafka.GroupDead].
	Loaded  bool
	Offsets []protocol.Offset // in order
}

// newProcess returns what the coordinators of a broker's next run are told.
func (c *Cluster) newProcess() coordinator.Process {
	c.runs++
	return coordinator.Process{Seed: c.setup.Seed, Run: c.runs, Jumped: c.driver.Jumped, Origin: c.origin.Load, NewProducerID: c.clients.NewProducerID}
}

// UsersImage is the store's image without the topics that were created on first use. It may be called only inside [Cluster.Inspect].
func (c *Cluster) UsersImage() *metadata.Image {
	image := c.store.Image()
	for _, name := range c.checker.Implicit().Names() {
		image = image.WithoutTopic(name)
	}
	return image
}

// ShownImage is [Cluster.UsersImage] for use from outside.
func (c *Cluster) ShownImage() (image *metadata.Image) {
	c.Inspect(func() { image = c.UsersImage() })
	return image
}

// warnOfInternalTopic says so if a topic of the user's own is not the internal topic that the brokers expect.
func (c *Cluster) warnOfInternalTopic(name string, partitions int) {
	if warning := control.InternalTopicWarning(name, partitions, c.offsetsPartitions(), c.transactionsPartitions()); warning != "" {
		c.warnings = append(c.warnings, warning)
	}
}

// Group looks at a group, which need not exist.
func (c *Cluster) Group(name string) (g Group) {
	c.Inspect(func() { g = c.FindGroup(name) })
	return g
}

// FindGroup is [Cluster.Group] for use inside [Cluster.Look].
func (c *Cluster) FindGroup(name string) Group {
	g := c.findGroup(name, Listing{Members: true, Offsets: true})
	slices.SortFunc(g.Offsets, func(a, b protocol.Offset) int { return a.Partition.Compare(b.Partition) })
	return g
}

// Listing chooses among the lists of a [Group], which cost by its partitions.
type Listing struct{ Members, Offsets bool }

// GlanceAtGroup is [Cluster.Group] for a wait, which looks after every event. Offsets are in no order.
func (c *Cluster) GlanceAtGroup(name string, with Listing) (g Group) {
	c.Inspect(func() { g = c.findGroup(name, with) })
	return g
}

func (c *Cluster) findGroup(name string, with Listing) Group {
	g := Group{Log: kafka.OffsetsPartition(name, c.offsetsPartitions()), Coordinator: kafka.NoBroker}
	g.Name, g.State = name, kafka.GroupDead
	if state := c.store.Image().Partition(g.Log); state != nil {
		g.Coordinator = state.Leader
	}
	if m := c.FindMachine(g.Coordinator); m != nil && c.world.State(m.ID) != driver.Down {
		var err kafka.Error
		g.GroupDescription, err = m.Process.Groups().Describe(name, c.checker.CommittedEnd, with.Members)
		if g.Loaded = err == kafka.NoError; with.Offsets {
			g.Offsets = m.Process.Groups().Offsets(name, c.checker.CommittedEnd)
		}
	}
	c.addZooKeeperGroup(&g)
	return g
}

// offsetsPartitions returns over how many partitions the brokers spread the groups.
func (c *Cluster) offsetsPartitions() int {
	for _, m := range c.machines {
		if c.world.State(m.ID) != driver.Down {
			return m.Process.Groups().Partitions()
		}
	}
	return c.setup.Broker.Groups.TopicPartitions
}

// Groups looks at every group that a running broker has, by name.
func (c *Cluster) Groups() (groups []Group) {
	c.Inspect(func() {
		for _, name := range c.zooKeeperGroups() {
			groups = append(groups, c.FindGroup(name))
		}
		for _, m := range c.machines {
			if c.world.State(m.ID) == driver.Down {
				continue
			}
			for _, listed := range m.Process.Groups().List(c.checker.CommittedEnd) {
				groups = append(groups, c.FindGroup(listed.Name))
			}
		}
	})
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(groups, func(a, b Group) bool { return a.Name == b.Name }) // a deposed coordinator may list one too
}

// WaitStable waits until a group is stable with so many members, or with any number for 0. A paced clock does not jump, since real members could not keep up.
func (c *Cluster) WaitStable(ctx context.Context, name string, members int) error {
	const within = 10 * time.Minute
	if members < 0 {
		return Invalid("the number of members must be 0 or more, not %d", members)
	}
	if err := c.mayBlock(ctx); err != nil {
		return err
	}
	var last Group
	err := c.poll(ctx, within, func() bool {
		last = c.findGroup(name, Listing{})
		return last.State == kafka.GroupStable && (members == 0 || last.Size == members)
	})
	switch {
	case err == nil:
		return nil
	case errors.Is(err, driver.ErrDeadline):
		return c.overdue(fmt.Sprintf("group %.80q is not stable%s", name, wanted(members)), within, last.summary())
	}
	return fmt.Errorf("wait until group %.80q is stable: %s: %w", name, last.summary(), err)
}

func wanted(members int) string {
	if members == 0 {
		return ""
	}
	return fmt.Sprintf(" with members=%d", members)
}

func (g Group) summary() string {
	if !g.Loaded {
		return "it has no coordinator"
	}
	return fmt.Sprintf("it is %s, with members=%d", g.State, g.Size)
}

// ExpireMember has a group's coordinator end a member's session now. member is a member id, an instance id or a client id.
func (c *Cluster) ExpireMember(name, member string) error {
	return c.act(func(c *Cluster) error {
		g := c.FindGroup(name)
		var ids, found []string
		for _, m := range g.Members {
			if ids = append(ids, m.MemberID); member != "" && slices.Contains([]string{m.MemberID, m.InstanceID, m.Client.ID}, member) {
				found = append(found, m.MemberID)
			}
		}
		switch {
		case len(ids) == 0:
			return Invalid("group %.80q has no member to expire: %s", name, g.summary())
		case len(found) != 1:
			return Invalid("%.80q names %d members of group %.80q: give one of %q", member, len(found), name, ids[:min(len(ids), 10)])
		}
		groups := c.FindMachine(g.Coordinator).Process.Groups()
		c.world.Post(g.Coordinator, func() { groups.Expire(name, found[0]) })
		return nil
	})
}
