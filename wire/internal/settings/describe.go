package settings

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

// Layer is settings from one source.
type Layer struct {
	Source   kmsg.ConfigSource
	Settings kafka.Settings
}

type (
	// Entry is a setting as DescribeConfigs has it.
	Entry   = kmsg.DescribeConfigsResponseResourceConfig
	synonym = kmsg.DescribeConfigsResponseResourceConfigConfigSynonym
)

// brokerNames returns those by which a broker knows the setting, by falling precedence.
func (s *Setting) brokerNames() []string {
	if s.Scope == kafka.BrokerScope || s.Name == "min.insync.replicas" || s.Name == "unclean.leader.election.enable" {
		return append([]string{s.Name}, s.Synonyms...)
	}
	return s.Synonyms
}

// unit returns the milliseconds in which a name such as log.retention.hours counts, if the setting has a finer name too.
func (s *Setting) unit(name string) int64 {
	switch {
	case s.Scope != kafka.TopicScope:
	case strings.HasSuffix(name, ".hours"):
		return time.Hour.Milliseconds()
	case strings.HasSuffix(name, ".minutes"):
		return time.Minute.Milliseconds()
	}
	return 1
}

// values returns each that a broker has for the setting under any name, by falling precedence.
func (s *Setting) values(layers []Layer) (all []synonym) {
	names := s.brokerNames()
	if len(names) == 0 {
		return nil
	}
	for _, l := range layers {
		for i, name := range names {
			value := l.Settings[name]
			if i == 0 { // a cluster takes a topic's name for the broker's
				value = cmp.Or(value, l.Settings[s.Name])
			}
			if value != "" {
				all = append(all, synonym{Name: name, Value: new(shown(value)), Source: l.Source})
			}
		}
	}
	// Only the coarsest name has a default, and the interval between flushes has none.
	last, initial := names[len(names)-1], s.Default
	if s.unit(last) == 1 {
		last = names[0]
	} else if millis, err := strconv.ParseInt(initial, 10, 64); err == nil {
		initial = strconv.FormatInt(millis/s.unit(last), 10)
	}
	if s.Name == "flush.ms" {
		return all
	}
	return append(all, synonym{Name: last, Value: &initial, Source: kmsg.ConfigSourceDefaultConfig})
}

// describe lists the values from the first that has the name on, as Kafka does. So a setting that
// takes its value from a coarser name, as retention.ms does from log.retention.hours, seems to have its default.
func (s *Setting) describe(name string, values []synonym) Entry {
	e := Entry{Name: name, ConfigType: s.Type, Source: kmsg.ConfigSourceDefaultConfig, Documentation: new("It must be " + s.Allowed + ".")}
	if at := slices.IndexFunc(values, func(v synonym) bool { return v.Name == name }); at >= 0 {
		e.Value, e.Source, e.ConfigSynonyms = new(s.canonical(*values[at].Value)), values[at].Source, values[at:]
	}
	return e
}

// OfBroker describes the setting under each name that a broker has for it.
func (s *Setting) OfBroker(layers []Layer) (all []Entry) {
	values := s.values(layers)
	for i, name := range s.brokerNames() {
		e := s.describe(name, values)
		if e.ReadOnly = !s.Dynamic || i > 0; s.unit(name) > 1 {
			e.ConfigType = kmsg.ConfigTypeInt
		}
		all = append(all, e)
	}
	return all
}

// OfTopic describes the setting for a topic.
func (s *Setting) OfTopic(own Layer, brokers []Layer) Entry {
	values := s.values(brokers)
	e := s.describe(cmp.Or(s.brokerNames()...), values)
	if e.Name, e.Value = s.Name, &s.Default; len(values) > 0 {
		e.Value = new(s.canonical(*values[0].Value))
		if n, err := strconv.ParseInt(*e.Value, 10, 32); err == nil && n > 0 {
			e.Value = new(strconv.FormatInt(n*s.unit(values[0].Name), 10))
		}
	}
	if value := own.Settings[s.Name]; value != "" {
		e.Value, e.Source = new(s.canonical(shown(value))), own.Source
		e.ConfigSynonyms = append([]synonym{{Name: s.Name, Value: e.Value, Source: own.Source}}, e.ConfigSynonyms...)
	}
	return e
}

// shown returns a value that the cluster has as a client gave it.
func shown(value string) string {
	if value == noPolicy {
		return ""
	}
	return value
}

// canonical spells a value as Kafka does once it has parsed it.
func (s *Setting) canonical(value string) string {
	switch number, err := strconv.ParseFloat(value, 64); {
	case s.Type == kmsg.ConfigTypeBoolean:
		return strings.ToLower(value)
	case s.Type == kmsg.ConfigTypeList:
		return strings.Join(distinctItems(value), ",")
	case s.Type == kmsg.ConfigTypeDouble && err == nil && number >= 0 && number <= 1:
		if value = strconv.FormatFloat(number, 'f', -1, 64); len(value) == 1 {
			value += ".0"
		}
	}
	return value
}

func distinctItems(list string) []string {
	listed := map[string]bool{}
	return slices.DeleteFunc(strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }), func(item string) bool {
		repeated := listed[item]
		listed[item] = true
		return repeated
	})
}
