package kafka

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/base/suggest"
)

// MetadataMode is where a cluster keeps its metadata.
type MetadataMode string

// The zero MetadataMode means the version's default.
const (
	ZooKeeper MetadataMode = "zookeeper"
	KRaft     MetadataMode = "kraft"
)

const (
	kraftSince        = "2.8.0"
	kraftDefaultSince = "3.3.0"
	zooKeeperUntil    = "4.0.0"
)

// kraftNeeds lists the rules whose absence means writing to ZooKeeper.
var kraftNeeds = []Rule{rule.AlterISR, rule.ReassignmentAPI}

const (
	rulePrefix = "rule."

	// These two settings switch a rule as well.
	lagMaxMessages = "replica.lag.max.messages"
	elrVersion     = "eligible.leader.replicas.version"
)

// Profile is one release of Kafka with its rules resolved. It is immutable.
type Profile struct {
	version  Version
	metadata MetadataMode
	rules    [rule.Count]bool
}

// NewProfile resolves a version's rules. An empty version is [DefaultVersion],
// and an empty mode is ZooKeeper before 3.3 and KRaft from then on.
//
// A setting "rule.NAME", "on" or "off", switches the rule with that Name, or
// all with that Ref. Switching a rule off switches off those that need it.
// Unless such a setting says otherwise, replica.lag.max.messages switches on
// rule.lag-by-messages, and eligible.leader.replicas.version switches
// rule.elr, and rule.cures switches all of [Cures]. Other settings are ignored.
//
// A combination that makes no sense gets an error that wraps [ErrInvalidConfig].
func NewProfile(version string, mode MetadataMode, settings Settings) (*Profile, error) {
	v, err := ParseVersion(cmp.Or(version, DefaultVersion))
	if err != nil {
		return nil, err
	}
	if mode, err = resolveMode(v, mode); err != nil {
		return nil, err
	}
	switches, err := readSwitches(settings)
	if err != nil {
		return nil, err
	}
	key := keyOf(v, mode, switches)
	if p := knownProfiles.get(key); p != nil {
		return p, nil
	}
	p := &Profile{version: v, metadata: mode}
	for _, row := range ruleTable {
		p.rules[row.Rule] = row.shippedIn(v) && p.runs(row.Only)
		if s, ok := switches[row.Rule]; ok {
			p.rules[row.Rule] = s.on
		}
	}
	for _, row := range cureTable {
		p.rules[row.Rule] = switches[row.Rule].on
	}
	p.dropUnsupported(switches)
	if err := p.checkSwitches(switches); err != nil {
		return nil, err
	}
	return knownProfiles.keep(key, p), nil
}

// Has reports whether the rule is on.
func (p *Profile) Has(r Rule) bool { return r < rule.Count && p.rules[r] }

// Version returns the release.
func (p *Profile) Version() Version { return p.version }

// Metadata returns [ZooKeeper] or [KRaft].
func (p *Profile) Metadata() MetadataMode { return p.metadata }

// runs reports whether something that is limited to one mode, or to none, applies.
func (p *Profile) runs(only MetadataMode) bool { return only == "" || only == p.metadata }

func resolveMode(v Version, mode MetadataMode) (MetadataMode, error) {
	switch MetadataMode(strings.ToLower(string(mode))) {
	case "":
		if v.within(kraftDefaultSince, "") {
			return KRaft, nil
		}
		return ZooKeeper, nil
	case ZooKeeper:
		if !v.within("", zooKeeperUntil) {
			return "", invalid("Kafka %v cannot run on ZooKeeper: use metadata=kraft, or a version before %s", v, zooKeeperUntil)
		}
		return ZooKeeper, nil
	case KRaft:
		if !v.within(kraftSince, "") {
			return "", invalid("Kafka %v has no KRaft: use metadata=zookeeper, or a version from %s on", v, kraftSince)
		}
		return KRaft, nil
	}
	return "", invalid("metadata must be zookeeper or kraft, not %.40q", mode)
}

// A ruleSwitch is a user's choice for one rule, with the setting that made it.
type ruleSwitch struct {
	on bool
	by string
}

