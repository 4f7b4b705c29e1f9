package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// Caption is a block of comments, or a piece of narration where the scenario has none.
type Caption struct {
	// It is shown from Position, and up to but not including Until.
	Position int    `json:"position"`
	Until    int    `json:"until"`
	Text     string `json:"text"`
	// Kind is "about" for the comments before the first command, which tell of the whole run, and "narration".
	Kind string `json:"kind,omitempty"`
	// Partition is the one to draw while it is shown, if it matters.
	Partition string `json:"partition,omitempty"`
	// Doubts are the ways in which the runs do not bear it out.
	Doubts []Doubt `json:"doubts,omitempty"`
}

// Doubt is a check of a caption that failed, or that no run came to.
type Doubt struct {
	// Side is the run in which it failed, or -1.
	Side int    `json:"side"`
	Text string `json:"text"`
}

// Comments that are for programs. "# watch: P" has its caption draw that partition. "# sides: CHECK | CHECK" is an
// expect for each of two runs side by side, which no guard can tell apart if they differ by a setting.
const watchDirective, sidesDirective = "watch:", "sides:"

var directives = []string{"versions:", "compare:", "from:", "challenge:", watchDirective, sidesDirective}

// actsPerCaption is how many commands a caption can be taken to speak of, apart from waits and checks.
const actsPerCaption = 5

func commentOf(line script.Line) string {
	if line.Command != nil {
		return ""
	}
	return strings.TrimSpace(strings.TrimLeft(phrase.Printable(line.Comment), "#"))
}

// A passage is a block of comments and the lines up to the next one.
type passage struct {
	words     []string
	partition string
	about     bool
	line      int           // its first
	lines     []script.Line // blank lines too
}

// passages divides a scenario. A first line that is a comment is the title.
func passages(s *script.Scenario) (title string, all []*passage) {
	var last *passage
	commands := false // since the last comment, or at all
	for i, line := range s.Lines {
		text := commentOf(line)
		partition, watches := strings.CutPrefix(text, watchDirective)
		switch {
		case watches && last != nil:
			last.partition = strings.TrimSpace(partition)
		case text == "" || slices.ContainsFunc(directives, func(d string) bool { return strings.HasPrefix(text, d) }):
			if commands = commands || line.Command != nil; last != nil {
				last.lines = append(last.lines, line)
			}
		case i == 0:
			title = text
		default:
			if last == nil || commands {
				last = &passage{line: line.Number, about: last == nil && !commands}
				all = append(all, last)
			}
			last.words, commands = append(last.words, text), false
		}
	}
	return title, all
}

// sideCheck returns the expect that a "# sides:" line has for one of two runs, or nil for any other line.
func sideCheck(line script.Line, side int) (script.Command, error) {
	checks, ok := strings.CutPrefix(commentOf(line), sidesDirective)
	if !ok {
		return nil, nil
	}
	each := strings.Split(checks, "|")
	if len(each) != 2 {
		return nil, script.Errors{{Line: line.Number, Err: fmt.Errorf("write a check for each side, as in # %s lost=1 | lost=0", sidesDirective)}}
	}
	parsed, err := script.ParseLine("expect " + each[side])
	if err != nil {
		return nil, script.Errors{{Line: line.Number, Err: err}}
	}
	return parsed.Command, nil
}

// withSideChecks returns the scenario of one of two runs, with its own checks in place of the comments that have them.
func withSideChecks(s *script.Scenario, side int) (*script.Scenario, error) {
	own := &script.Scenario{Name: s.Name, Lines: slices.Clone(s.Lines)}
	for i, line := range s.Lines {
		check, err := sideCheck(line, side)
		if err != nil {
			return nil, err
		} else if check != nil {
			own.Lines[i].Command = check
		}
	}
	return own, nil
}

// captioner places a scenario's comments in its runs.
type captioner struct {
	*Show
	lines []script.Line
}

