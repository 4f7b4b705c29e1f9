package checker

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// groups is what the checker knows of consumer groups.
type groups struct {
	byName    map[string]*group
	logs      map[kafka.TopicPartition]*offsetsLog
	incidents []*incident // that are told, in the order confirmed
	consumed  tally       // by them all
}

type group struct {
	counts    outcome.Group
	committed bool // someone has tried to
	log       *offsetsLog
	places    map[kafka.TopicPartition]*place
	consumers []*consumer
	consumed  tally
	// recurring has the incidents that share one story however often they happen, by their cause.
	recurring map[string]*incident

	members map[string]*member // by id
	// departed has the members that were taken out, by id and by name. One that turns out to be still at work was evicted.
	departed  map[string]*incident
	ownership ownership
}

type member struct {
	name       string
	real       bool
	partitions []kafka.TopicPartition
}

// incident gathers its consequences, and may never be told.
type incident struct {
	outcome.Incident
	told bool
	open int // how many of its partitions have had no commit since
	// jumped has the partitions in Jumps.
	jumped map[kafka.TopicPartition]bool
}

func (c *Checker) group(name string) *group {
	g := c.groups.byName[name]
	if g == nil {
		g = &group{counts: outcome.Group{Name: name}}
		put(&c.groups.byName, name, g)
	}
	return g
}

// put sets an entry of a map that is made on first use. Most groups need few of theirs.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// HasCommitted reports whether a commit of the group may ever have been stored.
func (c *Checker) HasCommitted(name string) bool {
	g := c.groups.byName[name]
	return g != nil && g.committed
}

// Group returns one group's counts.
func (c *Checker) Group(name string) outcome.Group {
	if g := c.groups.byName[name]; g != nil {
		return g.counts
	}
	return outcome.Group{Name: name}
}

// GroupConsumers returns what one group has made of each partition.
func (c *Checker) GroupConsumers(name string) (consumers []outcome.Consumer) {
	if g := c.groups.byName[name]; g != nil {
		for _, reader := range g.consumers {
			consumers = append(consumers, reader.report())
		}
	}
	return consumers
}

// Groups returns the counts of every group, by name.
func (c *Checker) Groups() (all []outcome.Group) {
	for _, name := range slices.Sorted(maps.Keys(c.groups.byName)) {
		all = append(all, c.groups.byName[name].counts)
	}
	return all
}

// GroupNames returns the names of [Checker.Groups], in no order.
func (c *Checker) GroupNames() (names []string) {
	for name := range c.groups.byName {
		names = append(names, name)
	}
	return names
}

// GroupLogs yields each group that a coordinator has served, with its partition of the offsets topic, in no order.
func (c *Checker) GroupLogs() iter.Seq2[string, kafka.TopicPartition] {
	return func(yield func(string, kafka.TopicPartition) bool) {
		for name, g := range c.groups.byName {
			if g.log != nil && !yield(name, g.log.name) {
				return
			}
		}
	}
}

// Incidents returns the stories of groups, in the order in which they began. A group's evictions are one story.
func (c *Checker) Incidents() (all []outcome.Incident) {
	evictions := map[string]int{}
	for _, in := range c.groups.incidents {
		if at, ok := evictions[in.Group]; ok && in.Kind == outcome.MemberEvicted {
			all[at].Count, all[at].Skipped, all[at].Repeated = all[at].Count+1, all[at].Skipped+in.Skipped, all[at].Repeated+in.Repeated
			continue
		}
		story := in.Incident
		story.Offsets, story.Jumps, story.Causes = slices.Clone(in.Offsets), slices.Clone(in.Jumps), slices.Clone(in.Causes)
		story.Undone = len(in.Offsets) > 0 && in.open == 0 && len(in.Jumps) == 0
		if counts := c.group(in.Group).counts; in.Kind == outcome.MemberEvicted {
			evictions[in.Group] = len(all)
			story.Causes = append(story.Causes, fmt.Sprintf("In all the group has had %s, and %s.",
				phrase.Count(counts.Rebalances, "rebalance"), phrase.Count(counts.FailedCommits, "failed commit")))
		}
		all = append(all, story)
	}
	slices.SortStableFunc(all, func(a, b outcome.Incident) int { return cmp.Compare(a.Time, b.Time) })
	return all
}

