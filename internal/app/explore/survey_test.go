package explore

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

func TestSteeredRunsReplayExactly(t *testing.T) {
	t.Parallel()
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
}

func TestARunStopsAsOftenAtARareKindAsAtACommonOne(t *testing.T) {
	rare, common := kind{step: "reject"}, kind{step: "append"}
	s := &survey{runs: 10, times: map[kind]int{rare: 40, common: 4000}}
	// Each is to get two of the four stops: half of a run's 4 rare occasions, and one in 200 of its 400 common ones.
	assert.Equal(t, 500, s.odds(rare, 4))
	assert.Equal(t, 5, s.odds(common, 4))
	assert.Equal(t, 1000, s.odds(kind{step: "truncate"}, 4))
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
