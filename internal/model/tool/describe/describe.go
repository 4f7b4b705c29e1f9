// Package describe prints topics as each version's kafka-topics --describe does.
package describe

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// Topics returns a line for each topic, followed by one for each of its partitions. brokers has the settings that all were started with.
func Topics(profile *kafka.Profile, brokers kafka.Settings, image *metadata.Image) string {
	topics := image.Topics()
	if profile.Has(rule.DescribeAsksBrokers) {
		order := hashOrder(bucketsFor(len(topics)))
		slices.SortStableFunc(topics, func(a, b *metadata.Topic) int { return order(a.Name, b.Name) })
	}
	var text strings.Builder
	for _, topic := range topics {
		var states []*kafka.PartitionState // of those that the controller has started
		var lines strings.Builder
		for n := range int32(topic.Partitions) {
			tp := kafka.TopicPartition{Topic: topic.Name, Partition: n}
			if state := image.Partition(tp); state != nil {
				states = append(states, state)
				lines.WriteString(partition(profile, tp, state))
			}
		}
		text.WriteString(header(profile, brokers, topic, states))
		text.WriteString(lines.String())
	}
	return text.String()
}

func header(profile *kafka.Profile, brokers kafka.Settings, topic *metadata.Topic, states []*kafka.PartitionState) string {
	factor := 0
	if len(states) > 0 {
		first := states[0]
		if factor = len(first.Replicas); profile.Has(rule.DescribeReassignments) {
			factor -= len(first.Adding)
		}
	}
	colon, id := ":", ""
	if profile.Has(rule.DescribeSpacedHeader) {
		colon = ": "
	}
	if profile.Has(rule.DescribeTopicID) {
		id = "\tTopicId: " + uuid(topic)
	}
	return fmt.Sprintf("Topic%[1]s%[2]s%[3]s\tPartitionCount%[1]s%[4]d\tReplicationFactor%[1]s%[5]d\tConfigs%[1]s%[6]s\n",
		colon, topic.Name, id, len(states), factor, configs(profile, brokers, topic.Settings))
}

// uuid spells a topic's id as Kafka does: 16 bytes in base64, never beginning with a dash.
func uuid(topic *metadata.Topic) string {
	id := metadata.UUID(topic.Name, topic.ID)
	return base64.RawURLEncoding.EncodeToString(id[:])
}

func partition(profile *kafka.Profile, tp kafka.TopicPartition, p *kafka.PartitionState) string {
	leader := p.Leader.String()
	if p.Leader == kafka.NoBroker && !profile.Has(rule.DescribeLeaderNone) {
		leader = "-1"
	}
	text := fmt.Sprintf("\tTopic: %s\tPartition: %d\tLeader: %s\tReplicas: %s\tIsr: %s",
		tp.Topic, tp.Partition, leader, list(p.Replicas), list(p.ISR))
	if profile.Has(rule.DescribeReassignments) && len(p.Adding)+len(p.Removing) > 0 {
		text += "\tAdding Replicas: " + list(p.Adding) + "\tRemoving Replicas: " + list(p.Removing)
	}
	switch {
	case !profile.Has(rule.DescribeELR):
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
