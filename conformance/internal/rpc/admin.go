package rpc

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

const timeoutMillis = 20000

// Admin is the address of a controller, of Kafka 2.4 or later. Its calls return Kafka's answer.
type Admin string

// CreateTopic creates a topic.
func (a Admin) CreateTopic(ctx context.Context, c *script.Topic) (kafka.Error, error) {
	topic := kmsg.CreateTopicsRequestTopic{
		Topic: c.Name, NumPartitions: int32(cmp.Or(c.Partitions, -1)), ReplicationFactor: int16(cmp.Or(c.ReplicationFactor, -1)),
	}
	for i, replicas := range c.Replicas {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: numbers(replicas)})
	}
	for name, value := range c.Settings {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	response, err := Ask[*kmsg.CreateTopicsResponse](ctx, string(a),
		&kmsg.CreateTopicsRequest{Version: 5, TimeoutMillis: timeoutMillis, Topics: []kmsg.CreateTopicsRequestTopic{topic}})
	if err != nil {
		return 0, err
	}
	return kafka.Error(response.Topics[0].ErrorCode), nil
}

// AddPartitions adds to a topic that has so many partitions.
func (a Admin) AddPartitions(ctx context.Context, c *script.AddPartitions, has int) (kafka.Error, error) {
	topic := kmsg.CreatePartitionsRequestTopic{Topic: c.Topic, Count: int32(has + cmp.Or(len(c.Replicas), c.Count, 1))}
	for _, replicas := range c.Replicas {
		topic.Assignment = append(topic.Assignment, kmsg.CreatePartitionsRequestTopicAssignment{Replicas: numbers(replicas)})
	}
	response, err := Ask[*kmsg.CreatePartitionsResponse](ctx, string(a),
		&kmsg.CreatePartitionsRequest{Version: 1, TimeoutMillis: timeoutMillis, Topics: []kmsg.CreatePartitionsRequestTopic{topic}})
	if err != nil {
		return 0, err
	}
	return kafka.Error(response.Topics[0].ErrorCode), nil
}

// DeleteTopic deletes a topic.
func (a Admin) DeleteTopic(ctx context.Context, name string) (kafka.Error, error) {
	response, err := Ask[*kmsg.DeleteTopicsResponse](ctx, string(a),
		&kmsg.DeleteTopicsRequest{Version: 4, TimeoutMillis: timeoutMillis, TopicNames: []string{name}})
	if err != nil {
		return 0, err
	}
	return kafka.Error(response.Topics[0].ErrorCode), nil
}

// ConfigureBroker changes a broker's settings, or the default of all.
func (a Admin) ConfigureBroker(ctx context.Context, c *script.ConfigBroker) (kafka.Error, error) {
	name := c.Broker.String()
	if c.Broker == kafka.AllBrokers {
		name = ""
	}
	return a.Configure(ctx, kmsg.ConfigResourceTypeBroker, name, c.Settings)
}

// Configure changes a topic's or a broker's settings. An empty value removes one.
func (a Admin) Configure(ctx context.Context, kind kmsg.ConfigResourceType, name string, settings kafka.Settings) (kafka.Error, error) {
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kind, ResourceName: name}
	for name, value := range settings {
		change := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: name, Op: kmsg.IncrementalAlterConfigOpSet, Value: &value}
		if value == "" {
			change.Op, change.Value = kmsg.IncrementalAlterConfigOpDelete, nil
		}
		resource.Configs = append(resource.Configs, change)
	}
	response, err := Ask[*kmsg.IncrementalAlterConfigsResponse](ctx, string(a),
		&kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}})
	if err != nil {
		return 0, err
	}
	return kafka.Error(response.Resources[0].ErrorCode), nil
}

// Elect asks for elections. A partition that needs none is no error of an election in all.
func (a Admin) Elect(ctx context.Context, c *script.Elect) (kafka.Error, error) {
	request := &kmsg.ElectLeadersRequest{Version: 2, TimeoutMillis: timeoutMillis}
	if !c.All() {
		request.Topics = []kmsg.ElectLeadersRequestTopic{{Topic: c.Partition.Topic, Partitions: []int32{c.Partition.Partition}}}
	}
	if c.Unclean {
		request.ElectionType = 1
	}
	response, err := Ask[*kmsg.ElectLeadersResponse](ctx, string(a), request)
	if err != nil {
		return 0, err
	}
	code := kafka.Error(response.ErrorCode)
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if answer := kafka.Error(p.ErrorCode); !c.All() || answer != kafka.ErrElectionNotNeeded {
				code = cmp.Or(code, answer)
			}
		}
	}
	return code, nil
}

func numbers(ids []kafka.BrokerID) (all []int32) {
	for _, id := range ids {
		all = append(all, int32(id))
	}
	return all
}
