package web

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/lang/script"
)

const (
	maxNarrated     = 200
	notesPerCaption = 3
	// narrationLasts is how long on the screen a piece of narration stays, in milliseconds, if no other follows.
	narrationLasts = 6000
)

// narrate adds captions from the runs' own narration, wherever the scenario's comments say nothing.
func (c captioner) narrate() {
	written := slices.Clone(c.Captions)
	silent := func(position int) bool {
		at, found := slices.BinarySearchFunc(written, position, func(c Caption, p int) int { return c.Position - p })
		return !found && (at == 0 || written[at-1].Until <= position)
	}
	from, told := c.narrationBegins(), map[int]string{}
	for side, run := range c.Runs {
		count, acked := 0, -1
		for _, frame := range run.Frames {
			// An acknowledgement is a promise, so the first of each line is told, though it is a mere step.
			answers := len(frame.Acks) > 0 && frame.Weight == film.Step && frame.Line != acked
			if len(frame.Notes) == 0 || frame.Position < from || !silent(frame.Position) || frame.Weight < film.Notable && !answers {
				continue
			}
			if count++; answers {
				acked = frame.Line
			}
			if count <= maxNarrated || frame.Weight == film.Damage && count <= 2*maxNarrated {
				told[frame.Position] += c.whose(side) + sentences(frame.Notes[max(0, len(frame.Notes)-notesPerCaption):])
			}
		}
		if end := c.end(); run.Stopped > 0 && !slices.ContainsFunc(written, func(c Caption) bool { return c.Position == end }) {
			told[end] += c.whose(side) + fmt.Sprintf("The run stops at line %d. ", run.Stopped)
		} else if silent(end) {
			headline, _, _ := strings.Cut(run.Report, "\n")
			told[end] += c.whose(side) + sentences([]string{strings.TrimSuffix(headline, ":")})
		}
	}
	for position, text := range told {
		c.Captions = append(c.Captions, Caption{Position: position, Until: position + narrationLasts, Text: strings.TrimSpace(text), Kind: "narration"})
	}
	slices.SortFunc(c.Captions, func(a, b Caption) int { return a.Position - b.Position })
}

// narrationBegins leaves in silence the lines that set the scene for a first comment, as those of a lesson do.
func (c captioner) narrationBegins() int {
	if len(c.Captions) == 0 || c.Captions[0].Kind == "about" {
		return 0
	}
	for _, line := range c.lines {
		clients := isA[*script.Produce](line) || isA[*script.Consume](line) || isA[*script.Txn](line)
		if line.Command != nil && !setsUp(line) && !looksOn(line) && !clients {
			return min(c.opening(line.Number), c.Captions[0].Position)
		}
	}
	return c.Captions[0].Position
}

// whose names a run as the page does, if there are two.
func (c captioner) whose(side int) string {
	if len(c.Runs) == 1 {
		return ""
	}
	return string(rune('A'+side)) + ": "
}

// sentences ends each note with a full stop. It begins each with a capital, unless that would change a name such as orders-0.
func sentences(notes []string) string {
	var text strings.Builder
	for _, note := range notes {
		word, _, _ := strings.Cut(note, " ")
		if first, size := utf8.DecodeRuneInString(note); !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
			note = string(unicode.ToUpper(first)) + note[size:]
		}
		text.WriteString(strings.TrimSuffix(note, ".") + ". ")
	}
	return text.String()
}
