package script

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// The effects of a remedy for a group's incident.
const (
	Averted  Effect = "averted"  // it does not happen
	Softened Effect = "softened" // it still happens, and the group skips no record
)

// IncidentRemedies is [Scenario.Remedies] for each of the report's incidents.
func (s *Scenario) IncidentRemedies(ctx context.Context, options Options, report isrsim.Report) ([]Advice, error) {
	var goals []goal
	for _, incident := range report.Incidents {
		goals = append(goals, func(replay isrsim.Report) (Remedy, bool) { return remedyOf(incident, report, replay) })
	}
	return s.advise(ctx, options, report, goals, func(profile *kafka.Profile, commands []Command) [][]change {
		return groupRounds(profile, commands, report)
	})
}

// remedyOf does not count a replay in which the group is spared because it does little work, or is harmed as much in another way.
func remedyOf(incident outcome.Incident, before, after isrsim.Report) (Remedy, bool) {
	was, is := groupTotals(before, incident.Group), groupTotals(after, incident.Group)
	remedy := Remedy{Effect: Averted, Processed: is.Processed, Skipped: is.Skipped, Repeated: is.Repeated}
	const slack = 0.9 // a change shifts the timing of a load
	if float64(is.Processed-is.Repeated) < slack*float64(was.Processed-was.Repeated) {
		return remedy, false
	}
	if slices.ContainsFunc(after.Incidents, func(i outcome.Incident) bool { return i.Group == incident.Group && i.Kind == incident.Kind }) {
		remedy.Effect = Softened
		return remedy, incident.Skipped > 0 && is.Skipped == 0
	}
	harm := func(c outcome.Consumer) int64 { return c.Skipped + c.Repeated }
	return remedy, harm(is) < harm(was) || harm(is) == harm(was) && incident.Skipped+incident.Repeated == 0
}

// groupTotals has only what was processed, skipped and repeated.
func groupTotals(report isrsim.Report, group string) (sum outcome.Consumer) {
	for _, c := range report.Consumers {
		if c.Group == group {
			sum.Processed, sum.Skipped, sum.Repeated = sum.Processed+c.Processed, sum.Skipped+c.Skipped, sum.Repeated+c.Repeated
		}
	}
	return sum
}

// groupRounds returns the changes that bear on the kinds of incident that a run had.
func groupRounds(profile *kafka.Profile, commands []Command, report isrsim.Report) [][]change {
	had := func(kinds ...outcome.IncidentKind) bool {
		return slices.ContainsFunc(report.Incidents, func(i outcome.Incident) bool { return slices.Contains(kinds, i.Kind) })
	}
	var given kafka.Settings
	for _, command := range commands {
		if c, ok := command.(*Cluster); ok {
			given = c.Settings
		}
	}
	broker, err := profile.BrokerConfig(given)
	if err != nil {
		return nil
	}
	var settings, rules []change
	if had(outcome.CommitLost, outcome.CommitRewound, outcome.OffsetReset) {
		settings, rules = safetyChanges(profile, broker, commands), ruleChanges(profile)
	} else {
		rules = ruleChanges(profile, rule.HeartbeatThread, rule.OffsetsExpireWhenEmpty, rule.LoadForgetsEmptyTime, rule.ExpiryWaitsForStableGroup)
	}
	if had(outcome.OffsetsExpired) {
		const week = 7 * 24 * time.Hour
		longer := (max(report.Simulated, broker.Groups.Retention)/week + 1) * week
		settings = append(settings, clusterSetting("offsets.retention.minutes", strconv.Itoa(int(longer.Minutes()))), autoCommitting)
	}
	if had(outcome.OffsetReset) {
		settings = append(settings, topicSetting("retention.ms", "-1").and(topicSetting("retention.bytes", "-1")))
	}
	if had(outcome.MemberEvicted) {
		settings = append(settings, patienceChanges(profile, commands)...)
	}
	if slices.ContainsFunc(report.Incidents, func(i outcome.Incident) bool { return i.Skipped > 0 }) {
		settings = append(settings, consumerSetting("auto.offset.reset", "earliest"))
	}
	return rounds(settings, rules)
}

// safetyChanges is settingChanges, with the offsets topic taken into account even if the scenario does not create it.
func safetyChanges(profile *kafka.Profile, broker *kafka.BrokerConfig, commands []Command) []change {
	changes := settingChanges(profile, commands)
	if slices.ContainsFunc(commands, func(c Command) bool { t, ok := c.(*Topic); return ok && t.Name == kafka.OffsetsTopic }) {
		return changes
	}
	for _, s := range saferTopicSettings {
		if s.lacks(&broker.TopicDefaults) {
			both := topicSetting(s.name, s.value).and(clusterSetting(s.name, s.value))
			both.words = both.words[:1]
			changes = append(slices.DeleteFunc(changes, func(c change) bool { return slices.Equal(c.words, both.words) }), both)
		}
	}
	if broker.Groups.TopicReplicationFactor < safeReplicas {
		changes = append([]change{clusterSetting("offsets.topic.replication.factor", strconv.Itoa(safeReplicas))}, changes...)
	}
	return changes
}

// patienceChanges leave the slowest member twice the time that a poll's records take.
func patienceChanges(profile *kafka.Profile, commands []Command) (changes []change) {
	var slowest, session time.Duration
	records := 0
	for _, command := range commands {
		c, ok := command.(*Consume)
		if !ok || c.Member == "" {
			continue
		}
		config, err := profile.ConsumerConfig(c.Settings)
		if err != nil {
			continue
		}
		allowed := config.MaxPollInterval
		if session = max(session, config.SessionTimeout); !profile.Has(rule.HeartbeatThread) {
			allowed = config.SessionTimeout
		}
		if c.Processing > 0 && int64(allowed/c.Processing) <= int64(config.MaxPollRecords) {
			fit := max(int(allowed/c.Processing/2), 1)
			records = min(cmp.Or(records, fit), fit)
			slowest = max(slowest, time.Duration(min(config.MaxPollRecords, 1000))*c.Processing)
		}
	}
	millis := func(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
	if records > 0 {
		changes = append(changes, consumerSetting("max.poll.records", strconv.Itoa(records)), consumerSetting("max.poll.interval.ms", millis(2*slowest)))
	}
	return append(changes, consumerSetting("session.timeout.ms", millis(4*session)))
}

func clusterSetting(name, value string) change {
	setting := kafka.Settings{name: value}
	return change{settingWords(setting), editing(func(c *Cluster) { c.Settings = merged(c.Settings, setting) })}
}

// consumerSetting gives every consumer a setting.
func consumerSetting(name, value string) change {
	setting := kafka.Settings{name: value}
	return change{settingWords(setting), editing(func(c *Consume) { c.Settings = merged(c.Settings, setting) })}
}

// autoCommitting has consumers commit even while there is nothing to read.
var autoCommitting = change{[]string{"commit=auto"}, editing(func(c *Consume) {
	if c.Commit != isrsim.AutoCommitHandoff {
		c.Commit = isrsim.AutoCommit
	}
})}

// editing returns an edit of one type of command.
func editing[T any, P interface {
	*T
	Command
}](edit func(P)) func(Command) Command {
	return func(command Command) Command {
		if c, ok := command.(P); ok {
			return P(edited(c, func(c *T) { edit(c) }))
		}
		return command
	}
}
