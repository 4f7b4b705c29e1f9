package control

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

type lists = [][]kafka.BrokerID

var (
	existing = &metadata.Topic{Name: "a.b", ID: 1, Partitions: 2}
	image    = (&metadata.Image{}).WithTopic(existing).WithBroker(metadata.Broker{ID: 1})
	defaults = &kafka.BrokerConfig{NumPartitions: 4, DefaultReplicationFactor: 2}
)

func TestCheckNewFillsInTheShape(t *testing.T) {
	got, err := CheckNewTopic(image, defaults, NewTopic{Name: "t"})
	require.NoError(t, err)
	require.Equal(t, NewTopic{Name: "t", Partitions: 4, ReplicationFactor: 2}, got)

	got, err = CheckNewTopic(image, defaults, NewTopic{Name: "t", Replicas: lists{{1, 2, 3}}})
	require.NoError(t, err)
	require.Equal(t, NewTopic{Name: "t", Replicas: lists{{1, 2, 3}}, Partitions: 1, ReplicationFactor: 3}, got)
}

func TestCheckNewRefuses(t *testing.T) {
	for want, requests := range map[kafka.Error][]NewTopic{
		kafka.ErrInvalidTopic:       {{Name: "a b"}, {Name: "a_b"}},
		kafka.ErrTopicAlreadyExists: {{Name: "a.b"}},
		kafka.ErrInvalidPartitions:  {{Name: "t", Partitions: -2}, {Name: "t", Partitions: limit.Partitions + 1}},
		kafka.ErrInvalidRequest:     {{Name: "t", Partitions: 2, Replicas: lists{{1}}}},
		kafka.ErrInvalidReplicaAssignment: {
			{Name: "t", Replicas: lists{{}}}, {Name: "t", Replicas: lists{{1, 1}}},
			{Name: "t", Replicas: lists{{-2}}}, {Name: "t", Replicas: lists{{1}, {1, 2}}},
		},
	} {
		for _, request := range requests {
			_, err := CheckNewTopic(image, defaults, request)
			require.ErrorIs(t, err, want, "%+v", request)
		}
	}
}

func TestCheckGrowth(t *testing.T) {
	require.NoError(t, CheckGrowth(existing, 2, 3, nil))
	require.NoError(t, CheckGrowth(existing, 2, 3, lists{{1, 2}}))
	require.ErrorIs(t, CheckGrowth(existing, 2, 2, nil), kafka.ErrInvalidPartitions)
	require.ErrorIs(t, CheckGrowth(existing, 2, 4, lists{{1, 2}}), kafka.ErrInvalidReplicaAssignment)
	require.ErrorContains(t, CheckGrowth(existing, 2, 3, lists{{1}}), "partition 2 has 1 replicas, and must have 2")
}

func TestLookupsSayWhatExists(t *testing.T) {
	require.NoError(t, CheckRegistered(image, []kafka.BrokerID{1}))
	require.ErrorContains(t, CheckRegistered(image, []kafka.BrokerID{1, 9}), "name broker 9, but the registered brokers are 1")
	_, err := FindPartition(image, kafka.TopicPartition{Topic: "a.b", Partition: 7})
	require.ErrorContains(t, err, "has partitions 0 to 1")
}

func TestApplyLeavesTheOldSettingsAlone(t *testing.T) {
	old := kafka.Settings{"a": "1", "b": "2"}
	require.Equal(t, kafka.Settings{"b": "3", "c": "4"}, ApplySettings(old, kafka.Settings{"a": "", "b": "3", "c": "4"}))
	require.Equal(t, kafka.Settings{"a": "1", "b": "2"}, old)
}
