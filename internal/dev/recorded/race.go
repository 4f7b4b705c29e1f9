package recorded

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/lang/script"
)

const (
	// censusRuns is over how many runs of the model the outcomes of a race are counted.
	censusRuns = 100
	// searchRuns is how many may be tried for Kafka's. A race that is known to differ gets only those of the census.
	searchRuns = 1000
)

// raceDawdle is what a busy host may add to a wait.
const raceDawdle = 150 * time.Millisecond

// Generated reports whether realkafka generate drew the scenario.
func (r *Recording) Generated() bool { return strings.HasPrefix(r.Name, "generated-") }

// Races reports whether the scenario was drawn so that its outcome depends on timing.
func (r *Recording) Races() bool { return r.Generated() && strings.Contains(r.Name, "-race-") }

// replayRace returns the first run that does all that Kafka did or, if there is none, the one that differs least.
func (r *Recording) replayRace(ctx context.Context, runs int) (nearest Result, err error) {
	var took time.Duration
	for run := 1; run <= runs && (run == 1 || len(nearest.Differences) > 0); run++ {
		p := &replay{}
		trial := NewTrial(uint64(run), p.options(), raceDawdle)
		p.session, p.exec = trial.Session, trial.Exec
		if err := p.play(ctx, r.Steps); err != nil {
			return p.Result, fmt.Errorf("run %d: %w", run, err)
		}
		if took += p.Took; run == 1 || len(p.Differences) < len(nearest.Differences) {
			nearest, nearest.Run = p.Result, run
		}
	}
	nearest.Took = took
	return nearest, nil
}

// Outcomes runs the lines of a race as a replay would, and returns for each run its outcome's number, counted from 0.
// An outcome is the answer to every write, and the whole cluster at every expect. It gives up at an outcome past the limit.
func Outcomes(ctx context.Context, lines []string, options script.Options, limit int) (ofRun []int, distinct int, err error) {
	numbers := map[string]int{}
	for run := 1; run <= censusRuns && len(numbers) <= limit; run++ {
		trial := NewTrial(uint64(run), options, raceDawdle)
		text, err := outcomeOf(ctx, trial, lines)
		if err = errors.Join(err, trial.Close()); err != nil {
			return nil, 0, err
		}
		if _, seen := numbers[text]; !seen {
			numbers[text] = len(numbers)
		}
		ofRun = append(ofRun, numbers[text])
	}
	return ofRun, len(numbers), nil
}

func outcomeOf(ctx context.Context, trial *Trial, lines []string) (string, error) {
	var text strings.Builder
	for _, line := range lines {
		err := trial.Exec(ctx, line)
		var part any
		switch {
		case err != nil:
		case strings.HasPrefix(line, "produce "):
			part, err = trial.Actual(script.Subject{}, "error")
		case strings.HasPrefix(line, "expect "):
			var state State
			state, err = Observe(trial.Cluster(), History{})
			part = state.Facts()
		}
		if err != nil {
			return "", err
		}
		fmt.Fprintln(&text, part)
	}
	return text.String(), nil
}
