package scenario_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/scenario"
)

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.isr", strings.NewReader(text))
	require.NoError(t, err)
	return s
}

func TestOptionsReachTheRun(t *testing.T) {
	s := parse(t, "cluster kafka=2.8\ntopic t replicas=1\nproduce t-0\nexpect error=NOT_ENOUGH_REPLICAS\nshow topics")
	var output strings.Builder
	heard := 0
	report, err := s.Run(t.Context(), scenario.Options{
		Kafka: "2.0", Seed: new(uint64(7)), Settings: kafka.Settings{"min.insync.replicas": "2"},
		Output: &output, Quiet: true, Listener: func(event.Event) { heard++ },
	})
	require.NoError(t, err)
	assert.Equal(t, "2.0.1", report.Kafka)
	assert.EqualValues(t, 7, report.Seed)
	assert.Positive(t, heard)
	assert.Contains(t, output.String(), "t-0")
	assert.NotContains(t, output.String(), "produce")
}

func TestCommandsReadOnlyTheGivenFiles(t *testing.T) {
	files := fstest.MapFS{"plans/a.json": {Data: []byte(`{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[2]}]}`)}}
	moveBy := func(name string) *scenario.Scenario {
		return parse(t, "topic t replicas=1\nreassign plan="+name+"\nwait until t-0 replicas=2")
	}
	_, err := moveBy("./plans/a.json").Run(t.Context(), scenario.Options{Files: files})
	require.NoError(t, err)
	for name, want := range map[string]string{"plans": "not a regular file", "b.json": "does not exist", "../a.json": "outside"} {
		_, err = moveBy(name).Check(scenario.Options{Files: files})
		assert.ErrorContains(t, err, want)
	}
	_, err = moveBy("plans/a.json").Check(scenario.Options{})
	assert.ErrorContains(t, err, "files are not allowed")
}

func TestEveryErrorHasItsPlace(t *testing.T) {
	lines := func(err error) (lines []int) {
		placed, _ := errors.AsType[scenario.Errors](err)
		for _, e := range placed {
			lines = append(lines, e.Line)
		}
		return lines
	}
	warnings, err := parse(t, "cluster num.io.threads=4\ncrash 7\ncrash 8").Check(scenario.Options{})
	assert.Equal(t, []int{2, 3}, lines(err))
	assert.ErrorContains(t, err, "test.isr:3: there is no broker 8")
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "test.isr:1: warning")

	s := parse(t, "expect lost=1\nexpect lost=0\nexpect lost=2")
	_, err = s.Run(t.Context(), scenario.Options{})
	assert.Equal(t, []int{1, 3}, lines(err))
	assert.ErrorIs(t, err, scenario.ErrFailed)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = s.Run(ctx, scenario.Options{})
	assert.ErrorIs(t, err, context.Canceled)

	_, err = new(scenario.Scenario).Run(t.Context(), scenario.Options{})
	assert.ErrorContains(t, err, "no command")
}

func TestASessionKeepsWhatRan(t *testing.T) {
	session := scenario.NewSession(scenario.Options{})
	assert.Nil(t, session.Cluster())
	require.NoError(t, session.Run(t.Context(), parse(t, "cluster brokers=2 # small")))
	require.Error(t, session.Exec(t.Context(), "crash 3"))
	require.NoError(t, session.Exec(t.Context(), "CRASH  2"))
	assert.Equal(t, "cluster brokers=2 # small\ncrash 2\n", session.Scenario().String())
	assert.NoError(t, session.Close())
}
