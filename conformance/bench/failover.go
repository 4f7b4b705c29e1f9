package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/scenario"
)

// The recording in which a leader is cut off and crashes, and a follower takes over.
const failoverRelease, failoverName = "4.4.0-kraft", "acks-1-loses"

// failoverRecording looks for the recordings from the working directory upwards.
func failoverRecording() (*recorded.Recording, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		var all []*recorded.Recording
		all, err = recorded.LoadAll(filepath.Join(dir, "internal", "dev", "recorded", "testdata"))
		if i := slices.IndexFunc(all, func(r *recorded.Recording) bool { return r.Release() == failoverRelease && r.Name == failoverName }); i >= 0 {
			return all[i], nil
		}
	}
	return nil, errors.Join(err, fmt.Errorf("there is no recording of %s on %s: run inside the repository", failoverName, failoverRelease))
}

// failoverOnModel times all of the scenario: parsing it, starting the cluster and checking what it expects.
func failoverOnModel(ctx context.Context, scale Scale) (Sample, error) {
	r, err := failoverRecording()
	if err != nil {
		return Sample{}, err
	}
	var text strings.Builder
	for _, step := range r.Steps {
		text.WriteString(step.Line + "\n")
	}
	runs := scale.of(100)
	return timed(runs, func() error {
		return repeat(runs, func() error {
			s, err := scenario.Parse(r.Name, strings.NewReader(text.String()))
			if err == nil {
				_, err = s.Run(ctx, scenario.Options{})
			}
			return err
		})
	})
}

// failoverOnKafka is the time in the recording. It leaves out the cluster's start
// and the expects, during which the recorder reads every broker's files.
func failoverOnKafka(context.Context, Scale) (Sample, error) {
	r, err := failoverRecording()
	if err != nil {
		return Sample{}, err
	}
	sample := Sample{Units: 1}
	for _, step := range r.Steps[1:] {
		if !strings.HasPrefix(step.Line, "expect ") {
			sample.Time[Wall] += time.Duration(step.Millis) * time.Millisecond
		}
	}
	return sample, nil
}
