package film

import (
	"slices"
	"sort"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// mirror is which records a replica has.
type mirror struct {
	runs, removed []Run
	why           string
}

func (m *mirror) append(run Run) {
	if run.Count == 0 {
		return
	}
	if len(m.removed) > 0 && m.removed[0].Offset == run.Offset && m.removed[0].First == run.First {
		_, m.removed = split(slices.Clone(m.removed), run.end()) // the same records are back
	}
	if n := len(m.runs); n > 0 {
		if last := &m.runs[n-1]; last.Epoch == run.Epoch && last.end() == run.Offset && last.First+kafka.RecordID(last.Count) == run.First {
			last.Count += run.Count
			return
		}
	}
	m.runs = append(m.runs, run)
}

func (m *mirror) truncate(to int64, why string) {
	var removed []Run
	if m.runs, removed = split(m.runs, to); len(removed) > 0 {
		m.removed, m.why = removed[:min(len(removed), maxRuns)], why
	}
}

// punch takes out what a cleaner has removed.
func (m *mirror) punch(holes []event.Offsets) {
	var left []Run
	for _, run := range m.runs {
		keep := func(from, to int64) {
			if from < to {
				left = append(left, Run{Offset: from, Count: to - from, Epoch: run.Epoch, First: run.First + kafka.RecordID(from-run.Offset)})
			}
		}
		from := run.Offset
		for ; len(holes) > 0 && holes[0].From < run.end(); holes = holes[1:] {
			keep(from, holes[0].From)
			if from = max(from, holes[0].To); from > run.end() {
				break // the hole goes on in the next run
			}
		}
		keep(from, run.end())
	}
	m.runs = left
}

// next returns the first offset from one on that has a record, or -1.
func (m *mirror) next(offset int64) int64 {
	if at := sort.Search(len(m.runs), func(i int) bool { return m.runs[i].end() > offset }); at < len(m.runs) {
		return max(m.runs[at].Offset, offset)
	}
	return -1
}

func (r Run) end() int64 { return r.Offset + r.Count }

// split returns the runs below an offset, and those from it on.
func split(runs []Run, offset int64) (below, above []Run) {
	at := sort.Search(len(runs), func(i int) bool { return runs[i].end() > offset })
	below, above = runs[:at], slices.Clone(runs[at:])
	if len(above) > 0 && above[0].Offset < offset {
		head, n := above[0], offset-above[0].Offset
		above[0] = Run{Offset: offset, Count: head.Count - n, Epoch: head.Epoch, First: head.First + kafka.RecordID(n)}
		head.Count = n
		below = append(below, head)
	}
	return below, above
}
