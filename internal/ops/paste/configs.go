package paste

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

var (
	// configsHeading matches "Configs for topic 't' are a=1,b=2" of --zookeeper, and
	// "Dynamic configs for broker 1 are:" of --bootstrap-server, whose settings follow a line each.
	configsHeading = regexp.MustCompile(`(?i)\b(default )?configs? for (default )?([a-z-]+)[ :](?:'?(.*?)'? )?are\b(:?)(.*)`)
	settingLine    = regexp.MustCompile(`^([a-z][a-z0-9._-]*\.[a-z0-9._-]+) ?= ?(.*?)(?: +sensitive=(\w+)(?: +synonyms=\{(.*))?)?$`)
)

// inSection reports whether a line is one setting of a list, whatever its value looks like.
func (r *reader) inSection(line string) bool {
	return r.section != nil && settingLine.MatchString(strings.Trim(line, decoration))
}

func (r *reader) readConfigs(line string) (known bool, err error) {
	if m := settingLine.FindStringSubmatch(line); m != nil {
		secret := m[3] == "true" && m[1] != snapshot.LeaderRate && m[1] != snapshot.FollowerRate
		return r.readSetting(m[1], m[2], secret || strings.HasPrefix(m[4], "DEFAULT_CONFIG:"))
	}
	m := configsHeading.FindStringSubmatch(line)
	if m == nil {
		return false, nil
	}
	entity, name, isList := strings.TrimSuffix(strings.ToLower(m[3]), "s"), m[4], m[5] != ""
	if m[1]+m[2] != "" {
		name = defaultEntity
	}
	settings := splitSettings(m[6])
	if r.section = nil; isList {
		r.section = settings
	}
	if id, err := parseID(name); err == nil && entity == "broker" && isList {
		r.answered[id] = "answered kafka-configs"
	}
	if r.recognised = true; entity == "topic" || entity == "broker" {
		r.took(1, "list", "of settings from kafka-configs")
	} else {
		r.pass("list", "of settings that are neither a topic's nor a broker's")
	}
	return true, r.configure(entity, name, settings)
}

// readSetting takes a line of a list. Outside one, it is taken to be from server.properties.
func (r *reader) readSetting(name, value string, ignored bool) (known bool, err error) {
	switch {
	case ignored:
		r.recognised = true
	case r.section != nil:
		r.section[name] = value
	case slices.Contains(snapshot.ServerSettingNames, name):
		s := r.snapshot
		if s.ServerSettings == nil {
			s.ServerSettings = kafka.Settings{}
		}
		if s.ServerSettings[name] = value; name == snapshot.MinISRSetting {
			s.DefaultMinISR, _ = strconv.Atoi(value)
		}
		r.took(1, "setting", "of server.properties")
	default:
		return false, nil
	}
	return true, checkSetting(name, value)
}

const defaultEntity = "<default>"

// configure replaces the settings of a topic or a broker. Those of users and clients do not matter here.
func (r *reader) configure(entity, name string, settings kafka.Settings) error {
	switch {
	case entity == "topic" && name != defaultEntity:
		if err := kafka.CheckTopicName(name); err != nil {
			return err
		}
		r.topic(name).Settings = settings
	case entity == "broker" && name == defaultEntity:
		r.snapshot.BrokerDefaults = settings
	case entity == "broker":
		id, err := parseID(name)
		if err != nil {
			return err
		}
		r.broker(id).Settings = settings
	}
	return checkSettings(settings)
}

// splitSettings reads "a=1,b=0:1,0:2". A value may hold commas.
func splitSettings(text string) kafka.Settings {
	values, name := map[string][]string{}, ""
	for part := range strings.SplitSeq(text, ",") {
		if before, after, ok := strings.Cut(part, "="); ok {
			name, part = strings.TrimSpace(before), after
			values[name] = nil
		}
		if name != "" {
			values[name] = append(values[name], strings.TrimSpace(part))
		}
	}
	settings := kafka.Settings{}
	for name, parts := range values {
		settings[name] = strings.Join(parts, ",")
	}
	return settings
}

func checkSettings(settings kafka.Settings) error {
	for _, name := range []string{snapshot.MinISRSetting, snapshot.LeaderRate, snapshot.FollowerRate, snapshot.LeaderReplicas, snapshot.FollowerReplicas} {
		if err := checkSetting(name, settings[name]); err != nil {
			return err
		}
	}
	return nil
}

var throttledReplicas = regexp.MustCompile(`^(\*|\d{1,9}:\d{1,10}(, *\d{1,9}:\d{1,10})*)$`)

// checkSetting refuses a value that the rules would misread. The tool prints a rate as null where it takes it for a secret.
func checkSetting(name, value string) error {
	switch {
	case value == "" || value == "null":
	case name == snapshot.MinISRSetting || name == snapshot.LeaderRate || name == snapshot.FollowerRate:
		if _, err := strconv.ParseUint(value, 10, 63); err != nil {
			return fmt.Errorf("%s is %.40q, and must be a whole number", name, value)
		}
	case name == snapshot.LeaderReplicas || name == snapshot.FollowerReplicas:
		if !throttledReplicas.MatchString(value) {
			return fmt.Errorf("%s is %.40q, and must be * or a list such as 0:1,0:2: is the line cut short?", name, value)
		}
	}
	return nil
}
