package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/kafka"
)

// maxNameBytes leaves room in Kafka's strings, which have a length of 15 bits, for what is added to a name.
const maxNameBytes = 32_000

func checkName(what, name string) error {
	if name == "" || len(name) > maxNameBytes {
		return Invalid("the name of a %s must have from 1 to %d bytes, not %d", what, maxNameBytes, len(name))
	}
	return nil
}

var (
	classicSettings = []string{"heartbeat.interval.ms", "partition.assignment.strategy", "session.timeout.ms"}
	memberSettings  = append([]string{"group.instance.id", "group.protocol", "group.remote.assignor", "max.poll.interval.ms"}, classicSettings...)
)

// ConsumerSettingCheck returns the check of one setting for a consumer, which is a member if it has that name.
func ConsumerSettingCheck(profile *kafka.Profile, member string) func(scope kafka.Scope, name, value string) (string, error) {
	return func(scope kafka.Scope, name, value string) (string, error) {
		warning, err := profile.CheckSetting(scope, name, value)
		if name = strings.ToLower(name); warning == "" && err == nil && member == "" && slices.Contains(memberSettings, name) {
			warning = name + " has no effect on a consumer that does not join its group: name it as a member"
		}
		return warning, err
	}
}

// CheckMember refuses the settings with which Kafka's consumer would not start, and returns the assignors that they name.
func CheckMember(profile *kafka.Profile, config *kafka.ConsumerConfig, settings kafka.Settings) ([]client.Assignor, error) {
	if config.GroupProtocol == "consumer" {
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			if settings[name] != "" && slices.Contains(classicSettings, strings.ToLower(name)) {
				return nil, Invalid("%s cannot be set with group.protocol=consumer, where the broker decides it", name)
			}
		}
		return nil, nil
	}
	switch session := config.SessionTimeout.Milliseconds(); {
	case profile.Has(rule.ZooKeeperConsumer):
	case config.RemoteAssignor != "":
		return nil, Invalid("group.remote.assignor needs group.protocol=consumer")
	case config.HeartbeatInterval >= config.SessionTimeout:
		return nil, Invalid("heartbeat.interval.ms (%d) must be less than session.timeout.ms (%d)", config.HeartbeatInterval.Milliseconds(), session)
	case config.RequestTimeout <= config.SessionTimeout && !profile.Has(rule.CommitTimeout):
		return nil, Invalid("request.timeout.ms (%d) must be more than session.timeout.ms (%d) in Kafka %v", config.RequestTimeout.Milliseconds(), session, profile.Version())
	}
	var assignors []client.Assignor
	for name := range strings.SplitSeq(config.AssignmentStrategy, ",") {
		a, err := findAssignor(profile, strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		assignors = append(assignors, a)
	}
	return assignors, nil
}

// findAssignor takes an assignor's class, with or without its package, or its name in the protocol.
func findAssignor(profile *kafka.Profile, name string) (client.Assignor, error) {
	known := []client.Assignor{client.Range, client.RoundRobin}
	if profile.Has(rule.StickyAssignor) {
		known = append(known, client.Sticky)
	}
	if profile.Has(rule.CooperativeAssignor) {
		known = append(known, client.CooperativeSticky)
	}
	var names []string
	for _, a := range known {
		class := strings.ReplaceAll(string(a), "-", "") + "Assignor"
		if strings.EqualFold(name, string(a)) || strings.EqualFold(strings.TrimPrefix(name, "org.apache.kafka.clients.consumer."), class) {
			return a, nil
		}
		names = append(names, string(a))
	}
	return "", Invalid("partition.assignment.strategy: Kafka %v has no assignor %.80q: use one of %s, or its class", profile.Version(), name, strings.Join(names, ", "))
}
