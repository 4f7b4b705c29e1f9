package rpc

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/kafka"
)

// FindCoordinator asks a broker who coordinates a key of an internal topic: a group or a transactional id.
// That creates the topic, if there is none.
func FindCoordinator(ctx context.Context, address, topic, key string) (kafka.BrokerID, kafka.Error, error) {
	request := &kmsg.FindCoordinatorRequest{Version: 2, CoordinatorKey: key}
	if topic == kafka.TransactionsTopic {
		request.CoordinatorType = 1
	}
	response, err := askUpTo[*kmsg.FindCoordinatorResponse](ctx, address, request)
	if err != nil {
		return kafka.NoBroker, 0, err
	}
	return kafka.BrokerID(response.NodeID), kafka.Error(response.ErrorCode), nil
}

// Coordinator is a group at one broker, of Kafka 0.11 or later. Its calls return Kafka's answer.
type Coordinator struct {
	Address, Group string
}

// Commit commits an offset from outside the group, as a consumer that assigns its own partitions does.
func (c Coordinator) Commit(ctx context.Context, tp kafka.TopicPartition, offset int64) (kafka.Error, error) {
	response, err := askUpTo[*kmsg.OffsetCommitResponse](ctx, c.Address, &kmsg.OffsetCommitRequest{
		Version: 8, Group: c.Group, Generation: -1, RetentionTimeMillis: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
			Topic: tp.Topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: tp.Partition, Offset: offset, LeaderEpoch: kafka.NoEpoch}},
		}},
	})
	if err != nil {
		return 0, err
	}
	return kafka.Error(response.Topics[0].Partitions[0].ErrorCode), nil
}

// Committed returns all of the group's offsets.
func (c Coordinator) Committed(ctx context.Context) (map[kafka.TopicPartition]int64, kafka.Error, error) {
	response, err := askUpTo[*kmsg.OffsetFetchResponse](ctx, c.Address, &kmsg.OffsetFetchRequest{Version: 6, Group: c.Group})
	if err != nil {
		return nil, 0, err
	}
	offsets := map[kafka.TopicPartition]int64{}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			offsets[kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] = p.Offset
		}
	}
	return offsets, kafka.Error(response.ErrorCode), nil
}

// Description is a group's state, and its members.
type Description struct {
	State   string
	Members []recorded.Member
}

// Describe describes a classic group. One that the coordinator does not know is Dead.
func (c Coordinator) Describe(ctx context.Context) (Description, kafka.Error, error) {
	response, err := askUpTo[*kmsg.DescribeGroupsResponse](ctx, c.Address, &kmsg.DescribeGroupsRequest{Version: 5, Groups: []string{c.Group}})
	if err != nil {
		return Description{}, 0, err
	}
	group := response.Groups[0]
	d := Description{State: group.State}
	for _, member := range group.Members {
		var held []kafka.TopicPartition
		var assignment kmsg.ConsumerMemberAssignment
		if len(member.MemberAssignment) > 0 {
			if err := assignment.ReadFrom(member.MemberAssignment); err != nil {
				return d, 0, err
			}
		}
		for _, topic := range assignment.Topics {
			held = append(held, partitions(topic.Topic, topic.Partitions)...)
		}
		d.Members = append(d.Members, recorded.Member{Client: member.ClientID, Partitions: held})
	}
	return d, kafka.Error(group.ErrorCode), nil
}

// DescribeConsumerGroup describes a group of KIP-848. Any other is not found.
func (c Coordinator) DescribeConsumerGroup(ctx context.Context) (Description, kafka.Error, error) {
	response, err := Ask[*kmsg.ConsumerGroupDescribeResponse](ctx, c.Address, &kmsg.ConsumerGroupDescribeRequest{Groups: []string{c.Group}})
	if err != nil {
		return Description{}, 0, err
	}
	group := response.Groups[0]
	d := Description{State: group.State}
	for _, member := range group.Members {
		var held []kafka.TopicPartition
		for _, topic := range member.Assignment.TopicPartitions {
			held = append(held, partitions(topic.Topic, topic.Partitions)...)
		}
		d.Members = append(d.Members, recorded.Member{Client: member.ClientID, Partitions: held})
	}
	return d, kafka.Error(group.ErrorCode), nil
}

func partitions(topic string, numbers []int32) (all []kafka.TopicPartition) {
	for _, n := range numbers {
		all = append(all, kafka.TopicPartition{Topic: topic, Partition: n})
	}
	return all
}
