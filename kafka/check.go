package kafka

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/base/suggest"
)

var scopes = []Scope{BrokerScope, TopicScope, ProducerScope, ConsumerScope}

// spellings has every name of a modelled setting that each scope accepts.
var spellings = listSpellings()

func listSpellings() map[Scope]map[string]spelling {
	all := map[Scope]map[string]spelling{BrokerScope: {}, TopicScope: {}, ProducerScope: {}, ConsumerScope: {}}
	for i := range settingTable {
		s := &settingTable[i]
		own := spelling{setting: s, as: synonym{name: s.name}}
		all[s.scope][s.name] = own
		home := s.scope
		if home == TopicScope {
			home = BrokerScope
			all[home][s.name] = own
		}
		for rank, as := range s.synonyms {
			all[home][as.name] = spelling{s, as, rank + 1}
		}
	}
	return all
}

// CheckSetting checks one setting by itself. An empty value checks only the name.
//
// It warns of a setting that will have no effect, because isrsim does not model
// it or this Kafka lacks it. An unknown name or a bad value is an error that
// wraps [ErrInvalidConfig]. Rule switches belong to [BrokerScope].
func (p *Profile) CheckSetting(scope Scope, name, value string) (warning string, err error) {
	if !slices.Contains(scopes, scope) {
		return "", invalid("a setting's scope must be broker, topic, producer or consumer, not %.40q", scope)
	}
	return p.check(scope, newEntry(name, value))
}

// CheckChange is [Profile.CheckSetting] for a change to something that is
// running. It also refuses a setting that this Kafka reads only at startup.
func (p *Profile) CheckChange(scope Scope, name, value string) (warning string, err error) {
	if warning, err = p.CheckSetting(scope, name, value); err != nil || scope == TopicScope {
		return warning, err
	}
	name = newEntry(name, value).name
	s, modelled := spellings[scope][name]
	switch {
	case !modelled && warning != "":
		return warning, nil
	case !modelled:
		return "", invalid("%s is fixed when the cluster is created", name)
	case s.dynamic == "":
		return "", invalid("%s cannot change while a %s runs: set it at startup", name, scope)
	case !p.version.within(s.dynamic, ""):
		return "", invalid("%s cannot change while a broker runs before Kafka %s: set it at startup", name, s.dynamic)
	case s.name == minInsyncReplicas && p.Has(rule.EligibleLeaderReplicas):
		return "", invalid("%s cannot change on one broker while the rule %v is on: set it on the topic", name, Rule(rule.EligibleLeaderReplicas))
	case s.as.unit != 0:
		return "", invalid("%s cannot change while a broker runs: use %s", name, s.synonyms[0].name)
	}
	return warning, nil
}

func (p *Profile) check(scope Scope, e entry) (warning string, err error) {
	if scope == BrokerScope && (strings.HasPrefix(e.name, rulePrefix) || e.name == elrVersion) {
		_, err := readSwitches(Settings{e.name: e.value})
		return "", err
	}
	s, ok := spellings[scope][e.name]
	switch {
	case scope == BrokerScope && (e.name == "log.dirs" || e.name == "log.dir"):
		return e.name + " is a Kafka setting that isrsim does not model, so it has no effect: for several log directories, give dirs=N", nil
	case !ok && isUnmodelled(scope, e.name):
		return e.name + " is a Kafka setting that isrsim does not model, so it has no effect", nil
	case !ok:
		return "", p.unknownSetting(scope, e.name)
	case e.value == "":
		return "", nil
	}
	if err := s.store(new(configs), p, e.value); err != nil {
		return "", err
	}
	if !p.hasSetting(s.setting) {
		return fmt.Sprintf("%s has no effect in Kafka %v: %s", e.name, p.version, p.whyAbsent(s.setting)), nil
	}
	if e.name == replicaSelector && e.value != RackAwareSelector {
		return fmt.Sprintf("%s=%.200s has no effect, so consumers read from leaders: isrsim models only %s", e.name, e.value, RackAwareSelector), nil
	}
	return "", nil
}

func (p *Profile) whyAbsent(s *setting) string {
	for _, r := range s.needs {
		if !p.Has(r) {
			return fmt.Sprintf("the rule %v is off", r)
		}
	}
	if !p.version.within(s.since, "") {
		return "it came in " + s.since
	}
	if !p.version.within("", s.until) {
		return "it was removed in " + s.until
	}
	return "it needs metadata=" + string(s.only)
}

func (p *Profile) unknownSetting(scope Scope, name string) error {
	if strings.HasPrefix(name, rulePrefix) {
		return invalid("%.80s applies to a whole cluster, not to a %s", name, scope)
	}
	if s, ok := spellings[BrokerScope][name]; ok && scope == TopicScope && s.scope == TopicScope {
		return invalid("%s is the broker's name for the topic setting %s", name, s.name)
	}
	for _, other := range scopes {
		if _, ok := spellings[other][name]; ok || isUnmodelled(other, name) {
			return invalid("%.80s is a %s setting, not a %s setting", name, other, scope)
		}
	}
	names := append(slices.Sorted(maps.Keys(spellings[scope])), unmodelled[scope]...)
	if scope == BrokerScope {
		names = append(names, elrVersion)
	}
	if near := suggest.Nearest(name, names); near != "" {
		return invalid("there is no %s setting %.80q: did you mean %s?", scope, name, near)
	}
	return invalid("there is no %s setting %.80q: \"isrsim versions %v\" lists them", scope, name, p.version)
}

// SettingInfo describes a setting that is modelled, as one profile has it.
type SettingInfo struct {
	Name  string
	Scope Scope
	// Synonyms are its other names, by falling precedence. For a topic's
	// setting they are the broker's names for the default.
	Synonyms []string
	// Only limits the setting to one kind of metadata store.
	Only MetadataMode
	// Default is written as in Kafka's own files.
	Default string
	// Type is Kafka's word for it: boolean, string, int, long, double or list.
	Type string
	// Allowed describes the values that it accepts.
	Allowed string
	// Dynamic reports whether it can change on a running broker. On a topic, every setting can.
	Dynamic bool
}

// Settings lists the settings that are modelled and that this Kafka has.
func (p *Profile) Settings() []SettingInfo {
	var list []SettingInfo
	for i := range settingTable {
		s := &settingTable[i]
		if !p.hasSetting(s) {
			continue
		}
		info := SettingInfo{
			Name: s.name, Scope: s.scope, Only: s.only, Default: p.fallback(s),
			Type: s.typeName(), Allowed: spelling{setting: s}.allowed(p),
			Dynamic: s.dynamic != "" && p.version.within(s.dynamic, ""),
		}
		for _, as := range s.synonyms {
			info.Synonyms = append(info.Synonyms, as.name)
		}
		list = append(list, info)
	}
	return list
}