// caption gives a show that has been paced its title and captions.
func caption(show *Show, s *script.Scenario) {
	c := captioner{show, s.Lines}
	title, all := passages(s)
	show.Title, show.Captions = title, []Caption{}
	for _, p := range all {
		if !c.happens(p) {
			continue
		}
		next := Caption{Position: c.opening(p.line), Until: c.until(p), Text: strings.Join(p.words, " "), Partition: p.partition, Doubts: c.doubts(p)}
		if p.about {
			next.Kind = "about"
		}
		if n := len(show.Captions); n > 0 && show.Captions[n-1].Position == next.Position { // no line between them ran
			next.Text, next.Doubts = show.Captions[n-1].Text+" "+next.Text, append(show.Captions[n-1].Doubts, next.Doubts...)
			show.Captions = show.Captions[:n-1]
		}
		show.Captions = append(show.Captions, next)
	}
	c.narrate()
	for i := range len(show.Captions) - 1 {
		show.Captions[i].Until = min(show.Captions[i].Until, show.Captions[i+1].Position)
	}
}

func (c captioner) end() int { return c.Openings[len(c.Openings)-1].Position }

// opening returns where the first line from that one on begins to run.
func (c captioner) opening(line int) int {
	at, _ := slices.BinarySearchFunc(c.Openings, line, func(o film.Opening, n int) int { return o.Line - n })
	return c.Openings[min(at, len(c.Openings)-1)].Position
}

// happens reports whether some run comes to a passage, and has any of its commands.
func (c captioner) happens(p *passage) bool {
	idle := !slices.ContainsFunc(p.lines, func(l script.Line) bool { return l.Command != nil && !isA[*script.Expect](l) })
	return p.about || slices.ContainsFunc(c.Runs, func(run *film.Recording) bool {
		return run.Reaches(p.line) && (idle || slices.ContainsFunc(p.lines, func(l script.Line) bool { return l.Command != nil && run.Has(l) }))
	})
}

func isA[T script.Command](line script.Line) bool {
	_, ok := line.Command.(T)
	return ok
}

func setsUp(l script.Line) bool { return isA[*script.Cluster](l) || isA[*script.Topic](l) }

func looksOn(l script.Line) bool {
	return isA[*script.Wait](l) || isA[*script.WaitUntil](l) || isA[*script.Expect](l) || isA[*script.Show](l)
}

// until returns where a passage is over: after its paragraph or its first few commands.
// What is about the whole run tells how it ends, so it stays only until something happens.
func (c captioner) until(p *passage) int {
	commands, acts, over := 0, 0, false
	for _, line := range p.lines {
		switch {
		case line.Command == nil:
			over = over || commands > 0 && line.Comment == ""
			continue
		case p.about && setsUp(line):
			continue
		case p.about:
			return c.opening(line.Number) + 1
		case !looksOn(line):
			acts++
		}
		if commands++; over || acts > actsPerCaption {
			return c.opening(line.Number)
		}
	}
	return c.end() + 1
}

// doubts judges a passage by the expects that follow it.
func (c captioner) doubts(p *passage) (doubts []Doubt) {
	const most = 4
	lines, leading := p.lines, !p.about
	if p.about {
		lines = c.lines
	}
	for _, line := range lines {
		perSide := strings.HasPrefix(commentOf(line), sidesDirective)
		if !perSide && !isA[*script.Expect](line) {
			leading = leading && line.Command == nil
			continue
		}
		for side, run := range c.Runs {
			if failure, made := run.Checks[line.Number]; failure != "" {
				doubts = append(doubts, Doubt{side, failure})
			} else if !made && !run.Reaches(line.Number) && run.Has(line) {
				doubts = append(doubts, Doubt{-1, c.whose(side) + fmt.Sprintf("the run stops at line %d, before this is checked", run.Stopped)})
			}
		}
		switch {
		case perSide && len(c.Runs) == 1:
			doubts = append(doubts, Doubt{-1, "it speaks of two runs side by side"})
		case leading && !slices.ContainsFunc(c.Runs, func(run *film.Recording) bool { return run.Has(line) }):
			doubts = append(doubts, Doubt{-1, "it speaks of Kafka " + strings.Trim(line.Guard.String(), "[]") + ", which is not running here"})
		}
	}
	var distinct []Doubt
	for _, d := range doubts {
		if len(distinct) < most && !slices.Contains(distinct, d) {
			distinct = append(distinct, d)
		}
	}
	return distinct
}
