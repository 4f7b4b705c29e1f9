// Package metadata is the immutable snapshot of a cluster's metadata that the
// store, brokers and clients share. Each holds the last one that it was told of.
package metadata

import (
	"cmp"
	"iter"
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// Image is the metadata at one moment. Nothing in it may be changed: the With
// methods return a new image, at a cost that does not grow with the old one.
// The zero Image is empty.
type Image struct {
	brokers    []Broker // by id
	topics     *trie[string, *Topic]
	partitions *trie[kafka.TopicPartition, *kafka.PartitionState]
}

// Broker is a registered broker.
type Broker struct {
	ID           kafka.BrokerID
	Rack         string
	Epoch        int64
	Fenced       bool // never under ZooKeeper, where a dead broker is not listed
	ShuttingDown bool
}

// Active reports whether the broker may lead or join an ISR.
func (b Broker) Active() bool { return !b.Fenced && !b.ShuttingDown }

// Topic is a topic apart from its partitions' states.
type Topic struct {
	Name string
	// ID tells the topic from an earlier one of the same name. It is never 0.
	ID         int64
	Partitions int
	Settings   kafka.Settings
}

func (i *Image) findBroker(id kafka.BrokerID) (int, bool) {
	// Each follower's fetch asks, and ids mostly count up one by one.
	if len(i.brokers) > 0 {
		if at := int(id) - int(i.brokers[0].ID); at >= 0 && at < len(i.brokers) && i.brokers[at].ID == id {
			return at, true
		}
	}
	return slices.BinarySearchFunc(i.brokers, id, func(b Broker, id kafka.BrokerID) int { return cmp.Compare(b.ID, id) })
}

// Broker returns a registered broker.
func (i *Image) Broker(id kafka.BrokerID) (Broker, bool) {
	if at, ok := i.findBroker(id); ok {
		return i.brokers[at], true
	}
	return Broker{}, false
}

// Brokers returns the registered brokers by id.
func (i *Image) Brokers() []Broker { return i.brokers }

// Topic returns a topic, or nil.
func (i *Image) Topic(name string) *Topic { return i.topics.get(hashOf(name, 0), name) }

// Topics returns the topics by name.
func (i *Image) Topics() []*Topic {
	var topics []*Topic
	i.topics.each(func(t *Topic) { topics = append(topics, t) })
	slices.SortFunc(topics, func(a, b *Topic) int { return cmp.Compare(a.Name, b.Name) })
	return topics
}

// Partition returns a partition's state, or nil.
func (i *Image) Partition(tp kafka.TopicPartition) *kafka.PartitionState {
	return i.partitions.get(hashOf(tp.Topic, tp.Partition), tp)
}

// Partitions yields every partition that has a state, in order.
func (i *Image) Partitions() iter.Seq2[kafka.TopicPartition, *kafka.PartitionState] {
	return func(yield func(kafka.TopicPartition, *kafka.PartitionState) bool) {
		for _, topic := range i.Topics() {
			for n := range topic.Partitions {
				tp := kafka.TopicPartition{Topic: topic.Name, Partition: int32(n)}
				if state := i.Partition(tp); state != nil && !yield(tp, state) {
					return
				}
			}
		}
	}
}

// WithBroker adds or replaces a broker.
func (i Image) WithBroker(b Broker) *Image {
	at, ok := i.findBroker(b.ID)
	i.brokers = slices.Clone(i.brokers)
	if ok {
		i.brokers[at] = b
	} else {
		i.brokers = slices.Insert(i.brokers, at, b)
	}
	return &i
}

// WithoutBroker removes a broker.
func (i Image) WithoutBroker(id kafka.BrokerID) *Image {
	i.brokers = slices.DeleteFunc(slices.Clone(i.brokers), func(b Broker) bool { return b.ID == id })
	return &i
}

// WithTopic adds or replaces a topic, and leaves its partitions' states as they are.
func (i Image) WithTopic(t *Topic) *Image {
	i.topics = i.topics.with(pair[string, *Topic]{hashOf(t.Name, 0), t.Name, t}, true)
	return &i
}

// WithoutTopic removes a topic and its partitions.
func (i Image) WithoutTopic(name string) *Image {
	if t := i.Topic(name); t != nil {
		for n := range t.Partitions {
			i.setPartition(kafka.TopicPartition{Topic: name, Partition: int32(n)}, nil)
		}
		i.topics = i.topics.with(pair[string, *Topic]{hashOf(name, 0), name, nil}, false)
	}
	return &i
}

// WithPartition replaces a partition's state. Its topic must count the partition.
func (i Image) WithPartition(tp kafka.TopicPartition, state *kafka.PartitionState) *Image {
	i.setPartition(tp, state)
	return &i
}

func (i *Image) setPartition(tp kafka.TopicPartition, state *kafka.PartitionState) {
	p := pair[kafka.TopicPartition, *kafka.PartitionState]{hashOf(tp.Topic, tp.Partition), tp, state}
	i.partitions = i.partitions.with(p, state != nil)
}
