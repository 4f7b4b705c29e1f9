package checker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
)

// window is how many batches a partition remembers one by one.
const window = 1024

// moment is one batch being sent or acknowledged.
type moment struct {
	ids     span
	time    time.Duration
	payload event.Values
}

// recent gives stories their values and exact times, which ranges cannot hold.
// It has the last window batches, and as many older ones that are lost.
type recent []moment

func (r *recent) add(m moment, lost set) {
	if len(*r) == 3*window {
		old, kept := (*r)[:2*window], 0
		for _, m := range old {
			if kept < window && lost.overlaps(m.ids) {
				old[kept] = m
				kept++
			}
		}
		*r = slices.Delete(*r, kept, len(old))
	}
	*r = append(*r, m)
}

func (r *recent) forget(retired set) {
	*r = slices.DeleteFunc(*r, func(m moment) bool { return retired.contains(m.ids) })
}

// times returns the first and last time of some records, if it has them all.
func (r recent) times(ids set) (from, to time.Duration, ok bool) {
	var seen int64
	for _, m := range r {
		if ids.overlaps(m.ids) {
			if seen == 0 {
				from = m.time
			}
			to, seen = m.time, seen+set{m.ids}.and(ids).size()
		}
	}
	return from, to, seen == ids.size()
}

// values returns copies of the values that it has of some records, in their order.
func (r recent) values(records []Range) (values [][]byte) {
	var ids set
	for _, record := range records {
		ids.add(record.ids())
	}
	batches := slices.DeleteFunc(slices.Clone(r), func(m moment) bool { return m.payload == nil || !ids.overlaps(m.ids) })
	for _, record := range records {
		for _, m := range batches {
			part := m.ids.clip(record.ids())
			if part.size() <= 0 {
				continue
			}
			if all := m.payload.Values(); int64(len(all)) == m.ids.size() {
				for _, value := range all[part.from-m.ids.from : part.to-m.ids.from] {
					values = append(values, slices.Clone(value))
				}
			}
		}
	}
	return values
}
