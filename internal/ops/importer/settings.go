package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func isThrottle(name string) bool { return strings.Contains(name, ".replication.throttled.") }

// changeable reports whether a setting is modelled, and can be given to a running cluster.
func (b *builder) changeable(scope kafka.Scope, name, value string) bool {
	warning, err := b.profile.CheckChange(scope, name, value)
	return warning == "" && err == nil && value != ""
}

func (b *builder) brokerSettings(id kafka.BrokerID) kafka.Settings {
	settings := kafka.Settings{}
	maps.Copy(settings, b.snapshot.BrokerDefaults)
	if known := b.snapshot.Brokers[id]; known != nil {
		maps.Copy(settings, known.Settings)
	}
	// It is set on each topic instead, once no replica has to fall behind any more.
	delete(settings, snapshot.MinISRSetting)
	return settings
}

// staticSettings returns those that only a restart can change. Where brokers differ, the first one's stands.
func (b *builder) staticSettings() kafka.Settings {
	b.static = kafka.Settings{}
	for _, id := range slices.Backward(b.ids) {
		for name, value := range b.brokerSettings(id) {
			warning, err := b.profile.CheckSetting(kafka.BrokerScope, name, value)
			if warning == "" && err == nil && value != "" && !isThrottle(name) && !b.changeable(kafka.BrokerScope, name, value) {
				b.static[name] = value
			}
		}
	}
	if config, err := b.profile.BrokerConfig(b.static); err == nil {
		b.config = config
	} else {
		b.static = kafka.Settings{}
	}
	return maps.Clone(b.static)
}

// configure applies all settings but the throttles. It comes late, since they could keep the data from being written.
func (b *builder) configure() {
	b.section("The settings.")
	left := map[string]bool{}
	var unknown, compacted []string
	var defaultPolicy string
	for _, id := range b.ids {
		defaultPolicy += b.brokerSettings(id)["log.cleanup.policy"]
	}
	keep := func(scope kafka.Scope, settings kafka.Settings) kafka.Settings {
		kept := kafka.Settings{}
		for name, value := range settings {
			switch {
			case isThrottle(name), scope == kafka.BrokerScope && b.static[name] == value:
			case b.changeable(scope, name, value):
				kept[name] = value
			default:
				left[name] = true
			}
		}
		return kept
	}
	for _, t := range b.topics {
		settings := keep(kafka.TopicScope, b.topicSettings(t))
		switch least := t.minISR(); {
		case least == 0:
			unknown = append(unknown, t.name)
		case least > 1:
			settings[snapshot.MinISRSetting] = strconv.Itoa(least)
		}
		if strings.Contains(cmp.Or(settings["cleanup.policy"], defaultPolicy), "compact") {
			compacted, settings["min.cleanable.dirty.ratio"] = append(compacted, t.name), "1"
			delete(settings, "max.compaction.lag.ms")
		}
		if len(settings) > 0 {
			b.add(&script.ConfigTopic{Topic: t.name, Settings: settings})
		}
	}
	for _, id := range b.ids {
		if settings := keep(kafka.BrokerScope, b.brokerSettings(id)); len(settings) > 0 {
			b.add(&script.ConfigBroker{Broker: id, Settings: settings})
		}
	}
	if len(left) > 0 {
		b.caveat("Settings left out, as not modelled or not so in this release: %s.", doctor.Some(slices.Sorted(maps.Keys(left))))
	}
	if compacted != nil {
		b.caveat("The made-up records lack the real keys, so min.cleanable.dirty.ratio=1 keeps the cleaner away from %s.", doctor.Some(compacted))
	}
	if unknown != nil {
		b.caveat("min.insync.replicas is not shown for %s, and is left at 1.", doctor.Some(unknown))
	}
}

// minISR returns 0 if it is unknown.
func (t *topic) minISR() (least int) {
	for _, p := range t.partitions {
		if p.pasted != nil {
			least = max(least, p.pasted.MinISR)
		}
	}
	return least
}

func (b *builder) topicSettings(t *topic) kafka.Settings {
	if known := b.snapshot.Topics[t.name]; known != nil {
		return known.Settings
	}
	return nil
}

// list returns some replicas of each partition, as a throttle lists them.
func (t *topic) list(pick func(*partition) brokerList) string {
	var pairs []string
	for _, p := range t.partitions {
		for _, id := range pick(p) {
			pairs = append(pairs, fmt.Sprintf("%d:%d", p.id.Partition, id))
		}
	}
	return strings.Join(pairs, ",")
}

