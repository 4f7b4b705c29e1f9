package script

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/kafka"
)

// A change is an edit of a scenario that might prevent a loss.
type change struct {
	words []string
	// edit returns a changed copy of a command, or the command itself.
	edit func(Command) Command
}

func (c change) and(other change) change {
	return change{slices.Concat(c.words, other.words), func(command Command) Command { return other.edit(c.edit(command)) }}
}

// edited returns a changed copy. The edit replaces maps and slices, and does not write to them.
func edited[T any](original *T, edit func(*T)) *T {
	c := *original
	edit(&c)
	return &c
}

// settingChanges returns the safer settings that the scenario does not already have throughout.
func settingChanges(profile *kafka.Profile, commands []Command) (changes []change) {
	var broker kafka.Settings
	var brokers []kafka.BrokerID
	var topics []kafka.Settings
	weakAcks, fewReplicas := false, false
	for _, command := range commands {
		switch c := command.(type) {
		case *Cluster:
			broker, brokers = c.Settings, c.brokerIDs()
		case *Topic:
			topics = append(topics, c.Settings)
			fewReplicas = fewReplicas || c.replicationFactor() < safeReplicas
		case *ConfigTopic:
			topics = append(topics, c.Settings)
		case *Produce:
			weakAcks = weakAcks || c.Acks != ack.All
		case *Load:
			config, err := profile.ProducerConfig(c.Settings)
			weakAcks = weakAcks || err == nil && c.Rate > 0 && config.Acks != ack.All.Wire()
		}
	}
	if weakAcks {
		changes = append(changes, change{[]string{"acks=all"}, withAcksAll})
	}
	defaults, _ := profile.BrokerConfig(broker)
	for _, s := range saferTopicSettings {
		if slices.ContainsFunc(topics, func(settings kafka.Settings) bool {
			config, err := profile.TopicConfig(defaults, settings)
			return err == nil && s.lacks(config)
		}) {
			changes = append(changes, topicSetting(s.name, s.value))
		}
	}
	if fewReplicas && len(brokers) >= safeReplicas {
		changes = append(changes, moreReplicas(brokers))
	}
	return append(changes, diskChanges(commands)...)
}

const safeReplicas = 3

var saferTopicSettings = []struct {
	name, value string
	lacks       func(*kafka.TopicConfig) bool
}{
	{"min.insync.replicas", "2", func(c *kafka.TopicConfig) bool { return c.MinInsyncReplicas < 2 }},
	{"unclean.leader.election.enable", "false", func(c *kafka.TopicConfig) bool { return c.UncleanLeaderElection }},
	{"flush.messages", "1", func(c *kafka.TopicConfig) bool { return c.FlushMessages > 1 }},
}

func withAcksAll(command Command) Command {
	switch c := command.(type) {
	case *Produce:
		return edited(c, func(c *Produce) { c.Acks = ack.All })
	case *Load:
		return edited(c, func(c *Load) { c.Settings = merged(c.Settings, kafka.Settings{"acks": "all"}) })
	}
	return command
}

// topicSetting gives every topic a setting, for the whole scenario.
func topicSetting(name, value string) change {
	setting := kafka.Settings{name: value}
	return change{settingWords(setting), func(command Command) Command {
		switch c := command.(type) {
		case *Topic:
			return edited(c, func(c *Topic) { c.Settings = merged(c.Settings, setting) })
		case *ConfigTopic:
			return edited(c, func(c *ConfigTopic) { c.Settings = merged(c.Settings, setting) })
		}
		return command
	}}
}

func (c *Topic) replicationFactor() int {
	if len(c.Replicas) > 0 {
		return len(c.Replicas[0])
	}
	return cmp.Or(c.ReplicationFactor, 1)
}

// moreReplicas fills each short list of replicas with the first brokers that it lacks.
func moreReplicas(brokers []kafka.BrokerID) change {
	fill := func(lists [][]kafka.BrokerID) (filled [][]kafka.BrokerID) {
		for _, ids := range lists {
			for _, id := range brokers {
				if len(ids) < safeReplicas && !slices.Contains(ids, id) {
					ids = append(slices.Clip(ids), id)
				}
			}
			filled = append(filled, ids)
		}
		return filled
	}
	return change{[]string{"replication.factor=3"}, func(command Command) Command {
		switch c := command.(type) {
		case *Topic:
			return edited(c, func(c *Topic) {
				if c.Replicas = fill(c.Replicas); c.Replicas == nil {
					c.ReplicationFactor = max(c.ReplicationFactor, safeReplicas)
				}
			})
		case *AddPartitions:
			return edited(c, func(c *AddPartitions) { c.Replicas = fill(c.Replicas) })
		}
		return command
	}}
}

// ruleChanges returns a change for each rule that the profile has otherwise than the newest Kafka:
// a fix switched on with all that it needs, or an old behaviour switched off. The smallest come first.
// Given some rules, it keeps to those.
func ruleChanges(profile *kafka.Profile, only ...kafka.Rule) (changes []change) {
	rows := kafka.Rules()
	var enable func(row kafka.RuleInfo, switches kafka.Settings)
	enable = func(row kafka.RuleInfo, switches kafka.Settings) {
		switches["rule."+row.Name] = "on"
		for _, needed := range rows {
			if slices.Contains(row.Needs, needed.Rule) && !profile.Has(needed.Rule) {
				enable(needed, switches)
			}
		}
	}
	for _, row := range rows {
		current := row.Until == ""
		if profile.Has(row.Rule) == current || row.Only != "" && row.Only != profile.Metadata() || only != nil && !slices.Contains(only, row.Rule) {
			continue
		}
		switches := kafka.Settings{"rule." + row.Name: "off"}
		if current {
			enable(row, switches)
		}
		changes = append(changes, change{settingWords(switches), func(command Command) Command {
			if c, ok := command.(*Cluster); ok {
				return edited(c, func(c *Cluster) { c.Settings = merged(withoutSwitchesOf(row, c.Settings), switches) })
			}
			return command
		}})
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(len(a.words), len(b.words)) })
	return changes
}

// withoutSwitchesOf drops a switch that names the rule by its KIP or ticket, since two switches of one rule are refused.
func withoutSwitchesOf(row kafka.RuleInfo, settings kafka.Settings) kafka.Settings {
	settings = maps.Clone(settings)
	maps.DeleteFunc(settings, func(name, _ string) bool { return strings.EqualFold(name, "rule."+row.Ref) })
	return settings
}
