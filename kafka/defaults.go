package kafka

import (
	"maps"
	"strings"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// CheckDefault is [Profile.CheckChange] for a setting of [AllBrokers].
func (p *Profile) CheckDefault(name, value string) (warning string, err error) {
	e := newEntry(name, value)
	switch {
	case !p.Has(rule.ClusterDefaults):
		return "", invalid("brokers have no default that can change while they run in Kafka %v: the rule %v is off", p.version, Rule(rule.ClusterDefaults))
	case e.name == minInsyncReplicas && p.Has(rule.EligibleLeaderReplicas) && e.value == "":
		return "", invalid("the default of %s cannot be removed while the rule %v is on", e.name, Rule(rule.EligibleLeaderReplicas))
	case e.name == minInsyncReplicas && p.Has(rule.EligibleLeaderReplicas):
		return p.CheckSetting(BrokerScope, name, value)
	}
	if warning, err = p.CheckChange(BrokerScope, name, value); err == nil && e.value != "" && p.ignoresDefault(e.name) {
		return e.name + " has no effect as a default in Kafka " + p.version.String() + ": set it on each broker", nil
	}
	return warning, err
}

func (p *Profile) ignoresDefault(name string) bool {
	return strings.HasSuffix(name, ".replication.throttled.rate") && !p.Has(rule.DefaultThrottles)
}

// WithDefaults returns the dynamic settings that a broker goes by: its own, and those of [AllBrokers] that it has under no name.
// The result must not be changed.
func (p *Profile) WithDefaults(own, defaults Settings) Settings {
	if len(defaults) == 0 {
		return own
	}
	overridden := map[*setting]bool{}
	for name := range own {
		if s, modelled := spellings[BrokerScope][name]; modelled {
			overridden[s.setting] = true
		}
	}
	all := maps.Clone(defaults)
	maps.DeleteFunc(all, func(name, _ string) bool {
		return overridden[spellings[BrokerScope][name].setting] || p.ignoresDefault(name)
	})
	maps.Copy(all, own)
	return all
}
