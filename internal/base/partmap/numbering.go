package partmap

import (
	"maps"
	"slices"
)

// numbering gives a number to each topic that has partitions in a [Map].
type numbering struct {
	// The topic in use is kept apart, so a map of one topic needs no table. Its row in the table may be stale.
	name    string
	current topic
	changed bool

	table  map[string]topic
	latest uint32
}

// topic is zero for one that has no partitions.
type topic struct {
	number     uint32
	partitions int32
}

func (n *numbering) find(name string) topic {
	if name != n.name {
		n.store()
		n.name, n.current = name, n.table[name]
	}
	return n.current
}

// count adds to a topic's partitions.
func (n *numbering) count(name string, more int32) {
	if n.find(name).number == 0 {
		n.latest++
		n.current.number = n.latest
	}
	if n.current.partitions += more; n.current.partitions == 0 {
		n.current = topic{}
	}
	n.changed = true
}

// store brings the table up to date.
func (n *numbering) store() {
	switch {
	case !n.changed:
	case n.current.partitions == 0:
		delete(n.table, n.name)
	case n.table == nil:
		n.table = map[string]topic{n.name: n.current}
	default:
		n.table[n.name] = n.current
	}
	n.changed = false
}

func (n *numbering) sorted() []string {
	if n.table == nil {
		return []string{n.name}
	}
	n.store()
	return slices.Sorted(maps.Keys(n.table))
}
