package metadata

import "slices"

const (
	trieBits  = 4
	trieWidth = 1 << trieBits
	leafSize  = 8
)

// trie is a persistent hash map of topics: a write copies only the path to its
// name, so images share all the rest. The nil trie is empty.
type trie struct {
	edition  *edition // the only one that may change it
	children *[trieWidth]*trie
	entries  []entry // in a leaf, which has no children
}

type entry struct {
	name   string
	topic  *Topic
	states states
}

// absent stands for a topic that is not there.
var absent entry

func (t *trie) get(name string) *entry {
	entries := t.leaf(hashOf(name))
	for i := range entries {
		if entries[i].name == name {
			return &entries[i]
		}
	}
	return &absent
}

// leaf returns the entries among which are all those with a hash.
func (t *trie) leaf(hash uint64) []entry {
	for t != nil && t.children != nil {
		t, hash = t.children[hash%trieWidth], hash>>trieBits
	}
	if t == nil {
		return nil
	}
	return t.entries
}

// ownLeaf makes the path to a hash an edition's own, and returns the leaf at its end.
func ownLeaf(at **trie, e *edition, hash uint64) *trie {
	for shift := 0; ; shift += trieBits {
		t := (*at).ownedBy(e)
		*at = t
		// A hash that is used up cannot tell names apart, so that leaf just grows.
		if len(t.entries) >= leafSize && shift < 64 {
			t.split(shift)
		}
		if t.children == nil {
			return t
		}
		at = &t.children[hash>>shift%trieWidth]
	}
}

func (t *trie) ownedBy(e *edition) *trie {
	switch {
	case t == nil:
		return &trie{edition: e}
	case t.edition == e:
		return t
	case t.children != nil:
		return &trie{edition: e, children: new(*t.children)}
	}
	return &trie{edition: e, entries: slices.Clone(t.entries)}
}

func (t *trie) split(shift int) {
	t.children = new([trieWidth]*trie)
	for _, e := range t.entries {
		child := &t.children[hashOf(e.name)>>shift%trieWidth]
		*child = (*child).ownedBy(t.edition)
		(*child).entries = append((*child).entries, e)
	}
	t.entries = nil
}

// appendTo appends the entry of every topic, in no order.
func (t *trie) appendTo(all []*entry) []*entry {
	if t == nil {
		return all
	}
	for i := range t.entries {
		if t.entries[i].topic != nil {
			all = append(all, &t.entries[i])
		}
	}
	if t.children != nil {
		for _, child := range t.children {
			all = child.appendTo(all)
		}
	}
	return all
}

// hashOf is FNV-1a with a final mix, which unlike a seeded hash is the same in every process.
// It reads '.' as '_', so that namesakes share a leaf.
func hashOf(name string) uint64 {
	h := uint64(14695981039346656037)
	for _, c := range []byte(name) {
		if c == '.' {
			c = '_'
		}
		h = (h ^ uint64(c)) * 1099511628211
	}
	h *= 0x9e3779b97f4a7c15
	return h ^ h>>32
}
