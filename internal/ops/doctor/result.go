package doctor

import (
	"fmt"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/kafka"
)

// result is what one way of some advice did to a copy.
type result struct {
	// untried says why it was not played. absent is set if that is because the copy lacks the fault.
	untried string
	absent  bool
	// refusal is Kafka's, of one of the commands.
	refusal error
	harms   []harm

	// cured is set if its findings are gone, or on their way. says is what that means, and took how long it took.
	cured bool
	says  string
	took  time.Duration
	// blind is set if that leaves out copying, of which too little is known.
	blind bool
	// watched is how long the trial waited for that, and remains is a finding that was still there.
	watched time.Duration
	remains *Finding
	// copying is set if replicas were still catching up, and next is what was then found in place of a finding.
	copying *forecast.Estimate
	next    *Finding

	// interrupted has the partitions that had no leader for a while, and unlike those of which the copy tells nothing.
	interrupted, unlike []kafka.TopicPartition
	// company says what else was played, if it was not played alone.
	company string
	// others counts the fixes after which it has been tried again. onlyAfterOthers is set if it then did no harm.
	others          int
	onlyAfterOthers bool
}

func (r result) verdict() string {
	switch {
	case r.untried != "":
		return Untried
	case !r.cured && !r.onlyAfterOthers:
		return Withheld
	case r.harms != nil:
		return Costly
	}
	return Safe
}

// lost returns 0 unless the records are the real ones.
func (r result) lost(exact bool) (records int64) {
	for _, h := range r.harms {
		if exact {
			records += h.lost
		}
	}
	return records
}

func (r result) worse() (partitions []kafka.TopicPartition) {
	for _, h := range r.harms {
		partitions = append(partitions, h.partition)
	}
	return partitions
}

func (r result) summary(exact bool) string {
	if r.untried != "" {
		return "Not tried, so left as a comment: " + r.untried + "."
	}
	text := strings.TrimSpace("Tried "+r.company) + ": "
	switch {
	case r.onlyAfterOthers:
		return text + "ORDER MATTERS. After the other fixes it does no harm, but before them " + r.cost(exact) + "."
	case r.harms != nil && r.cured:
		text += r.outcome() + ", but " + r.cost(exact) + "."
	case r.harms != nil:
		text += r.cost(exact) + "."
	case r.refusal != nil:
		return text + "Kafka refuses it: " + strings.TrimSuffix(r.refusal.Error(), ".") + "."
	case !r.cured:
		return text + fmt.Sprintf("it does not help. After %s %s is still there.", phrase.Span(r.watched), r.remains.title())
	default:
		text += r.outcome() + ", nothing lost."
	}
	if r.blind && r.took > 0 {
		text += " Add the time to copy what is missing, which nothing here shows."
	}
	if r.interrupted != nil && r.harms == nil {
		text += fmt.Sprintf(" Meanwhile %s had no leader for a while.", phrase.Few(r.interrupted))
	}
	if r.unlike != nil {
		text += fmt.Sprintf(" That leaves out %s, which could not be rebuilt as shown.", phrase.Few(r.unlike))
	}
	return text
}

func (r result) outcome() string {
	switch {
	case r.next != nil:
		return "this finding gives way to " + r.next.title()
	case r.copying != nil && r.copying.Likely > 0:
		return fmt.Sprintf("catching up after %s, with %v to go", phrase.Span(r.watched), *r.copying)
	case r.copying != nil:
		return fmt.Sprintf("still catching up after %s", phrase.Span(r.watched))
	case r.took == 0:
		return r.says
	}
	return r.says + " after " + phrase.Span(max(r.took.Round(time.Second), time.Second))
}

// cost says what harm was done, as a clause.
func (r result) cost(exact bool) string {
	var clauses []string
	for kind, format := range []string{
		losesRecords:   "can LOSE acknowledged records of %s (a real cluster does not show how many)",
		emptiesSegment: "starts a broker on a full disk, which then deletes its newest segment of %s",
		strands:        "leaves %s with no replica that can be elected, even once every broker is back",
		takesOffline:   "leaves %s without a leader",
		stopsWrites:    "leaves %s refusing acks=all",
		shrinksISR:     "leaves %s with fewer replicas in sync",
	} {
		harmed := result{harms: filter(r.harms, func(h harm) bool { return h.kind == harmKind(kind) })}
		if harmKind(kind) == losesRecords && exact {
			format = "LOSES " + phrase.Count(harmed.lost(true), "acknowledged record") + " of %s"
		}
		if harmed.harms != nil {
			clauses = append(clauses, fmt.Sprintf(format, phrase.Few(harmed.worse())))
		}
	}
	return "it " + strings.Join(clauses, ", and ")
}
