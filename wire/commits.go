package wire

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/group"
)

const (
	// maxCommitMetadata is Kafka's offset.metadata.max.bytes.
	maxCommitMetadata = 4096
	// manyGroupsSince is the version from which OffsetFetch asks about a list of groups.
	manyGroupsSince = 8
)

func (c *conn) offsetCommit(x *exchange, r *kmsg.OffsetCommitRequest) kmsg.Response {
	response, offsets := &kmsg.OffsetCommitResponse{}, map[kafka.TopicPartition]group.Offset{}
	for _, topic := range r.Topics {
		answers := kmsg.OffsetCommitResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			tp, note := kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, *cmp.Or(p.Metadata, new(""))
			var err *kerr.Error
			switch {
			case x.image.Partition(tp) == nil:
				err = kerr.UnknownTopicOrPartition
			case len(note) > maxCommitMetadata:
				err = kerr.OffsetMetadataTooLarge
			default:
				offsets[tp] = group.Offset{TopicID: x.image.Topic(tp.Topic).ID, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: note}
			}
			answers.Partitions = append(answers.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: group.Code(err)})
		}
		response.Topics = append(response.Topics, answers)
	}
	err := c.coordinates(x, r.Group)
	if err == nil {
		err = c.s.groups.Commit(c.broker, r, offsets)
	}
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			topic.Partitions[i].ErrorCode = cmp.Or(topic.Partitions[i].ErrorCode, group.Code(err))
		}
	}
	return response
}

func (c *conn) offsetFetch(x *exchange, r *kmsg.OffsetFetchRequest) kmsg.Response {
	response := &kmsg.OffsetFetchResponse{}
	if r.Version < manyGroupsSince {
		response.Topics, response.ErrorCode = c.committed(x, r.Group, r.Topics)
		return response
	}
	for _, g := range r.Groups {
		var asked []kmsg.OffsetFetchRequestTopic
		if g.Topics != nil {
			asked = []kmsg.OffsetFetchRequestTopic{}
		}
		for _, topic := range g.Topics {
			asked = append(asked, kmsg.OffsetFetchRequestTopic{Topic: topic.Topic, Partitions: topic.Partitions})
		}
		topics, code := c.committed(x, g.Group, asked)
		answer := kmsg.OffsetFetchResponseGroup{Group: g.Group, ErrorCode: code}
		for _, topic := range topics {
			converted := kmsg.OffsetFetchResponseGroupTopic{Topic: topic.Topic}
			for _, p := range topic.Partitions {
				converted.Partitions = append(converted.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition(p))
			}
			answer.Topics = append(answer.Topics, converted)
		}
		response.Groups = append(response.Groups, answer)
	}
	return response
}

// committed returns a group's offsets for some partitions, or with nil for all that it has.
func (c *conn) committed(x *exchange, name string, asked []kmsg.OffsetFetchRequestTopic) (topics []kmsg.OffsetFetchResponseTopic, code int16) {
	var offsets map[kafka.TopicPartition]group.Offset
	if code = group.Code(c.coordinates(x, name)); code == 0 {
		offsets = c.s.groups.Offsets(name)
	}
	maps.DeleteFunc(offsets, func(tp kafka.TopicPartition, o group.Offset) bool {
		topic := x.image.Topic(tp.Topic)
		return topic == nil || topic.ID != o.TopicID
	})
	if asked == nil {
		for _, tp := range slices.SortedFunc(maps.Keys(offsets), kafka.TopicPartition.Compare) {
			if len(asked) == 0 || asked[len(asked)-1].Topic != tp.Topic {
				asked = append(asked, kmsg.OffsetFetchRequestTopic{Topic: tp.Topic})
			}
			last := &asked[len(asked)-1]
			last.Partitions = append(last.Partitions, tp.Partition)
		}
	}
	for _, topic := range asked {
		answers := kmsg.OffsetFetchResponseTopic{Topic: topic.Topic}
		for _, n := range topic.Partitions {
			o, ok := offsets[kafka.TopicPartition{Topic: topic.Topic, Partition: n}]
			if !ok {
				o = group.Offset{Offset: -1, LeaderEpoch: kafka.NoEpoch}
			}
			answers.Partitions = append(answers.Partitions, kmsg.OffsetFetchResponseTopicPartition{
				Partition: n, Offset: o.Offset, LeaderEpoch: o.LeaderEpoch, Metadata: new(o.Metadata), ErrorCode: code,
			})
		}
		topics = append(topics, answers)
	}
	return topics, code
}
