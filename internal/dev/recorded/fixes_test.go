package recorded_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/recorded"
)

func TestRealKafkaHadTheBugUntilItsFix(t *testing.T) {
	damage := map[string][2]string{
		"kip-101-loss":       {"lost=1", "none"},
		"kip-101-divergence": {"lost=1,diverged=1", "lost=1"},
		"kip-279":            {"lost=1,diverged=1", "lost=1"},
		"kafka-7128":         {"lost=1", "none"},
		"kip-320":            {"diverged=1", "none"},
	}
	require.Len(t, recorded.Fixes, len(damage))
	for _, fix := range recorded.Fixes {
		t.Run(fix.Scenario, func(t *testing.T) {
			before, after := onZooKeeper(t, fix.Before, fix.Scenario), onZooKeeper(t, fix.After, fix.Scenario)
			assert.Equal(t, damage[fix.Scenario], [2]string{before.Damage(), after.Damage()})
			assert.Equal(t, deeds(before), deeds(after), "both releases must be given the same faults")

			// A release has other changes too. In the model, taking out that fix alone brings the damage back.
			after.Steps[0].Line += " rule." + fix.Ref + "=off"
			result, err := after.Replay(t.Context(), 1)
			require.NoError(t, err)
			assert.Contains(t, strings.Join(result.Differences, "\n"), `model: "`+before.Steps[len(before.Steps)-1].Facts["run"])
		})
	}
}

func onZooKeeper(t *testing.T, version, name string) *recorded.Recording {
	recordings, err := recorded.Load("testdata/" + version + "-zookeeper/" + name + ".json")
	require.NoError(t, err)
	require.Len(t, recordings, 1, "%s on %s", name, version)
	return recordings[0]
}

// deeds returns a recording's commands, without its checks and its version.
func deeds(r *recorded.Recording) (lines []string) {
	for _, step := range r.Steps {
		lines = append(lines, strings.Replace(step.Line, "kafka="+r.Kafka, "", 1))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "expect ") })
}
