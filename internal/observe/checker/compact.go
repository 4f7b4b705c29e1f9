package checker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/outcome"
)

// compaction is what the cleaners have done to a partition. The checker does not take their word
// for it: a record is released only if the log that it left has a later one of the same key.
type compaction struct {
	holes    set // the offsets at which any replica has removed a record
	released set // the ids that no replica owes any more
	// A record that an uncommitted one has replaced is released only for as long as that one lasts.
	loans  []loan
	onLoan set
	// deletedTo is the offset before which a client has had the records deleted.
	deletedTo int64

	tombstones
}

type loan struct {
	mirror *mirror
	id, by int64
}

func one(id int64) span { return span{id, id + 1} }

// unreleased returns those of some records that compaction does not excuse.
func (c *compaction) unreleased(ids set) set {
	if c == nil {
		return ids
	}
	return ids.minus(c.released).minus(c.onLoan)
}

func (l *ledger) compaction() *compaction {
	if l.cleaned == nil {
		l.cleaned = &compaction{}
	}
	return l.cleaned
}

// audit is the check of one cleaning, from the newest record to the oldest.
type audit struct {
	*ledger
	log     *mirror
	event   *event.Compacted
	removed set // offsets

	keys map[string]*latest
	// settled has, for each cycle of keys, those whose records are all replaced by a committed one.
	settled map[int]map[string]bool

	loans           []loan
	unique, revived []Range // wrongly removed, and wrongly kept
}

// latest is a key's last record in the part of the log that was cleaned.
type latest struct {
	offset, id int64
	// committed is set once the audit has passed a committed record of the key that stays.
	committed bool
	gone      *deletion // if it is a tombstone that this cleaning removes
}

func (l *ledger) compacted(m *mirror, e *event.Compacted) {
	c := l.compaction()
	a := audit{ledger: l, log: m, event: e, keys: map[string]*latest{}, settled: map[int]map[string]bool{}}
	for _, r := range e.Removed {
		a.removed = append(a.removed, span{r.From, r.To})
	}
	for r := range e.Payload.Backward() {
		a.run(r)
	}
	runs, ids := m.punch(a.removed)

	var unique []span
	for _, r := range a.unique {
		unique = append(unique, r.ids())
	}
	owed := union(unique, c.lend(m, a.loans, ids), l.condemned(ids))
	c.holes, c.released = union(c.holes, a.removed), union(c.released, ids.minus(owed))
	l.settleLoans(m, nil)
	if len(a.unique) > 0 {
		l.raise(e.Time, outcome.CompactionWrong, inOrder(a.unique),
			fmt.Sprintf("broker %v's cleaner removes ", m.broker), fmt.Sprintf(" of %v, though no later record has the same key", l.name))
	}
	if len(a.revived) > 0 {
		l.raise(e.Time, outcome.CompactionWrong, inOrder(a.revived),
			fmt.Sprintf("broker %v's cleaner removes a tombstone and keeps ", m.broker), fmt.Sprintf(" of %v, which it deleted", l.name))
	}
	cause := *e
	cause.Payload = nil // a story must not keep the removed batches alive
	l.destroy(m, &cause, runs, ids.and(owed))
	l.review(e.Time, ids.and(l.lost))
}

func (a *audit) run(r event.KeyRun) {
	from := r.From
	if r.Cycle > 0 {
		if a.settled[r.Cycle] == nil {
			a.settled[r.Cycle] = map[string]bool{}
		}
		if len(a.settled[r.Cycle]) == r.Cycle {
			return
		}
		from = max(from, r.To-int64(r.Cycle)) // each earlier record has the key of one of these
	}
	for offset := r.To - 1; offset >= from; offset-- {
		key, tombstone := r.Key(offset)
		for held := range a.log.within(one(offset)) {
			if key != nil && len(a.txns.owed(set{held.ids()})) > 0 && a.record(string(key), held.Range, tombstone).committed && r.Cycle > 0 {
				a.settled[r.Cycle][string(key)] = true
			}
		}
	}
}

