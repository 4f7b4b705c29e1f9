package describe

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// configs returns the list that follows "Configs:".
func configs(profile *kafka.Profile, brokers, topic kafka.Settings) string {
	all := kafka.Settings{}
	if profile.Has(rule.DescribeAsksBrokers) {
		all = inherited(profile, brokers)
	}
	maps.Copy(all, topic)
	names := slices.Sorted(maps.Keys(all))
	if profile.Has(rule.DescribeAsksBrokers) {
		const buckets = 64 // the tool's map holds all of a topic's settings, some thirty
		slices.SortStableFunc(names, hashOrder(buckets))
	}
	for i, name := range names {
		names[i] += "=" + all[name]
	}
	return strings.Join(names, ",")
}

// inherited returns the topic settings that come from the brokers' own, and not from Kafka's defaults.
func inherited(profile *kafka.Profile, brokers kafka.Settings) kafka.Settings {
	all := kafka.Settings{}
	for _, s := range profile.Settings() {
		if s.Scope != kafka.TopicScope {
			continue
		}
		names := append([]string{s.Name}, s.Synonyms...)
		if at := slices.IndexFunc(names, func(name string) bool { return brokers[name] != "" }); at >= 0 {
			all[s.Name] = inMillis(names[at], brokers[names[at]])
		} else if s.Name == "min.insync.replicas" && profile.Has(rule.EligibleLeaderReplicas) {
			all[s.Name] = s.Default // the controller pins it for the whole cluster
		}
	}
	return all
}

func inMillis(name, value string) string {
	unit := map[string]int64{"minutes": 60_000, "hours": 3_600_000}[name[strings.LastIndex(name, ".")+1:]]
	if n, err := strconv.ParseInt(value, 10, 64); err == nil && unit != 0 && n > 0 {
		return strconv.FormatInt(n*unit, 10)
	}
	return value
}

// hashOrder compares names as a Java HashMap with so many buckets lists them.
func hashOrder(buckets uint32) func(a, b string) int {
	bucket := func(name string) (hash uint32) {
		for _, c := range []byte(name) {
			hash = 31*hash + uint32(c)
		}
		return (hash ^ hash>>16) % buckets
	}
	return func(a, b string) int { return cmp.Compare(bucket(a), bucket(b)) }
}

// bucketsFor returns the size of a HashMap that was made for n entries, and then given them.
func bucketsFor(n int) uint32 {
	buckets := uint32(1)
	for int(buckets)*3 < n*4 {
		buckets *= 2
	}
	return buckets
}
