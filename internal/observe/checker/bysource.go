package checker

import (
	"maps"
	"slices"
	"sort"

	"github.com/isrsim/isrsim/kafka"
)

// bySource is facts about spans of records that do not overlap. Each source has a list of its own,
// so that one is added at an end however many producers take turns.
type bySource[E interface{ records() span }] map[int32][]E

func factAfter[E interface{ records() span }](facts []E, id int64) int {
	return sort.Search(len(facts), func(i int) bool { return facts[i].records().to > id })
}

func (b *bySource[E]) insert(e E) {
	id := e.records().from
	source := kafka.RecordID(id).Source()
	facts := (*b)[source]
	put((*map[int32][]E)(b), source, slices.Insert(facts, factAfter(facts, id), e))
}

// among returns the facts about any of some ids of one source. It makes no copy.
func (b bySource[E]) among(ids span) []E {
	facts := b[kafka.RecordID(ids.from).Source()]
	facts = facts[factAfter(facts, ids.from):]
	return facts[:sort.Search(len(facts), func(i int) bool { return facts[i].records().from >= ids.to })]
}

func (b bySource[E]) all() (facts []E) {
	for _, source := range slices.Sorted(maps.Keys(b)) {
		facts = append(facts, b[source]...)
	}
	return facts
}

func (b bySource[E]) forget(retired set) {
	for source, facts := range b {
		if b[source] = slices.DeleteFunc(facts, func(e E) bool { return retired.contains(e.records()) }); len(b[source]) == 0 {
			delete(b, source)
		}
	}
}
