// Package web is the teaching page: its server, its lessons and its self-contained replay.
//
// Runs repeat and take milliseconds, so the server keeps nothing. The page sends a
// scenario and gets back a [Show], which it only draws and plays. To act at some
// moment it asks for the scenario to be run again with one more line there.
package web

import (
	"context"
	"slices"

	"github.com/isrsim/isrsim/internal/app/challenge"
	"github.com/isrsim/isrsim/internal/app/web/film"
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
	// Advice is only in a replay, since a page with an engine asks for it when it is wanted.
	Advice *Advice `json:"advice,omitempty"`
	// Challenge is the one that the text is an answer to, if any.
	Challenge *challenge.Challenge `json:"challenge,omitempty"`
}

// record runs a scenario once for each take. The error is the scenario's mistakes.
func record(ctx context.Context, s *script.Scenario, text string, takes ...take) (*Show, error) {
	show := &Show{Text: text, Variants: make([]string, len(takes)), Warnings: []film.Problem{}}
	for side, take := range takes {
		if len(takes) > 1 {
			var err error
			if take.scenario, err = withSideChecks(take.scenario, side); err != nil {
				return nil, err
			}
		}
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
	caption(show, s)
	return show, nil
}
