package partmap

import (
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

// Has reports whether a partition is in the set, which may be nil.
func (s Set) Has(name kafka.TopicPartition) bool {
	return len(s) > 0 && s[kafka.TopicPartition{Topic: name.Topic, Partition: name.Partition &^ 63}]>>(name.Partition&63)&1 == 1
}

// Sorted returns the partitions in order.
func (s Set) Sorted() []kafka.TopicPartition {
	firsts, size := make([]kafka.TopicPartition, 0, len(s)), 0
	for first, word := range s {
		firsts, size = append(firsts, first), size+bits.OnesCount64(word)
	}
	slices.SortFunc(firsts, kafka.TopicPartition.Compare)
	names := slices.Grow([]kafka.TopicPartition(nil), size)
	for _, first := range firsts {
		for word := s[first]; word != 0; word &= word - 1 {
			names = append(names, kafka.TopicPartition{Topic: first.Topic, Partition: first.Partition + int32(bits.TrailingZeros64(word))})
		}
	}
	return names
}
