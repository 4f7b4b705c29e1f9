package narrate

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/outcome"
)

const mostStories = 10

// Totals is a line that counts a run's records.
func Totals(r isrsim.Report) string {
	text := fmt.Sprintf("Kafka %s, seed %d, %s simulated: %s acknowledged, %d failed, %d lost",
		r.Kafka, r.Seed, phrase.Time(r.Simulated), phrase.Count(r.Acked, "record"), r.Failed, r.Lost)
	for _, damage := range []struct {
		count int64
		what  string
	}{{r.Duplicated, "duplicated"}, {r.Reordered, "reordered"}, {r.Diverged, "diverged"}} {
		if damage.count > 0 {
			text += fmt.Sprintf(", %d %s", damage.count, damage.what)
		}
	}
	if unanswered := r.Sent - r.Acked - r.Failed; unanswered > 0 {
		text += fmt.Sprintf("; %d sent and not answered", unanswered)
	}
	return text + ".\n"
}

// Closing is the report at the end of a run.
type Closing struct {
	Report      isrsim.Report
	Divergences []Divergence
	// LossAdvice has a paragraph for each loss, and DivergenceAdvice is one for all the divergences. Either may be empty.
	LossAdvice       []string
	DivergenceAdvice string
	// IncidentAdvice has a paragraph for each incident, and AnomalyAdvice for each anomaly. Either may be empty.
	IncidentAdvice, AnomalyAdvice []string
}

// Report tells what has been lost or has diverged so far, and how.
func Report(c *isrsim.Cluster) string {
	report := c.Report()
	return Closing{Report: report, Divergences: Divergences(c, report)}.Text(nil)
}

// Text returns the report, printable, and painted for w.
func (c Closing) Text(w io.Writer) string {
	var text strings.Builder
	r := c.Report
	story := func(told fmt.Stringer, advice string) {
		headline, rest, _ := strings.Cut(told.String()+"\n", "\n")
		if advice != "" {
			rest += "  " + strings.ReplaceAll(advice, "\n", "\n  ") + "\n"
		}
		text.WriteString(Paint(w, Harm, headline) + Paint(w, Plain, "\n"+rest+"\n"))
	}
	for i, loss := range firstFew(r.Losses) {
		story(loss, adviceFor(c.LossAdvice, i))
	}
	text.WriteString(untold(r.Losses, "--json has the stories of all %d losses.\n\n"))
	for i, d := range firstFew(c.Divergences) {
		if i == len(firstFew(c.Divergences))-1 {
			story(d, c.DivergenceAdvice)
		} else {
			story(d, "")
		}
	}
	text.WriteString(untold(c.Divergences, "In all, %d partitions have diverged.\n\n"))
	for i, incident := range firstFew(r.Incidents) {
		story(incident, adviceFor(c.IncidentAdvice, i))
	}
	text.WriteString(untold(r.Incidents, "--json has the stories of all %d incidents of groups.\n\n"))
	for i, anomaly := range firstFew(r.Anomalies) {
		story(withoutRepeats(anomaly, r.Anomalies[:i]), adviceFor(c.AnomalyAdvice, i))
	}
	text.WriteString(untold(r.Anomalies, "--json has the stories of all %d anomalies of transactions.\n\n"))
	before := text.Len()
	text.WriteString(findings(w, "The checker found:", r.Violations))
	// Duplicates have a line of their own.
	byClients := slices.DeleteFunc(slices.Clone(r.ClientViolations), func(v outcome.Violation) bool { return v.Name == outcome.RecordDuplicated })
	text.WriteString(findings(w, "Clients did what Kafka allows, but an application rarely means:", byClients))
	if r.Duplicated > 0 {
		fmt.Fprintf(&text, "The logs hold %s: a producer sent again what a leader had already appended.\n", phrase.Count(r.Duplicated, "duplicate"))
	}
	for _, consumer := range firstFew(r.Consumers) {
		text.WriteString(Paint(w, Plain, consumer.String()+"\n"))
	}
	text.WriteString(untold(r.Consumers, "--json has all %d consumed partitions.\n"))
	groups := groupLines(r.Groups)
	text.WriteString(Paint(w, Plain, strings.Join(firstFew(groups), "")) + untold(groups, "--json has all %d of those groups.\n"))
	txns := txnLines(r)
	text.WriteString(Paint(w, Plain, strings.Join(firstFew(txns), "")) + untold(txns, "--json has all %d transactional ids and jobs.\n"))
	if text.Len() > before {
		text.WriteByte('\n')
	}
	return text.String() + Paint(w, Strong, Totals(r))
}

func findings(w io.Writer, heading string, violations []outcome.Violation) string {
	if len(violations) == 0 {
		return ""
	}
	text := heading + "\n"
	for _, v := range firstFew(violations) {
		when, what, _ := strings.Cut(v.String(), " ")
		text += timed(w, when, violationStyle(v), what)
	}
	return text + untold(violations, "  --json has all %d of its findings.\n")
}

func firstFew[T any](list []T) []T { return list[:min(len(list), mostStories)] }

// untold is for a list that is longer than its first few. The format takes its length.
func untold[T any](list []T, format string) string {
	if len(list) <= mostStories {
		return ""
	}
	return fmt.Sprintf(format, len(list))
}

func adviceFor(advice []string, loss int) string {
	switch {
	case loss >= len(advice):
		return ""
	case loss > 0 && advice[loss] == advice[loss-1]:
		return "The replays say the same as for the story above."
	}
	return advice[loss]
}

func violationStyle(v outcome.Violation) Style {
	if v.Warning || v.Undone {
		return Trouble
	}
	return Harm
}
