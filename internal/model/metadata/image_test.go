package metadata

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

var topicNames = []string{"a", "b", "ab", "orders"}

const maxPartitions = 70 // enough for several pages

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
		var draft Draft
		t.Repeat(map[string]func(*rapid.T){
			"register": func(t *rapid.T) {
				b := Broker{ID: id.Draw(t, "broker"), Epoch: int64(len(history))}
				draft.SetBroker(b)
				s.brokers[b.ID] = b
			},
			"unregister": func(t *rapid.T) {
				gone := id.Draw(t, "broker")
				draft.RemoveBroker(gone)
				delete(s.brokers, gone)
			},
			"write": func(t *rapid.T) {
				topic := &Topic{Name: name.Draw(t, "topic"), Partitions: maxPartitions}
				draft.SetTopic(topic)
				s.topics[topic.Name] = topic
				for n, step := int32(0), rapid.Int32Range(1, maxPartitions).Draw(t, "step"); n < maxPartitions; n += step {
					tp, state := kafka.TopicPartition{Topic: topic.Name, Partition: n}, &kafka.PartitionState{}
					draft.SetPartition(tp, state)
					s.partitions[tp] = state
				}
			},
			"delete": func(t *rapid.T) {
				gone := name.Draw(t, "topic")
				draft.RemoveTopic(gone)
				delete(s.topics, gone)
				maps.DeleteFunc(s.partitions, func(tp kafka.TopicPartition, _ *kafka.PartitionState) bool { return tp.Topic == gone })
			},
			"publish": func(*rapid.T) {
				history = append(history, snapshot{draft.Publish(), maps.Clone(s.brokers), maps.Clone(s.topics), maps.Clone(s.partitions)})
			},
		})
		for _, old := range history {
			old.check(t)
		}
	})
}

func TestManyTopics(t *testing.T) {
	// The last sixteen are namesakes, which no hash tells apart.
	var names []string
	for n := range 500 {
		names = append(names, fmt.Sprint("t", n))
	}
	for n := range 2 * leafSize {
		names = append(names, strings.NewReplacer("0", "a.", "1", "a_").Replace(fmt.Sprintf("%04b", n)))
	}
	images := []*Image{{}}
	for i, name := range names {
		images = append(images, images[i].WithTopic(&Topic{Name: name}))
	}
	all := images[len(names)]
	for i, name := range names {
		require.Nil(t, images[i].Topic(name))
		require.Len(t, images[i].Topics(), i)
		require.Equal(t, name, all.Topic(name).Name)
		require.Nil(t, all.with(func(d *Draft) { d.RemoveTopic(name) }).Topic(name))
	}
	require.Equal(t, "a.a.a.a.", images[501].Namesake("a_a.a_a.").Name)
	require.Nil(t, all.Namesake("a_a.a_b."))
}

func TestPartitionNumbersFarApart(t *testing.T) {
	numbers := []int32{0, pageSize - 1, pageSize, 999_999, pageSize * pageSize, math.MaxInt32}
	image := &Image{}
	for _, n := range numbers {
		tp := kafka.TopicPartition{Topic: "t", Partition: n}
		require.Nil(t, image.Partition(tp))
		image = image.WithPartition(tp, &kafka.PartitionState{LeaderEpoch: n})
	}
	for _, n := range numbers {
		require.Equal(t, n, image.Partition(kafka.TopicPartition{Topic: "t", Partition: n}).LeaderEpoch)
		require.Nil(t, image.Partition(kafka.TopicPartition{Topic: "t", Partition: -1 - n}))
	}
}
