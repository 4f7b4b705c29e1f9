package verdict

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/isrsim/isrsim/internal/base/phrase"
)

const (
	width = 110
	// mostRows of each level are printed, unless all are asked for.
	mostRows = 30
	// widestTopic keeps one long name from squeezing every row.
	widestTopic = 32
)

// Text returns the verdict for a terminal.
func (v *Verdict) Text(all bool) string {
	var out strings.Builder
	out.WriteString(v.Headline() + "\n")
	v.writeRows(&out, all)
	for _, t := range v.Tables {
		fmt.Fprintf(&out, "\n%s\n", t.Title)
		columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, cells := range append([][]string{t.Head}, t.Rows...) {
			fmt.Fprintln(columns, "  "+strings.Join(cells, "\t"))
		}
		_ = columns.Flush() // a Builder does not fail
	}
	for _, note := range v.Notes {
		out.WriteString("\n")
		hang(&out, "", "", note)
	}
	if len(v.Missing) > 0 {
		out.WriteString("\nNot shown by the input, and could change the answer:\n")
	}
	for _, gap := range v.Missing {
		hang(&out, "  - ", "    ", gap.What+". "+gap.Advice)
	}
	if len(v.Assumed) > 0 {
		out.WriteString("\nAssumed:\n")
	}
	for _, assumed := range v.Assumed {
		hang(&out, "  - ", "    ", assumed)
	}
	return phrase.Printable(out.String())
}

func (v *Verdict) writeRows(out *strings.Builder, all bool) {
	var shown []Row
	counts, topicWidth := map[Level]int{}, len("TOPIC")
	for _, r := range v.Sorted() {
		if counts[r.Level]++; all || counts[r.Level] <= mostRows {
			r.Topic = cmp.Or(r.Topic, "(cluster)")
			shown, topicWidth = append(shown, r), max(topicWidth, min(len(r.Topic), widestTopic))
		}
	}
	if shown == nil {
		return
	}
	lead := func(topic, level string) string { return fmt.Sprintf("%-*s  %-7s  ", topicWidth, topic, level) }
	indent := lead("", "")
	out.WriteString("\n" + lead("TOPIC", "VERDICT") + "WHY\n")
	for i, r := range shown {
		if r.Cause != "" {
			r.Text = "[" + r.Cause + "] " + r.Text
		}
		hang(out, lead(r.Topic, string(r.Level)), indent, r.Text)
		if r.Fix != "" {
			hang(out, indent, indent, "Fix: "+r.Fix)
		}
		if last := i+1 == len(shown) || shown[i+1].Level != r.Level; last && !all && counts[r.Level] > mostRows {
			hang(out, lead("...", string(r.Level)), indent, phrase.Count(counts[r.Level]-mostRows, "more row")+", which --all prints.")
		}
	}
}

// hang wraps text under an indent, with first in place of it on the first line.
func hang(out *strings.Builder, first, indent, text string) {
	for i, line := range phrase.Wrap(indent, text, width) {
		if i == 0 {
			line = first + strings.TrimPrefix(line, indent)
		}
		out.WriteString(line + "\n")
	}
}
