// Package narrate tells a run to someone who is learning Kafka: a line for each
// thing that matters, with traffic and repeats folded, and tables of where things stand.
package narrate

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/textfile"
)

const (
	// alikeShown is how many lines of one shape are shown before the rest are folded into the last.
	alikeShown = 3
	// streamDelay is how long a streaming narrator gathers lines.
	streamDelay = time.Second
)

// Narrator gathers events, and writes them out on Flush. It is safe for
// concurrent use. On a nil Narrator, Flush and Discard do nothing.
type Narrator struct {
	mu     sync.Mutex
	out    io.Writer
	stream bool
	timer  *time.Timer // running while a streaming narrator holds something

	seen   int // events so far, which orders lines with equal times
	shapes map[string]*alike
	flows  map[flowKey]*flow
}

type line struct {
	order int
	time  time.Duration
	text  string
}

// alike is the lines that differ only in their numbers and names: the first few, and the last.
type alike struct {
	lines  []line
	hidden int
	since  time.Duration // of the first that is hidden
}

// New returns a narrator. One that streams also flushes by itself, for a cluster that runs in real time.
func New(out io.Writer, stream bool) *Narrator {
	return &Narrator{out: out, stream: stream, shapes: map[string]*alike{}, flows: map[flowKey]*flow{}}
}

// Observe takes the next event.
func (n *Narrator) Observe(e event.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.seen++; n.stream && n.timer == nil {
		n.timer = time.AfterFunc(streamDelay, n.Flush)
	}
	if n.traffic(e) {
		return
	}
	if text := sentence(e); text != "" {
		n.add(line{n.seen, e.Stamp().Time, text})
	}
}

func (n *Narrator) add(l line) {
	key := shape(l.text)
	a := n.shapes[key]
	if a == nil {
		a = &alike{}
		n.shapes[key] = a
	}
	if len(a.lines) <= alikeShown {
		a.lines = append(a.lines, l)
		return
	}
	last := &a.lines[alikeShown]
	if a.hidden++; a.hidden == 1 {
		a.since = last.time
	}
	if a.since = min(a.since, l.time); l.order > last.order {
		*last = l
	}
}

// shape drops the words with digits, which are the brokers, partitions, offsets and times, and the plurals that go with them.
func shape(text string) string {
	var key strings.Builder
	for word := range strings.FieldsSeq(text) {
		if !strings.ContainsAny(word, "0123456789") && word != "to" {
			key.WriteString(strings.TrimSuffix(word, "s"))
		}
	}
	return key.String()
}

// Flush writes what has happened since the last flush.
func (n *Narrator) Flush() {
	if n != nil {
		n.Print("")
	}
}

// Discard forgets what has happened since the last flush.
func (n *Narrator) Discard() {
	if n != nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.take()
	}
}

// Print flushes, and then writes text with its control characters escaped.
func (n *Narrator) Print(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var all strings.Builder
	for _, l := range n.take() {
		all.WriteString(timed(l.time, l.text))
	}
	if all.WriteString(text); all.Len() > 0 {
		fmt.Fprint(n.out, textfile.Printable(all.String()))
	}
}

// Say writes a line of the narrator's own.
func (n *Narrator) Say(at time.Duration, format string, args ...any) {
	n.Print(timed(at, fmt.Sprintf(format, args...)))
}

// Line writes a line of the scenario: a command, or else a comment or a blank.
func (n *Narrator) Line(text string, command bool) {
	if command {
		text = "> " + shorten(text, 400)
	}
	n.Print(text + "\n")
}

func (n *Narrator) take() (lines []line) {
	if n.timer != nil {
		n.timer.Stop()
		n.timer = nil
	}
	n.endFlows()
	for _, a := range n.shapes {
		if a.hidden > 0 {
			last := &a.lines[alikeShown]
			last.text += fmt.Sprintf(" [and %d more like it", a.hidden)
			if since := clock(a.since); since != clock(last.time) {
				last.text += " since " + since
			}
			last.text += "]"
		}
		lines = append(lines, a.lines...)
	}
	clear(n.shapes)
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.order, b.order) })
	return lines
}

func timed(at time.Duration, text string) string { return fmt.Sprintf("%13s  %s\n", clock(at), text) }

// clock writes a time to the millisecond, with digits that line up.
func clock(d time.Duration) string {
	ms := d.Round(time.Millisecond).Milliseconds()
	switch s := ms / 1000; {
	case s >= 3600:
		return fmt.Sprintf("%dh%02dm%02d.%03ds", s/3600, s/60%60, s%60, ms%1000)
	case s >= 60:
		return fmt.Sprintf("%dm%02d.%03ds", s/60, s%60, ms%1000)
	default:
		return fmt.Sprintf("%d.%03ds", s, ms%1000)
	}
}

// brief writes a latency to about three digits.
func brief(d time.Duration) string {
	unit := time.Duration(1)
	for unit*1000 < d {
		unit *= 10
	}
	return d.Round(unit).String()
}

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

func plural[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
