package checker

import (
	"slices"
	"sort"

	"github.com/isrsim/isrsim/kafka"
)

// sourcesPerPage bounds what an insertion moves. Each waiting produce is a source
// of its own, and thousands of them arrive in any order.
const sourcesPerPage = 128

// pages is a list in order of record id, cut up by source. Most have one page.
type pages[E any] []page[E]

type page[E any] struct {
	number int32
	items  []E
}

func pageOf(id int64) int32 { return kafka.RecordID(id).Source() / sourcesPerPage }

// from returns the index of the first page that is not before an id's.
func (p pages[E]) from(id int64) int {
	number := pageOf(id)
	if len(p) == 0 || p[0].number >= number {
		return 0
	}
	return sort.Search(len(p), func(i int) bool { return p[i].number >= number })
}

// open returns the items of an id's page, for a change.
func (p *pages[E]) open(id int64) *[]E {
	if len(*p) == 1 && (*p)[0].number == pageOf(id) {
		return &(*p)[0].items
	}
	i := p.from(id)
	if i == len(*p) || (*p)[i].number != pageOf(id) {
		*p = slices.Insert(*p, i, page[E]{number: pageOf(id)})
	}
	return &(*p)[i].items
}

// covering returns the items of the pages that some ids touch. They must not be changed.
func (p pages[E]) covering(ids span) (items []E) {
	for i, last := p.from(ids.from), pageOf(ids.to); i < len(p) && p[i].number <= last; i++ {
		if items == nil {
			items = slices.Clip(p[i].items)
		} else {
			items = append(items, p[i].items...)
		}
	}
	return items
}

// edit replaces the items of each page, and drops the pages that are left with none.
func (p *pages[E]) edit(change func([]E) []E) {
	for i := range *p {
		(*p)[i].items = change((*p)[i].items)
	}
	*p = slices.DeleteFunc(*p, func(page page[E]) bool { return len(page.items) == 0 })
}

// pagedSet is a [set] of record ids that grows with every batch. A span that it is given must be of one source.
type pagedSet struct{ pages[span] }

// last returns the set's last span, which is the one that nearly every batch concerns. It may return nil instead.
func (p *pagedSet) last() *span {
	if n := len(p.pages); n > 0 {
		if spans := p.pages[n-1].items; len(spans) > 0 {
			return &spans[len(spans)-1]
		}
	}
	return nil
}

func (p *pagedSet) add(a span) {
	if last := p.last(); last != nil && last.to == a.from && a.size() > 0 {
		last.to = a.to
		return
	}
	(*set)(p.open(a.from)).add(a)
}

func (p *pagedSet) remove(a span) { (*set)(p.open(a.from)).remove(a) }

func (p *pagedSet) contains(a span) bool {
	if last := p.last(); last != nil && last.from <= a.from && a.from < last.to {
		return a.to <= last.to
	}
	return set(p.covering(a)).contains(a)
}

func (p *pagedSet) overlaps(a span) bool { return set(p.covering(a)).overlaps(a) }

func (p *pagedSet) all() set { return p.covering(everything) }

// among returns those of some ids that the set has.
func (p *pagedSet) among(ids set) (both set) {
	for _, a := range ids {
		both = append(both, set{a}.and(p.covering(a))...)
	}
	return both
}

// lacks returns those of some ids that the set does not have.
func (p *pagedSet) lacks(ids set) (rest set) {
	for _, a := range ids {
		rest = append(rest, set{a}.minus(p.covering(a))...)
	}
	return rest
}
