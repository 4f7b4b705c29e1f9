package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// grave is records that one event took from one replica.
type grave struct {
	mirror *mirror
	cause  event.Event
	runs   []run
	ids    set
	// election is the last one before the event.
	election *event.PartitionChanged
}

// disappearance is lost records that went missing together.
type disappearance struct {
	ids      set
	time     time.Duration
	election *event.PartitionChanged // that passed them over, or nil
}

func (l *ledger) bury(m *mirror, cause event.Event, runs []run, ids set) {
	if len(ids) > 0 {
		l.graves = append(l.graves, grave{m, event.Clone(cause), runs, ids, l.election})
	}
}

// destroy follows up an event that took records from a log.
func (l *ledger) destroy(m *mirror, cause event.Event, runs []run, ids set) {
	l.bury(m, cause, runs, ids)
	now := cause.Stamp().Time
	if called := l.settleLoans(m, ids); called != nil {
		ids = ids.or(called)
	}
	l.review(now, ids)
	l.checkMember(now, m, l.committed.among(ids))
}

// nowhere returns those of some records that no replica holds.
func (l *ledger) nowhere(ids set) set {
	for _, m := range l.mirrors {
		ids = m.held.lacks(ids)
	}
	return ids
}

// review decides afresh which of some records are lost. Every event that could
// change the answer for a record calls it, with that record among them.
func (l *ledger) review(now time.Duration, ids set) {
	owed := l.txns.owed(l.cleaned.unreleased(l.acked.among(ids).or(l.committed.among(ids)).minus(l.retired)))
	gone := l.nowhere(owed)
	missing := gone
	if l.leader != nil {
		missing = l.leader.held.lacks(owed)
	}
	l.reappear(ids.and(l.lost).minus(missing))
	l.disappear(now, missing.minus(l.lost))

	l.condemn(now, gone, "no replica has a copy")
	if l.serving && len(missing) > 0 {
		l.condemn(now, missing.minus(gone), fmt.Sprintf("broker %v leads without a copy", l.state.Leader))
	}
}

func (l *ledger) reappear(ids set) {
	if len(ids) == 0 {
		return
	}
	l.lost.removeAll(ids)
	for i := range l.disappearing {
		l.disappearing[i].ids.removeAll(ids)
	}
	l.disappearing = slices.DeleteFunc(l.disappearing, func(d disappearance) bool { return len(d.ids) == 0 })
}

func (l *ledger) disappear(now time.Duration, ids set) {
	if len(ids) == 0 {
		return
	}
	if !l.hasLost {
		l.hasLost, l.checker.losing = true, append(l.checker.losing, l)
	}
	l.lost.addAll(ids)
	l.markDamaged()
	// The election is to blame only for what the winner never had in its term.
	var passedOver set
	if l.leader != nil && l.election != nil {
		passedOver = ids
		for _, g := range slices.Backward(l.graves) {
			if g.election != l.election {
				break
			}
			if g.mirror == l.leader {
				passedOver = passedOver.minus(g.ids)
			}
		}
	}
	l.noteDisappearance(disappearance{ids.minus(passedOver), now, nil})
	l.noteDisappearance(disappearance{passedOver, now, l.election})
}

func (l *ledger) noteDisappearance(d disappearance) {
	if len(d.ids) == 0 {
		return
	}
	// A deposed leader may go on acknowledging for long, a batch at a time.
	if n := len(l.disappearing); n > 0 && d.election != nil && l.disappearing[n-1].election == d.election {
		l.disappearing[n-1].ids.addAll(d.ids)
		return
	}
	l.disappearing = append(l.disappearing, d)
}

// condemn raises the violations for lost records.
func (l *ledger) condemn(now time.Duration, ids set, why string) {
	if len(ids) == 0 {
		return
	}
	for _, promise := range []struct {
		name       outcome.Invariant
		broken     set
		told       *set
		spokenOfAs string
	}{
		{outcome.AckedRecordLost, l.acked.among(ids).minus(l.filler), &l.told.acked, "acknowledged to a producer"},
		{outcome.CommittedRecordLost, l.committed.among(ids), &l.told.committed, "committed by a leader"},
		{outcome.ReadRecordLost, ids.and(l.read), &l.told.read, "already read by a consumer"},
	} {
		if fresh := untold(promise.told, promise.broken); len(fresh) > 0 {
			l.raise(now, promise.name, l.locate(fresh), fmt.Sprintf("%v loses ", l.name), ", "+promise.spokenOfAs+": "+why)
		}
	}
	if l.txns != nil {
		l.txns.eachWrite(ids, func(w *write, lost set) { w.checkLost(now, lost) })
	}
}

// condemned returns those of some records that are lost, and not merely missing
// from a leader that has yet to serve.
func (l *ledger) condemned(ids set) set {
	ids = ids.and(l.lost)
	return ids.and(l.told.acked).or(ids.and(l.told.committed))
}

// locate returns the offsets of some records: where a replica has them, or else last had them.
func (l *ledger) locate(ids set) []Range {
	var found []Range
	search := func(runs []run, held set) {
		if here := ids.and(held); len(here) > 0 {
			found, ids = append(found, find(runs, here)...), ids.minus(here)
		}
	}
	if l.leader != nil {
		search(l.leader.runs, l.leader.held.among(ids))
	}
	for _, m := range l.mirrors {
		search(m.runs, m.held.among(ids))
	}
	for i := len(l.graves) - 1; i >= 0 && len(ids) > 0; i-- {
		search(l.graves[i].runs, l.graves[i].ids)
	}
	for _, a := range ids {
		found = append(found, Range{-1, kafka.RecordID(a.from), a.size()})
	}
	return inOrder(found)
}
