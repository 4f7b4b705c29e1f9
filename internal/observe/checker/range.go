package checker

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Range is an [outcome.Range] with the ledger's arithmetic.
type Range outcome.Range

func (r Range) end() int64    { return r.Offset + r.Count }
func (r Range) offsets() span { return span{r.Offset, r.end()} }
func (r Range) ids() span     { return span{int64(r.First), int64(r.First) + r.Count} }

// at returns the part of r at the given offsets, which must overlap it.
func (r Range) at(offsets span) Range {
	offsets = offsets.clip(r.offsets())
	return Range{offsets.from, r.First + kafka.RecordID(offsets.from-r.Offset), offsets.size()}
}

// with returns the part of r with the given ids, which it must hold.
func (r Range) with(ids span) Range {
	return Range{r.Offset + ids.from - int64(r.First), kafka.RecordID(ids.from), ids.size()}
}

func (r Range) precedes(next Range) bool {
	return r.end() == next.Offset && r.ids().to == int64(next.First)
}

// inStep reports whether two ranges have the same records wherever their offsets overlap.
func (r Range) inStep(other Range) bool {
	return int64(r.First)-r.Offset == int64(other.First)-other.Offset
}

// joined appends r, as part of the last range if it carries on from it.
func joined(ranges []Range, r Range) []Range {
	if n := len(ranges); n > 0 && ranges[n-1].precedes(r) {
		ranges[n-1].Count += r.Count
		return ranges
	}
	return append(ranges, r)
}

// inOrder returns the ranges by offset, joined where they can be.
func inOrder(ranges []Range) (sorted []Range) {
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.First, b.First))
	}) {
		sorted = joined(sorted, r)
	}
	return sorted
}

// published returns the ranges as users see them.
func published(ranges []Range) outcome.Ranges {
	var all outcome.Ranges
	for _, r := range ranges {
		all = append(all, outcome.Range(r))
	}
	return all
}
