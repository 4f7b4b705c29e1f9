package kafka

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		version           string
		scope             Scope
		name, value, want string
	}{
		{"4.4", BrokerScope, "num.io.threads", "8", "does not model"},
		{"4.4", BrokerScope, "ssl.keystore.location", "a", "does not model"},
		{"4.4", BrokerScope, "compression.type", "lz4", "does not model"},
		{"4.4", ProducerScope, "linger.ms", "5", "does not model"},
		{"4.4", BrokerScope, "zookeeper.session.timeout.ms", "6000", "it needs metadata=zookeeper"},
		{"0.8.2", BrokerScope, "replica.fetch.backoff.ms", "1", "the rule fetch-backoff is off"},
		{"2.0", ProducerScope, deliveryTimeout, "1", "it came in 2.1.0"},
	} {
		warning, err := mustProfile(t, c.version, nil).CheckSetting(c.scope, c.name, c.value)
		require.NoError(t, err)
		assert.Contains(t, warning, c.want)
	}
}

func TestBadSettings(t *testing.T) {
	p := mustProfile(t, "", nil)
	for _, c := range []struct {
		scope             Scope
		name, value, want string
	}{
		{BrokerScope, "replica.lag.time.ms", "1", "did you mean replica.lag.time.max.ms?"},
		{BrokerScope, "num.io.thread", "1", "did you mean num.io.threads?"},
		{BrokerScope, "colour", "1", `there is no broker setting "colour"`},
		{BrokerScope, "acks", "1", "acks is a producer setting, not a broker setting"},
		{BrokerScope, "rule.kip-110", "on", "there is no rule"},
		{BrokerScope, "rule.kip-110", "", "there is no rule"},
		{BrokerScope, "replica.lag.time.max.ms", "-1", "replica.lag.time.max.ms must be a whole number of milliseconds from 1 up"},
		{BrokerScope, "log.roll.hours", "1h", "log.roll.hours must be a whole number of hours"},
		{BrokerScope, "num.replica.fetchers", "2147483648", "from 1 to 2147483647"},
		{BrokerScope, "zookeeper.session.timeout.ms", "soon", "must be a whole number"},
		{TopicScope, "log.retention.ms", "1", "the topic setting retention.ms"},
		{TopicScope, "rule.elr", "on", "whole cluster"},
		{TopicScope, "retention.ms", "-2", "-1 (no limit)"},
		{TopicScope, "segment.bytes", "1000", "from 1048576"},
		{TopicScope, "unclean.leader.election.enable", "yes", "true or false"},
		{TopicScope, "leader.replication.throttled.replicas", "0:1,2", "partition:broker"},
		{ProducerScope, "acks", "2", "acks must be 0, 1 or all"},
		{ProducerScope, "acks", "most", "acks must be 0, 1 or all"},
		{ConsumerScope, "auto.offset.reset", "first", "earliest, latest, none"},
		{"cluster", "acks", "1", "scope must be"},
	} {
		_, err := p.CheckSetting(c.scope, c.name, c.value)
		assertInvalid(t, err, c.want)
	}
}

func TestChangesToARunningBroker(t *testing.T) {
	for _, c := range []struct{ version, name, refusal string }{
		{"0.10.1", "leader.replication.throttled.rate", ""},
		{"1.1", "log.retention.ms", ""},
		{"4.0", "min.insync.replicas", ""},
		{"4.4", "num.io.threads", ""},
		{"4.4", "min.insync.replicas", "set it on the topic"},
		{"1.0", "log.retention.ms", "before Kafka 1.1.0"},
		{"4.4", "log.retention.hours", "use log.retention.ms"},
		{"4.4", "replica.lag.time.max.ms", "set it at startup"},
		{"4.4", elrVersion, "fixed when the cluster is created"},
	} {
		_, err := mustProfile(t, c.version, nil).CheckChange(BrokerScope, c.name, "1")
		if c.refusal == "" {
			assert.NoError(t, err)
		} else {
			assertInvalid(t, err, c.refusal)
		}
	}
	_, err := mustProfile(t, "0.8.2", nil).CheckChange(TopicScope, "segment.bytes", "1000")
	assert.NoError(t, err)
}

func TestListedDefaultsAreAcceptedWithoutWarning(t *testing.T) {
	for _, v := range ReferenceVersions() {
		p := mustProfile(t, v.String(), nil)
		require.NotEmpty(t, p.Settings())
		for _, s := range p.Settings() {
			warning, err := p.CheckSetting(s.Scope, s.Name, s.Default)
			require.NoError(t, err)
			assert.Empty(t, warning)
		}
	}
}

// No setting panics, fails with another kind of error, or gives a time that could overflow.
func FuzzSettings(f *testing.F) {
	for _, s := range settingTable {
		for _, value := range []string{maxLong, maxInt, "-9223372036854775808", "0", "*", "\xff"} {
			f.Add(s.name, value)
		}
	}
	p := mustProfile(f, "", nil)
	f.Fuzz(func(t *testing.T, name, value string) {
		for _, scope := range scopes {
			c := new(configs)
			if _, err := p.apply(c, scope, Settings{name: value}); err != nil {
				require.ErrorIs(t, err, ErrInvalidConfig)
				continue
			}
			for _, s := range settingTable {
				if d, ok := s.field(c).(*time.Duration); ok && (*d < 0 || *d > Never) {
					t.Errorf("%s=%s gives %v", name, value, *d)
				}
			}
		}
	})
}
