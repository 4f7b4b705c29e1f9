package kafka

import (
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// Settings whose defaults or limits depend on more than their own row.
const (
	minInsyncReplicas = "min.insync.replicas"
	flushMillis       = "flush.ms"
	acks              = "acks"
	retries           = "retries"
	enableIdempotence = "enable.idempotence"
	maxInFlight       = "max.in.flight.requests.per.connection"
	deliveryTimeout   = "delivery.timeout.ms"
)

// BrokerConfig resolves a broker's settings against the version's defaults.
//
// Later layers win, and an empty value is no value. A topic's setting, by its
// own name or by the broker's name for it, becomes the default for topics.
// Rule switches are skipped, and so is whatever [Profile.CheckSetting] warns of.
// An error wraps [ErrInvalidConfig], as do those of the other three resolvers.
func (p *Profile) BrokerConfig(layers ...Settings) (*BrokerConfig, error) {
	c := p.defaults()
	given, err := p.apply(c, BrokerScope, layers...)
	if err != nil {
		return nil, err
	}
	b := &c.broker
	if !given[flushMillis] {
		b.TopicDefaults.FlushInterval = b.FlushSchedulerInterval
	}
	if err := b.Groups.resolve(given); err != nil {
		return nil, err
	}
	b.Transactions.resolve(given)
	const wait = "replica.fetch.wait.max.ms"
	switch {
	case b.ReplicaFetchWaitMax > b.ReplicaSocketTimeout:
		return nil, exceeds(wait, b.ReplicaFetchWaitMax, "replica.socket.timeout.ms", b.ReplicaSocketTimeout, "idle fetches would time out")
	case b.ReplicaFetchWaitMax > b.ReplicaLagTimeMax:
		return nil, exceeds(wait, b.ReplicaFetchWaitMax, "replica.lag.time.max.ms", b.ReplicaLagTimeMax, "idle followers would leave the ISR")
	case b.TopicDefaults.MaxMessageBytes > b.ReplicaFetchMaxBytes && p.version.within("", "0.10.1.0") && !p.Has(rule.FetchResponseLimit):
		return nil, invalid("message.max.bytes (%d) must be at most replica.fetch.max.bytes (%d) in Kafka %v, or followers could not fetch the largest message",
			b.TopicDefaults.MaxMessageBytes, b.ReplicaFetchMaxBytes, p.version)
	}
	if err := b.TopicDefaults.checkLags(); err != nil {
		return nil, err
	}
	return b, nil
}

func exceeds(name string, value time.Duration, limitName string, limit time.Duration, harm string) error {
	return invalid("%s (%d) must be at most %s (%d), or %s", name, value.Milliseconds(), limitName, limit.Milliseconds(), harm)
}

// TopicConfig resolves a topic's settings against a broker's, or against the
// version's defaults if broker is nil. A topic with no settings shares the
// broker's TopicDefaults, so the result must not be changed.
func (p *Profile) TopicConfig(broker *BrokerConfig, topic Settings) (*TopicConfig, error) {
	if broker == nil {
		broker = &p.defaults().broker
	}
	if len(topic) == 0 {
		return &broker.TopicDefaults, nil
	}
	c := &configs{broker: *broker}
	if _, err := p.apply(c, TopicScope, topic); err != nil {
		return nil, err
	}
	if err := c.topic().checkLags(); err != nil {
		return nil, err
	}
	return new(*c.topic()), nil
}

// ProducerConfig resolves a producer's settings against the version's defaults.
// As in Kafka, idempotence that is asked for changes the defaults of acks and
// retries, and idempotence that is only the default gives way to them.
func (p *Profile) ProducerConfig(settings Settings) (*ProducerConfig, error) {
	all := p.defaults()
	given, err := p.apply(all, ProducerScope, settings)
	if err != nil {
		return nil, err
	}
	c := &all.producer
	if c.DeliveryTimeout < c.RequestTimeout {
		if given[deliveryTimeout] {
			return nil, exceeds("request.timeout.ms", c.RequestTimeout, deliveryTimeout, c.DeliveryTimeout, "a record would expire during its first request")
		}
		c.DeliveryTimeout = c.RequestTimeout
	}
	if c.Idempotence {
		if err := p.resolveIdempotence(c, given); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (p *Profile) resolveIdempotence(c *ProducerConfig, given map[string]bool) error {
	limit := 1
	if p.Has(rule.PipelinedIdempotence) {
		limit = 5
	}
	var conflict error
	firm := given[enableIdempotence]
	switch {
	case given[maxInFlight] && c.MaxInFlight > limit:
		conflict = invalid("enable.idempotence=true needs %s of at most %d, not %d", maxInFlight, limit, c.MaxInFlight)
		firm = firm || p.version.within("4.0.0", "")
	case given[retries] && c.Retries == 0:
		conflict = invalid("enable.idempotence=true needs retries above 0")
	case given[acks] && c.Acks != -1:
		conflict = invalid("enable.idempotence=true needs acks=all, not %d", c.Acks)
	}
	if conflict != nil {
		if firm {
			return conflict
		}
		c.Idempotence = false
		return nil
	}
	c.Acks, c.MaxInFlight = -1, min(c.MaxInFlight, limit)
	if !given[retries] {
		c.Retries = math.MaxInt32
	}
	return nil
}

// ConsumerConfig resolves a consumer's settings against the version's defaults.
func (p *Profile) ConsumerConfig(settings Settings) (*ConsumerConfig, error) {
	all := p.defaults()
	if _, err := p.apply(all, ConsumerScope, settings); err != nil {
		return nil, err
	}
	c := &all.consumer
	if c.FetchMaxWait > c.RequestTimeout && p.version.within("", "2.0.0") {
		return nil, exceeds("fetch.max.wait.ms", c.FetchMaxWait, "request.timeout.ms", c.RequestTimeout, "idle fetches would time out")
	}
	return c, nil
}

func (p *Profile) defaults() *configs {
	if c := knownDefaults.get(*p); c != nil {
		return c
	}
	c := new(configs)
	for i := range settingTable {
		// The table's tests show that every default parses.
		s := &settingTable[i]
		_ = spelling{setting: s}.store(c, p, p.fallback(s))
	}
	return knownDefaults.keep(*p, c)
}

// apply stores the user's settings in c, and returns the names of those that took effect.
func (p *Profile) apply(c *configs, scope Scope, layers ...Settings) (map[string]bool, error) {
	given := map[string]bool{}
	for _, layer := range layers {
		entries, err := layer.entries()
		if err != nil {
			return nil, err
		}
		// The name that takes precedence is stored last.
		slices.SortStableFunc(entries, func(a, b entry) int { return spellings[scope][b.name].rank - spellings[scope][a.name].rank })
		for _, e := range entries {
			if s, ok := spellings[scope][e.name]; ok && e.value != "" && p.hasSetting(s.setting) {
				err, given[s.name] = s.store(c, p, e.value), true
			} else {
				_, err = p.check(scope, e)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return given, nil
}
