package checker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/outcome"
)

// finding is a violation that may still gather records. Its sentence has their offsets between before and after.
type finding struct {
	name          outcome.Invariant
	time          time.Duration
	ledger        *ledger
	election      *event.PartitionChanged
	before, after string
	records       []Range
	anomaly       *anomaly // or nil
}

// Violated reports whether any invariant has been broken, warnings aside. It costs nothing.
func (c *Checker) Violated() bool { return c.violated }

// Findings returns how many violations and warnings there are. It costs nothing.
func (c *Checker) Findings() int { return len(c.findings) }

// Violations returns the violations and warnings, in the order in which they began.
func (c *Checker) Violations() []outcome.Violation { return violationsOf(c.findings) }

func violationsOf(findings []*finding) (violations []outcome.Violation) {
	for _, f := range findings {
		v := outcome.Violation{
			Name: f.name, Time: f.time, Partition: f.ledger.name, Text: f.before,
			Records: published(inOrder(f.records)), Warning: f.name == outcome.ISRLacksCommitted,
		}
		if len(v.Records) > 0 {
			v.Text += v.Records.String() + f.after
		}
		if f.name == outcome.AckedRecordLost || f.name == outcome.CommittedRecordLost || f.name == outcome.ReadRecordLost {
			v.Undone = !slices.ContainsFunc(f.records, func(r Range) bool { return f.ledger.lost.overlaps(r.ids()) })
		}
		if f.anomaly != nil {
			v.Undone = f.anomaly.isUndone()
		}
		violations = append(violations, v)
	}
	return violations
}

func (l *ledger) raise(now time.Duration, name outcome.Invariant, records []Range, before, after string) {
	if l.implicit {
		return // what that does to a group is told of the group
	}
	if n := len(l.findings); n > 0 && l.findings[n-1].election != l.election {
		l.findings = nil
	}
	i := slices.IndexFunc(l.findings, func(f *finding) bool { return f.name == name && f.before == before && f.after == after })
	if i < 0 {
		i = len(l.findings)
		f := &finding{name: name, time: now, ledger: l, election: l.election, before: before, after: after}
		l.findings, l.checker.findings = append(l.findings, f), append(l.checker.findings, f)
		l.checker.violated = l.checker.violated || name != outcome.ISRLacksCommitted
	}
	for _, r := range records {
		l.findings[i].records = joined(l.findings[i].records, r)
	}
}

// untold returns those of some records that are not in told, and adds them to it.
func untold(told *set, ids set) set {
	ids = ids.minus(*told)
	told.addAll(ids)
	return ids
}
