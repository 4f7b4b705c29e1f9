package server

import (
	"slices"
	"sort"
	"strings"
)

// fewChildren can be searched quicker than a map could be built. Most znodes have no child, or one.
const fewChildren = 8

// znode is a [Node] with its place in the tree.
type znode struct {
	Node
	name     string
	modified int64 // zxid of the last change to its data
	reparent int64 // zxid of the last change to its children
	sequence int32 // numbers the next sequential child
	removed  bool

	children []*znode          // oldest first; with byName, some may have been removed
	byName   map[string]*znode // nil while they are few
}

// find returns the znode at a path below this one, or nil.
func (n *znode) find(path string) *znode {
	for rest := strings.TrimPrefix(path, "/"); rest != "" && n != nil; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		n = n.child(name)
	}
	return n
}

func (n *znode) child(name string) *znode {
	if n.byName != nil {
		return n.byName[name]
	}
	for _, child := range n.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

func (n *znode) add(child *znode) {
	n.children = append(n.children, child)
	if n.byName != nil {
		n.byName[child.name] = child
	} else if len(n.children) > fewChildren {
		n.byName = map[string]*znode{}
		for _, child := range n.children {
			n.byName[child.name] = child
		}
	}
}

func (n *znode) drop(child *znode) {
	child.removed = true
	if delete(n.byName, child.name); len(n.children) > 2*len(n.byName) {
		n.children = slices.DeleteFunc(n.children, func(child *znode) bool { return child.removed })
	}
}

// list returns the sorted names of the children that were created at or after a zxid.
func (n *znode) list(since int64) (names []string) {
	first := sort.Search(len(n.children), func(i int) bool { return n.children[i].Created >= since })
	for _, child := range n.children[first:] {
		if !child.removed {
			names = append(names, child.name)
		}
	}
	slices.Sort(names)
	return names
}