func (g *group) begin(kind outcome.IncidentKind, e event.Event, causes ...string) *incident {
	return &incident{Incident: outcome.Incident{Kind: kind, Group: g.counts.Name, Time: e.Stamp().Time, Count: 1, Causes: causes}}
}

// recur returns the incident with that key, which happens once more, or else begins it.
func (g *group) recur(key string, kind outcome.IncidentKind, e event.Event, causes ...string) *incident {
	if in := g.recurring[key]; in != nil {
		in.Count++
		return in
	}
	in := g.begin(kind, e, causes...)
	put(&g.recurring, key, in)
	return in
}

func (c *Checker) tell(in *incident) {
	if in != nil && !in.told {
		in.told, c.groups.incidents = true, append(c.groups.incidents, in)
	}
}

// at makes a sentence of an event.
func at(e event.Event) string { return fmt.Sprintf("At %s %v.", phrase.Time(e.Stamp().Time), e) }

func (c *Checker) observeGroup(e event.Event) {
	switch e := e.(type) {
	case *event.CommitAppended:
		c.commitAppended(e)
	case *event.CommitAnswered:
		c.commitAnswered(e)
	case *event.OffsetCommitted:
		c.group(e.Consumer).committed = true
	case *event.OffsetsFetched:
		c.offsetsFetched(e)
	case *event.OffsetsRemoved:
		c.offsetsRemoved(e)
	case *event.CoordinatorLoaded:
		c.coordinatorLoaded(e)
	case *event.CommitFailed:
		c.group(e.Consumer).counts.FailedCommits++
	case *event.RebalanceStarted:
		if c.group(e.Group).counts.Rebalances++; e.Broker != kafka.NoBroker {
			c.coordinated(e.Coordinated)
		}
	case *event.MemberJoined:
		g := c.group(e.Group)
		put(&g.members, e.Member, &member{name: e.ClientID, real: e.Real})
		delete(g.departed, e.ClientID)
	case *event.RebalanceEnded:
		g := c.group(e.Group)
		for _, a := range e.Members {
			if m := g.members[a.Member]; m != nil {
				m.partitions = a.Partitions
			}
		}
	case *event.MemberLeft:
		c.memberLeft(e)
	case *event.PollTimedOut:
		g := c.group(e.Consumer)
		c.tell(g.depart(e, &member{name: e.Member}))
	}
}

// depart holds a member's departure to blame for what the next owners of its partitions repeat.
func (g *group) depart(e event.Event, m *member) *incident {
	in := g.begin(outcome.MemberEvicted, e, at(e))
	partitions := slices.Clone(m.partitions)
	for _, reader := range g.consumers {
		if !m.real && reader.owner.name == m.name && !reader.owner.released {
			partitions = append(partitions, reader.counts.Partition)
		}
	}
	for _, tp := range partitions {
		if p := g.place(tp); p.cause == nil || p.cause.Kind == outcome.MemberEvicted {
			p.cause = in
		}
	}
	if !m.real {
		put(&g.departed, m.name, in)
	}
	return in
}

func (c *Checker) memberLeft(e *event.MemberLeft) {
	g := c.group(e.Group)
	m := cmp.Or(g.members[e.Member], &member{name: e.ClientID})
	delete(g.members, e.Member)
	if known := g.departed[m.name]; !m.real && known != nil && known.told {
		return // it said so itself
	}
	switch in := g.depart(e, m); {
	case !m.real:
	case strings.Contains(e.Reason, "poll timeout"):
		c.tell(in)
	case e.Cause != event.MemberQuit:
		put(&g.departed, e.Member, in)
	}
}
