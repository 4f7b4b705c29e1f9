package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/kafka"
)

func (r rig) setDefault(name, value string) error {
	return r.ConfigureBroker(r.t.Context(), kafka.AllBrokers, kafka.Settings{name: value})
}

func TestADefaultYieldsToABrokersOwnSettingAndOutlivesARestart(t *testing.T) {
	for _, version := range []string{"1.1", "2.8", "4.4"} {
		r := newRig(t, isrsim.Config{Kafka: version})
		large := func() error { return errOf(r.p.Produce(t.Context(), isrsim.Produce{Count: 1, Size: 5000})) }
		r.must(r.setDefault("message.max.bytes", "1000"))
		assert.ErrorIs(t, large(), kafka.ErrMessageTooLarge, version)
		r.must(r.ConfigureBroker(t.Context(), 1, kafka.Settings{"max.message.bytes": "9000"}), large())
		r.must(r.Restart(t.Context(), 2), r.AwaitRecovery(t.Context(), 0), r.Stop(t.Context(), 1), r.Stop(t.Context(), 3))
		r.wait(time.Minute)
		assert.ErrorIs(t, large(), kafka.ErrMessageTooLarge, version)
		r.must(r.setDefault("message.max.bytes", ""), large())
	}
}

func TestTheControllerGoesByADefault(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		r := newRig(t, isrsim.Config{Kafka: version})
		r.must(r.setDefault("min.insync.replicas", "1"), r.Stop(t.Context(), 2), r.Stop(t.Context(), 3))
		r.must(r.Crash(1), r.Start(2))
		r.wait(10 * time.Minute)
		assert.Equal(t, kafka.NoBroker, r.state().Leader, version)
		r.must(r.setDefault("unclean.leader.election.enable", "true"))
		r.wait(6 * time.Minute)
		assert.EqualValues(t, 2, r.state().Leader, version)
	}
}

func TestANewDefaultMinimumClearsTheEligibleReplicas(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.setDefault("min.insync.replicas", "3"), r.Stop(t.Context(), 3))
	assert.Equal(t, []kafka.BrokerID{3}, r.state().ELR)
	assert.Len(t, r.Health().UnderMinISR, 1)
	assert.ErrorIs(t, errOf(r.p.Produce(t.Context(), isrsim.Produce{Acks: ack.All})), kafka.ErrNotEnoughReplicas)
	assert.ErrorContains(t, r.setDefault("min.insync.replicas", ""), "cannot be removed")
	r.must(r.setDefault("min.insync.replicas", "2"))
	assert.Empty(t, r.state().ELR)
}

func TestADefaultThrottleTakesEffectOnlyFromKafka39(t *testing.T) {
	for version, throttled := range map[string]bool{"3.8": false, "3.9": true} {
		r := newRig(t, isrsim.Config{Kafka: version})
		r.must(r.setDefault("leader.replication.throttled.rate", "1000"), r.topic.Configure(t.Context(), kafka.Settings{"leader.replication.throttled.replicas": "*"}))
		r.must(r.Stop(t.Context(), 3), errOf(r.p.Produce(t.Context(), isrsim.Produce{Count: 100, Batch: 1, Size: 100_000})), r.Start(3))
		r.wait(time.Minute)
		assert.Equal(t, throttled, len(r.state().ISR) == 2, version)
		assert.Equal(t, throttled, len(r.Warnings()) == 0, version)
	}
	assert.ErrorContains(t, newRig(t, isrsim.Config{Kafka: "1.0"}).setDefault("message.max.bytes", "1000"), "cluster-defaults is off")
}
