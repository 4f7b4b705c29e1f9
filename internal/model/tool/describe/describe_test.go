package describe_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/isrsim/isrsim/internal/model/metadata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/model/tool/describe"
	"github.com/isrsim/isrsim/kafka"
)

func TestEachVersionsFormat(t *testing.T) {
	type ids = []kafka.BrokerID
	topics := new(metadata.Image).WithTopic(&metadata.Topic{Name: "t", Partitions: 1, Settings: kafka.Settings{"retention.ms": "5", "flush.ms": "1"}}).
		WithPartition(kafka.TopicPartition{Topic: "t"}, &kafka.PartitionState{Leader: kafka.NoBroker, Replicas: ids{2, 1}, ISR: ids{1}, Adding: ids{2}})
	const (
		tight   = "Topic:t\tPartitionCount:1\tReplicationFactor:2\tConfigs:flush.ms=1,retention.ms=5\n"
		spaced  = "Topic: t\tPartitionCount: 1\tReplicationFactor: 2\tConfigs: flush.ms=1,retention.ms=5\n"
		withID  = "Topic: t\tTopicId: ID\tPartitionCount: 1\tReplicationFactor: 1\tConfigs: flush.ms=1,retention.ms=5\n"
		offline = "\tTopic: t\tPartition: 0\tLeader: none\tReplicas: 2,1\tIsr: 1"
		moving  = offline + "\tAdding Replicas: 2\tRemoving Replicas: "
	)
	for _, c := range []struct {
		version string
		mode    kafka.MetadataMode
		want    string
	}{
		{"0.8.2", "", tight + "\tTopic: t\tPartition: 0\tLeader: -1\tReplicas: 2,1\tIsr: 1\n"},
		{"2.3", "", tight + offline + "\n"},
		{"2.5", "", spaced + offline + "\n"},
		{"2.8", "", withID + moving + "\n"},
		{"3.9", kafka.ZooKeeper, withID + moving + "\tElr: N/A\tLastKnownElr: N/A\n"},
		{"4.4", "", strings.Replace(withID, "Configs: ", "Configs: min.insync.replicas=1,", 1) + moving + "\tElr: \tLastKnownElr: \n"},
	} {
		profile, err := kafka.NewProfile(c.version, c.mode, nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, regexp.MustCompile(`\w[\w-]{21}`).ReplaceAllString(describe.Topics(profile, nil, topics), "ID"), c.version)
	}
}

func TestListsWhatATopicTakesFromTheBrokers(t *testing.T) {
	topics := new(metadata.Image).WithTopic(&metadata.Topic{Name: "t", Settings: kafka.Settings{"max.message.bytes": "5000"}})
	brokers := kafka.Settings{"log.retention.hours": "24", "message.max.bytes": "9", "min.insync.replicas": "3", "num.partitions": "2"}
	for version, want := range map[string]string{
		"2.5": "Configs: max.message.bytes=5000\n",
		"4.4": "Configs: min.insync.replicas=3,retention.ms=86400000,max.message.bytes=5000\n",
	} {
		profile, err := kafka.NewProfile(version, "", nil)
		require.NoError(t, err)
		assert.Contains(t, describe.Topics(profile, brokers, topics), want)
	}
}
