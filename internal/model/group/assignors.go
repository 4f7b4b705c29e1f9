package group

import (
	"cmp"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

const uniformAssignor, rangeAssignor = "uniform", "range"

// An assignor returns the partitions of each member. Every partition goes to one member that reads its topic.
type assignor func(members []*consumer, topics map[string]*metadata.Topic) [][]kafka.TopicPartition

var assignors = map[string]assignor{uniformAssignor: assignUniformly, rangeAssignor: assignRanges}

// readers returns, for each topic, the places in members of those that read it.
func readers(members []*consumer) map[string][]int {
	all := map[string][]int{}
	for i, m := range members {
		for _, topic := range m.reads {
			all[topic] = append(all[topic], i)
		}
	}
	return all
}

// assignRanges cuts each topic into runs, so that topics of one size put equal numbers with the same member.
// Static members come first, by instance id, so that a restart moves nothing.
func assignRanges(members []*consumer, topics map[string]*metadata.Topic) [][]kafka.TopicPartition {
	targets := make([][]kafka.TopicPartition, len(members))
	for name, sharing := range readers(members) {
		slices.SortStableFunc(sharing, func(a, b int) int {
			x, y := members[a].instance, members[b].instance
			return cmp.Or(min(len(y), 1)-min(len(x), 1), cmp.Compare(x, y))
		})
		next, count := 0, topics[name].Partitions
		for place, i := range sharing {
			left := len(sharing) - place
			for end := next + (count-next+left-1)/left; next < end; next++ {
				targets[i] = append(targets[i], kafka.TopicPartition{Topic: name, Partition: int32(next)})
			}
		}
	}
	return targets
}

// assignUniformly leaves partitions where they are, gives those without a member to
// whoever has least, and then moves as few as it can to make the members' shares even.
func assignUniformly(members []*consumer, topics map[string]*metadata.Topic) [][]kafka.TopicPartition {
	sharing, names := readers(members), slices.Sorted(maps.Keys(topics))
	load, kept := make([]int, len(members)), map[kafka.TopicPartition]bool{}
	shares := make([]map[string][]int32, len(members))
	give := func(i int, topic string, n int32) { shares[i][topic], load[i] = append(shares[i][topic], n), load[i]+1 }
	byLoad := func(a, b int) int { return load[a] - load[b] }

	for i, m := range members {
		shares[i] = map[string][]int32{}
		for _, tp := range m.wanted() {
			if !kept[tp] && int(tp.Partition) < topics[tp.Topic].Partitions {
				kept[tp] = true
				give(i, tp.Topic, tp.Partition)
			}
		}
	}
	for _, name := range names {
		for n := range int32(topics[name].Partitions) {
			if !kept[kafka.TopicPartition{Topic: name, Partition: n}] {
				give(slices.MinFunc(sharing[name], byLoad), name, n)
			}
		}
	}
	// Each move lowers the sum of the squares of the loads, so this ends.
	for moved := true; moved; {
		moved = false
		for _, name := range names {
			least := slices.MinFunc(sharing[name], byLoad)
			most := least
			for _, i := range sharing[name] {
				if len(shares[i][name]) > 0 && load[i] > load[most] {
					most = i
				}
			}
			if share := shares[most][name]; load[most] > load[least]+1 {
				give(least, name, share[len(share)-1])
				shares[most][name], load[most], moved = share[:len(share)-1], load[most]-1, true
			}
		}
	}

	targets := make([][]kafka.TopicPartition, len(members))
	for i, share := range shares {
		for name, numbers := range share {
			for _, n := range numbers {
				targets[i] = append(targets[i], kafka.TopicPartition{Topic: name, Partition: n})
			}
		}
	}
	return targets
}
