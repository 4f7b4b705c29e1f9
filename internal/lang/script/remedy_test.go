package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// remedies returns, for each loss, the effect of each remedy.
func remedies(t *testing.T, text, version string) (found []map[string]script.Effect) {
	t.Helper()
	s, options := parse(t, text), script.Options{Kafka: version}
	before := s.String()
	report, err := s.Run(t.Context(), options)
	require.NoError(t, err)
	advice, err := s.Remedies(t.Context(), options, report)
	require.NoError(t, err)
	assert.Equal(t, before, s.String(), "replays edit copies")
	for _, a := range advice {
		effects := map[string]script.Effect{}
		for _, remedy := range a.Remedies {
			effects[strings.Join(remedy.Changes, " ")] = remedy.Effect
		}
		found = append(found, effects)
	}
	return found
}

func TestRemedies(t *testing.T) {
	type found = []map[string]script.Effect
	for name, c := range map[string]struct {
		text, version string
		want          found
	}{
		"the one fix": {readFile(t, "testdata/faults/kip-101.isr"), "0.10.2", found{{"rule.leader-epochs=on": script.Kept}}},
		"a setting or a rule": {
			readFile(t, "testdata/faults/last-replica-standing.isr"), "3.9",
			found{{"flush.messages=1": script.Kept, "rule.elr=on": script.Kept}},
		},
		"each loss its own": {
			readFile(t, "testdata/faults/disk-failure.isr"), "4.4",
			found{{"replication.factor=3": script.Kept}, {"acks=all": script.Refused}},
		},
		"only a pair": {
			oneTopic + "crash 2\ncrash 3\nwait until t-0 isr=1\nwait 1s\nproduce t-0 acks=1\ndisk 1 fail\nwait 20s", "4.4",
			found{{"acks=all min.insync.replicas=2": script.Refused}},
		},
		"nothing helps": {oneTopic + "produce t-0\ndisk 1 fail\ndisk 2 fail\ndisk 3 fail\nwait 20s", "4.4", found{{}}},
		"no loss":       {oneTopic + "produce t-0", "4.4", nil},
	} {
		assert.Equal(t, c.want, remedies(t, c.text, c.version), name)
	}
}

func TestReplaysOfALongRunAreLeftOut(t *testing.T) {
	s := parse(t, readFile(t, "testdata/core/acks-1-loses.isr"))
	report, err := s.Run(t.Context(), script.Options{})
	require.NoError(t, err)
	report.Events = 1e9
	advice, err := s.Remedies(t.Context(), script.Options{}, report)
	require.NoError(t, err)
	assert.Zero(t, advice[0].Tried)
	assert.Contains(t, advice[0].String(), "too long")
}
