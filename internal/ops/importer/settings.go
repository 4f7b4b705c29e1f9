package importer

import (
	"maps"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// expires reports whether a setting deletes records by their age. All filler is of one age, so it would go at once.
func expires(name string) bool {
	return slices.Contains([]string{"retention.ms", "log.retention.ms", "log.retention.minutes", "log.retention.hours"}, name)
}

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

// staticSettings returns those of server.properties, and those that only a restart can change. Where brokers differ, the first one's stands.
func (b *builder) staticSettings() kafka.Settings {
	b.static = kafka.Settings{}
	take := func(settings kafka.Settings, always bool) {
		for name, value := range settings {
			warning, err := b.profile.CheckSetting(kafka.BrokerScope, name, value)
			switch {
			case isThrottle(name), name == snapshot.MinISRSetting, value == "":
			case expires(name):
				b.expiring[name] = true
			case warning != "" || err != nil:
				b.left[name] = true
			case always || !b.changeable(kafka.BrokerScope, name, value):
				b.static[name] = value
			}
		}
	}
	take(b.snapshot.ServerSettings, true)
	for _, id := range slices.Backward(b.ids) {
		take(b.brokerSettings(id), false)
	}
	if config, err := b.profile.BrokerConfig(b.static); err == nil {
		b.config = config
	} else {
		b.caveat("The brokers' static settings are left out: %v.", err)
		b.static = kafka.Settings{}
	}
	return maps.Clone(b.static)
}

// kept returns the settings that can be given, but for the throttles, and notes the others.
func (b *builder) kept(scope kafka.Scope, settings kafka.Settings, written bool) kafka.Settings {
	kept := kafka.Settings{}
	for name, value := range settings {
		switch {
		case isThrottle(name), scope == kafka.BrokerScope && b.static[name] == value:
		case expires(name) && !written && value != "-1":
			b.expiring[name] = true
		case b.changeable(scope, name, value):
			kept[name] = value
		default:
			b.left[name] = true
		}
	}
	return kept
}

func (b *builder) configureBrokers() {
	b.section("The brokers' settings.")
	for _, id := range b.ids {
		if settings := b.kept(kafka.BrokerScope, b.brokerSettings(id), false); len(settings) > 0 {
			b.add(&script.ConfigBroker{Broker: id, Settings: settings})
		}
	}
}

// creationSettings leaves min.insync.replicas for later if an ISR must fall below it, since that would stop the HW and fill the ELR.
func (b *builder) creationSettings(t *topic) kafka.Settings {
	settings := b.kept(kafka.TopicScope, b.topicSettings(t), slices.ContainsFunc(t.partitions, (*partition).written))
	if least := t.minISR(); least > 1 && t.short() {
		delete(settings, snapshot.MinISRSetting)
	} else if least > 1 {
		settings[snapshot.MinISRSetting] = strconv.Itoa(least)
	}
	return settings
}

func (b *builder) raiseMinISR() {
	b.section("These topics have partitions below min.insync.replicas.")
	for _, t := range b.topics {
		if least := t.minISR(); least > 1 && t.short() {
			b.add(&script.ConfigTopic{Topic: t.name, Settings: kafka.Settings{snapshot.MinISRSetting: strconv.Itoa(least)}})
		}
	}
}

func (b *builder) noteSettings() {
	var unknown, deleting []string
	for _, t := range b.topics {
		if t.minISR() == 0 {
			unknown = append(unknown, t.name)
		}
		if known := b.snapshot.Topics[t.name]; known != nil && known.Deleting {
			deleting = append(deleting, t.name)
		}
	}
	note := func(format string, names []string) {
		if len(names) > 0 {
			b.caveat(format, doctor.Some(names))
		}
	}
	note("Settings left out, as not modelled or not so in this release: %s.", slices.Sorted(maps.Keys(b.left)))
	note("Settings left out, since the data would expire with no producer to replace it: %s.", slices.Sorted(maps.Keys(b.expiring)))
	note("min.insync.replicas is not shown for %s, and is left at 1.", unknown)
	note("Marked for deletion, but rebuilt as if not: %s.", deleting)
}

func (t *topic) short() bool {
	return slices.ContainsFunc(t.partitions, func(p *partition) bool { return p.short() || p.eligible != nil })
}

// minISR returns 0 if it is unknown. An ELR shows that the ISR is below it.
func (t *topic) minISR() (least int) {
	for _, p := range t.partitions {
		switch {
		case p.pasted == nil:
		case p.pasted.MinISR == 0 && p.eligible != nil:
			least = max(least, max(len(p.pasted.ISR), 1)+1)
		default:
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
