package metadata

import "slices"

const (
	trieBits  = 4
	trieWidth = 1 << trieBits
	leafSize  = 8
)

// trie is a persistent hash map: a write copies only the path to its key, so
// snapshots share all the rest. The nil trie is empty.
type trie[K comparable, V any] struct {
	children *[trieWidth]*trie[K, V] // nil in a leaf
	pairs    []pair[K, V]
}

type pair[K comparable, V any] struct {
	hash  uint64 // what is left of it at this depth
	key   K
	value V
}

func (t *trie[K, V]) get(hash uint64, key K) (value V) {
	for t != nil && t.children != nil {
		t, hash = t.children[hash%trieWidth], hash>>trieBits
	}
	if t != nil {
		for i := range t.pairs {
			if t.pairs[i].hash == hash && t.pairs[i].key == key {
				return t.pairs[i].value
			}
		}
	}
	return value
}

// with returns the trie with p stored or, if keep is false, with p's key removed.
func (t *trie[K, V]) with(p pair[K, V], keep bool) *trie[K, V] {
	if t == nil {
		t = &trie[K, V]{}
	}
	if t.children != nil {
		children := *t.children
		slot := p.hash % trieWidth
		p.hash >>= trieBits
		children[slot] = children[slot].with(p, keep)
		return &trie[K, V]{children: &children}
	}
	pairs := append(make([]pair[K, V], 0, len(t.pairs)+1), t.pairs...)
	pairs = slices.DeleteFunc(pairs, func(q pair[K, V]) bool { return q.key == p.key })
	if keep {
		pairs = append(pairs, p)
	}
	// A hash that is used up cannot tell keys apart, so that leaf just grows.
	if len(pairs) <= leafSize || p.hash == 0 {
		return &trie[K, V]{pairs: pairs}
	}
	branch := &trie[K, V]{children: new([trieWidth]*trie[K, V])}
	for _, q := range pairs {
		branch = branch.with(q, true)
	}
	return branch
}

func (t *trie[K, V]) each(f func(V)) {
	if t == nil {
		return
	}
	for _, p := range t.pairs {
		f(p.value)
	}
	if t.children != nil {
		for _, child := range t.children {
			child.each(f)
		}
	}
}

// hashOf is FNV-1a with a final mix, which unlike a seeded hash is the same in every process.
// Neighbouring partitions share a hash, and so a leaf, because they are mostly visited in order.
func hashOf(s string, n int32) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 1099511628211
	}
	h = (h ^ uint64(n/leafSize)) * 0x9e3779b97f4a7c15
	return h ^ h>>32
}
