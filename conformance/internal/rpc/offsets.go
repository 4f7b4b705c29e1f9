package rpc

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

// Offsets returns a replica's HW and log start, or -1 for both if the broker will not serve it.
// It fetches at the log's end as a consumer does, which from Kafka 2.4 a follower answers too.
func Offsets(ctx context.Context, address string, tp kafka.TopicPartition, leo int64) (hw, start int64, err error) {
	answer, err := fetch(ctx, address, tp, leo, 1, 0)
	if err != nil || answer.ErrorCode != 0 {
		return -1, -1, err
	}
	return answer.HighWatermark, answer.LogStartOffset, nil
}

func fetch(ctx context.Context, address string, tp kafka.TopicPartition, offset int64, bytes int32, isolation int8) (answer kmsg.FetchResponseTopicPartition, err error) {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = tp.Partition, offset, bytes
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.ReplicaID, request.SessionEpoch, request.IsolationLevel = 11, -1, -1, isolation
	request.Topics = []kmsg.FetchRequestTopic{{Topic: tp.Topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	response, err := Ask[*kmsg.FetchResponse](ctx, address, request)
	if err != nil || len(response.Topics) == 0 {
		answer.ErrorCode = int16(kafka.ErrUnknownTopicOrPartition)
		return answer, err
	}
	return response.Topics[0].Partitions[0], nil
}

// DeleteRecords asks a leader to delete the records before an offset, and to wait so long for its followers.
func DeleteRecords(ctx context.Context, address string, tp kafka.TopicPartition, before int64, timeout time.Duration) (kafka.Error, error) {
	response, err := askUpTo[*kmsg.DeleteRecordsResponse](ctx, address, &kmsg.DeleteRecordsRequest{
		Version: 1, TimeoutMillis: int32(timeout.Milliseconds()), Topics: []kmsg.DeleteRecordsRequestTopic{{
			Topic: tp.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: tp.Partition, Offset: before}},
		}},
	})
	if err != nil {
		return 0, err
	}
	return kafka.Error(response.Topics[0].Partitions[0].ErrorCode), nil
}
