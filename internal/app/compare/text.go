package compare

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/narrate"
)

// storyShown is how many lines of each story are shown, unless all are asked for.
const storyShown = 30

// A page is text on its way to a writer that may paint it.
type page struct {
	strings.Builder
	to io.Writer
}

func (p *page) line(style narrate.Style, format string, args ...any) {
	p.WriteString(narrate.Paint(p.to, style, fmt.Sprintf(format, args...)) + "\n")
}

// Text returns the comparison, painted for w. Long stories are cut short unless full is set.
func (r *Result) Text(w io.Writer, full bool) string {
	p := &page{to: w}
	both := fmt.Sprintf("Kafka %s and %s", r.Sides[0].Kafka, r.Sides[1].Kafka)
	if r.Sides[0].Setting != "" {
		both = fmt.Sprintf("On Kafka %s, %s and %s", r.Sides[0].Kafka, r.Sides[0].Setting, r.Sides[1].Setting)
	}
	switch {
	case r.Parting != nil:
		p.line(narrate.Strong, "%s part ways at line %d (seed %d): %s", both, r.Parting.Line, r.Seed, r.Parting.Command)
		r.parting(p, full)
	case r.SameOutcome:
		p.line(narrate.Strong, "%s do the same in substance (seed %d).", both, r.Seed)
		p.line(narrate.Plain, "They have the same leaders, ISR changes, lasting truncations and answers to producers, timing aside.")
	default:
		p.line(narrate.Strong, "%s have the same leaders, ISR changes and lasting truncations, but end differently (seed %d).", both, r.Seed)
	}
	r.outcomes(p)
	switch {
	case r.Parting == nil && r.SameOutcome:
	case r.Sides[0].Setting == "":
		r.causes(p)
	case r.Seeds == 0:
		p.line(narrate.Plain, "\nThe scenario is too long to try on other seeds, so the difference may be timing.")
	case r.Held < r.Seeds:
		p.line(narrate.Plain, "\nThey differ like this on only %d of %d other seeds, so it may be timing.", r.Held, r.Seeds)
	default:
		p.line(narrate.Plain, "\nThey differ like this on %d of %d other seeds too.", r.Held, r.Seeds)
	}
	return p.String()
}

func (r *Result) parting(p *page, full bool) {
	width := max(len(r.Sides[0].name()), len(r.Sides[1].name()))
	var when [2]string
	for i, h := range r.Parting.What {
		if h.TimeMS != nil {
			when[i] = "at " + phrase.Time(time.Duration(*h.TimeMS)*time.Millisecond) + " "
		}
		p.line(narrate.Plain, "  %-*s  %s%s", width, r.Sides[i].name(), when[i], h.Text)
	}
	for _, side := range r.Sides {
		p.line(narrate.Strong, "\nFrom there, %s %s:", map[bool]string{true: "on", false: "with"}[side.Setting == ""], side.name())
		shown := side.Story
		if !full {
			shown = shown[:min(len(shown), storyShown)]
		}
		for _, line := range shown {
			p.WriteString("  " + line + "\n")
		}
		if more := len(side.Story) - len(shown); more > 0 {
			p.line(narrate.Faint, "  The story goes on: --full shows all its %d lines.", len(side.Story))
		}
	}
}

func (r *Result) outcomes(p *page) {
	head := row{"In the end", [2]string{r.Sides[0].name(), r.Sides[1].name()}}
	rows := outcomeRows(r.Sides[0].Outcome, r.Sides[1].Outcome)
	widths := [3]int{len(head.name) - 2, len(head.cells[0]), len(head.cells[1])}
	for _, row := range rows {
		widths = [3]int{max(widths[0], len(row.name)), max(widths[1], len(row.cells[0])), max(widths[2], len(row.cells[1]))}
	}
	p.line(narrate.Strong, "\n%-*s  %-*s  %s", widths[0]+2, head.name, widths[1], head.cells[0], head.cells[1])
	for _, row := range rows {
		text := fmt.Sprintf("  %-*s  %-*s  %-*s", widths[0], row.name, widths[1], row.cells[0], widths[2], row.cells[1])
		if row.differs() {
			p.line(narrate.Trouble, "%s  differs", text)
		} else {
			p.line(narrate.Plain, "%s", strings.TrimRight(text, " "))
		}
	}
}

func (r *Result) causes(p *page) {
	p.line(narrate.Strong, "\nWhat makes the difference (replays: %d)", r.Tried)
	var explained effect
	for _, c := range r.Causes {
		explained = effect{explained.parting || c.Parting, explained.outcome || c.Outcome}
		p.line(narrate.Change, "  %v", change(c.Differences))
		p.line(narrate.Plain, "    %s", r.finding(c))
		stated := change(c.Differences).stated()
		for _, d := range stated {
			label := d.Ref
			if len(stated) > 1 {
				label = strings.TrimSpace(d.Change + " " + d.Ref)
			}
			p.line(narrate.Plain, "    %s", strings.TrimPrefix(label+": "+d.Summary, ": "))
		}
		if len(stated) < len(c.Differences) {
			p.line(narrate.Plain, "    The rules that build on it go off with it.")
		}
	}
	if r.Parting != nil && !explained.parting {
		p.line(narrate.Plain, "  No change that was tried makes them agree at line %d.", r.Parting.Line)
	}
	if !r.SameOutcome && !explained.outcome {
		p.line(narrate.Plain, "  No change that was tried makes them end alike.")
	}
	if r.Untried > 0 {
		p.line(narrate.Plain, "  The scenario is long, so not every change was tried: %d left out.", r.Untried)
	} else if len(r.Causes) == 0 {
		p.line(narrate.Plain, "  It may be timing, so try another --seed. It may also lie in a change that neither version accepts, such as the other's metadata store.")
	}
}

func (r *Result) finding(c Cause) string {
	var text string
	switch {
	case c.Parting && c.Outcome:
		text = fmt.Sprintf("With this, %s does as %s at line %d, and its records fare the same.", c.On, c.Like, r.Parting.Line)
	case c.Outcome:
		text = fmt.Sprintf("With this, the records fare on %s as they do on %s.", c.On, c.Like)
	case r.SameOutcome:
		text = fmt.Sprintf("With this, %s does as %s at line %d.", c.On, c.Like, r.Parting.Line)
	default:
		text = fmt.Sprintf("With this, %s does as %s at line %d, but still ends differently.", c.On, c.Like, r.Parting.Line)
	}
	switch {
	case c.Seeds == 0:
		return text + " No other seed confirms it, so it may be timing."
	case c.Held < c.Seeds:
		return text + fmt.Sprintf(" That holds on only %d of %d other seeds, so it may be timing.", c.Held, c.Seeds)
	}
	return text + fmt.Sprintf(" That holds on %d of %d other seeds.", c.Held, c.Seeds)
}
