// Package web is the teaching page: its server, its lessons and its self-contained replay.
//
// Runs repeat and take milliseconds, so the server keeps nothing. The page sends a
// scenario and gets back a [Show], which it only draws and plays. To act at some
// moment it asks for the scenario to be run again with one more line there.
package web

import (
	"context"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// Show is one scenario as the page plays it: one run, or two side by side.
type Show struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	// Variants has what each run overrides, as a side of a "# compare:" line has it.
	Variants []string          `json:"variants"`
	Runs     []*film.Recording `json:"runs"`
	Openings []film.Opening    `json:"openings"`
	Captions []Caption         `json:"captions"`
	Warnings []film.Problem    `json:"warnings"`
	// ActedAt is the line that an action added, or 0.
	ActedAt int `json:"actedAt"`
	// Sides has the head of each run, and Loads the first run's load lines. A replay has neither.
	Sides []Side `json:"sides,omitempty"`
	Loads []Load `json:"loads,omitempty"`
}

// Caption is a block of comments, shown from the moment that the run reaches it.
type Caption struct {
	Position int    `json:"position"`
	Text     string `json:"text"`
}

// record runs a scenario once for each take. The error is the scenario's mistakes.
func record(ctx context.Context, s *script.Scenario, text string, takes ...take) (*Show, error) {
	show := &Show{Text: text, Variants: make([]string, len(takes)), Warnings: []film.Problem{}}
	for _, take := range takes {
		warnings, err := take.scenario.Check(take.options.Scenario)
		if err != nil {
			return nil, err
		}
		for _, warning := range film.Problems(script.Errors(warnings)) {
			if !slices.Contains(show.Warnings, warning) {
				show.Warnings = append(show.Warnings, warning)
			}
		}
		run, err := film.Record(ctx, take.scenario, take.options)
		if err != nil {
			return nil, err
		}
		show.Runs = append(show.Runs, run)
	}
	show.Openings = film.Pace(show.Runs...)
	show.Title, show.Captions = captions(s, show.Openings)
	return show, nil
}

// directives are comments that are for programs.
var directives = []string{"versions:", "compare:", "from:"}

// captions makes a caption of each block of comments. A first line that is a comment is the title.
func captions(s *script.Scenario, openings []film.Opening) (title string, all []Caption) {
	all = []Caption{}
	for i, line := range s.Lines {
		text := strings.TrimSpace(strings.TrimLeft(phrase.Printable(line.Comment), "#"))
		switch {
		case line.Command != nil || text == "":
			continue
		case slices.ContainsFunc(directives, func(d string) bool { return strings.HasPrefix(text, d) }):
			continue
		case i == 0:
			title = text
			continue
		}
		at, _ := slices.BinarySearchFunc(openings, line.Number, func(o film.Opening, n int) int { return o.Line - n })
		position := openings[min(at, len(openings)-1)].Position
		if n := len(all); n > 0 && all[n-1].Position == position {
			all[n-1].Text += " " + text
		} else {
			all = append(all, Caption{position, text})
		}
	}
	return title, all
}
