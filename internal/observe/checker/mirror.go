package checker

import (
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/isrsim/isrsim/kafka"
)

// flaw is what is wrong with a record's place in a log, given the records before it.
type flaw uint8

const (
	sound     flaw = iota
	duplicate      // an earlier offset holds the same record
	reordered      // an earlier offset holds a record that its producer sent later
	flaws
)

// run is a range of a log whose records have the same flaw.
type run struct {
	Range
	flaw flaw
}

// mirror is one replica's log, as its events tell it.
type mirror struct {
	broker         kafka.BrokerID
	runs           []run
	held           pagedSet // the ids in runs
	counts         [flaws]int64
	start, end, hw int64

	inISR bool
	// enteredTo is the offset below which the ledger has this log's records as committed.
	enteredTo int64
	// ledFrom is the HW with which it last took the lead.
	ledFrom int64
	// backTo is the end of the deleted records that a crash has brought back. The ledger may have forgotten their markers.
	backTo int64
	pairs  []*pair
	// toldLacking is the committed records that it has been warned for.
	toldLacking set
	view        *view // nil until it leads a partition that has transactions
}

// append adds records at or beyond the end of the log.
func (m *mirror) append(r Range) {
	m.end = r.end()
	if last := m.held.last(); last != nil && last.to <= int64(r.First) && r.Count > 0 {
		m.push(run{r, sound}) // the log holds nothing that was sent later
		return
	}
	for ids := r.ids(); ids.size() > 0; {
		part, kind := ids, sound
		held := set(m.held.covering(ids))
		if i := held.after(ids.from); i < len(held) {
			switch next := held[i]; {
			case next.from <= ids.from:
				part.to, kind = min(ids.to, next.to), duplicate
			case kafka.RecordID(next.from).Source() == r.First.Source():
				part.to, kind = min(ids.to, next.from), reordered
			}
		}
		m.push(run{r.with(part), kind})
		ids.from = part.to
	}
}

func (m *mirror) push(r run) {
	m.held.add(r.ids())
	m.counts[r.flaw] += r.Count
	if n := len(m.runs); n > 0 && m.runs[n-1].flaw == r.flaw && m.runs[n-1].precedes(r.Range) {
		m.runs[n-1].Count += r.Count
	} else {
		m.runs = append(m.runs, r)
	}
}

// lastRunFrom returns the last run if it is all that the log has from an offset on, and else nil.
func (m *mirror) lastRunFrom(offset int64) *run {
	if n := len(m.runs); n > 0 && m.runs[n-1].Offset <= offset {
		return &m.runs[n-1]
	}
	return nil
}

// after returns the index of the first run that ends after an offset.
func (m *mirror) after(offset int64) int {
	if n := len(m.runs); n > 0 && m.runs[n-1].Offset <= offset && offset < m.runs[n-1].end() {
		return n - 1
	}
	return sort.Search(len(m.runs), func(i int) bool { return m.runs[i].end() > offset })
}

// within yields what the log holds at the given offsets.
func (m *mirror) within(offsets span) iter.Seq[run] {
	return func(yield func(run) bool) {
		if offsets.from >= offsets.to {
			return
		}
		for i := m.after(offsets.from); i < len(m.runs) && m.runs[i].Offset < offsets.to; i++ {
			if !yield(run{m.runs[i].at(offsets), m.runs[i].flaw}) {
				return
			}
		}
	}
}

// take strikes the records at the given offsets from held and counts, and returns them.
// The caller removes the runs.
func (m *mirror) take(offsets span) (taken []run, ids set) {
	for r := range m.within(offsets) {
		m.counts[r.flaw] -= r.Count
		taken = append(taken, r)
		if r.flaw != duplicate {
			ids.add(r.ids())
		}
	}
	for _, r := range slices.Backward(taken) { // last first, so that little has to move
		if r.flaw != duplicate {
			m.held.remove(r.ids())
		}
	}
	return taken, ids
}

// truncate removes the end of the log. It returns the records, and the ids of which it has no copy left.
func (m *mirror) truncate(to int64) ([]run, set) {
	taken, ids := m.take(span{to, math.MaxInt64})
	i := m.after(to)
	if i < len(m.runs) && m.runs[i].Offset < to {
		m.runs[i].Count = to - m.runs[i].Offset
		i++
	}
	m.runs = m.runs[:i]
	m.start, m.end, m.enteredTo, m.backTo = min(m.start, to), to, min(m.enteredTo, to), min(m.backTo, to)
	if m.view != nil && m.view.upTo > to {
		m.view = nil
	}
	for _, p := range m.pairs {
		p.forget(to)
	}
	return taken, ids
}

// discard removes the whole log, and starts an empty one at an offset.
func (m *mirror) discard(restart int64) ([]run, set) {
	taken, ids := m.truncate(0)
	m.runs, m.start, m.end, m.hw = nil, restart, restart, restart
	return taken, ids
}

// expire removes the start of the log, and returns the records and their ids.
func (m *mirror) expire(to int64) ([]run, set) {
	taken, ids := m.take(span{0, to})
	m.runs = m.runs[m.after(to):]
	if len(m.runs) > 0 {
		m.runs[0].Range = m.runs[0].at(span{to, math.MaxInt64})
	}
	if m.counts[duplicate]+m.counts[reordered] > 0 {
		m.rebuild(m.runs) // a flaw goes with the record that it was judged against
	}
	m.start, m.end, m.hw = max(m.start, to), max(m.end, to), max(m.hw, to)
	return taken, ids
}

// rebuild replaces the records, and judges their flaws afresh.
func (m *mirror) rebuild(runs []run) {
	end := m.end
	m.runs, m.held, m.counts = nil, pagedSet{}, [flaws]int64{}
	for _, r := range runs {
		m.append(r.Range)
	}
	m.end = end
}

// find returns where runs hold the first copies of the given records, all of which they must have.
// It searches from the end, where faults strike.
func find(runs []run, ids set) (found []Range) {
	for i, left := len(runs)-1, ids.size(); i >= 0 && left > 0; i-- {
		if r := runs[i]; r.flaw != duplicate {
			for _, part := range (set{r.ids()}).and(ids) {
				found = append(found, r.with(part))
				left -= part.size()
			}
		}
	}
	return found
}
