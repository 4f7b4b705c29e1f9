package wire

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// topicIDs finds topics by the ids with which newer requests name them.
type topicIDs struct {
	known   map[[16]byte]*metadata.Topic // every one seen, in any broker's metadata
	indexed *metadata.Image              // the last that was added
}

func uuid(t *metadata.Topic) [16]byte { return metadata.UUID(t.Name, t.ID) }

// name returns "" if the image has no topic with that id. No broker has a topic of that name, and so each refuses it.
func (ids *topicIDs) name(image *metadata.Image, id [16]byte) string {
	if ids.known[id] == nil && ids.indexed != image {
		if ids.indexed = image; ids.known == nil {
			ids.known = map[[16]byte]*metadata.Topic{}
		}
		for _, t := range image.Topics() {
			ids.known[uuid(t)] = t
		}
	}
	if seen := ids.known[id]; seen != nil {
		if t := image.Topic(seen.Name); t != nil && t.ID == seen.ID {
			return t.Name
		}
	}
	return ""
}

// nameTopics fills in the names of the topics that a request about offsets gives by their ids. One that the broker does not know has none.
func (c *conn) nameTopics(request kmsg.Request) {
	name := func(topic *string, id [16]byte) {
		if id != [16]byte{} {
			_ = c.s.do(func(*driver.World) { // a closed cluster has no topics
				if c.link.conn != nil {
					*topic = c.s.topicIDs.name(c.link.believes(), id)
				}
			})
		}
	}
	switch r := request.(type) {
	case *kmsg.OffsetCommitRequest:
		for i := range r.Topics {
			name(&r.Topics[i].Topic, r.Topics[i].TopicID)
		}
	case *kmsg.TxnOffsetCommitRequest:
		for i := range r.Topics {
			name(&r.Topics[i].Topic, r.Topics[i].TopicID)
		}
	case *kmsg.OffsetFetchRequest:
		for _, g := range r.Groups {
			for i := range g.Topics {
				name(&g.Topics[i].Topic, g.Topics[i].TopicID)
			}
		}
	}
}

// codeFor returns a broker's error for a partition, which the request may have named by its topic's id.
func codeFor(tp kafka.TopicPartition, err kafka.Error, byID bool) int16 {
	if byID && tp.Topic == "" {
		return int16(kafka.ErrUnknownTopicID)
	}
	return int16(err)
}

// shownEpoch hides leader epochs in a version that could not check a client's.
func (s *Server) shownEpoch(epoch int32) int32 {
	if !s.Profile().Has(rule.Fencing) {
		return kafka.NoEpoch
	}
	return epoch
}

func alive(image *metadata.Image, id kafka.BrokerID) bool {
	b, ok := image.Broker(id)
	return ok && !b.Fenced
}

// describe returns a broker as clients are told of it.
func (s *Server) describe(b metadata.Broker) kmsg.MetadataResponseBroker {
	described := kmsg.MetadataResponseBroker{NodeID: int32(b.ID)}
	if described.Host, described.Port = s.endpoint(b.ID); b.Rack != "" {
		described.Rack = new(b.Rack)
	}
	return described
}

// leaderHints tells a client that came to the wrong broker whom that broker believes to lead (KIP-951).
type leaderHints struct {
	s       *Server
	image   *metadata.Image
	brokers []kmsg.MetadataResponseBroker // those named so far
}

func (h *leaderHints) after(tp kafka.TopicPartition, err kafka.Error) (leader, epoch int32) {
	if err != kafka.ErrNotLeaderOrFollower && err != kafka.ErrFencedLeaderEpoch {
		return -1, -1
	}
	state := h.image.Partition(tp)
	if state == nil || h.s.shownEpoch(state.LeaderEpoch) < 0 {
		return -1, -1
	}
	if alive(h.image, state.Leader) && !slices.ContainsFunc(h.brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == int32(state.Leader) }) {
		b, _ := h.image.Broker(state.Leader)
		h.brokers = append(h.brokers, h.s.describe(b))
	}
	return int32(state.Leader), state.LeaderEpoch
}

// convert changes a list of broker ids between the protocol's type and the simulator's. The result is never nil.
func convert[To, From ~int32](ids []From) []To {
	converted := make([]To, len(ids))
	for i, id := range ids {
		converted[i] = To(id)
	}
	return converted
}
