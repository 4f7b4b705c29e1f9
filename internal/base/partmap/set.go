package partmap

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// Set is some partitions, as one word of bits for every 64 neighbours. It is empty if its length is 0.
type Set map[kafka.TopicPartition]uint64

// Put adds a partition or, if member is false, removes it.
func (s Set) Put(name kafka.TopicPartition, member bool) {
	first, bit := kafka.TopicPartition{Topic: name.Topic, Partition: name.Partition &^ 63}, uint64(1)<<(name.Partition&63)
	if member {
		s[first] |= bit
	} else if word := s[first]; word == bit {
		delete(s, first)
	} else if word&bit != 0 {
		s[first] = word &^ bit
	}
}

// Sorted returns the partitions in order.
func (s Set) Sorted() (names []kafka.TopicPartition) {
	for _, first := range slices.SortedFunc(maps.Keys(s), kafka.TopicPartition.Compare) {
		for word := s[first]; word != 0; word &= word - 1 {
			names = append(names, kafka.TopicPartition{Topic: first.Topic, Partition: first.Partition + int32(bits.TrailingZeros64(word))})
		}
	}
	return names
}
