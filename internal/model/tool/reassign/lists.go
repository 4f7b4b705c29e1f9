package reassign

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/kafka"
)

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// set returns the items of some lists, sorted and each once.
func set[T cmp.Ordered](lists ...[]T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func each[T any](moves []kafka.Move, part func(kafka.Move) T) []T {
	parts := make([]T, len(moves))
	for i, move := range moves {
		parts[i] = part(move)
	}
	return parts
}

func brokersOf(moves []kafka.Move) []kafka.BrokerID {
	return set(each(moves, func(m kafka.Move) []kafka.BrokerID { return m.Replicas })...)
}

func topicsOf(moves []kafka.Move) []string {
	return set(each(moves, func(m kafka.Move) string { return m.Partition.Topic }))
}

func partitionsOf(moves []kafka.Move) []kafka.TopicPartition {
	return each(moves, func(m kafka.Move) kafka.TopicPartition { return m.Partition })
}

func sorted(moves []kafka.Move) []kafka.Move {
	return slices.SortedStableFunc(slices.Values(moves), func(a, b kafka.Move) int { return a.Partition.Compare(b.Partition) })
}

func commas[T any](items []T) string { return plan.Join(items, ",") }

// plural returns the s of a noun for so many items.
func plural[T any](items []T) string {
	if len(items) == 1 {
		return ""
	}
	return "s"
}
