package wire

import (
	"cmp"
	"iter"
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
)

// offsetsByTopic yields each run of offsets of one topic.
func offsetsByTopic(offsets []protocol.Offset) iter.Seq2[string, []protocol.Offset] {
	return func(yield func(string, []protocol.Offset) bool) {
		for from, to := 0, 0; from < len(offsets); from = to {
			for to < len(offsets) && offsets[to].Partition.Topic == offsets[from].Partition.Topic {
				to++
			}
			if !yield(offsets[from].Partition.Topic, offsets[from:to]) {
				return
			}
		}
	}
}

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
			topic := kmsg.OffsetCommitResponseTopic{Topic: asked.Topic}
			for i, p := range asked.Partitions {
				topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: int16(answers[i].Err)})
			}
			response.Topics, answers = append(response.Topics, topic), answers[len(asked.Partitions):]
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
	x := relayEach(c, messages, func(*exchange) kmsg.Response {
		response := &kmsg.OffsetFetchResponse{}
		for _, m := range messages {
			response.Groups = append(response.Groups, fetchedOffsets(m))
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

func fetchedOffsets(m *protocol.OffsetFetch) kmsg.OffsetFetchResponseGroup {
	g := kmsg.OffsetFetchResponseGroup{Group: m.Group, ErrorCode: int16(m.Err)}
	for name, offsets := range offsetsByTopic(m.Offsets) {
		topic := kmsg.OffsetFetchResponseGroupTopic{Topic: name}
		for _, o := range offsets {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{
				Partition: o.Partition.Partition, Offset: o.Offset, LeaderEpoch: o.LeaderEpoch, Metadata: &o.Metadata, ErrorCode: int16(cmp.Or(m.Err, o.Err)),
			})
		}
		g.Topics = append(g.Topics, topic)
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
