package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/clock"
	"github.com/isrsim/isrsim/kafka"
)

// Invariant names something that should always hold, by how it is broken.
type Invariant string

// The invariants. For the three about loss, a record is lost once no replica has
// it, or once the leader that the metadata store names is serving without it.
const (
	// AckedRecordLost is the loss of a record whose producer was told of success, with any acks.
	AckedRecordLost Invariant = "acked-record-lost"
	// CommittedRecordLost is the loss of a record that a leader's HW had passed.
	CommittedRecordLost Invariant = "committed-record-lost"
	// ReadRecordLost is the loss of a record that a consumer had read.
	ReadRecordLost Invariant = "read-record-lost"
	// LogsDiverge is two ISR members with different records at an offset below both their HWs.
	LogsDiverge Invariant = "logs-diverge"
	// ISRLacksCommitted is a running follower in the ISR without a committed record.
	// It is a warning: the follower may fetch the record before it is elected.
	ISRLacksCommitted Invariant = "isr-lacks-committed"
	// IdempotenceBroken is an idempotent producer's record committed twice, or out of order.
	IdempotenceBroken Invariant = "idempotence-broken"
	// OffsetsOutOfOrder is an append that is not at the end of its log, or a leader's
	// HW, the latest offset or a consumer's position going backwards.
	OffsetsOutOfOrder Invariant = "offsets-out-of-order"
	// UncommittedRead is a consumer being given a record at or above the HW.
	UncommittedRead Invariant = "uncommitted-read"
)

// Violation is an invariant being broken. It gathers all the records that break
// it in the same way between two elections.
type Violation struct {
	Name      Invariant
	Time      time.Duration // when the first of them did
	Partition kafka.TopicPartition
	Text      string // a sentence
	Records   []Range
	// Warning is set if no harm is done yet.
	Warning bool
	// Undone is set for a loss if all its records have come back, as when a replica that has them leads again.
	Undone bool
}

// String returns the time, the name and the sentence.
func (v Violation) String() string {
	s := fmt.Sprintf("%v %s: %s", clock.Format(v.Time), v.Name, v.Text)
	switch {
	case v.Warning:
		s += " (a warning)"
	case v.Undone:
		s += " (since undone)"
	}
	return s
}

// finding is a violation that may still gather records. Its sentence has their offsets between before and after.
type finding struct {
	name          Invariant
	time          time.Duration
	ledger        *ledger
	election      *event.PartitionChanged
	before, after string
	records       []Range
}

// Violated reports whether any invariant has been broken, warnings aside. It costs nothing.
func (c *Checker) Violated() bool { return c.violated }

// Violations returns the violations and warnings, in the order in which they began.
func (c *Checker) Violations() (violations []Violation) {
	for _, f := range c.findings {
		v := Violation{
			Name: f.name, Time: f.time, Partition: f.ledger.name, Text: f.before,
			Records: inOrder(f.records), Warning: f.name == ISRLacksCommitted,
		}
		if len(v.Records) > 0 {
			v.Text += spellOffsets(v.Records) + f.after
		}
		if f.name == AckedRecordLost || f.name == CommittedRecordLost || f.name == ReadRecordLost {
			v.Undone = !slices.ContainsFunc(f.records, func(r Range) bool { return f.ledger.lost.overlaps(r.ids()) })
		}
		violations = append(violations, v)
	}
	return violations
}

func (l *ledger) raise(now time.Duration, name Invariant, records []Range, before, after string) {
	if n := len(l.findings); n > 0 && l.findings[n-1].election != l.election {
		l.findings = nil
	}
	i := slices.IndexFunc(l.findings, func(f *finding) bool { return f.name == name && f.before == before && f.after == after })
	if i < 0 {
		i = len(l.findings)
		f := &finding{name: name, time: now, ledger: l, election: l.election, before: before, after: after}
		l.findings, l.checker.findings = append(l.findings, f), append(l.checker.findings, f)
		l.checker.violated = l.checker.violated || name != ISRLacksCommitted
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
