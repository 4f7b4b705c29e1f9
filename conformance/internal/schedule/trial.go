package schedule

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
)

const (
	// trials is how many runs of the model must agree on a step, on each release.
	trials = 16
	// busyDawdle is the most time that a trial lets pass before a command. Such delays add up, and would seldom try
	// the pace of a quiet host, so every fourth trial has quietDawdle.
	busyDawdle, quietDawdle = 5 * time.Second, 300 * time.Millisecond
	// rest is longer than any chain of the timeouts that a schedule sets.
	rest = 70 * time.Second
)

// outcome is what a trial came to.
type outcome struct {
	// atEnd is the state after the last line, and later that after a rest.
	atEnd, later recorded.State
	laps         []recorded.Lap
}

// repeats returns [errUnfit] unless every trial on every release ends in its settled state, and stays in it.
// Each must also keep to the times of a replay, as real Kafka will have to.
func (s *schedule) repeats(ctx context.Context, lines []string, settled []recorded.State) error {
	replayed := make([][]recorded.Lap, len(s.releases))
	for trial := range uint64(trials) {
		for i, r := range s.releases {
			got, err := s.try(ctx, r, lines, trial)
			if err != nil {
				return err
			}
			if trial == 0 {
				replayed[i] = got.laps
			}
			inTime := slices.EqualFunc(replayed[i], got.laps, func(a, b recorded.Lap) bool { return a.Admits(b.Took) })
			if want := settled[i].Facts(); !inTime || !maps.Equal(got.atEnd.Facts(), want) || !maps.Equal(got.later.Facts(), want) {
				return errUnfit
			}
		}
	}
	return nil
}

// options gives the model the short timeouts that the schedule does not set, as the runner does.
func (s *schedule) options(r Release) script.Options {
	settings := maps.Clone(r.Short)
	maps.Copy(settings, s.settings)
	return script.Options{Kafka: r.Version.String(), Settings: settings}
}

// try runs lines on the model. Trial 0 is the model as it is replayed.
func (s *schedule) try(ctx context.Context, r Release, lines []string, number uint64) (got outcome, err error) {
	var clock recorded.Stopwatch
	options, dawdle := s.options(r), busyDawdle
	if options.Listener = clock.Observe; number%4 == 1 {
		dawdle = quietDawdle
	}
	trial := recorded.NewTrial(number+1, options, dawdle)
	defer trial.Close() //nolint:errcheck // a simulated cluster holds nothing
	exec := trial.Exec
	if number == 0 {
		exec = trial.Session.Exec
	}
	var history recorded.History
	var began time.Duration
	for i, text := range lines {
		line, err := script.ParseLine(text)
		if err != nil {
			return got, err
		}
		if !line.Guard.Allows(r.Version) {
			continue
		}
		history.Note(line.Command)
		if err := exec(ctx, text); err != nil && s.lines == nil || ctx.Err() != nil {
			return got, errors.Join(err, ctx.Err())
		} else if err != nil {
			return got, errUnfit
		}
		lap, err := clock.Note(trial.Cluster(), line.Command)
		if err != nil {
			return got, err
		}
		if i < len(s.lines) || s.lines == nil {
			began = trial.Cluster().Now()
		} else if lap != nil {
			got.laps = append(got.laps, *lap)
		}
	}
	if number == 0 && trial.Cluster().Now()-began > longestStep {
		return got, errUnfit
	}
	if got.atEnd, err = recorded.Observe(trial.Cluster(), history); err != nil {
		return got, err
	}
	if err = trial.Cluster().Wait(ctx, rest); err != nil {
		return got, err
	}
	got.later, err = recorded.Observe(trial.Cluster(), history)
	return got, err
}
