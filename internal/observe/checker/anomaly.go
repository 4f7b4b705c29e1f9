package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// anomaly is a finding about a transaction or a job, whose story goes on after it is found.
type anomaly struct {
	*finding
	txn    *transaction // or nil
	job    *job         // or nil
	ids    set          // of finding.records
	notes  []step
	undone func() bool // or nil
}

// step is something that happened, in words that follow "At 1.5s".
type step struct {
	time time.Duration
	text string
}

// mostWrites is how many of a transaction's partitions a story tells of.
const mostWrites = 4

// raise finds a violation once for each transaction. The sentence has %s for the records.
func (w *write) raise(now time.Duration, name outcome.Invariant, ids set, sentence string) *anomaly {
	t, l := w.txn, w.ledger
	at := slices.IndexFunc(t.anomalies, func(a *anomaly) bool {
		return a.name == name && (a.ledger == l || name != outcome.TransactionHangs)
	})
	if at < 0 {
		before, after, _ := strings.Cut(sentence, "%s")
		a := l.newAnomaly(now, name, t.name()+": "+before, fmt.Sprintf(" of %v%s", l.name, after))
		a.txn, at, t.anomalies = t, len(t.anomalies), append(t.anomalies, a)
	}
	a := t.anomalies[at]
	if a.ledger == l {
		a.gather(ids)
	}
	return a
}

func (l *ledger) newAnomaly(now time.Duration, name outcome.Invariant, before, after string) *anomaly {
	c, a := l.checker, &anomaly{}
	a.finding = &finding{name: name, time: now, ledger: l, before: before, after: after, anomaly: a}
	c.findings, c.txns.anomalies, c.violated = append(c.findings, a.finding), append(c.txns.anomalies, a), true
	return a
}

func (a *anomaly) gather(ids set) {
	for _, r := range a.ledger.locate(untold(&a.ids, ids)) {
		a.records = joined(a.records, r)
	}
}

func (a *anomaly) isUndone() bool { return a.undone != nil && a.undone() }

func (t *transaction) name() string {
	return fmt.Sprintf("transaction %d of producer %s", t.number, cmp.Or(t.producer.owner.counts.TransactionalID, fmt.Sprint(t.producer.id)))
}

// Anomalies returns the story of each violation of the invariants of transactions and jobs, in the order found.
func (c *Checker) Anomalies() (all []outcome.Anomaly) {
	for _, a := range c.txns.anomalies {
		told := outcome.Anomaly{Name: a.name, Time: a.time, Partition: a.ledger.name, Undone: a.isUndone()}
		steps := slices.Clone(a.notes)
		if t := a.txn; t != nil {
			told.TransactionalID, told.Headline = t.producer.owner.counts.TransactionalID, "T"+t.name()[1:]+" "+headlines[a.name]
			steps = append(t.steps(a.ledger), steps...)
		} else {
			told.Group, told.Headline = a.job.counts.Group, a.job.headline(a)
		}
		slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.time, b.time) })
		for _, s := range steps {
			told.Steps = append(told.Steps, fmt.Sprintf("At %s %s.", phrase.Time(s.time), s.text))
		}
		all = append(all, told)
	}
	return all
}

var headlines = map[outcome.Invariant]string{
	outcome.AbortedRead:      "was read as committed, and was not.",
	outcome.TransactionTorn:  "is torn: records of it were committed against its producer's will, or without the rest.",
	outcome.TransactionLost:  "was acknowledged as committed, and some of it is lost.",
	outcome.TransactionHangs: "was left hanging.",
}

// steps tells of the transaction, with its write to one partition among those that are told of.
func (t *transaction) steps(first *ledger) (steps []step) {
	for i, w := range t.writes {
		if i < mostWrites || w.ledger == first {
			steps = append(steps, w.steps()...)
		} else if i == mostWrites {
			steps = append(steps, step{w.sentAt, fmt.Sprintf("it went on, to %s in all", phrase.Count(len(t.writes), "partition"))})
		}
	}
	if t.askedCommit > 0 {
		steps = append(steps, step{t.askedCommit, "its producer asked to commit"})
	}
	if t.askedAbort > 0 {
		steps = append(steps, step{t.askedAbort, "its producer asked to abort"})
	}
	for _, d := range t.decisions {
		steps = append(steps, step{d.Time, t.decision(d)})
	}
	if t.told != nil && t.told.Commit {
		steps = append(steps, step{t.told.Time, "its producer was told that it had committed"})
	} else if t.told != nil {
		steps = append(steps, step{t.told.Time, "its producer was told that it had aborted"})
	}
	return steps
}

func (t *transaction) decision(d *event.TxnStateChanged) string {
	what, asked := "abort", t.askedAbort
	if d.State == kafka.TxnPrepareCommit {
		what, asked = "commit", t.askedCommit
	}
	text := fmt.Sprintf("its coordinator, broker %v, decided to %s", d.Broker, what)
	switch {
	case d.Cause != event.ProducerAsked:
		return text + ", because " + string(d.Cause)
	case asked == 0 || asked > d.Time:
		return text + ". Its producer had not asked for that: the request was meant for an earlier transaction, and arrived late"
	}
	return text
}

func (w *write) steps() []step {
	l := w.ledger
	what := phrase.Count(w.ids.size(), "record") + w.values(w.ids) + " to"
	if l.name.Topic == kafka.OffsetsTopic {
		what = "a group's offsets, which went to"
	}
	steps := []step{{w.sentAt, fmt.Sprintf("its producer sent %s %v", what, l.name)}}
	if e := w.late; e != nil {
		steps = append(steps, step{e.Time, fmt.Sprintf("broker %v appended a write of it at offset %d of %v, although the transaction had been decided by then", e.Broker, e.Offset, l.name)})
	}
	for _, v := range w.verdicts {
		did := "an ABORT marker at offset %d of %v aborted %s%s"
		if v.commit {
			did = "a COMMIT marker at offset %d of %v committed %s%s"
		}
		steps = append(steps, step{v.time, fmt.Sprintf(did, v.marker, l.name, phrase.Count(v.ids.size(), "record"), w.values(v.ids))})
	}
	for _, d := range l.disappearing {
		if lost := d.ids.and(w.ids); len(lost) > 0 {
			copies := l.copies(one(lost[0].from))
			text := fmt.Sprintf("%v lost %s of it%s", l.name, phrase.Count(lost.size(), "record"), w.values(lost))
			if d.election != nil {
				text += fmt.Sprintf(", as broker %v became the leader", d.election.New.Leader)
			} else if n := len(copies); n > 0 && copies[n-1].Removed != nil {
				text += ": " + copies[n-1].Removed.String()
			}
			steps = append(steps, step{d.time, text})
		}
	}
	return steps
}

func (w *write) values(ids set) string {
	if w.ledger.name.Topic == kafka.OffsetsTopic {
		return ""
	}
	return phrase.Values(w.ledger.sends.values(w.ledger.locate(ids)), ids.size())
}
