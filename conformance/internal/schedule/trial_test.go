package schedule

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/kafka"
)

// Kafka 1.1's controller passes on an ISR change some seconds after it, and then waits 30 s for a broker that does not answer.
func TestAStepThatRacesTheControllerIsUnfit(t *testing.T) {
	profile, err := kafka.NewProfile("1.1.1", kafka.ZooKeeper, nil)
	require.NoError(t, err)
	for name, c := range map[string]struct {
		lag   string
		steps []string
	}{
		"in its outcome": {"20000", []string{"crash 2", "start 2", "produce t-0 values=b", "pause 3"}},
		"in its time":    {"4000", []string{"cut 1 from=2", "produce u-0 values=b", "cut 1 from=3", "produce u-0 values=c", "cut 3 from=quorum"}},
	} {
		s := newSchedule(1, kafka.ZooKeeper, []Release{{Version: profile.Version(), Short: kafka.Settings{
			"zookeeper.session.timeout.ms": "6000", "replica.lag.time.max.ms": c.lag, "auto.leader.rebalance.enable": "false",
			"replica.fetch.wait.max.ms": "200", "replica.fetch.backoff.ms": "300",
		}}})
		require.NoError(t, s.pace(t.Context(), []string{"cluster metadata=zookeeper", "topic t replicas=1,3,2", "topic u replicas=2,3,1"}))
		for step := range slices.Chunk(c.steps[:len(c.steps)-1], 1) {
			require.NoError(t, s.pace(t.Context(), step), "%s: %s", name, step)
		}
		require.ErrorIs(t, s.pace(t.Context(), c.steps[len(c.steps)-1:]), errUnfit, name)
	}
}