// record judges one record that has a key, and returns what is then known of that key.
func (a *audit) record(key string, r Range, tombstone bool) *latest {
	id, removed := int64(r.First), a.removed.overlaps(r.offsets())
	last := a.keys[key]
	isLast := last == nil
	if isLast {
		last = &latest{offset: r.Offset, id: id}
		a.keys[key] = last
	}
	switch {
	case !removed && last.gone != nil && !tombstone:
		a.revived = append(a.revived, r)
	case !removed:
		last.committed = last.committed || a.isCommitted(id)
	case isLast && tombstone:
		last.committed, last.gone = true, a.tombstoneRemoved(key, r, a.event)
	case isLast:
		last.committed, a.unique = true, append(a.unique, r) // one complaint for a key is enough
	default:
		if !last.committed {
			a.loans = append(a.loans, loan{a.log, id, last.id})
		}
		if !tombstone {
			a.valueRemoved(key, id, last)
		}
	}
	return last
}

func (l *ledger) isCommitted(id int64) bool {
	return l.committed.overlaps(one(id)) || l.retired.overlaps(one(id))
}

// lend adds the loans of a cleaning, and returns their records. An older loan whose replacement
// the cleaning has removed passes on to the next replacement, or ends if that is committed.
func (c *compaction) lend(m *mirror, loans []loan, removed set) (lent []span) {
	replacedBy := map[int64]int64{}
	for _, loan := range loans {
		lent, replacedBy[loan.id] = append(lent, one(loan.id)), loan.by
	}
	var ended []span
	for _, loan := range c.loans {
		next, passes := replacedBy[loan.by]
		switch {
		case loan.mirror != m || !removed.overlaps(one(loan.by)):
		case passes:
			loan.by = next
		default:
			ended = append(ended, one(loan.id))
			continue
		}
		loans = append(loans, loan)
	}
	c.loans, c.released = loans, union(c.released, ended)
	return lent
}

// settleLoans releases for good the records whose replacements are now committed. It calls
// in those whose replacements a replica has just lost, and returns them.
func (l *ledger) settleLoans(m *mirror, destroyed set) set {
	c := l.cleaned
	if c == nil || len(c.loans) == 0 {
		return nil
	}
	var settled, called, open []span
	c.loans = slices.DeleteFunc(c.loans, func(loan loan) bool {
		switch {
		case l.isCommitted(loan.by):
			settled = append(settled, one(loan.id))
		case loan.mirror == m && destroyed.overlaps(one(loan.by)):
			called = append(called, one(loan.id))
		default:
			open = append(open, one(loan.id))
			return false
		}
		return true
	})
	c.released, c.onLoan = union(c.released, settled), union(open)
	return union(called)
}

// passesHole reports whether an append that is not at the end of a log is so only because of compaction.
// It may be below the end, if that was in a hole when the broker last started.
func (l *ledger) passesHole(m *mirror, e *event.Appended) bool {
	c := l.cleaned
	if c == nil {
		return false
	}
	gap := span{max(min(e.Offset, m.end), c.deletedTo), max(e.Offset, m.end)}
	if gap.size() > 0 && !c.holes.contains(gap) || m.after(e.Offset) < len(m.runs) {
		return false
	}
	m.enteredTo = min(m.enteredTo, e.Offset)
	l.replicaPasses(m, e.Time, span{m.end, e.Offset})
	return true
}

// punch removes the records at some offsets. It returns them, and the ids of which it has no copy left.
func (m *mirror) punch(offsets set) (taken []run, ids set) {
	var left []run
	var all []span
	for _, r := range m.runs {
		for _, part := range (set{r.offsets()}).minus(offsets) {
			left = append(left, run{Range: r.at(part)})
		}
		for _, part := range (set{r.offsets()}).and(offsets) {
			taken, all = append(taken, run{r.at(part), r.flaw}), append(all, r.at(part).ids())
		}
	}
	m.rebuild(left)
	return taken, m.held.lacks(union(all))
}

// union returns the set of spans that may be in any order, and overlap.
func union(lists ...[]span) (all set) {
	spans := slices.Concat(lists...)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for _, a := range spans {
		all.add(a)
	}
	return all
}
