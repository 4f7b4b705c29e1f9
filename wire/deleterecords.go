package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

func (c *conn) deleteRecords(r *kmsg.DeleteRecordsRequest) *exchange {
	message := &protocol.DeleteRecords{Timeout: millis(r.TimeoutMillis)}
	for _, topic := range r.Topics {
		for _, p := range topic.Partitions {
			message.Partitions = append(message.Partitions, protocol.DeleteRecordsPartition{
				Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Before: p.Offset,
			})
		}
	}
	x := relay(message)
	x.respond = func(*exchange) kmsg.Response {
		response, parts := &kmsg.DeleteRecordsResponse{}, message.Partitions
		for _, topic := range r.Topics {
			answers := kmsg.DeleteRecordsResponseTopic{Topic: topic.Topic}
			for _, part := range parts[:len(topic.Partitions)] {
				answers.Partitions = append(answers.Partitions, kmsg.DeleteRecordsResponseTopicPartition{
					Partition: part.Partition.Partition, LowWatermark: part.LowWatermark, ErrorCode: int16(part.Err),
				})
			}
			parts = parts[len(topic.Partitions):]
			response.Topics = append(response.Topics, answers)
		}
		return response
	}
	return x
}
