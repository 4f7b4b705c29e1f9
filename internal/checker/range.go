package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// Range is records whose offsets and ids are both consecutive.
type Range struct {
	Offset int64 // of the first, or -1 if no log is known to have held it
	First  kafka.RecordID
	Count  int64
}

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

// spellOffsets returns words such as "offsets 3, 5 to 7".
func spellOffsets(ranges []Range) string {
	const most = 4
	var offsets set
	var count int64
	for _, r := range ranges {
		count += r.Count
		if r.Offset >= 0 {
			offsets.add(r.offsets())
		}
	}
	if len(offsets) == 0 {
		return plural(count, "record")
	}
	var parts []string
	for _, a := range offsets[:min(len(offsets), most)] {
		if a.size() == 1 {
			parts = append(parts, fmt.Sprint(a.from))
		} else {
			parts = append(parts, fmt.Sprintf("%d to %d", a.from, a.to-1))
		}
	}
	text := pick(offsets.size(), "offset ", "offsets ") + strings.Join(parts, ", ")
	if len(offsets) > most {
		text += fmt.Sprintf(" and %d more", offsets[most:].size())
	}
	return text
}

func pick(n int64, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func plural(n int64, noun string) string { return fmt.Sprintf("%d %s", n, pick(n, noun, noun+"s")) }

func spellBrokers(ids []kafka.BrokerID) string {
	return pick(int64(len(ids)), "broker ", "brokers ") + kafka.FormatBrokers(ids)
}
