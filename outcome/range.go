package outcome

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Range is records whose offsets and ids are both consecutive.
type Range struct {
	Offset int64 // of the first, or -1 if no log is known to have held it
	First  kafka.RecordID
	Count  int64
}

// Ranges is any records of one partition.
type Ranges []Range

// String returns words such as "offsets 3, 5 to 7", or "3 records" if none has an offset.
func (r Ranges) String() string {
	const most = 4
	var parts []string
	var told, untold int64
	for _, run := range r.offsets() {
		switch {
		case len(parts) == most:
			untold += run.Count
		case run.Count == 1:
			parts = append(parts, fmt.Sprint(run.Offset))
		default:
			parts = append(parts, fmt.Sprintf("%d to %d", run.Offset, run.Offset+run.Count-1))
		}
		told += run.Count
	}
	if len(parts) == 0 {
		for _, run := range r {
			untold += run.Count
		}
		return phrase.Count(untold, "record")
	}
	text := phrase.Pick(told, "offset ", "offsets ") + strings.Join(parts, ", ")
	if untold > 0 {
		text += fmt.Sprintf(" and %d more", untold)
	}
	return text
}

// offsets returns the runs of consecutive offsets, whatever their ids. Different records may share an offset.
func (r Ranges) offsets() (runs []Range) {
	for _, next := range slices.SortedFunc(slices.Values(r), func(a, b Range) int { return cmp.Compare(a.Offset, b.Offset) }) {
		switch n := len(runs); {
		case next.Offset < 0 || next.Count <= 0:
		case n > 0 && next.Offset <= runs[n-1].Offset+runs[n-1].Count:
			runs[n-1].Count = max(runs[n-1].Count, next.Offset+next.Count-runs[n-1].Offset)
		default:
			runs = append(runs, next)
		}
	}
	return runs
}
