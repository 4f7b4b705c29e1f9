// Package partmap is a map by partition that remembers its last answer. Work comes
// in runs on one partition, and to compare a name costs far less than to hash it.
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
	entries  map[kafka.TopicPartition]*V
}

// Sized returns an empty map with room for n partitions.
func Sized[V any](n int) Map[V] { return Map[V]{entries: make(map[kafka.TopicPartition]*V, n)} }

// Len returns the number of partitions.
func (m *Map[V]) Len() int { return len(m.entries) }

// Get returns a partition's value, or nil.
func (m *Map[V]) Get(name kafka.TopicPartition) *V {
	if m.lastName != name {
		m.lastName, m.last = name, m.entries[name]
	}
	return m.last
}

// Set gives a partition its value.
func (m *Map[V]) Set(name kafka.TopicPartition, value *V) {
	if m.entries == nil {
		*m = Sized[V](0)
	}
	m.entries[name], m.lastName, m.last = value, name, value
}

// Delete removes a partition.
func (m *Map[V]) Delete(name kafka.TopicPartition) {
	delete(m.entries, name)
	m.lastName, m.last = name, nil
}

// Unordered yields the values in an order that must not reach any outcome.
func (m *Map[V]) Unordered() iter.Seq[*V] { return maps.Values(m.entries) }

// Sorted returns the values in the order of their partitions.
func (m *Map[V]) Sorted() []*V {
	values := make([]*V, len(m.entries))
	for i, name := range slices.SortedFunc(maps.Keys(m.entries), kafka.TopicPartition.Compare) {
		values[i] = m.entries[name]
	}
	return values
}
