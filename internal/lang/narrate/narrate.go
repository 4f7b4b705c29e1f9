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
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/observe/implicit"
	"github.com/isrsim/isrsim/kafka"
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
	deaf   atomic.Bool
	timer  *time.Timer // running while a streaming narrator holds something

	seen   int // events so far, which orders lines with equal times
	shapes map[string]*alike
	flows  map[flowKey]*flow

	setbacks setbacks
	removals map[kafka.TopicPartition]removals
	implicit implicit.Topics
	// coordinated has the groups whose commits a coordinator tells of.
	coordinated map[string]bool
	producers   map[int64]string // transactional ids
}

type line struct {
	order int
	time  time.Duration
	text  string
	style Style
}

// alike is the lines that differ only in their numbers and names: the first few, and the last.
type alike struct {
	lines  []line
	hidden int
	since  time.Duration // of the first that is hidden
}

// New returns a narrator. One that streams also flushes by itself, for a cluster that runs in real time.
func New(out io.Writer, stream bool) *Narrator {
	return &Narrator{
		out: out, stream: stream, shapes: map[string]*alike{}, flows: map[flowKey]*flow{},
		removals: map[kafka.TopicPartition]removals{}, coordinated: map[string]bool{}, producers: map[int64]string{},
	}
}

// Deafen has the narrator ignore all later events, so that a run which is being abandoned ends at once.
func (n *Narrator) Deafen() {
	if n != nil {
		n.deaf.Store(true)
	}
}

// Observe takes the next event.
func (n *Narrator) Observe(e event.Event) {
	if n.deaf.Load() {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.seen++; n.stream && n.timer == nil {
		n.timer = time.AfterFunc(streamDelay, n.Flush)
	}
	if n.implicit.Hides(e) || n.traffic(e) {
		return
	}
	if text := Sentence(e); text != "" {
		text += n.setbacks.explain(e)
		if turningPoint(e) {
			n.endFlows()
		}
		n.add(line{n.seen, e.Stamp().Time, text, styleOf(e)})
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
	text, _, _ = strings.Cut(text, untilMark)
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
func (n *Narrator) Print(text string) { n.write(Paint(n.out, Plain, text)) }

func (n *Narrator) write(painted string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var all strings.Builder
	for _, l := range n.take() {
		all.WriteString(n.timed(l.time, l.style, l.text))
	}
	if all.WriteString(painted); all.Len() > 0 {
		fmt.Fprint(n.out, all.String())
	}
}

// Say writes a line of the narrator's own.
func (n *Narrator) Say(at time.Duration, format string, args ...any) {
	n.write(n.timed(at, Plain, fmt.Sprintf(format, args...)))
}

// Fail writes a line about a check that did not hold.
func (n *Narrator) Fail(at time.Duration, err error) {
	n.write(n.timed(at, Harm, fmt.Sprint("FAILED: ", err)))
}

// Line writes a line of the scenario: a command, or else a comment or a blank.
func (n *Narrator) Line(text string, command bool) {
	switch {
	case command:
		n.write(Paint(n.out, Strong, "> "+shorten(text, 400)+"\n"))
	case !ForTests(text):
		n.write(Paint(n.out, Comment, text+"\n"))
	}
}

// ForTests reports whether a line is the comment in which a built-in scenario lists the versions that it is tested on.
func ForTests(line string) bool { return strings.HasPrefix(line, "# versions:") }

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
			if since := phrase.Time(a.since); since != phrase.Time(last.time) {
				last.text += " since " + since
			}
			last.text += "]"
		}
		lines = append(lines, a.lines...)
	}
	clear(n.shapes)
	slices.SortFunc(lines, func(a, b line) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.time, b.time), cmp.Compare(a.text, b.text))
	})
	return lines
}

func (n *Narrator) timed(at time.Duration, style Style, text string) string {
	return timed(n.out, phrase.Time(at), style, text)
}

func timed(w io.Writer, when string, style Style, text string) string {
	return Paint(w, Faint, fmt.Sprintf("%13s", when)) + "  " + Paint(w, style, text) + "\n"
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
