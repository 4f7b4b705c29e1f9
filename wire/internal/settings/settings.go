// Package settings knows what a real client may see and set: Kafka's settings with their types, modelled or not.
//
// A scenario may spell a name in any case, and give an empty value for none. Kafka allows a client neither.
package settings

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Setting is one of Kafka's settings.
type Setting struct {
	kafka.SettingInfo
	Type kmsg.ConfigType
	// accepts is nil for one that is modelled, which the profile checks.
	accepts func(string) bool
}

// Catalog is the settings of one release.
type Catalog struct {
	profile *kafka.Profile
	static  kafka.Settings
	// Topic has all that a topic may be given. Broker has a broker's modelled settings, and its defaults for topics.
	Topic, Broker []Setting
}

// last spares a suite that starts a server for each test from describing every setting each time.
var last atomic.Pointer[Catalog]

// New returns the catalog of a release, for brokers that were started with some settings. Servers share it, so it must not be changed.
func New(profile *kafka.Profile, static kafka.Settings) *Catalog {
	if c := last.Load(); c != nil && *c.profile == *profile && maps.Equal(c.static, static) {
		return c
	}
	c := &Catalog{profile: profile, static: static}
	for _, info := range profile.Settings() {
		switch s := (Setting{SettingInfo: info, Type: types[info.Type]}); info.Scope {
		case kafka.TopicScope:
			c.Topic = append(c.Topic, s)
		case kafka.BrokerScope:
			c.Broker = append(c.Broker, s)
		}
	}
	for _, row := range unmodelled {
		if row.name == "remote.storage.enable" && strings.EqualFold(static["remote.log.storage.system.enable"], "true") {
			row.values = boolean
		}
		if row.shippedIn(profile.Version()) {
			c.Topic = append(c.Topic, row.setting(profile.Version()))
		}
	}
	last.Store(c)
	return c
}

var types = map[string]kmsg.ConfigType{
	"boolean": kmsg.ConfigTypeBoolean, "string": kmsg.ConfigTypeString, "int": kmsg.ConfigTypeInt,
	"long": kmsg.ConfigTypeLong, "double": kmsg.ConfigTypeDouble, "list": kmsg.ConfigTypeList,
}

// Find returns a topic's setting by its name, or a broker's by any of its names. It may return nil.
func (c *Catalog) Find(scope kafka.Scope, name string) *Setting {
	for i, s := range c.Topic {
		if s.Name == name || scope == kafka.BrokerScope && slices.Contains(s.Synonyms, name) {
			return &c.Topic[i]
		}
	}
	if at := slices.IndexFunc(c.Broker, func(s Setting) bool { return s.Name == name }); at >= 0 && scope == kafka.BrokerScope {
		return &c.Broker[at]
	}
	return nil
}

// noPolicy is how the cluster is given a cleanup.policy with neither word, since to it an empty value is no value.
const noPolicy = ","

// DefaultScope is that of the default for all brokers.
const DefaultScope kafka.Scope = "default"

func plain(scope kafka.Scope) kafka.Scope {
	if scope == DefaultScope {
		return kafka.BrokerScope
	}
	return scope
}

// CheckChange is the profile's own check.
func (c *Catalog) CheckChange(scope kafka.Scope, name, value string) (warning string, err error) {
	if scope == DefaultScope {
		return c.profile.CheckDefault(name, value)
	}
	return c.profile.CheckChange(scope, name, value)
}

// Check returns a value as the cluster takes it, or the error with which Kafka refuses it.
func (c *Catalog) Check(scope kafka.Scope, name, value string) (string, error) {
	value = strings.TrimSpace(value)
	_, err := c.CheckChange(scope, name, value)
	scope = plain(scope)
	s := c.Find(scope, name)
	switch {
	case scope == kafka.BrokerScope && name == "min.insync.replicas" && err != nil:
		return "", err // the controller refuses this one, with its own code
	case err != nil:
		return "", refusal(scope, "%s", strings.TrimPrefix(err.Error(), kafka.ErrInvalidConfig.Error()+": "))
	case s == nil && scope == kafka.TopicScope && name != "internal.segment.bytes":
		return "", refusal(scope, "Kafka %v has no topic setting %.80q", c.profile.Version(), name)
	case s == nil && scope == kafka.BrokerScope && !isDynamic(name):
		return "", refusal(scope, "%.80s cannot change while a broker runs: set it at startup", name)
	case s == nil:
	case value == "" && s.Name == "cleanup.policy":
		return noPolicy, nil
	case value == "" && s.Type != kmsg.ConfigTypeList, s.accepts != nil && !s.accepts(value), s.accepts == nil && misspelt(s, value):
		return "", refusal(scope, "%s must be %s, not %.40q", name, s.Allowed, value)
	}
	return value, nil
}

// misspelt reports whether a value that the profile accepts has a word in the wrong case.
func misspelt(s *Setting, value string) bool {
	if s.Type == kmsg.ConfigTypeString {
		return !strings.Contains(s.Allowed, value)
	}
	return s.Type == kmsg.ConfigTypeList && value != strings.ToLower(value)
}

// refusal has Kafka's code, which for a broker's setting says that the request is invalid (KAFKA-13609).
func refusal(scope kafka.Scope, format string, args ...any) error {
	code := kafka.ErrInvalidConfig
	if scope == kafka.BrokerScope {
		code = kafka.ErrInvalidRequest
	}
	return fmt.Errorf("%w: %s", code, fmt.Sprintf(format, args...))
}

// Edit returns a list with some items appended or subtracted. Without an old value it starts from the default.
func (c *Catalog) Edit(scope kafka.Scope, name, old, items string, subtract bool) (string, error) {
	scope = plain(scope)
	s := c.Find(scope, name)
	if s == nil || s.Type != kmsg.ConfigTypeList {
		return "", refusal(scope, "%.80s is not a list, so nothing can be appended to it or subtracted from it", name)
	}
	if old == "" {
		old = s.Default
	}
	if !subtract {
		return strings.Join(distinctItems(old+","+items), ","), nil
	}
	gone := distinctItems(items)
	slices.Sort(gone)
	return strings.Join(slices.DeleteFunc(distinctItems(old), func(item string) bool {
		_, found := slices.BinarySearch(gone, item)
		return found
	}), ","), nil
}

// number accepts a whole number within bounds.
func number(kind kmsg.ConfigType, least, most int64) values {
	text := fmt.Sprintf("a whole number from %d to %d", least, most)
	if most == math.MaxInt64 {
		text = fmt.Sprintf("a whole number from %d up", least)
	}
	return values{kind, text, func(value string) bool {
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && least <= n && n <= most
	}}
}

// WithoutSecrets returns a copy that has no password or key.
func WithoutSecrets(all kafka.Settings) kafka.Settings {
	all = maps.Clone(all)
	maps.DeleteFunc(all, func(name, _ string) bool { return phrase.IsSecret(name) })
	return all
}
