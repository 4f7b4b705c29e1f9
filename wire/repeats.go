package wire

import "github.com/twmb/franz-go/pkg/kmsg"

// topicKey is a topic as a request names it. One of the two is set.
type topicKey struct {
	name string
	id   [16]byte
}

// dropRepeats leaves each partition in a request once, where Kafka reads the request into a map.
func dropRepeats(request kmsg.Request) {
	switch r := request.(type) {
	case *kmsg.ProduceRequest:
		r.Topics = distinct(r.Topics, func(t *kmsg.ProduceRequestTopic) (topicKey, *[]kmsg.ProduceRequestTopicPartition) {
			return topicKey{t.Topic, t.TopicID}, &t.Partitions
		}, func(p *kmsg.ProduceRequestTopicPartition) int32 { return p.Partition }, nil)
	case *kmsg.FetchRequest:
		r.Topics = distinct(r.Topics, func(t *kmsg.FetchRequestTopic) (topicKey, *[]kmsg.FetchRequestTopicPartition) {
			return topicKey{t.Topic, t.TopicID}, &t.Partitions
		}, func(p *kmsg.FetchRequestTopicPartition) int32 { return p.Partition }, nil)
	case *kmsg.DeleteRecordsRequest:
		r.Topics = distinct(r.Topics, func(t *kmsg.DeleteRecordsRequestTopic) (topicKey, *[]kmsg.DeleteRecordsRequestTopicPartition) {
			return topicKey{name: t.Topic}, &t.Partitions
		}, func(p *kmsg.DeleteRecordsRequestTopicPartition) int32 { return p.Partition }, nil)
	case *kmsg.WriteTxnMarkersRequest:
		for i := range r.Markers {
			r.Markers[i].Topics = distinct(r.Markers[i].Topics, func(t *kmsg.WriteTxnMarkersRequestMarkerTopic) (topicKey, *[]int32) {
				return topicKey{name: t.Topic}, &t.Partitions
			}, func(p *int32) int32 { return *p }, nil)
		}
	case *kmsg.ListOffsetsRequest:
		r.Topics = distinct(r.Topics, func(t *kmsg.ListOffsetsRequestTopic) (topicKey, *[]kmsg.ListOffsetsRequestTopicPartition) {
			return topicKey{name: t.Topic}, &t.Partitions
		}, func(p *kmsg.ListOffsetsRequestTopicPartition) int32 { return p.Partition },
			func(p *kmsg.ListOffsetsRequestTopicPartition) { p.Timestamp = askedTwice })
	}
}

// distinct gives a partition the place of its first entry and the contents of its last, and calls repeated with it if there were several.
// It leaves out the topics that have no partition left.
func distinct[T, P any](topics []T, open func(*T) (topicKey, *[]P), number func(*P) int32, repeated func(*P)) []T {
	if len(topics) == 1 {
		if _, parts := open(&topics[0]); len(*parts) == 1 {
			return topics
		}
	}
	type key struct {
		topicKey
		partition int32
	}
	first, kept := map[key]*P{}, topics[:0]
	for i := range topics {
		name, parts := open(&topics[i])
		left := (*parts)[:0]
		for j := range *parts {
			k := key{name, number(&(*parts)[j])}
			if p := first[k]; p == nil {
				left = append(left, (*parts)[j])
				first[k] = &left[len(left)-1]
			} else if *p = (*parts)[j]; repeated != nil {
				repeated(p)
			}
		}
		if *parts = left; len(left) > 0 {
			kept = append(kept, topics[i])
		}
	}
	return kept
}

// countEach returns how often each key is in a list.
func countEach[T any, K comparable](list []T, key func(T) K) map[K]int {
	counts := make(map[K]int, len(list))
	for _, item := range list {
		counts[key(item)]++
	}
	return counts
}