func readSwitches(settings Settings) (map[Rule]ruleSwitch, error) {
	entries, err := settings.entries()
	if err != nil {
		return nil, err
	}
	switches, implied := map[Rule]ruleSwitch{}, map[Rule]ruleSwitch{}
	for _, e := range entries {
		switch {
		case e.value == "" && !strings.HasPrefix(e.name, rulePrefix):
		case e.name == lagMaxMessages:
			implied[rule.LagByMessages] = ruleSwitch{true, e.String()}
		case e.name == elrVersion:
			if e.value != "0" && e.value != "1" {
				return nil, invalid("%s must be 0 or 1, not %.40q", e.name, e.value)
			}
			implied[rule.EligibleLeaderReplicas] = ruleSwitch{e.value == "1", e.String()}
		case e.name == allCures:
			err = addSwitch(implied, e)
		case strings.HasPrefix(e.name, rulePrefix):
			err = addSwitch(switches, e)
		}
		if err != nil {
			return nil, err
		}
	}
	for r, s := range implied {
		if _, ok := switches[r]; !ok {
			switches[r] = s
		}
	}
	return switches, nil
}

func addSwitch(switches map[Rule]ruleSwitch, e entry) error {
	rules, on, err := parseSwitch(e)
	for _, r := range rules {
		if earlier, ok := switches[r]; ok && earlier.on != on {
			return invalid("%s and %v switch the same rule: keep one", earlier.by, e)
		}
		switches[r] = ruleSwitch{on, e.String()}
	}
	return err
}

// parseSwitch reads a setting that starts with "rule.". With no value it switches nothing.
func parseSwitch(e entry) (rules []Rule, on bool, err error) {
	name := strings.TrimPrefix(e.name, rulePrefix)
	for i, row := range switchable {
		if row.isCalled(name) || e.name == allCures && i >= len(ruleTable) {
			rules = append(rules, row.Rule)
		}
	}
	if rules == nil {
		return nil, false, unknownRule(name)
	}
	switch strings.ToLower(e.value) {
	case "":
		return nil, false, nil
	case "on", "true":
		return rules, true, nil
	case "off", "false":
		return rules, false, nil
	}
	return nil, false, invalid("%s must be on or off, not %.40q", e.name, e.value)
}

func unknownRule(name string) error {
	names := []string{strings.TrimPrefix(allCures, rulePrefix)}
	for _, row := range switchable {
		names = append(names, row.Name, strings.ToLower(row.Ref))
	}
	if near := suggest.Nearest(name, names); near != "" {
		return invalid("there is no rule %.80q: did you mean %s%s?", name, rulePrefix, near)
	}
	return invalid("there is no rule %.80q: \"isrsim versions\" lists them", name)
}

// dropUnsupported switches off each rule that needs one that is off, unless the user asked for it.
func (p *Profile) dropUnsupported(switches map[Rule]ruleSwitch) {
	for changed := true; changed; {
		changed = false
		for _, row := range ruleTable {
			if p.rules[row.Rule] && !switches[row.Rule].on && !p.hasAll(row.Needs) {
				p.rules[row.Rule], changed = false, true
			}
		}
	}
}

func (p *Profile) hasAll(rules []Rule) bool {
	return !slices.ContainsFunc(rules, func(r Rule) bool { return !p.rules[r] })
}

func (p *Profile) checkSwitches(switches map[Rule]ruleSwitch) error {
	for _, row := range ruleTable {
		s := switches[row.Rule]
		if s.on && !p.runs(row.Only) {
			return invalid("%s needs metadata=%s, and this Kafka %v has metadata=%s", s.by, row.Only, p.version, p.metadata)
		}
		if s.on && !p.hasAll(row.Needs) {
			return p.unmet(s.by, row.Needs, switches)
		}
	}
	if p.metadata == KRaft && !p.hasAll(kraftNeeds) {
		return fmt.Errorf("%w, or use metadata=zookeeper on a version before %s", p.unmet("KRaft", kraftNeeds, switches), zooKeeperUntil)
	}
	return nil
}

// unmet says what to switch so that the needs of who are met.
func (p *Profile) unmet(who string, needs []Rule, switches map[Rule]ruleSwitch) error {
	var names, remedies []string
	var visit func(needs []Rule)
	visit = func(needs []Rule) {
		for _, row := range ruleTable {
			if !slices.Contains(needs, row.Rule) || p.rules[row.Rule] || slices.Contains(names, row.Name) {
				continue
			}
			names = append(names, row.Name)
			if s, ok := switches[row.Rule]; ok {
				remedies = append(remedies, "remove "+s.by)
			} else if !row.shippedIn(p.version) {
				remedies = append(remedies, "add "+rulePrefix+row.Name+"=on")
			}
			if !p.runs(row.Only) {
				remedies = append(remedies, "use metadata="+string(row.Only))
			}
			visit(row.Needs)
		}
	}
	visit(needs)
	return invalid("%s needs %s: %s", who, joinWords(names, "and"), joinWords(remedies, "and"))
}

// invalid returns an error that wraps [ErrInvalidConfig].
func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalidConfig, fmt.Sprintf(format, args...))
}

// joinWords returns "a, b and c".
func joinWords(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
