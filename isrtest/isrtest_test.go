package isrtest_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/isrtest"
	"github.com/isrsim/isrsim/outcome"
	"github.com/isrsim/isrsim/scenario"
)

func init() { seeded.Rapid() }

func safe(t *rapid.T) { isrtest.Explore(t, isrtest.Config{Faults: []string{"all"}, SkipKnown: true}) }

func TestSafeConfigPasses(t *testing.T) { rapid.Check(t, safe) }

func FuzzSafeConfig(f *testing.F) { isrtest.Fuzz(f, safe) }

func failure(t *testing.T, property func(*rapid.T)) string {
	t.Helper()
	return seeded.Failure(t, false, func(t testing.TB) { rapid.Check(t, property) })
}

// assertReplays runs the scenario that a failure printed.
func assertReplays(t *testing.T, output string) {
	t.Helper()
	text := regexp.MustCompile(`(?ms)^cluster .*?^expect lost=\d+$`).FindString(output)
	require.NotEmpty(t, text, output)
	s, err := scenario.Parse("printed", strings.NewReader(text))
	require.NoError(t, err)
	report, err := s.Run(t.Context(), scenario.Options{})
	require.NoError(t, err)
	assert.Positive(t, report.Lost)
	assert.LessOrEqual(t, strings.Count(s.String(), "\n"), 15, text)
}

func TestFailurePrintsInvariantStoryAndScenario(t *testing.T) {
	output := failure(t, func(t *rapid.T) { isrtest.Explore(t, isrtest.Config{Acks: ack.Leader}) })
	assert.Contains(t, output, "acked-record-lost: t-0 loses")
	assert.Contains(t, output, "with acks=1")
	assertReplays(t, output)
}

func writesWithAcksOne(config isrtest.Config) func(*rapid.T) {
	return func(t *rapid.T) {
		h := isrtest.New(t, config)
		t.Repeat(h.Actions(map[string]func(*rapid.T){"write": func(t *rapid.T) {
			_, _ = h.Partition.Produce(t.Context(), isrsim.Produce{Records: isrsim.Values("mine"), Acks: ack.Leader})
		}}))
		h.Recover(t)
	}
}

func TestApplicationsWritesAreInTheScenario(t *testing.T) {
	output := failure(t, writesWithAcksOne(isrtest.Config{}))
	assert.Contains(t, output, "produce t-0 values=mine acks=1")
	assertReplays(t, output)
}

func TestToleratedInvariantMayBreak(t *testing.T) {
	rapid.Check(t, writesWithAcksOne(isrtest.Config{Tolerate: []outcome.Invariant{outcome.AckedRecordLost}, SkipKnown: true}))
}

func TestOwnInvariantsAreCheckedBeforeAKnownFlawIsSkipped(t *testing.T) {
	// The steps are those of the flaw last-known-leader.
	meetFlaw := func(t *rapid.T) *isrtest.Harness {
		h := isrtest.New(t, isrtest.Config{Brokers: 3, Partitions: 1, SkipKnown: true})
		_, err := h.Partition.Produce(t.Context(), isrsim.Produce{Records: isrsim.Values("mine")})
		require.NoError(t, err)
		wait := func() error { return h.Cluster.Wait(t.Context(), 20*time.Second) }
		require.NoError(t, errors.Join(h.Cluster.Crash(1), wait(), h.Cluster.Crash(2), wait(), h.Cluster.Crash(3), h.Cluster.WipeDisk(3),
			h.Cluster.Start(2), h.Cluster.Start(3), wait()))
		return h
	}
	output := failure(t, func(t *rapid.T) {
		h := meetFlaw(t)
		h.Invariant("nothing-lost", func() error { return fmt.Errorf("%d lost", h.Cluster.Totals().Lost) })
		h.Check(t)
	})
	assert.Contains(t, output, "nothing-lost: 1 lost")
	assert.Contains(t, output, "known flaw last-known-leader")

	output = failure(t, func(t *rapid.T) {
		h := meetFlaw(t)
		defer func() {
			skipped := recover()
			t.Fatalf("the case ended with: %v", skipped)
		}()
		h.Check(t)
	})
	assert.Contains(t, output, "the case ended with: isrtest: this case meets Kafka's known flaw last-known-leader")
}

func TestOwnInvariantOfEvents(t *testing.T) {
	output := failure(t, func(t *rapid.T) {
		h := isrtest.New(t, isrtest.Config{})
		require.NoError(t, h.Cluster.AddInvariant("never-truncates", func(e event.Event) error {
			if _, ok := e.(*event.Truncated); ok {
				return errors.New(e.String())
			}
			return nil
		}))
		t.Repeat(h.Actions(nil))
	})
	assert.Regexp(t, `never-truncates: broker \d truncates`, output)
	assert.Contains(t, output, "This scenario alone does not break the invariant")
}

func TestShrinkingKeepsToOneInvariant(t *testing.T) {
	first := ""
	property := func(t *rapid.T) {
		h := isrtest.New(t, isrtest.Config{})
		h.Fault(t)
		// The second is broken only by the simplest case, for which shrinking heads.
		n, armed := rapid.IntRange(0, 1000).Draw(t, "n"), first != ""
		h.Invariant("small", func() error { return map[bool]error{true: errors.New("large")}[n >= 100] })
		h.Invariant("not-zero", func() error { return map[bool]error{true: errors.New("zero")}[n == 0 && armed] })
		if n >= 100 {
			first = "small"
		}
		h.Check(t)
	}
	output := seeded.Failure(t, true, func(t testing.TB) { rapid.Check(t, property) })
	assert.Contains(t, output, "small: large")
	assert.NotContains(t, output, "not-zero")
}

func TestActionsAreDrawnEvenlyWhateverTheirNames(t *testing.T) {
	counts, own := map[string]int{}, map[string]func(*rapid.T){}
	for _, name := range []string{"a", "b", "c", "d", "z"} {
		own[name] = func(*rapid.T) { counts[name]++ }
	}
	rapid.Check(t, func(t *rapid.T) { t.Repeat(isrtest.New(t, isrtest.Config{SkipKnown: true}).Actions(own)) })
	assert.InEpsilon(t, counts["a"], counts["z"], 0.3, counts)
}

func TestGeneratedScenariosRun(t *testing.T) {
	config := isrtest.Config{Kafka: "3.9", Recovery: time.Minute}
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.OneOf(isrtest.Clusters(config), isrtest.Schedules(config)).Draw(t, "scenario")
		report, err := s.Run(t.Context(), scenario.Options{})
		require.NoError(t, err)
		assert.Equal(t, strings.Count(s.String(), "\n") > 2, report.Sent > 0)
	})
}

func TestBadConfigFailsClearly(t *testing.T) {
	output := failure(t, func(t *rapid.T) { isrtest.Explore(t, isrtest.Config{Faults: []string{"crush"}}) })
	assert.Contains(t, output, `Config.Faults: unknown fault "crush": did you mean crash?`)
}