// hold shuts a throttle on exactly the replicas that must stay out of sync.
func (b *builder) hold() {
	if !b.profile.Has(rule.ReplicationThrottles) {
		return
	}
	b.section("Until the rest is built, a shut throttle keeps the replicas that are out of sync from catching up.")
	for _, t := range b.topics {
		if list := t.list((*partition).held); list != "" {
			b.add(&script.ConfigTopic{Topic: t.name, Settings: kafka.Settings{snapshot.FollowerReplicas: list}})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(b.heldOn)) {
		b.add(&script.ConfigBroker{Broker: id, Settings: kafka.Settings{snapshot.FollowerRate: "1"}})
	}
}

// throttle replaces the hold with the pasted throttles. Where there are none, a stand-in keeps the state from passing at once.
func (b *builder) throttle() {
	if !b.profile.Has(rule.ReplicationThrottles) {
		return
	}
	b.section("The throttles as they stand.")
	standIns := map[kafka.BrokerID]bool{}
	for _, t := range b.topics {
		b.throttleTopic(t, standIns)
	}
	var madeUp brokerList
	for _, id := range b.ids {
		settings := kafka.Settings{}
		if b.heldOn[id] > 0 {
			settings[snapshot.FollowerRate] = ""
		}
		for _, name := range []string{snapshot.LeaderRate, snapshot.FollowerRate} {
			if rate := b.snapshot.Rate(id, name); rate != nil {
				settings[name] = strconv.FormatInt(max(*rate, 1), 10)
			}
		}
		if standIns[id] && settings[snapshot.FollowerRate] == "" {
			settings[snapshot.FollowerRate], madeUp = strconv.Itoa(standInRate), append(madeUp, id)
		}
		if len(settings) > 0 {
			b.add(&script.ConfigBroker{Broker: id, Settings: settings})
		}
	}
	if madeUp != nil {
		b.caveat("Nothing shows what keeps replicas behind on %s, so a throttle of %s/s stands in for it. To lift it: config broker %v %s=",
			phrase.Brokers(madeUp), phrase.Size(standInRate), madeUp[0], snapshot.FollowerRate)
	}
}

// throttleTopic sets a topic's two lists, and notes the brokers on which they hold a replica back.
func (b *builder) throttleTopic(t *topic, holding map[kafka.BrokerID]bool) {
	pasted := b.topicSettings(t)
	leaders, followers := pasted[snapshot.LeaderReplicas], pasted[snapshot.FollowerReplicas]
	if leaders+followers == "" && (pasted == nil || b.snapshot.Throttle != nil) { // as the tool would have written them
		leaders = t.list(func(p *partition) brokerList {
			if p.target == nil || b.snapshot.Rate(p.leader, snapshot.LeaderRate) == nil {
				return nil
			}
			return p.origin
		})
		followers = t.list(func(p *partition) brokerList {
			return slices.DeleteFunc(brokers.Without(p.target, p.origin...), func(id kafka.BrokerID) bool { return b.snapshot.Rate(id, snapshot.FollowerRate) == nil })
		})
	}
	listed := map[string]bool{}
	for pair := range strings.SplitSeq(followers, ",") {
		listed[strings.TrimSpace(pair)] = true
	}
	more := t.list(func(p *partition) (unlisted brokerList) {
		for _, id := range b.up(p.held()) {
			if holding[id] = true; !listed["*"] && !listed[fmt.Sprintf("%d:%d", p.id.Partition, id)] {
				unlisted = append(unlisted, id)
			}
		}
		return unlisted
	})
	if more != "" && followers != "" {
		b.caveat("To keep them behind, %s of %s also lists %s.", snapshot.FollowerReplicas, t.name, doctor.Some(strings.Split(more, ",")))
	}
	settings := kafka.Settings{}
	if followers = strings.Trim(followers+","+more, ","); followers != t.list((*partition).held) && (followers == "" || b.changeable(kafka.TopicScope, snapshot.FollowerReplicas, followers)) {
		settings[snapshot.FollowerReplicas] = followers
	}
	if b.changeable(kafka.TopicScope, snapshot.LeaderReplicas, leaders) {
		settings[snapshot.LeaderReplicas] = leaders
	}
	if len(settings) > 0 {
		b.add(&script.ConfigTopic{Topic: t.name, Settings: settings})
	}
}
