package web

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
)

const (
	// maxAdvisedEvents is the longest run for which the page asks for replays, whose budget grows with the run.
	maxAdvisedEvents = 500_000
	maxAdvisedLosses = 100
	// A replay file holds the runs of its first few remedies, while they have this many frames in all.
	maxBeside, maxBesideFrames = 4, 20_000
)

// Advice is what would have prevented a run's damage, as isrsim run tells it.
type Advice struct {
	// Report is how the run ends, with the advice under each story.
	Report string `json:"report"`
	// Losses are the first of the report's, to which [film.Life.Loss] refers.
	Losses []LossAdvice `json:"losses"`
	// Beside has, in a replay, the run beside that of a remedy, by the remedy's changes.
	Beside map[string]*Show `json:"beside,omitempty"`
}

// LossAdvice is what would have prevented one loss.
type LossAdvice struct {
	// Finding says what the replays came to.
	Finding  string   `json:"finding"`
	Remedies []Remedy `json:"remedies"`
}

// Remedy is a change with which the scenario was replayed, and did not have the loss.
type Remedy struct {
	Changes []string `json:"changes"`
	Text    string   `json:"text"`
}

// adviceRequest asks about one side of a text.
type adviceRequest struct {
	Text    string `json:"text"`
	Variant string `json:"variant"`
}

func (r adviceRequest) answer(ctx context.Context) (*Advice, error) {
	s, options, err := sideOf(r.Text, r.Variant)
	if err != nil {
		return nil, err
	}
	return advise(ctx, s, options, maxAdvisedEvents)
}

// advise runs a scenario and then replays it. It refuses a run of more than most events, unless that is 0.
func advise(ctx context.Context, s *script.Scenario, options script.Options, most int) (*Advice, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	first, heard := options, 0
	first.Output, first.Trace = nil, nil
	first.Listener = func(event.Event) {
		if heard++; heard == most {
			stop(fmt.Errorf("the page replays a run of up to %d events. Save it, and isrsim run names what would have prevented the damage", most))
		}
	}
	session := script.NewSession(first)
	defer session.Close() //nolint:errcheck // it is always nil
	// A run that stops at a line has its damage all the same.
	if err := session.Run(ctx, s); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if session.Cluster() == nil {
		return nil, err
	}
	report := session.Cluster().Report()
	divergences := narrate.Divergences(session.Cluster(), report)
	counsel, err := s.Counsel(ctx, options, report, divergences)
	if err != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	advice := &Advice{Report: counsel.Closing(report, divergences).Text(nil), Losses: []LossAdvice{}}
	for _, found := range counsel.Losses[:min(len(counsel.Losses), maxAdvisedLosses)] {
		loss := LossAdvice{Remedies: []Remedy{}}
		// The lines that are not indented are the heading, and what was left untried.
		lines := slices.DeleteFunc(strings.Split(found.String(), "\n"), func(line string) bool { return strings.HasPrefix(line, " ") })
		slices.Reverse(lines)
		loss.Finding = strings.Join(lines, " ")
		for _, remedy := range found.Remedies {
			loss.Remedies = append(loss.Remedies, Remedy{remedy.Changes, remedy.String()})
		}
		advice.Losses = append(advice.Losses, loss)
	}
	return advice, nil
}

// recordBeside adds the runs that a file, which has no engine, needs to show remedies beside the run of show.
func (a *Advice) recordBeside(ctx context.Context, s *script.Scenario, options script.Options, show *Show) error {
	a.Beside = map[string]*Show{}
	frames, focus := 0, ""
	if len(show.Runs) > 0 && len(show.Runs[0].Partitions) > 0 {
		focus = show.Runs[0].Partitions[0]
	}
	for _, loss := range a.Losses {
		for _, remedy := range loss.Remedies {
			changes := strings.Join(remedy.Changes, " ")
			if a.Beside[changes] != nil || len(a.Beside) == maxBeside || frames > maxBesideFrames {
				continue
			}
			// The overrides go to the cluster's line, where a change can replace them.
			with, _ := keyed(remedy.Changes) // they are spelled as it reads them
			changed, err := variant{kafka: options.Kafka, brokers: options.Settings, with: with}.apply(s)
			if err != nil {
				return err
			}
			lenient := script.Options{Seed: options.Seed, ReadFile: options.ReadFile, Lenient: true}
			both, err := record(ctx, s, show.Text, take{s, film.Options{Scenario: options, Focus: focus}}, take{changed, film.Options{Scenario: lenient, Focus: focus}})
			if err != nil {
				return err
			}
			both.Title, both.Variants = show.Title, []string{"", "with " + changes}
			both.Sides = []Side{{Label: asWritten, Settings: []string{}}, {Label: changes, Settings: remedy.Changes}}
			a.Beside[changes] = both
			frames += len(both.Runs[0].Frames) + len(both.Runs[1].Frames)
		}
	}
	return nil
}
