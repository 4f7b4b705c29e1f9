// Package verdict is the shape that every answer to an operator's question has: one line of
// yes or no, a row for each topic, what the input did not show, and the scenario that shows it.
//
// It decides nothing, and uses neither files nor the network.
package verdict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Level says how much a row matters.
type Level string

// The levels. Only an unsafe row makes the answer no.
const (
	Unsafe Level = "unsafe"
	// Allowed is an unsafe row that the operator has accepted.
	Allowed Level = "allowed"
	Warning Level = "warning"
	OK      Level = "ok"
)

var levels = []Level{Unsafe, Allowed, Warning, OK}

// Row is one thing that is so of one topic. A topic may have several.
type Row struct {
	// Topic is empty for a row about a broker or the whole cluster.
	Topic string
	Level Level
	// Cause is a name that programs can match, such as "one-rack". An OK row has none.
	Cause      string
	Partitions []kafka.TopicPartition
	// Text says what happens and why, and Fix what to do about it, each in whole sentences.
	Text, Fix string
	// Scenario shows this row alone. It is nil where the verdict's own does.
	Scenario *script.Scenario
}

// Gap is something that the input does not show, and that could turn the answer.
type Gap struct {
	// What is a noun, such as "min.insync.replicas of orders".
	What string `json:"what"`
	// Advice says what was taken in its place and how to supply it, in whole sentences.
	Advice string `json:"advice"`
}

// Table is a part of the answer that is not about topics, such as the batches of a roll.
type Table struct {
	Title string
	Head  []string
	Rows  [][]string
}

// Field is a key of the JSON that only one question has.
type Field struct {
	Key   string
	Value any
}

// Verdict answers one question.
type Verdict struct {
	// Yes and No finish the first line, as in "broker 2 may stop" and "broker 2 may not stop".
	Yes, No string
	Rows    []Row
	Tables  []Table
	// Notes are paragraphs that follow the tables.
	Notes []string
	// Missing qualifies the first line. Assumed has all else that was taken on trust, or could not be rebuilt.
	Missing []Gap
	Assumed []string
	Fields  []Field
	// Scenario rebuilds the cluster, does what was asked, and expects what the verdict says.
	Scenario *script.Scenario
	// Struck are the brokers that the question is about, and StruckAs what a drawing says of them, such as "to stop".
	Struck   []kafka.BrokerID
	StruckAs string
	// Audited is set if the rows are separate risks, each with its scenario. The JSON then lists them.
	Audited bool
}

// Shown returns the verdict's own scenario or else that of its gravest row, which may be nil.
func (v *Verdict) Shown() *script.Scenario {
	for _, r := range v.Sorted() {
		if v.Scenario == nil && r.Scenario != nil {
			return r.Scenario
		}
	}
	return v.Scenario
}

// Safe reports whether no row is unsafe. That may rest on what is Missing.
func (v *Verdict) Safe() bool {
	return !slices.ContainsFunc(v.Rows, func(r Row) bool { return r.Level == Unsafe })
}

// Allow accepts the unsafe rows that a pattern matches: TOPIC or TOPIC:CAUSE, either of which may
// have * and ?. A pattern that accepts nothing gets a note, since it may be misspelled or outlived.
func (v *Verdict) Allow(patterns []string) error {
	for _, pattern := range patterns {
		topic, cause, narrowed := strings.Cut(pattern, ":")
		if _, err := path.Match(pattern, ""); err != nil || topic == "" || narrowed && cause == "" {
			return fmt.Errorf("%q is not TOPIC or TOPIC:CAUSE, such as scratch-* or logs:min-isr-1", pattern)
		}
		used := false
		for i, r := range v.Rows {
			if (r.Level == Unsafe || r.Level == Allowed) && r.Topic != "" && matches(topic, r.Topic) && (!narrowed || matches(cause, r.Cause)) {
				v.Rows[i].Level, used = Allowed, true
			}
		}
		if !used {
			v.Notes = append(v.Notes, fmt.Sprintf("%s is allowed to be unsafe, but nothing unsafe matches it.", pattern))
		}
	}
	return nil
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // a bad one matches nothing
	return ok
}

// Topics returns those that have a row of a level, in order.
func (v *Verdict) Topics(level Level) (names []string) {
	for _, r := range v.Rows {
		if r.Level == level && r.Topic != "" {
			names = append(names, r.Topic)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Sorted returns the rows, the gravest first and otherwise as they were added.
func (v *Verdict) Sorted() []Row {
	return slices.SortedStableFunc(slices.Values(v.Rows), func(a, b Row) int {
		return slices.Index(levels, a.Level) - slices.Index(levels, b.Level)
	})
}

// Headline returns the one line of yes or no. It is never a bare yes if something is missing.
func (v *Verdict) Headline() string {
	line := "YES: " + v.Yes
	switch unsafe := v.Topics(Unsafe); {
	case unsafe != nil:
		line = fmt.Sprintf("NO: %s (unsafe: %s)", v.No, phrase.Few(unsafe))
	case !v.Safe():
		line = "NO: " + v.No
	case len(v.Missing) > 0:
		line = "YES, AS FAR AS THE INPUT SHOWS: " + v.Yes
	}
	if allowed := v.Topics(Allowed); allowed != nil && v.Safe() {
		line += fmt.Sprintf(", apart from what is allowed (%s)", phrase.Few(allowed))
	}
	if len(v.Missing) > 0 {
		var missing []string
		for _, gap := range v.Missing {
			missing = append(missing, gap.What)
		}
		line += ". Not shown: " + strings.Join(missing, "; ")
	}
	return line + "."
}
