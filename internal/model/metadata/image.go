// Package metadata is the immutable snapshot of a cluster's metadata that the
// store, brokers and clients share. Each holds the last one that it was told of.
package metadata

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/kafka"
)

// Image is the metadata at one moment. Nothing in it may be changed: a [Draft] makes
// the next image, at a cost that does not grow with the old one. The zero Image is empty.
type Image struct {
	brokers []Broker // by id
	topics  *trie
}

// Broker is a registered broker.
type Broker struct {
	ID           kafka.BrokerID
	Rack         string
	Epoch        int64
	Fenced       bool // never under ZooKeeper, where a dead broker is not listed
	ShuttingDown bool
	// Offline has its replicas that the controller knows to be in an offline log directory.
	Offline partmap.Set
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

// AliveEpoch returns the epoch of a broker that is registered and not fenced, and else [kafka.NoEpoch].
func (i *Image) AliveEpoch(id kafka.BrokerID) int64 {
	if at, ok := i.findBroker(id); ok && !i.brokers[at].Fenced {
		return i.brokers[at].Epoch
	}
	return kafka.NoEpoch
}

// Brokers returns the registered brokers by id.
func (i *Image) Brokers() []Broker { return i.brokers }

// Topic returns a topic, or nil.
func (i *Image) Topic(name string) *Topic { return i.topics.get(name).topic }

// Namesake returns a topic whose name is the same once '.' is read as '_', as it is in metric names, or nil.
func (i *Image) Namesake(name string) *Topic {
	for _, e := range i.topics.leaf(hashOf(name)) {
		if e.topic != nil && strings.ReplaceAll(e.name, ".", "_") == strings.ReplaceAll(name, ".", "_") {
			return e.topic
		}
	}
	return nil
}

// Topics returns the topics by name.
func (i *Image) Topics() []*Topic {
	var topics []*Topic
	for _, e := range i.sorted() {
		topics = append(topics, e.topic)
	}
	return topics
}

func (i *Image) sorted() []*entry {
	entries := i.topics.appendTo(nil)
	slices.SortFunc(entries, func(a, b *entry) int { return strings.Compare(a.name, b.name) })
	return entries
}

// Partition returns a partition's state, or nil.
func (i *Image) Partition(tp kafka.TopicPartition) *kafka.PartitionState {
	return i.topics.get(tp.Topic).states.get(tp.Partition)
}

// Partitions yields every partition that has a state, in order.
func (i *Image) Partitions() iter.Seq2[kafka.TopicPartition, *kafka.PartitionState] {
	return func(yield func(kafka.TopicPartition, *kafka.PartitionState) bool) {
		for _, e := range i.sorted() {
			for n := range int32(e.topic.Partitions) {
				if state := e.states.get(n); state != nil && !yield(kafka.TopicPartition{Topic: e.name, Partition: n}, state) {
					return
				}
			}
		}
	}
}

// WithBroker returns an image with a broker added or replaced.
func (i *Image) WithBroker(b Broker) *Image { return i.with(func(d *Draft) { d.SetBroker(b) }) }

// WithTopic returns an image with a topic added or replaced.
func (i *Image) WithTopic(t *Topic) *Image { return i.with(func(d *Draft) { d.SetTopic(t) }) }

// WithoutTopic removes a topic and its partitions.
func (i *Image) WithoutTopic(name string) *Image {
	return i.with(func(d *Draft) { d.RemoveTopic(name) })
}

// WithTopicSettings returns an image in which a topic, if it is there, has those settings.
func (i *Image) WithTopicSettings(name string, settings kafka.Settings) *Image {
	return i.with(func(d *Draft) { d.SetTopicSettings(name, settings) })
}

// WithPartition returns an image with a partition's state replaced. For many partitions, use a [Draft].
func (i *Image) WithPartition(tp kafka.TopicPartition, state *kafka.PartitionState) *Image {
	return i.with(func(d *Draft) { d.SetPartition(tp, state) })
}

func (i *Image) with(change func(*Draft)) *Image {
	d := Draft{next: *i}
	change(&d)
	return d.Publish()
}
