package script

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Upheld is the effect of a remedy for an anomaly: no transaction or job breaks that invariant, nor any other that held before.
const Upheld Effect = "upheld"

// AnomalyRemedies is [Scenario.Remedies] for each of the report's anomalies.
func (s *Scenario) AnomalyRemedies(ctx context.Context, options Options, report isrsim.Report) ([]Advice, error) {
	var goals []goal
	for _, anomaly := range report.Anomalies {
		goals = append(goals, func(replay isrsim.Report) (Remedy, bool) { return upholds(anomaly.Name, report, replay) })
	}
	return s.advise(ctx, options, report, goals, func(profile *kafka.Profile, commands []Command) [][]change {
		return txnRounds(profile, commands, report)
	})
}

// upholds does not count a replay that is spared because its jobs do little work, or because no transaction gets anywhere.
func upholds(name outcome.Invariant, before, after isrsim.Report) (Remedy, bool) {
	remedy := Remedy{Effect: Upheld}
	for _, t := range after.Transactions {
		remedy.Committed, remedy.Aborted = remedy.Committed+t.Committed, remedy.Aborted+t.Aborted
	}
	written := func(r isrsim.Report) (n int64) {
		for _, j := range r.Jobs {
			n += j.Written
		}
		return n
	}
	const slack = 0.9 // a change shifts the timing of a load
	if float64(written(after)) < slack*float64(written(before)) || after.Acked == 0 && before.Acked > 0 {
		return remedy, false
	}
	return remedy, !slices.ContainsFunc(after.Anomalies, func(a outcome.Anomaly) bool { return a.Name == name || !hadAnomaly(before, a.Name) })
}

func hadAnomaly(report isrsim.Report, name outcome.Invariant) bool {
	return slices.ContainsFunc(report.Anomalies, func(a outcome.Anomaly) bool { return a.Name == name })
}

// txnRounds returns the changes that bear on the anomalies that a run had.
func txnRounds(profile *kafka.Profile, commands []Command, report isrsim.Report) [][]change {
	var settings []change
	rules := ruleChanges(profile, rule.TimeoutFencesProducer, rule.StableOffsets, rule.MarkerStorageErrorRetried,
		rule.TransactionVerification, rule.OffsetsVerification, rule.TransactionsV2, rule.MarkerNeedsNewEpoch)
	var given kafka.Settings
	var delivery, timeout time.Duration // the shortest and the longest
	for _, command := range commands {
		switch c := command.(type) {
		case *Cluster:
			given = c.Settings
		case *Txn:
			if config, err := engine.CheckTransactional(profile, engine.Transactional{ID: c.ID, Timeout: c.Timeout, Settings: c.Settings}); err == nil {
				delivery, timeout = min(cmp.Or(delivery, kafka.Never), config.DeliveryTimeout), max(timeout, config.TransactionTimeout)
			}
		}
	}
	broker, err := profile.BrokerConfig(given)
	if err != nil {
		return nil
	}
	if hadAnomaly(report, outcome.NotExactlyOnce) {
		group := func(c *Consume) string { return cmp.Or(c.Group, defaultGroup) }
		own := func(c *Consume) string { return cmp.Or(c.Txn, strings.TrimSuffix(group(c)+"-"+c.Member, "-")) }
		settings = slices.Concat(transactionalJobs(commands, own), transactionalJobs(commands, group))
	}
	if hadAnomaly(report, outcome.TransactionHangs) && delivery > 0 && delivery <= timeout {
		// The coordinator then fences the producer before that gives up on a write.
		settings = append(settings, txnSetting("delivery.timeout.ms", strconv.FormatInt(2*timeout.Milliseconds(), 10)))
	}
	if profile.Has(rule.LeaderlessMarkerSkipped) { // a flaw that the newest Kafka has too
		settings = append(settings, clusterSetting("rule.leaderless-marker-skipped", "off"))
	}
	if profile.Has(rule.TransactionVerification) && !broker.Transactions.Verification {
		settings = append(settings, clusterSetting("transaction.partition.verification.enable", "true"))
	}
	if len(report.Losses) > 0 || slices.ContainsFunc(commands, losesData) {
		settings, rules = append(settings, safetyChanges(profile, broker, commands)...), ruleChanges(profile)
		if broker.Transactions.TopicReplicationFactor < safeReplicas {
			settings = append(settings, clusterSetting("transaction.state.log.replication.factor", strconv.Itoa(safeReplicas)))
		}
	}
	return rounds(settings, rules)
}

// transactionalJobs gives each job a transactional id, unless they all have that one already.
func transactionalJobs(commands []Command, id func(*Consume) string) []change {
	var words []string
	for _, command := range commands {
		if c, ok := command.(*Consume); ok && c.To != "" && c.Txn != id(c) && !slices.Contains(words, "txn="+quote(id(c))) {
			words = append(words, "txn="+quote(id(c)))
		}
	}
	if words == nil {
		return nil
	}
	return []change{{words, editing(func(c *Consume) {
		if c.To != "" {
			c.Txn = id(c)
		}
	})}}
}

// losesData reports whether a command could cost an internal topic its records, which no report counts as lost.
func losesData(command Command) bool {
	switch c := command.(type) {
	case *Disk:
		return c.Fail || c.Wipe
	case *Fault:
		return c.Kind == event.PowerOff
	case *Elect:
		return c.Unclean
	}
	return false
}

// txnSetting gives a setting to every producer that has any of its own.
func txnSetting(name, value string) change {
	setting := kafka.Settings{name: value}
	return change{settingWords(setting), editing(func(c *Txn) {
		if c.configures() {
			c.Settings = merged(c.Settings, setting)
		}
	})}
}
