package wire

import (
	"cmp"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// The versions that changed the requests' shape or rules.
const (
	commitEpochsSince = 9 // KIP-848
	// manyGroupsSince is the version from which OffsetFetch asks about a list of groups.
	manyGroupsSince = 8
	// groupErrorSince is the version from which its answer has an error for the group, and not only for each partition.
	groupErrorSince     = 2
	offsetTopicIDsSince = 10
)

func (*conn) offsetCommit(r *kmsg.OffsetCommitRequest) *exchange {
	m := &protocol.OffsetCommit{
		Member:       protocol.Member{Group: r.Group, MemberID: r.MemberID, InstanceID: text(r.InstanceID), Generation: r.Generation},
		Retention:    time.Duration(min(max(r.RetentionTimeMillis, 0), kafka.Never.Milliseconds())) * time.Millisecond,
		BeforeEpochs: r.Version < commitEpochsSince,
	}
	for _, topic := range r.Topics {
		for _, p := range topic.Partitions {
			m.Offsets = append(m.Offsets, protocol.Offset{
				Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: text(p.Metadata),
			})
		}
	}
	return relayOne(m, func() kmsg.Response {
		response, answers := &kmsg.OffsetCommitResponse{}, m.Offsets
		for _, asked := range r.Topics {
			topic := kmsg.OffsetCommitResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}
			for i, p := range asked.Partitions {
				code := codeFor(answers[i].Partition, answers[i].Err, r.Version >= offsetTopicIDsSince)
				topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: code})
			}
			if answers = answers[len(asked.Partitions):]; topic.Partitions != nil {
				response.Topics = append(response.Topics, topic)
			}
		}
		return response
	})
}

func (c *conn) offsetFetch(r *kmsg.OffsetFetchRequest) *exchange {
	groups := r.Groups
	if r.Version < manyGroupsSince {
		groups = []kmsg.OffsetFetchRequestGroup{{Group: r.Group}}
		if r.Topics != nil {
			groups[0].Topics = []kmsg.OffsetFetchRequestGroupTopic{}
		}
		for _, topic := range r.Topics {
			groups[0].Topics = append(groups[0].Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: topic.Topic, Partitions: topic.Partitions})
		}
	}
	messages := make([]*protocol.OffsetFetch, len(groups))
	for i, g := range groups {
		m := &protocol.OffsetFetch{Member: protocol.Member{Group: g.Group, MemberID: text(g.MemberID), Generation: g.MemberEpoch}, All: g.Topics == nil}
		m.Unstable, m.RequireStable = !r.RequireStable, r.RequireStable
		for _, topic := range g.Topics {
			for _, n := range topic.Partitions {
				m.Offsets = append(m.Offsets, protocol.Offset{Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: n}, Offset: -1, LeaderEpoch: kafka.NoEpoch})
			}
		}
		messages[i] = m
	}
	x := relayEach(c, messages, func(x *exchange) kmsg.Response {
		response := &kmsg.OffsetFetchResponse{}
		for i, m := range messages {
			response.Groups = append(response.Groups, fetchedOffsets(x, m, groups[i].Topics))
		}
		if r.Version < manyGroupsSince {
			flatten(response)
		}
		return response
	})
	// A consumer asks about its one group. A tool asks for every partition, or about many groups.
	x.outcome = func(answered bool) {
		if answered && len(messages) == 1 && messages[0].Err == kafka.NoError && !messages[0].All {
			c.s.readers.Told(c.sender(&x.header), messages[0].Group, messages[0].Offsets)
		}
	}
	return x
}

func fetchedOffsets(x *exchange, m *protocol.OffsetFetch, asked []kmsg.OffsetFetchRequestGroupTopic) kmsg.OffsetFetchResponseGroup {
	g := kmsg.OffsetFetchResponseGroup{Group: m.Group, ErrorCode: int16(m.Err)}
	if m.Err != kafka.NoError && x.version >= groupErrorSince {
		return g
	}
	for i := 0; m.All && i < len(m.Offsets); i++ {
		tp := m.Offsets[i].Partition
		if len(asked) == 0 || asked[len(asked)-1].Topic != tp.Topic {
			asked = append(asked, kmsg.OffsetFetchRequestGroupTopic{Topic: tp.Topic})
		}
		last := &asked[len(asked)-1]
		if last.Partitions = append(last.Partitions, tp.Partition); x.image.Topic(tp.Topic) != nil {
			last.TopicID = uuid(x.image.Topic(tp.Topic))
		}
	}
	offsets, byID := m.Offsets, x.version >= offsetTopicIDsSince
	for _, t := range asked {
		topic := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic, TopicID: t.TopicID}
		for _, o := range offsets[:len(t.Partitions)] {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{
				Partition: o.Partition.Partition, Offset: o.Offset, LeaderEpoch: o.LeaderEpoch, Metadata: &o.Metadata,
				ErrorCode: codeFor(o.Partition, cmp.Or(m.Err, o.Err), byID),
			})
		}
		// The offsets of a topic that has gone cannot be told by its id.
		if offsets = offsets[len(t.Partitions):]; !byID || !m.All || t.TopicID != [16]byte{} {
			g.Topics = append(g.Topics, topic)
		}
	}
	return g
}

// flatten gives the answer for one group the shape of the older versions.
func flatten(response *kmsg.OffsetFetchResponse) {
	response.ErrorCode = response.Groups[0].ErrorCode
	for _, topic := range response.Groups[0].Topics {
		flat := kmsg.OffsetFetchResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			flat.Partitions = append(flat.Partitions, kmsg.OffsetFetchResponseTopicPartition(p))
		}
		response.Topics = append(response.Topics, flat)
	}
}
