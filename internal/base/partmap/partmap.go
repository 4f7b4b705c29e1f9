// Package partmap has a map and a set of partitions that stay small and quick in a large cluster.
// Work comes in runs on one topic or partition, and to compare a name costs far less than to hash it.
package partmap

import (
	"iter"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// Map holds a pointer for each of some partitions. The zero Map is empty. Even Get writes to it.
type Map[V any] struct {
	last     *V // what entries has for lastName
	lastName kafka.TopicPartition
	topics   numbering
	entries  map[key]*V
	sorted   []*V // what Sorted last returned, or nil after a change
}

// key is a topic's number and then a partition's, in a third of the bytes of their names.
type key uint64

func keyOf(topic uint32, partition int32) key { return key(topic)<<32 | key(uint32(partition)) }

// Sized returns an empty map with room for n partitions.
func Sized[V any](n int) Map[V] { return Map[V]{entries: make(map[key]*V, n)} }

// Len returns the number of partitions.
func (m *Map[V]) Len() int { return len(m.entries) }

// Get returns a partition's value, or nil.
func (m *Map[V]) Get(name kafka.TopicPartition) *V {
	if m.lastName != name {
		m.lastName, m.last = name, m.entries[keyOf(m.topics.find(name.Topic).number, name.Partition)]
	}
	return m.last
}

// Set gives a partition its value, which is not nil.
func (m *Map[V]) Set(name kafka.TopicPartition, value *V) {
	if m.entries == nil {
		*m = Sized[V](0)
	}
	if m.Get(name) == nil {
		m.topics.count(name.Topic, 1)
	}
	m.entries[keyOf(m.topics.find(name.Topic).number, name.Partition)], m.last, m.sorted = value, value, nil
}

// Delete removes a partition.
func (m *Map[V]) Delete(name kafka.TopicPartition) {
	if m.Get(name) != nil {
		delete(m.entries, keyOf(m.topics.find(name.Topic).number, name.Partition))
		m.topics.count(name.Topic, -1)
		m.last, m.sorted = nil, nil
	}
}

// HasTopic reports whether the map has any partition of a topic.
func (m *Map[V]) HasTopic(topic string) bool { return m.topics.find(topic).partitions > 0 }

// Unordered yields the values in an order that must not reach any outcome.
func (m *Map[V]) Unordered() iter.Seq[*V] { return maps.Values(m.entries) }

// Names returns the partitions in order.
func (m *Map[V]) Names() []kafka.TopicPartition {
	names := slices.Grow([]kafka.TopicPartition(nil), len(m.entries))
	m.each(func(topic string, k key) {
		names = append(names, kafka.TopicPartition{Topic: topic, Partition: int32(k)})
	})
	return names
}

// Sorted returns the values in the order of their partitions. Calls share the list, so it must not be changed.
func (m *Map[V]) Sorted() []*V {
	if m.sorted == nil {
		m.sorted = make([]*V, 0, len(m.entries))
		m.each(func(_ string, k key) { m.sorted = append(m.sorted, m.entries[k]) })
	}
	return m.sorted
}

func (m *Map[V]) each(f func(topic string, k key)) {
	keys := slices.AppendSeq(make([]key, 0, len(m.entries)), maps.Keys(m.entries))
	slices.Sort(keys)
	for _, name := range m.topics.sorted() {
		t := m.topics.find(name)
		first, _ := slices.BinarySearch(keys, keyOf(t.number, 0))
		for _, k := range keys[first:][:t.partitions] {
			f(name, k)
		}
	}
}
