package narrate

import (
	"fmt"
	"strings"

	"github.com/isrsim/isrsim"
)

const mostStories = 10

// Totals is a line that counts a run's records.
func Totals(r isrsim.Report) string {
	text := fmt.Sprintf("Kafka %s, seed %d, %s simulated: %s acknowledged, %d failed, %d lost",
		r.Kafka, r.Seed, clock(r.Simulated), plural(r.Acked, "record"), r.Failed, r.Lost)
	for _, damage := range []struct {
		count int64
		what  string
	}{{r.Duplicated, "duplicated"}, {r.Reordered, "reordered"}, {r.Diverged, "diverged"}} {
		if damage.count > 0 {
			text += fmt.Sprintf(", %d %s", damage.count, damage.what)
		}
	}
	return text + ".\n"
}

// Report tells what was lost and how. advice, which may be nil, has a paragraph for each loss.
func Report(r isrsim.Report, advice []string) string {
	var text strings.Builder
	for i, loss := range r.Losses[:min(len(r.Losses), mostStories)] {
		fmt.Fprintln(&text, loss)
		if i > 0 && i < len(advice) && advice[i] == advice[i-1] {
			text.WriteString("  The replays say the same as for the loss above.\n")
		} else if i < len(advice) {
			text.WriteString("  " + strings.ReplaceAll(advice[i], "\n", "\n  ") + "\n")
		}
		text.WriteByte('\n')
	}
	if more := len(r.Losses) - mostStories; more > 0 {
		fmt.Fprintf(&text, "%d more losses are not told here; --json has them all.\n\n", more)
	}
	before := text.Len()
	for _, v := range r.Violations[:min(len(r.Violations), mostStories)] {
		fmt.Fprintln(&text, v)
	}
	if more := len(r.Violations) - mostStories; more > 0 {
		fmt.Fprintf(&text, "and %s\n", plural(more, "more violation"))
	}
	for _, c := range r.Consumers[:min(len(r.Consumers), mostStories)] {
		fmt.Fprintln(&text, c)
	}
	if more := len(r.Consumers) - mostStories; more > 0 {
		fmt.Fprintf(&text, "and %s\n", plural(more, "more consumed partition"))
	}
	if text.Len() > before {
		text.WriteByte('\n')
	}
	return text.String() + Totals(r)
}
