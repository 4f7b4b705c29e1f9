package metadata

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

var topicNames = []string{"a", "b", "ab", "orders"}

const maxPartitions = 60 // enough to split a leaf, and some of its children

// snapshot is an image and the maps that it should equal for ever.
type snapshot struct {
	image      *Image
	brokers    map[kafka.BrokerID]Broker
	topics     map[string]*Topic
	partitions map[kafka.TopicPartition]*kafka.PartitionState
}

func (s snapshot) check(t *rapid.T) {
	require.Len(t, s.image.Brokers(), len(s.brokers))
	for i, id := range slices.Sorted(maps.Keys(s.brokers)) {
		got, _ := s.image.Broker(id)
		require.Equal(t, s.brokers[id], got)
		require.Equal(t, got, s.image.Brokers()[i])
	}
	var names []string
	for _, topic := range s.image.Topics() {
		names = append(names, topic.Name)
	}
	require.Equal(t, slices.Sorted(maps.Keys(s.topics)), names)
	for _, name := range topicNames {
		require.Same(t, s.topics[name], s.image.Topic(name))
		for n := range int32(maxPartitions) {
			if tp := (kafka.TopicPartition{Topic: name, Partition: n}); s.partitions[tp] != s.image.Partition(tp) {
				t.Fatalf("%v has the wrong state", tp)
			}
		}
	}
	var order []kafka.TopicPartition
	for tp := range s.image.Partitions() {
		order = append(order, tp)
	}
	require.Equal(t, slices.SortedFunc(maps.Keys(s.partitions), kafka.TopicPartition.Compare), order)
}

func TestImageIsASetOfMapsThatNeverChange(t *testing.T) {
	name, id := rapid.SampledFrom(topicNames), rapid.Map(rapid.Int32Range(0, 5), func(n int32) kafka.BrokerID { return kafka.BrokerID(n) })
	rapid.Check(t, func(t *rapid.T) {
		s := snapshot{&Image{}, map[kafka.BrokerID]Broker{}, map[string]*Topic{}, map[kafka.TopicPartition]*kafka.PartitionState{}}
		var history []snapshot
		t.Repeat(map[string]func(*rapid.T){
			"register": func(t *rapid.T) {
				b := Broker{ID: id.Draw(t, "broker"), Epoch: int64(len(history))}
				s.image, s.brokers[b.ID] = s.image.WithBroker(b), b
			},
			"unregister": func(t *rapid.T) {
				gone := id.Draw(t, "broker")
				s.image = s.image.WithoutBroker(gone)
				delete(s.brokers, gone)
			},
			"write": func(t *rapid.T) {
				topic := &Topic{Name: name.Draw(t, "topic"), Partitions: maxPartitions}
				s.image, s.topics[topic.Name] = s.image.WithTopic(topic), topic
				for n, step := int32(0), rapid.Int32Range(1, maxPartitions).Draw(t, "step"); n < maxPartitions; n += step {
					tp, state := kafka.TopicPartition{Topic: topic.Name, Partition: n}, &kafka.PartitionState{}
					s.image, s.partitions[tp] = s.image.WithPartition(tp, state), state
				}
			},
			"delete": func(t *rapid.T) {
				gone := name.Draw(t, "topic")
				s.image = s.image.WithoutTopic(gone)
				delete(s.topics, gone)
				maps.DeleteFunc(s.partitions, func(tp kafka.TopicPartition, _ *kafka.PartitionState) bool { return tp.Topic == gone })
			},
			"": func(*rapid.T) {
				history = append(history, snapshot{s.image, maps.Clone(s.brokers), maps.Clone(s.topics), maps.Clone(s.partitions)})
			},
		})
		for _, old := range history {
			old.check(t)
		}
	})
}

func TestTrieWithEqualHashes(t *testing.T) {
	const hash, keys = 0xabc, 3 * leafSize
	var all *trie[int, int]
	for n := range keys {
		all = all.with(pair[int, int]{hash, n, n + 1}, true)
	}
	for n := range keys {
		require.Equal(t, n+1, all.get(hash, n))
		require.Zero(t, all.with(pair[int, int]{hash: hash, key: n}, false).get(hash, n))
	}
}
