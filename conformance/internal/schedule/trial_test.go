package schedule

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/kafka"
)

// Kafka 1.1's controller waits up to 30 s for a broker that it cannot reach, and only then deals with that broker's session.
// The outcome is always the same, but the time depends on how much of that wait the commands before have used up.
func TestAStepWhoseTimeDependsOnThePaceIsUnfit(t *testing.T) {
	profile, err := kafka.NewProfile("1.1.1", kafka.ZooKeeper, nil)
	require.NoError(t, err)
	s := newSchedule(1, kafka.ZooKeeper, []Release{{Version: profile.Version(), Short: kafka.Settings{
		"zookeeper.session.timeout.ms": "6000", "replica.lag.time.max.ms": "4000", "auto.leader.rebalance.enable": "false",
		"replica.fetch.wait.max.ms": "200", "replica.fetch.backoff.ms": "300",
	}}})
	require.NoError(t, s.pace(t.Context(), []string{"cluster metadata=zookeeper", "topic t replicas=1,3,2", "topic u replicas=2,3,1"}))
	for _, step := range []string{"cut 1 from=2", "cut 1 from=3", "wait 15s"} {
		require.NoError(t, s.pace(t.Context(), []string{step}), step)
	}
	require.ErrorIs(t, s.pace(t.Context(), []string{"cut 3 from=quorum"}), errUnfit)
}
