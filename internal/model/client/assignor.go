package client

import (
	"cmp"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// Assignor is a way to share partitions among the members of a classic group, by its name in the protocol.
type Assignor string

// Kafka's assignors.
const (
	Range             Assignor = "range"              // each member gets a run of each topic
	RoundRobin        Assignor = "roundrobin"         // all partitions are dealt out in turn
	Sticky            Assignor = "sticky"             // as few move as balance allows
	CooperativeSticky Assignor = "cooperative-sticky" // the same, and only those that move stop being read
)

// cooperates reports whether a member keeps its partitions while it rebalances, which all its assignors must allow.
func cooperates(assignors []Assignor) bool {
	return !slices.ContainsFunc(assignors, func(a Assignor) bool { return a != CooperativeSticky })
}

// subscriber is a member as an assignor sees it.
type subscriber struct {
	id, instance string
	protocol.Subscription
	gets []kafka.TopicPartition
}

func (s *subscriber) wants(topic string) bool { return slices.Contains(s.Topics, topic) }

// subscribers puts static members first, by their instance ids, so that a restart moves none of their partitions.
func subscribers(members []protocol.JoinedMember) (all []*subscriber) {
	for _, m := range members {
		subscription, _ := protocol.ParseSubscription(m.Metadata) // one that cannot be read gets nothing
		all = append(all, &subscriber{id: m.MemberID, instance: m.InstanceID, Subscription: subscription})
	}
	slices.SortFunc(all, func(a, b *subscriber) int {
		if (a.instance == "") != (b.instance == "") {
			return cmp.Compare(b.instance, a.instance)
		}
		return cmp.Or(cmp.Compare(a.instance, b.instance), cmp.Compare(a.id, b.id))
	})
	return all
}

func topicSize(image *metadata.Image, name string) int {
	if topic := image.Topic(name); topic != nil {
		return topic.Partitions
	}
	return 0
}

// topicSizes returns how many partitions each subscribed topic has, and whether the image has them all.
func topicSizes(members []*subscriber, image *metadata.Image) (sizes map[string]int, known bool) {
	sizes, known = map[string]int{}, true
	for _, m := range members {
		for _, topic := range m.Topics {
			sizes[topic] = topicSize(image, topic)
			known = known && sizes[topic] > 0
		}
	}
	return sizes, known
}

// assign fills in what each member gets, and returns that as a leader sends it.
func (a Assignor) assign(members []*subscriber, sizes map[string]int) map[string][]byte {
	switch a {
	case Range:
		assignRanges(members, sizes)
	case RoundRobin:
		dealOut(members, sizes)
	default:
		assignStickily(members, sizes, a == CooperativeSticky)
	}
	encoded := map[string][]byte{}
	for _, m := range members {
		slices.SortFunc(m.gets, kafka.TopicPartition.Compare)
		encoded[m.id] = protocol.EncodeAssignment(m.gets)
	}
	return encoded
}

func allPartitions(sizes map[string]int) (all []kafka.TopicPartition) {
	for _, topic := range slices.Sorted(maps.Keys(sizes)) {
		for n := range int32(sizes[topic]) {
			all = append(all, kafka.TopicPartition{Topic: topic, Partition: n})
		}
	}
	return all
}

func assignRanges(members []*subscriber, sizes map[string]int) {
	for topic, size := range sizes {
		takers := slices.DeleteFunc(slices.Clone(members), func(m *subscriber) bool { return !m.wants(topic) })
		left := allPartitions(map[string]int{topic: size})
		for i, m := range takers {
			share := (len(left) + len(takers) - i - 1) / (len(takers) - i)
			m.gets, left = append(m.gets, left[:share]...), left[share:]
		}
	}
}

func dealOut(members []*subscriber, sizes map[string]int) {
	turn := 0
	for _, tp := range allPartitions(sizes) {
		for !members[turn%len(members)].wants(tp.Topic) {
			turn++
		}
		m := members[turn%len(members)]
		m.gets = append(m.gets, tp)
		turn++
	}
}

// assignStickily gives nobody a partition that moves if withhold is set. Its owner must let go of it first.
func assignStickily(members []*subscriber, sizes map[string]int, withhold bool) {
	owners := map[kafka.TopicPartition]*subscriber{}
	for _, m := range members {
		for _, tp := range m.Owned {
			if owners[tp] == nil && m.wants(tp.Topic) && int(tp.Partition) < sizes[tp.Topic] {
				owners[tp], m.gets = m, append(m.gets, tp)
			}
		}
	}
	for _, tp := range allPartitions(sizes) {
		if owners[tp] == nil {
			m := leastBusy(members, tp.Topic)
			m.gets = append(m.gets, tp)
		}
	}
	for moveOne(members) {
	}
	for _, m := range members {
		m.gets = slices.DeleteFunc(m.gets, func(tp kafka.TopicPartition) bool { return withhold && owners[tp] != nil && owners[tp] != m })
	}
}

func leastBusy(members []*subscriber, topic string) (least *subscriber) {
	for _, m := range members {
		if (least == nil || len(m.gets) < len(least.gets)) && m.wants(topic) {
			least = m
		}
	}
	return least
}

// moveOne takes a partition from the busiest member that has two more than another could have, and reports whether there was one.
func moveOne(members []*subscriber) bool {
	for _, from := range slices.SortedStableFunc(slices.Values(members), func(a, b *subscriber) int { return len(b.gets) - len(a.gets) }) {
		for i, tp := range slices.Backward(from.gets) {
			if to := leastBusy(members, tp.Topic); len(to.gets)+1 < len(from.gets) {
				from.gets, to.gets = slices.Delete(from.gets, i, i+1), append(to.gets, tp)
				return true
			}
		}
	}
	return false
}
