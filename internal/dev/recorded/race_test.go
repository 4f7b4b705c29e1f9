package recorded

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// The leader is paused for about a session, so it may or may not be replaced.
var raceLines = []string{
	"cluster brokers=2 broker.session.timeout.ms=4000 broker.heartbeat.interval.ms=500",
	"topic t replicas=1,2", "pause 1", "wait 3.9s", "resume 1", "wait 5s", "expect lost=0",
}

func factsOfRun(t *testing.T, run int) map[string]string {
	trial := NewTrial(uint64(run), script.Options{}, raceDawdle)
	for _, line := range raceLines {
		require.NoError(t, trial.Exec(t.Context(), line))
	}
	state, err := Observe(trial.Cluster(), History{})
	require.NoError(t, err)
	require.NoError(t, trial.Close())
	return state.Facts()
}

func TestARaceMustMatchOneWholeRun(t *testing.T) {
	t.Parallel()
	one := factsOfRun(t, 1)
	other, run := one, 1
	for ; maps.Equal(one, other); run++ {
		require.Less(t, run, censusRuns, "the lines do not race")
		other = factsOfRun(t, run+1)
	}
	replay := func(first, second map[string]string) Result {
		r := Recording{Name: "generated-race-1"}
		for _, line := range raceLines {
			r.Steps = append(r.Steps, Step{Line: line})
		}
		r.Steps[len(r.Steps)-1].Facts = first
		r.Steps = append(r.Steps, Step{Line: "expect lost=0", Facts: second})
		result, err := r.replayRace(t.Context(), censusRuns)
		require.NoError(t, err)
		return result
	}
	assert.True(t, replay(one, one).Agrees())
	late := replay(other, other)
	assert.True(t, late.Agrees())
	assert.Equal(t, run, late.Run)
	assert.Equal(t, "differs", replay(one, other).Verdict(), "each check has an outcome of the model, but no run has both")
}

func TestNamesAreListedAsRanges(t *testing.T) {
	assert.Equal(t, []string{"a-1", "a-2", "b", "g-08 to 10", "g-12", "g-race-99 to 101"},
		ranges([]string{"g-race-100", "g-10", "b", "a-2", "g-08", "g-race-101", "g-12", "g-09", "a-1", "g-race-99"}))
}
