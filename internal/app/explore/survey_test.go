package explore

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

func TestSteeredRunsReplayExactlyAndReachMore(t *testing.T) {
	t.Parallel()
	const runs = 25
	space := newSpace(t, Config{Faults: faults(t, "crash,cut,link")})
	surveyFor := space.surveys(t.Context(), 1)
	require.Nil(t, surveyFor(stages[0].from-1), "a short search pays for no survey")
	first := surveyFor(stages[0].from)

	halted := false
	for run := range 8 {
		source := NewSource(1, run)
		r := play(t, space, space.DrawSetup(source))
		NewGenerator(r, source).steeredBy(first).Play()
		halted = halted || slices.ContainsFunc(r.Script(), func(c script.Command) bool {
			wait, ok := c.(*script.Wait)
			return ok && wait.Duration%time.Millisecond != 0 && wait.Duration%haltGrain == 0
		})
		report, err := parse(t, script.New(r.Script()...).String()).Run(t.Context(), script.Options{})
		require.NoError(t, err)
		assert.Equal(t, r.Cluster().Report().Digest, report.Digest, "run %d", run)
	}
	assert.True(t, halted)

	reached := func(by *survey) int {
		s := &survey{times: map[kind]int{}}
		for run := range runs {
			s.add(t.Context(), space, NewSource(1, run), by)
		}
		return len(s.times)
	}
	assert.Greater(t, reached(first), reached(nil))
}

func TestWorkersAndShardsChangeNoSteeredRun(t *testing.T) {
	t.Parallel()
	s := Search{Space: newSpace(t, Config{Faults: faults(t, "crash")}), Seed: 1, Runs: stages[0].from + 10}
	whole, sum := search(t, s), Result{Skipped: map[string]int{}}
	for s.Workers, s.Shards = 3, 2; s.Shard < s.Shards; s.Shard++ {
		part := search(t, s)
		sum.Runs, sum.Simulated = sum.Runs+part.Runs, sum.Simulated+part.Simulated
		sum.Counts.add(part.Counts)
	}
	assert.Equal(t, whole, sum)
}

func TestAPartitionMustNotWaitForABrokerThatIsDown(t *testing.T) {
	for session, stalls := range map[string]bool{"9000": false, "3600000": true} {
		r := play(t, newSpace(t, Config{}), commands(t, "cluster broker.session.timeout.ms="+session+"\ntopic t replicas=1,2,3\ncrash 1"))
		if r.Recover(true); stalls {
			assert.EqualError(t, r.stall, "t-0 has no leader that runs, although broker 2 does and is in its ISR")
		} else {
			assert.Empty(t, r.Violations())
		}
	}
}
