package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/app/ruletable"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Difference is one thing that one version has otherwise than the other.
type Difference struct {
	// Kind is "rule", "default", "metadata" or "guards".
	Kind string `json:"kind"`
	// Change is written as in a scenario, such as "rule.leader-epochs=on".
	Change string `json:"change"`
	// Ref is a rule's KIP or ticket.
	Ref     string `json:"ref,omitempty"`
	Summary string `json:"summary"`
	// Implied is set for a rule that goes off by itself, with one that it needs.
	Implied bool `json:"implied,omitempty"`

	apply func(*setup)
}

// A change is the differences that one replay takes on.
type change []Difference

func (c change) String() string {
	var words []string
	for _, d := range c.stated() {
		words = append(words, d.Change)
	}
	return strings.Join(words, " ")
}

func (c change) stated() change {
	return slices.DeleteFunc(slices.Clone(c), func(d Difference) bool { return d.Implied })
}

func (c change) includes(other change) bool {
	return !slices.ContainsFunc(other, func(d Difference) bool {
		return !slices.ContainsFunc(c, func(own Difference) bool { return own.Change == d.Change })
	})
}

func (c change) applied(s setup) setup {
	for _, d := range c {
		d.apply(&s)
	}
	return s
}

// changes returns each smallest step from one setup towards another, the smaller first.
func changes(from, to setup) []change {
	all := slices.Concat(ruleChanges(from.profile, to.profile), defaultChanges(from, to))
	if mode := to.profile.Metadata(); mode != from.profile.Metadata() {
		all = append(all, change{{
			Kind: "metadata", Change: "metadata=" + string(mode), apply: func(s *setup) { s.cluster.Metadata = mode },
			Summary: fmt.Sprintf("The other is %v, which brings the rules and defaults of that store.", ruletable.Of(to.profile).Kafka),
		}})
	}
	if !slices.EqualFunc(from.lines, to.lines, func(a, b script.Line) bool { return a.Command == b.Command }) {
		// It comes first, so that the other changes edit the lines that it brings.
		all = slices.Insert(all, 0, change{{
			Kind: "guards", Change: fmt.Sprintf("the lines for %v", to.profile.Version()), apply: func(s *setup) { s.lines = to.lines },
			Summary: "The scenario's guards give the two versions different commands.",
		}})
	}
	slices.SortStableFunc(all, func(a, b change) int { return cmp.Compare(len(a), len(b)) })
	return all
}

// ruleChanges switches each rule on with those that it needs, or off with those that need it.
func ruleChanges(from, to *kafka.Profile) (all []change) {
	rows := slices.DeleteFunc(kafka.Rules(), func(row kafka.RuleInfo) bool {
		return from.Has(row.Rule) == to.Has(row.Rule) || row.Only != "" && row.Only != from.Metadata()
	})
	var gather func(c change, row kafka.RuleInfo) change
	gather = func(c change, row kafka.RuleInfo) change {
		on := to.Has(row.Rule)
		own := change{ruleSwitch(row, on)}
		if c.includes(own) {
			return c
		}
		own[0].Implied = !on && len(c) > 0
		c = append(c, own...)
		for _, other := range rows {
			if on && slices.Contains(row.Needs, other.Rule) || !on && slices.Contains(other.Needs, row.Rule) {
				c = gather(c, other)
			}
		}
		return c
	}
	for _, row := range rows {
		all = append(all, gather(nil, row))
	}
	return all
}

func ruleSwitch(row kafka.RuleInfo, on bool) Difference {
	name, value, summary := "rule."+row.Name, "on", row.Summary
	if !on {
		value, summary = "off", "This no longer holds. "+summary
	}
	return Difference{Kind: "rule", Change: name + "=" + value, Ref: row.Ref, Summary: summary, apply: func(s *setup) {
		s.cluster.Settings = with(s.cluster.Settings, kafka.Settings{name: value})
	}}
}

// defaultChanges gives a setting the other version's default, wherever the scenario does not set it.
func defaultChanges(from, to setup) (all []change) {
	for _, d := range ruletable.Compare(from.profile, to.profile).Defaults {
		if d.From == nil || d.To == nil || setsOnCluster(from, d) {
			continue
		}
		fallback := kafka.Settings{d.Name: *d.To}
		all = append(all, change{{
			Kind: "default", Change: d.Name + "=" + *d.To, apply: func(s *setup) { s.setDefault(d.Scope, fallback) },
			Summary: fmt.Sprintf("The default of this %s setting is %s in %v, and %s in %v.", d.Scope, *d.From, from.profile.Version(), *d.To, to.profile.Version()),
		}})
	}
	return all
}

func setsOnCluster(s setup, d ruletable.Change) bool {
	if d.Scope != kafka.BrokerScope && d.Scope != kafka.TopicScope {
		return false
	}
	names := []string{d.Name}
	for _, info := range s.profile.Settings() {
		if info.Name == d.Name && info.Scope == d.Scope {
			names = append(names, info.Synonyms...)
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.cluster.Settings)), func(name string) bool { return slices.Contains(names, name) })
}

func (s *setup) setDefault(scope kafka.Scope, fallback kafka.Settings) {
	if scope == kafka.BrokerScope || scope == kafka.TopicScope {
		s.cluster.Settings = with(fallback, s.cluster.Settings)
		return
	}
	s.lines = slices.Clone(s.lines)
	for i, line := range s.lines {
		if c, ok := line.Command.(*script.Load); ok && scope == kafka.ProducerScope {
			load := *c
			load.Settings, s.lines[i].Command = with(fallback, c.Settings), &load
		}
		if c, ok := line.Command.(*script.Consume); ok && scope == kafka.ConsumerScope {
			consume := *c
			consume.Settings, s.lines[i].Command = with(fallback, c.Settings), &consume
		}
	}
}
