package metadata

import (
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

const (
	pageBits = 5
	pageSize = 1 << pageBits
)

// states is a persistent array of a topic's partitions, by number: a tree of pages, of
// which a write copies only those on its path. The zero states is empty.
type states struct {
	root  *page
	shift uint8 // how many low bits of a number the pages below the root take
}

type page struct {
	edition  *edition // the only one that may change it
	children []*page
	states   []*kafka.PartitionState // in the lowest pages
}

func (s *states) get(n int32) *kafka.PartitionState {
	if n>>s.shift>>pageBits != 0 {
		return nil
	}
	p := s.root
	for shift := s.shift; shift > 0 && p != nil; shift -= pageBits {
		p = item(p.children, n>>shift%pageSize)
	}
	if p == nil {
		return nil
	}
	return item(p.states, n%pageSize)
}

func (s *states) set(e *edition, n int32, state *kafka.PartitionState) {
	for ; n>>s.shift >= pageSize; s.shift += pageBits {
		s.root = &page{edition: e, children: []*page{s.root}}
	}
	p := own(&s.root, e)
	for shift := s.shift; shift > 0; shift -= pageBits {
		p = own(place(&p.children, n>>shift%pageSize), e)
	}
	*place(&p.states, n%pageSize) = state
}

// own puts a copy in the place of a page that the edition may not change.
func own(at **page, e *edition) *page {
	if p := *at; p == nil {
		*at = &page{edition: e}
	} else if p.edition != e {
		*at = &page{e, slices.Clone(p.children), slices.Clone(p.states)}
	}
	return *at
}

func item[T any](list []*T, i int32) *T {
	if int(i) < len(list) {
		return list[i]
	}
	return nil
}

// place returns where an item goes. It makes a list longer as needed, so that a small topic stays small.
func place[T any](list *[]*T, i int32) **T {
	for int(i) >= len(*list) {
		*list = append(*list, nil)
	}
	return &(*list)[i]
}
