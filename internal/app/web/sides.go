package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// asWritten is how a side that changes nothing is spelled.
const asWritten = "as written"

// A variant is what one side changes: "2.8 num.replica.fetchers=2 with acks=all". Each part may be left out.
type variant struct {
	// kafka and brokers go on the cluster's line, so a topic's own setting overrides them.
	kafka   string
	brokers kafka.Settings
	// with holds throughout, as in [script.Scenario.Vary]. The values are still quoted.
	with map[string]string
}

func parseVariant(text string) (v variant, err error) {
	words, err := script.Words(strings.TrimPrefix(strings.TrimSpace(text), asWritten))
	v.brokers, v.with = kafka.Settings{}, map[string]string{}
	if at := slices.Index(words, "with"); at >= 0 && err == nil {
		v.with, err = keyed(words[at+1:])
		words = words[:at]
	}
	for _, word := range words {
		name, value, isSetting := strings.Cut(word, "=")
		if name = strings.ToLower(name); isSetting && name != "kafka" {
			v.brokers[name] = value
			continue
		}
		if v.kafka = word; isSetting {
			v.kafka = value
		}
		if _, err := kafka.ParseVersion(v.kafka); err != nil {
			return v, fmt.Errorf("a side takes a version and SETTING=V words: %w", err)
		}
	}
	return v, err
}

// keyed reads SETTING=V words.
func keyed(words []string) (map[string]string, error) {
	all := map[string]string{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok && word != "disk" { // of the remedy "disk size=none"
			return nil, fmt.Errorf("%.60q is not a setting: write SETTING=V, as in min.insync.replicas=2", word)
		} else if ok {
			all[strings.ToLower(name)] = value
		}
	}
	return all, nil
}

func spelled(settings map[string]string) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		words = append(words, name+"="+settings[name])
	}
	return words
}

func (v variant) String() string {
	words := append([]string{v.kafka}, spelled(v.brokers)...)
	if len(v.with) > 0 {
		words = append(append(words, "with"), spelled(v.with)...)
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// CheckVariant reports what is wrong with a side of a comparison, such as "2.8 min.insync.replicas=2".
func CheckVariant(text string) error {
	_, err := parseVariant(text)
	return err
}

// vary returns what a side runs, and how.
func vary(s *script.Scenario, side string) (*script.Scenario, script.Options, error) {
	v, err := parseVariant(side)
	if err != nil {
		return nil, script.Options{}, err
	}
	// The checks and waits were written for the scenario as it is, so they must not end a run that is meant to differ.
	options := script.Options{Lenient: len(v.with) > 0}
	s, err = v.apply(s)
	return s, options, err
}

func (v variant) apply(s *script.Scenario) (varied *script.Scenario, err error) {
	if v.kafka != "" || len(v.brokers) > 0 {
		s = &script.Scenario{Name: s.Name, Lines: slices.Clone(s.Lines)}
		if clusterOf(s) == nil {
			first := max(slices.IndexFunc(s.Lines, func(l script.Line) bool { return l.Command != nil }), 0)
			s.Lines = slices.Insert(s.Lines, first, script.Line{Command: &script.Cluster{}})
		}
		for i, line := range s.Lines {
			if c, ok := line.Command.(*script.Cluster); ok {
				changed := *c
				config := c.Config(script.Options{Kafka: v.kafka, Settings: v.brokers})
				changed.Kafka, changed.Settings = config.Kafka, maps.Clone(config.Settings)
				maps.DeleteFunc(changed.Settings, func(name, value string) bool { _, own := v.brokers[name]; return own && value == "" })
				s.Lines[i].Command = &changed
			}
		}
	}
	return s.Vary(spelled(v.with))
}

// clusterOf returns the first cluster's line, or nil.
func clusterOf(s *script.Scenario) *script.Cluster {
	for _, line := range s.Lines {
		if c, ok := line.Command.(*script.Cluster); ok {
			return c
		}
	}
	return nil
}

// overridden warns of each setting of a side that a topic's own makes void.
func overridden(s *script.Scenario, side string) (warnings []film.Problem) {
	v, _ := parseVariant(side) // it has been run
	for _, name := range slices.Sorted(maps.Keys(v.brokers)) {
		if line := s.Overriding(name, v.brokers[name]); line != nil && v.brokers[name] != "" {
			warnings = append(warnings, film.Problem{Line: line.Number, Text: fmt.Sprintf(
				"warning: this topic's own setting overrides %[1]s=%[2]s. To compare it, write: with %[1]s=%[2]s", name, v.brokers[name])})
		}
	}
	return warnings
}

// Side is what the head of a run says.
type Side struct {
	// Label is what sets it apart from the other run, if there is one.
	Label string `json:"label"`
	// Settings are those that hold from the start, with any that set it apart first.
	Settings []string `json:"settings"`
}

// settingsOf returns all that a side's head shows, as it is spelled. s has had the variant applied.
func settingsOf(s *script.Scenario, v variant) map[string]string {
	all, _ := keyed(script.SettingWords(s.Settings())) // each has its =
	maps.Copy(all, v.with)
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

// describe returns the head of each run of a show.
func describe(show *Show, takes []take) (sides []Side) {
	var settings []map[string]string
	for i, take := range takes {
		v, _ := parseVariant(show.Variants[i]) // it has been run
		settings = append(settings, settingsOf(take.scenario, v))
	}
	for i, own := range settings {
		other := len(settings) - 1 - i
		shared := maps.Clone(own)
		maps.DeleteFunc(shared, func(name, value string) bool { return settings[other][name] != value })
		apart := maps.Clone(own)
		maps.DeleteFunc(apart, func(name, _ string) bool { return shared[name] != "" })
		label := spelled(apart)
		if version := show.Runs[i].Kafka; version != show.Runs[other].Kafka {
			label = slices.Insert(label, 0, "Kafka "+version)
		}
		side := Side{Label: strings.Join(label, " "), Settings: append(append([]string{}, spelled(apart)...), spelled(shared)...)}
		if other != i {
			side.Label = cmp.Or(side.Label, cmp.Or(show.Variants[i], asWritten))
		}
		sides = append(sides, side)
	}
	return sides
}

var errWithFirst = errors.New("the first side is the scenario as written, so make its changes in the text, and keep \"with\" for the second")
