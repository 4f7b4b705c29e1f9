// Package ruletable presents the rules and settings of Kafka's versions: as
// terminal text, as data for JSON, and as the pages docs/reference/rules.md and docs/reference/settings.md.
package ruletable

//go:generate go run ./gendocs ../../../docs/reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// A View can be printed, or encoded with encoding/json.
type View interface {
	// Text returns the view for a terminal.
	Text() string
}

// For returns the whole [Table] for no version, a [Release] for one and a [Difference] for two.
func For(versions ...string) (View, error) {
	var profiles []*kafka.Profile
	for _, version := range versions {
		p, err := kafka.NewProfile(version, "", nil)
		if err != nil {
			return nil, err
		}
		profiles = append(profiles, p)
	}
	switch len(profiles) {
	case 0:
		return All(), nil
	case 1:
		return Of(profiles[0]), nil
	case 2:
		return Compare(profiles[0], profiles[1]), nil
	}
	return nil, fmt.Errorf("give at most two versions, not %d", len(versions))
}

// Kafka names a release and its metadata store.
type Kafka struct {
	Version  string             `json:"kafka"`
	Metadata kafka.MetadataMode `json:"metadata"`
}

var storeNames = map[kafka.MetadataMode]string{kafka.ZooKeeper: "ZooKeeper", kafka.KRaft: "KRaft"}

func (k Kafka) String() string { return k.Version + " on " + storeNames[k.Metadata] }

func identify(p *kafka.Profile) Kafka { return Kafka{p.Version().String(), p.Metadata()} }

// Rule is a row of the rule table, as in [kafka.RuleInfo].
type Rule struct {
	Name    string             `json:"name"`
	Ref     string             `json:"ref,omitempty"`
	Since   string             `json:"since,omitempty"`
	Until   string             `json:"until,omitempty"`
	Except  string             `json:"except,omitempty"`
	Only    kafka.MetadataMode `json:"only,omitempty"`
	Needs   []string           `json:"needs,omitempty"`
	Summary string             `json:"summary"`
	// In lists the reference versions that have the rule on their default metadata store.
	In []string `json:"in"`
}

// releases says in words which releases have the rule.
func (r Rule) releases() string {
	var parts []string
	if r.Since != "" {
		parts = append(parts, "from "+r.Since)
	}
	if r.Until != "" {
		parts = append(parts, "before "+r.Until)
	}
	if r.Except != "" {
		parts = append(parts, "not "+r.Except)
	}
	if r.Only != "" {
		parts = append(parts, storeNames[r.Only])
	}
	if parts == nil {
		return "all"
	}
	return strings.Join(parts, ", ")
}

func referenceProfiles() []*kafka.Profile {
	var profiles []*kafka.Profile
	for _, v := range kafka.ReferenceVersions() {
		if p, err := kafka.NewProfile(v.String(), "", nil); err == nil {
			profiles = append(profiles, p)
		}
	}
	return profiles
}

// rulesWhere returns the rows that keep accepts, in the table's order.
func rulesWhere(keep func(kafka.Rule) bool) []Rule {
	references := referenceProfiles()
	rules := []Rule{}
	for _, info := range kafka.Rules() {
		if !keep(info.Rule) {
			continue
		}
		r := Rule{
			Name: info.Name, Ref: info.Ref, Since: info.Since, Until: info.Until, Except: info.Except,
			Only: info.Only, Summary: info.Summary, In: []string{},
		}
		for _, need := range info.Needs {
			r.Needs = append(r.Needs, need.String())
		}
		for _, p := range references {
			if p.Has(info.Rule) {
				r.In = append(r.In, p.Version().String())
			}
		}
		rules = append(rules, r)
	}
	return rules
}

// Table is every rule, set against the reference versions.
type Table struct {
	Versions []Kafka `json:"versions"`
	Rules    []Rule  `json:"rules"`
}

// All returns the whole rule table.
func All() Table {
	t := Table{Rules: rulesWhere(func(kafka.Rule) bool { return true })}
	for _, p := range referenceProfiles() {
		t.Versions = append(t.Versions, identify(p))
	}
	return t
}

// Setting is a setting as one release has it, as in [kafka.SettingInfo].
type Setting struct {
	Name     string             `json:"name"`
	Scope    kafka.Scope        `json:"scope"`
	Synonyms []string           `json:"synonyms,omitempty"`
	Only     kafka.MetadataMode `json:"only,omitempty"`
	Default  string             `json:"default"`
	Type     string             `json:"type"`
	Allowed  string             `json:"allowed"`
	Dynamic  bool               `json:"dynamic"`
}

// Release is one version's rules and defaults.
type Release struct {
	Kafka
	On       []Rule    `json:"on"`
	Off      []Rule    `json:"off"`
	Settings []Setting `json:"settings"`
}

// Of returns a profile's rules and defaults.
func Of(p *kafka.Profile) Release {
	r := Release{Kafka: identify(p), On: rulesWhere(p.Has), Off: rulesWhere(func(r kafka.Rule) bool { return !p.Has(r) })}
	for _, s := range p.Settings() {
		r.Settings = append(r.Settings, Setting(s))
	}
	return r
}

// Difference is what changes from one version to another.
type Difference struct {
	From     Kafka    `json:"from"`
	To       Kafka    `json:"to"`
	Added    []Rule   `json:"added"`
	Removed  []Rule   `json:"removed"`
	Defaults []Change `json:"defaults"`
}

// Change is a setting whose default differs. The default is nil in a version that lacks the setting.
type Change struct {
	Name  string      `json:"name"`
	Scope kafka.Scope `json:"scope"`
	From  *string     `json:"from"`
	To    *string     `json:"to"`
}

// Compare returns what changes from one profile to another.
func Compare(from, to *kafka.Profile) Difference {
	d := Difference{
		From: identify(from), To: identify(to), Defaults: []Change{},
		Added:   rulesWhere(func(r kafka.Rule) bool { return to.Has(r) && !from.Has(r) }),
		Removed: rulesWhere(func(r kafka.Rule) bool { return from.Has(r) && !to.Has(r) }),
	}
	before, after := from.Settings(), to.Settings()
	for _, s := range union(after, before) {
		c := Change{s.Name, s.Scope, defaultIn(before, s), defaultIn(after, s)}
		if c.From == nil || c.To == nil || *c.From != *c.To {
			d.Defaults = append(d.Defaults, c)
		}
	}
	return d
}

var scopes = []kafka.Scope{kafka.BrokerScope, kafka.TopicScope, kafka.ProducerScope, kafka.ConsumerScope}

// union returns each setting as the first list with it has it, by scope and then by name.
func union(lists ...[]kafka.SettingInfo) []kafka.SettingInfo {
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b kafka.SettingInfo) int {
		if a.Scope != b.Scope {
			return slices.Index(scopes, a.Scope) - slices.Index(scopes, b.Scope)
		}
		return strings.Compare(a.Name, b.Name)
	})
	return slices.CompactFunc(all, same)
}

func same(a, b kafka.SettingInfo) bool { return a.Scope == b.Scope && a.Name == b.Name }

func defaultIn(list []kafka.SettingInfo, s kafka.SettingInfo) *string {
	for _, other := range list {
		if same(other, s) {
			return &other.Default
		}
	}
	return nil
}
