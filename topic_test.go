package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func TestCreateTopicReturnsOnceFollowersFetch(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		topic, err := r.CreateTopic(t.Context(), "wide", isrsim.Topic{Partitions: 6, ReplicationFactor: 3})
		r.must(err, topic.Grow(t.Context(), 7, []kafka.BrokerID{3, 2, 1}))
		state, err := topic.State()
		r.must(err)
		require.Len(t, state.Partitions, 7)
		for n, p := range state.Partitions {
			leader, err := topic.Partition(n).Replica(p.Leader)
			r.must(err)
			assert.Equal(t, []int64{0, 0}, []int64{leader.Followers[0].LEO, leader.Followers[1].LEO}, p.Partition)
		}
		_, err = r.CreateTopic(t.Context(), "wide", isrsim.Topic{})
		require.ErrorIs(t, err, kafka.ErrTopicAlreadyExists)
	})
}

func TestCreateTopicDoesNotWaitForAPausedBroker(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		r.must(r.Pause(2))
		before := r.Now()
		_, err := r.CreateTopic(t.Context(), "u", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
		r.must(err)
		assert.Less(t, r.Now()-before, 3*time.Second)
	})
}

func TestConfigureTakesEffectBeforeItReturns(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		before := r.Now()
		r.must(r.topic.Configure(t.Context(), kafka.Settings{"Max.Message.Bytes": "50"}))
		_, err := r.p.Produce(t.Context(), isrsim.Produce{})
		require.ErrorIs(t, err, kafka.ErrMessageTooLarge)
		assert.Equal(t, kafka.Settings{"max.message.bytes": "50"}, r.Topics()[0].Settings)

		r.must(r.topic.Configure(t.Context(), kafka.Settings{"max.message.bytes": ""}))
		r.produce(isrsim.Produce{})
		assert.Less(t, r.Now()-before, time.Second)
	})
}

func TestConfigureBroker(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		r := newRig(t, isrsim.Config{Kafka: version})
		before := r.Now()
		r.must(r.ConfigureBroker(t.Context(), 1, kafka.Settings{"message.max.bytes": "50"}))
		_, err := r.p.Produce(t.Context(), isrsim.Produce{})
		require.ErrorIs(t, err, kafka.ErrMessageTooLarge, version)
		assert.Equal(t, kafka.Settings{"message.max.bytes": "50"}, r.Brokers()[0].Settings)
		assert.Less(t, r.Now()-before, time.Second)
	}
}

func TestAddedBrokerTakesReplicas(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		r.must(r.AddBroker(t.Context(), 0, ""), r.topic.Grow(t.Context(), 2, []kafka.BrokerID{0, 1, 2}))
		result, err := r.topic.Partition(1).Produce(t.Context(), isrsim.Produce{})
		r.must(err)
		assert.Zero(t, result.Broker)
	})
}

func TestRetentionMovesTheEarliestOffset(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.topic.Configure(t.Context(), kafka.Settings{"retention.ms": "60000"}))
	r.produce(isrsim.Produce{Count: 4})
	r.wait(10 * time.Minute)
	earliest, err := r.p.EarliestOffset(t.Context())
	r.must(err)
	assert.EqualValues(t, 4, earliest)
	assert.Zero(t, r.Totals().Lost)
}

func TestDeletedTopicLosesNothingAndStartsAfresh(t *testing.T) {
	for _, version := range []string{"0.8.2", "2.8", "4.4"} {
		r := newRig(t, isrsim.Config{Kafka: version, Settings: kafka.Settings{"delete.topic.enable": "true"}})
		r.produce(isrsim.Produce{Count: 3})
		r.must(r.topic.Delete(t.Context()))
		_, err := r.p.Replica(1)
		require.ErrorIs(t, err, kafka.ErrUnknownTopicOrPartition, version)
		assert.Empty(t, r.Topics())

		r = rigOn(t, r.Cluster)
		assert.Zero(t, r.produce(isrsim.Produce{}).Offset)
		assert.Equal(t, outcome.Totals{Sent: 4, Acked: 4}, r.Totals())
	}
}
