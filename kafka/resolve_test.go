package kafka

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustBroker(t *testing.T, version string, layers ...Settings) *BrokerConfig {
	t.Helper()
	c, err := mustProfile(t, version, nil).BrokerConfig(layers...)
	require.NoError(t, err)
	return c
}

func TestSettingTableIsWellFormed(t *testing.T) {
	profiles := everyProfile(t)
	for i := range settingTable {
		s := &settingTable[i]
		assert.Same(t, s, spellings[s.scope][s.name].setting, "names are unique")
		assertRelease(t, s.since, s.name)
		assertRelease(t, s.dynamic, s.name)
		assertRelease(t, s.values.raisedIn, s.name)
		require.Equal(t, 1, len(s.defaults)%2, s.name)
		for j := 1; j < len(s.defaults); j += 2 {
			assertRelease(t, s.defaults[j], s.name)
		}
		for _, p := range profiles {
			require.NoError(t, spelling{setting: s}.store(new(configs), p, p.fallback(s)), "%s in %v", s.name, p.version)
		}
	}
	for scope, names := range unmodelled {
		for _, name := range names {
			assert.NotContains(t, spellings[scope], name, "listed as not modelled")
		}
	}
}

func TestEveryFieldHasOneSetting(t *testing.T) {
	c := new(configs)
	rows := map[any]int{}
	for _, s := range settingTable {
		rows[s.field(c)]++
	}
	for _, config := range []any{&c.broker, &c.broker.Groups, &c.broker.Groups.Simulated, &c.broker.Transactions, c.topic(), &c.producer, &c.consumer} {
		for field, value := range reflect.ValueOf(config).Elem().Fields() {
			// Those hold other fields, or follow from which settings were given.
			if !slices.Contains([]string{"TopicDefaults", "Groups", "Simulated", "Real", "Transactions", "ReplicationFactorGiven", "MinISRGiven"}, field.Name) {
				assert.Equal(t, 1, rows[value.Addr().Interface()], field.Name)
			}
		}
	}
}

func TestBrokerDefaults(t *testing.T) {
	old, now := mustBroker(t, "0.8.2"), mustBroker(t, "4.4")
	assert.Equal(t, 10*time.Second, old.ReplicaLagTimeMax)
	assert.Equal(t, 30*time.Second, now.ReplicaLagTimeMax)
	assert.EqualValues(t, 4000, old.ReplicaLagMaxMessages)
	assert.Equal(t, Unlimited, now.ReplicaLagMaxMessages)
	assert.Zero(t, old.ReplicaFetchBackoff)
	assert.Equal(t, time.Second, now.ReplicaFetchBackoff)
	assert.True(t, old.TopicDefaults.UncleanLeaderElection)
	assert.Equal(t, TopicConfig{
		MinInsyncReplicas: 1, MaxMessageBytes: 1048588, SegmentBytes: 1 << 30, SegmentAge: 168 * time.Hour,
		SegmentIndexBytes: 10 << 20, IndexIntervalBytes: 4096, FlushMessages: Unlimited, FlushInterval: Never,
		RetentionBytes: Unlimited, Retention: 168 * time.Hour, FileDeleteDelay: time.Minute,
		MinCleanableRatio: 0.5, MaxCompactionLag: Never, DeleteRetention: 24 * time.Hour,
		TimestampType: CreateTime, TimestampBeforeMax: Never, TimestampAfterMax: time.Hour, TimestampDifferenceMax: Never,
	}, now.TopicDefaults)
}

func TestLayersAndSynonyms(t *testing.T) {
	const ms, minutes, hours = "log.retention.ms", "log.retention.minutes", "log.retention.hours"
	for _, c := range []struct {
		layers []Settings
		want   time.Duration
	}{
		{[]Settings{{hours: "2"}}, 2 * time.Hour},
		{[]Settings{{hours: "2", minutes: "3"}}, 3 * time.Minute},
		{[]Settings{{hours: "2", minutes: "3", ms: "4"}}, 4 * time.Millisecond},
		{[]Settings{{ms: "4", "Retention.MS": " 5 "}}, 5 * time.Millisecond},
		{[]Settings{{ms: "4"}, {hours: "2"}}, 2 * time.Hour},
		{[]Settings{{ms: "4"}, nil, {ms: "", "rule.elr": "off"}}, 4 * time.Millisecond},
		{[]Settings{{hours: "-1"}}, Never},
		{[]Settings{{hours: maxInt}}, Never},
		{[]Settings{{ms: maxLong}}, Never},
	} {
		assert.Equal(t, c.want, mustBroker(t, "", c.layers...).TopicDefaults.Retention, c.layers)
	}
}

func TestFlushIntervalFollowsTheScheduler(t *testing.T) {
	scheduler := Settings{"log.flush.scheduler.interval.ms": "2000"}
	assert.Equal(t, 2*time.Second, mustBroker(t, "", scheduler).TopicDefaults.FlushInterval)
	assert.Zero(t, mustBroker(t, "", scheduler, Settings{"log.flush.interval.ms": "0"}).TopicDefaults.FlushInterval)
}

func TestASettingThatTheVersionLacksHasNoEffect(t *testing.T) {
	assert.Equal(t, mustBroker(t, "0.8.2"), mustBroker(t, "0.8.2", Settings{"replica.fetch.backoff.ms": "7", "num.io.threads": "9"}))
}

