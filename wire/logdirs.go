package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

func (c *conn) describeLogDirs(r *kmsg.DescribeLogDirsRequest) *exchange {
	asked := map[kafka.TopicPartition]bool{}
	for _, topic := range r.Topics {
		for _, n := range topic.Partitions {
			asked[kafka.TopicPartition{Topic: topic.Topic, Partition: n}] = true
		}
	}
	message := &protocol.DescribeLogDirs{}
	x := relay(message)
	x.respond = func(*exchange) kmsg.Response {
		response := &kmsg.DescribeLogDirsResponse{}
		for _, d := range message.Dirs {
			dir := kmsg.DescribeLogDirsResponseDir{Dir: d.Path, ErrorCode: int16(d.Err), TotalBytes: d.Total, UsableBytes: d.Usable}
			for _, l := range d.Logs {
				if r.Topics != nil && !asked[l.Partition] {
					continue
				}
				if n := len(dir.Topics); n == 0 || dir.Topics[n-1].Topic != l.Partition.Topic {
					dir.Topics = append(dir.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: l.Partition.Topic})
				}
				topic := &dir.Topics[len(dir.Topics)-1]
				topic.Partitions = append(topic.Partitions, kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: l.Partition.Partition, Size: l.Bytes})
			}
			response.Dirs = append(response.Dirs, dir)
		}
		return response
	}
	return x
}
