// Package describe prints topics as each version's kafka-topics --describe does.
package describe

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// Topics returns a line for each topic, followed by one for each of its partitions.
func Topics(profile *kafka.Profile, topics []isrsim.TopicState) string {
	var text strings.Builder
	for _, topic := range topics {
		text.WriteString(header(profile, topic))
		for _, p := range topic.Partitions {
			text.WriteString(partition(profile, p))
		}
	}
	return text.String()
}

func header(profile *kafka.Profile, topic isrsim.TopicState) string {
	var configs []string
	for _, name := range slices.Sorted(maps.Keys(topic.Settings)) {
		configs = append(configs, name+"="+topic.Settings[name])
	}
	factor := 0
	if len(topic.Partitions) > 0 {
		first := topic.Partitions[0]
		if factor = len(first.Replicas); profile.Has(kafka.DescribeReassignments) {
			factor -= len(first.Adding)
		}
	}
	colon, id := ":", ""
	if profile.Has(kafka.DescribeSpacedHeader) {
		colon = ": "
	}
	if profile.Has(kafka.DescribeTopicID) {
		id = "\tTopicId: " + uuid(topic)
	}
	return fmt.Sprintf("Topic%[1]s%[2]s%[3]s\tPartitionCount%[1]s%[4]d\tReplicationFactor%[1]s%[5]d\tConfigs%[1]s%[6]s\n",
		colon, topic.Name, id, len(topic.Partitions), factor, strings.Join(configs, ","))
}

// uuid spells a topic's id as Kafka does: 16 bytes in base64, never beginning with a dash.
func uuid(topic isrsim.TopicState) string {
	id := metadata.UUID(topic.Name, topic.ID)
	return base64.RawURLEncoding.EncodeToString(id[:])
}

func partition(profile *kafka.Profile, p isrsim.PartitionState) string {
	leader := p.Leader.String()
	if p.Leader == kafka.NoBroker && !profile.Has(kafka.DescribeLeaderNone) {
		leader = "-1"
	}
	text := fmt.Sprintf("\tTopic: %s\tPartition: %d\tLeader: %s\tReplicas: %s\tIsr: %s",
		p.Partition.Topic, p.Partition.Partition, leader, list(p.Replicas), list(p.ISR))
	if profile.Has(kafka.DescribeReassignments) && len(p.Adding)+len(p.Removing) > 0 {
		text += "\tAdding Replicas: " + list(p.Adding) + "\tRemoving Replicas: " + list(p.Removing)
	}
	switch {
	case !profile.Has(kafka.DescribeELR):
	case profile.Metadata() == kafka.ZooKeeper:
		// These brokers lack DescribeTopicPartitions, and the tool falls back on a Metadata request.
		text += "\tElr: N/A\tLastKnownElr: N/A"
	default:
		text += "\tElr: " + list(p.ELR) + "\tLastKnownElr: " + list(p.LastKnownELR)
	}
	return text + "\n"
}

func list(ids []kafka.BrokerID) string {
	if len(ids) == 0 {
		return ""
	}
	return kafka.FormatBrokers(ids)
}