func TestBrokerCrossChecks(t *testing.T) {
	p := mustProfile(t, "0.9", nil)
	for want, settings := range map[string]Settings{
		"replica.fetch.wait.max.ms (500) must be at most replica.lag.time.max.ms (499)":   {"replica.lag.time.max.ms": "499"},
		"replica.fetch.wait.max.ms (500) must be at most replica.socket.timeout.ms (499)": {"replica.socket.timeout.ms": "499"},
		"message.max.bytes (2000000) must be at most replica.fetch.max.bytes":             {"message.max.bytes": "2000000"},
	} {
		_, err := p.BrokerConfig(settings)
		assertInvalid(t, err, want)
	}
	mustBroker(t, "0.10.1", Settings{"replica.lag.time.max.ms": "500", "message.max.bytes": "2000000"})
}

func TestTopicConfig(t *testing.T) {
	p, broker := mustProfile(t, "", nil), mustBroker(t, "", Settings{"min.insync.replicas": "2"})
	topic, err := p.TopicConfig(broker, nil)
	require.NoError(t, err)
	assert.Same(t, &broker.TopicDefaults, topic)

	topic, err = p.TopicConfig(broker, Settings{
		"flush.messages": "1", "leader.replication.throttled.replicas": "0:1, 2:3", "follower.replication.throttled.replicas": "*",
	})
	require.NoError(t, err)
	assert.Equal(t, 2, topic.MinInsyncReplicas)
	assert.EqualValues(t, 1, topic.FlushMessages)
	assert.Equal(t, Unlimited, broker.TopicDefaults.FlushMessages)
	assert.True(t, topic.LeaderThrottled.Contains(2, 3))
	assert.False(t, topic.LeaderThrottled.Contains(0, 3))
	assert.True(t, topic.FollowerThrottled.Contains(7, 7))

	topic, err = p.TopicConfig(nil, nil)
	require.NoError(t, err)
	assert.Equal(t, 1, topic.MinInsyncReplicas)
}

func TestProducerIdempotence(t *testing.T) {
	const forever = math.MaxInt32
	for _, c := range []struct {
		version  string
		settings Settings
		want     []any // idempotence, acks, retries, in flight
		refusal  string
	}{
		{version: "0.8.2", settings: Settings{acks: "2", enableIdempotence: "true"}, want: []any{false, 2, 0, 5}},
		{version: "0.11", settings: Settings{enableIdempotence: "true"}, want: []any{true, -1, forever, 1}},
		{version: "2.8", want: []any{false, 1, forever, 5}},
		{version: "3.1.0", want: []any{false, -1, forever, 5}},
		{version: "4.4", want: []any{true, -1, forever, 5}},
		{version: "4.4", settings: Settings{retries: "3"}, want: []any{true, -1, 3, 5}},
		{version: "4.4", settings: Settings{acks: "1"}, want: []any{false, 1, forever, 5}},
		{version: "4.4", settings: Settings{retries: "0"}, want: []any{false, -1, 0, 5}},
		{version: "3.9", settings: Settings{maxInFlight: "6"}, want: []any{false, -1, forever, 6}},
		{version: "4.4", settings: Settings{maxInFlight: "6"}, refusal: "at most 5"},
		{version: "0.11", settings: Settings{enableIdempotence: "true", maxInFlight: "2"}, refusal: "at most 1"},
		{version: "4.4", settings: Settings{enableIdempotence: "true", acks: "1"}, refusal: "needs acks=all"},
		{version: "4.4", settings: Settings{enableIdempotence: "true", retries: "0"}, refusal: "needs retries"},
		{version: "0.9", settings: Settings{acks: "2"}, refusal: "acks must be 0, 1 or all"},
	} {
		got, err := mustProfile(t, c.version, nil).ProducerConfig(c.settings)
		if c.refusal != "" {
			assertInvalid(t, err, c.refusal)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, c.want, []any{got.Idempotence, int(got.Acks), got.Retries, got.MaxInFlight}, "%s %v", c.version, c.settings)
	}
}

func TestDeliveryTimeoutCoversOneRequest(t *testing.T) {
	p := mustProfile(t, "", nil)
	c, err := p.ProducerConfig(Settings{"request.timeout.ms": "180000"})
	require.NoError(t, err)
	assert.Equal(t, 3*time.Minute, c.DeliveryTimeout)
	_, err = p.ProducerConfig(Settings{deliveryTimeout: "1000"})
	assertInvalid(t, err, "must be at most delivery.timeout.ms (1000)")
}

func TestConsumerConfig(t *testing.T) {
	old := mustProfile(t, "0.8.2", nil)
	c, err := old.ConsumerConfig(Settings{"auto.offset.reset": "smallest", "auto.commit.enable": "false"})
	require.NoError(t, err)
	assert.Equal(t, "earliest", c.AutoOffsetReset)
	assert.False(t, c.AutoCommit)
	assert.Equal(t, time.Minute, c.AutoCommitInterval)

	_, err = mustProfile(t, "0.9", nil).ConsumerConfig(Settings{"fetch.max.wait.ms": "50000"})
	assertInvalid(t, err, "must be at most request.timeout.ms (40000)")
}

func BenchmarkResolve(b *testing.B) {
	for b.Loop() {
		_, err := mustProfile(b, "", nil).BrokerConfig(Settings{"min.insync.replicas": "2"})
		require.NoError(b, err)
	}
}
