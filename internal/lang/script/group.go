package script

import (
	"cmp"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// knowGroup declares a group, which need have no consumer.
func (sc *scope) knowGroup(group string) {
	if _, known := sc.clients().groups[group]; !known {
		sc.clients().groups[group] = nil
	}
}

func (sc *scope) needGroup(group string) {
	if len(sc.clients().groups) == 0 {
		sc.failf("there is no consumer: start one with consume, or give a group an offset with commit")
	} else if _, known := sc.clients().groups[group]; !known {
		sc.failf("there is no group %s: %s", shown(group), hint(group, slices.Sorted(maps.Keys(sc.clients().groups))))
	}
}

// listGroups declares the groups that there are, those of real clients too.
func (s *Session) listGroups(sc *scope) {
	for group, consumers := range s.consumers {
		for _, consumer := range consumers {
			sc.clients().groups[group] = append(sc.clients().groups[group], consumer.Member())
		}
	}
	for _, group := range s.committers {
		sc.knowGroup(group)
	}
	e := (*engine.Cluster)(s.cluster)
	e.Inspect(func() {
		for _, group := range e.Checker().GroupNames() {
			sc.knowGroup(group)
		}
	})
}

// consumerKeys add up over the partitions of one group or, for the whole run, of all.
func consumerKeys() []key {
	type state = outcome.Consumer
	of := keysOf(func(s *Session, subject Subject) (sum state, _ error) {
		e := (*engine.Cluster)(s.cluster)
		e.Inspect(func() { sum = e.Checker().Consumed(subject.oneGroup()) })
		return sum, nil
	})
	return []key{
		of("read", number, func(c state) Value { return count(c.Read) }),
		of("processed", number, func(c state) Value { return count(c.Processed) }),
		{"skipped", number, func(s *Session, subject Subject) (v Value, _ error) {
			e := (*engine.Cluster)(s.cluster)
			e.Inspect(func() { v = count(e.Checker().Skipped(subject.oneGroup())) })
			return v, nil
		}},
		of("repeated", number, func(c state) Value { return count(c.Repeated) }),
		of("read-lost", number, func(c state) Value { return count(c.Lost) }),
	}
}

// oneGroup returns nil for the whole run.
func (s *Subject) oneGroup() *string {
	if s.Kind == OfRun {
		return nil
	}
	return &s.Group
}

// groupKeys are the group as its coordinator has it, and then the checker's counts.
func groupKeys() []key {
	with := func(lists engine.Listing) func(string, *valueKind, func(engine.Group) Value) key {
		return keysOf(func(s *Session, subject Subject) (engine.Group, error) {
			return (*engine.Cluster)(s.cluster).GlanceAtGroup(subject.Group, lists), nil
		})
	}
	now := with(engine.Listing{})
	counted := keysOf(func(s *Session, subject Subject) (counts outcome.Group, _ error) {
		e := (*engine.Cluster)(s.cluster)
		e.Inspect(func() { counts = e.Checker().Group(subject.Group) })
		return counts, nil
	})
	states := oneWord(oneOf("Empty", "PreparingRebalance", "CompletingRebalance", "Assigning", "Reconciling", "Stable", "Dead"))
	return []key{
		with(engine.Listing{Offsets: true})("committed", number, func(g engine.Group) (sum Value) {
			for _, o := range g.Offsets {
				sum.Number += o.Offset
			}
			sum.None = len(g.Offsets) == 0
			return sum
		}),
		now("coordinator", oneBroker, func(g engine.Group) Value { return count(g.Coordinator) }),
		now("members", number, func(g engine.Group) Value { return count(g.Size) }),
		now("state", states, func(g engine.Group) Value { return word(g.State) }),
		with(engine.Listing{Members: true})("assigned", textList, assignments),
		counted("rebalances", number, func(g outcome.Group) Value { return count(g.Rebalances) }),
		counted("resets", number, func(g outcome.Group) Value { return count(g.Resets) }),
		counted("expired", number, func(g outcome.Group) Value { return count(g.Expired) }),
		counted("lost-commits", number, func(g outcome.Group) Value { return count(g.LostCommits) }),
		counted("failed-commits", number, func(g outcome.Group) Value { return count(g.FailedCommits) }),
	}
}

// assignments spells who has which partition, as in ann:jobs-0, in the order of the partitions.
func assignments(g engine.Group) (v Value) {
	owners := map[kafka.TopicPartition]string{}
	for _, m := range g.Members {
		for _, tp := range m.Partitions {
			owners[tp] = cmp.Or(m.Client.ID, m.MemberID)
		}
	}
	for _, tp := range slices.SortedFunc(maps.Keys(owners), kafka.TopicPartition.Compare) {
		v.Texts = append(v.Texts, owners[tp]+":"+tp.String())
	}
	return v
}

// namesFor returns the groups or the members that an option could name.
func (sc *scope) namesFor(command Command, option string) (names []string) {
	if _, ends := command.(*Consumer); ends && option == "member" {
		for _, members := range sc.clients().groups {
			names = append(names, members...)
		}
	} else if option == "group" {
		names = slices.Collect(maps.Keys(sc.clients().groups))
	} else if option == "txn" {
		names = slices.Collect(maps.Keys(sc.clients().txns))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for i, name := range names {
		names[i] = quote(name)
	}
	return names
}
