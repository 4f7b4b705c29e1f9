package web

import (
	"context"

	"github.com/isrsim/isrsim/internal/app/challenge"
	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// request is what the page asks to see.
type request struct {
	Text string `json:"text"`
	// Variants, if there are any, run in place of the sides that the text has.
	Variants []string `json:"variants"`
	// Edit and Action change the text before it runs.
	Edit   *Edit   `json:"edit"`
	Action *Action `json:"action"`
	// Focus and Story are as in [film.Options].
	Focus string          `json:"focus"`
	Story *kafka.RecordID `json:"story"`
}

func (r request) answer(ctx context.Context) (*Show, error) {
	show, err := r.run(ctx)
	// An action after the line at which the run stops would be written down and never run.
	for err == nil && r.Action != nil && ctx.Err() == nil && r.Action.inTime(show) {
		show, err = r.run(ctx)
	}
	return show, err
}

func (r request) run(ctx context.Context) (show *Show, err error) {
	actedAt := 0
	if r.Action != nil {
		if r.Text, actedAt, err = r.Action.branch(r.Text); err != nil {
			return nil, err
		}
	}
	d, err := readDocument(r.Text)
	if err != nil {
		return nil, err
	}
	if r.Variants != nil {
		d.sides = r.Variants
	} else if r.Action == nil {
		if d, err = r.edit(d); err != nil {
			return nil, err
		}
		r.Text = d.String()
	}
	takes, err := d.takes(film.Options{Focus: r.Focus, Story: r.Story, MaxWork: maxWork})
	if err != nil {
		return nil, err
	}
	if show, err = record(ctx, d.scenario, r.Text, takes...); err != nil {
		return nil, err
	}
	show.Variants, show.ActedAt, show.Challenge = d.sides, actedAt, challenge.Of(d.scenario)
	show.Sides, show.Loads = describe(show, takes), loads(takes[0].scenario, show.Runs[0].Kafka)
	for _, side := range d.sides {
		show.Warnings = append(show.Warnings, overridden(d.scenario, side)...)
	}
	return show, nil
}

func (r request) edit(d document) (document, error) {
	var err error
	if r.Edit != nil {
		d, err = r.Edit.apply(d)
	} else {
		_, err = d.check() // while its lines have the numbers that the editor shows
	}
	if err != nil {
		return d, err
	}
	return d.settled()
}

// A take is one run to record: a scenario as its side has varied it.
type take struct {
	scenario *script.Scenario
	options  film.Options
}

// takes returns a run for each side. Their options have no ReadFile, which is what forbids files.
func (d document) takes(options film.Options) (takes []take, err error) {
	if err := checkSides(d.sides); err != nil {
		return nil, err
	}
	for _, side := range d.sides {
		var s *script.Scenario
		if s, options.Scenario, err = vary(d.scenario, side); err != nil {
			return nil, d.atCompare(err)
		}
		if err := checkSize(s, options.Scenario); err != nil {
			return nil, err
		}
		takes = append(takes, take{s, options})
	}
	return takes, nil
}

// sideOf returns what one side of a text runs, and how, once it is known to be within the page's limits.
func sideOf(text, side string) (*script.Scenario, script.Options, error) {
	d, err := readDocument(text)
	if err != nil {
		return nil, script.Options{}, err
	}
	d.sides = []string{side}
	takes, err := d.takes(film.Options{})
	if err != nil {
		return nil, script.Options{}, err
	}
	return takes[0].scenario, takes[0].options.Scenario, nil
}

// Load is a line that starts a background producer, or stops it.
type Load struct {
	Line   int     `json:"line"`
	Target string  `json:"target"`
	Rate   float64 `json:"rate"`
}

func loads(s *script.Scenario, version string) (all []Load) {
	v, _ := kafka.ParseVersion(version) // it has run
	for _, line := range s.Lines {
		if c, ok := line.Command.(*script.Load); ok && line.Guard.Allows(v) {
			all = append(all, Load{line.Number, c.Target, c.Rate})
		}
	}
	return all
}
