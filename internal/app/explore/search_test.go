package explore

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func newSpace(t testing.TB, config Config) *Space {
	t.Helper()
	space, err := NewSpace(config)
	require.NoError(t, err)
	return space
}

func faults(t testing.TB, list string) []Fault {
	t.Helper()
	faults, err := ParseFaults(list)
	require.NoError(t, err)
	return faults
}

func parse(t testing.TB, text string) *script.Scenario {
	t.Helper()
	s, err := script.Parse("test", strings.NewReader(text))
	require.NoError(t, err)
	return s
}

func search(t *testing.T, s Search) Result {
	t.Helper()
	result, err := s.Do(t.Context())
	require.NoError(t, err)
	return result
}

// replay runs a finding from its text, strictly, as isrsim run does.
func replay(t *testing.T, f *Finding, options script.Options) isrsim.Report {
	t.Helper()
	report, err := parse(t, f.Scenario().String()).Run(t.Context(), options)
	require.NoError(t, err, f)
	return report
}

func TestFindsLossWhereKafkaLosesData(t *testing.T) {
	for name, config := range map[string]Config{
		"0.8.2":              {Kafka: "0.8.2"},
		"0.10.2":             {Kafka: "0.10.2"},
		"3.9 with poweroff":  {Kafka: "3.9", Faults: faults(t, "default,poweroff")},
		"acks=1":             {Acks: ack.Leader},
		"unclean setting":    {Settings: kafka.Settings{"unclean.leader.election.enable": "true"}},
		"unclean operator":   {Allow: []Excess{Unclean}},
		"overlapping losses": {Faults: faults(t, "poweroff"), Allow: []Excess{Overlap}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := search(t, Search{Space: newSpace(t, config), Seed: 9, Runs: 5000, SkipKnown: true}).Finding
			require.NotNil(t, f)
			assert.LessOrEqual(t, f.Commands(), 15, f)
			report := replay(t, f, script.Options{})
			assert.Positive(t, report.Lost+report.Diverged)
			assert.Regexp(t, `\nexpect (lost|diverged)=[1-9]\d*\n$`, f.Scenario().String())
		})
	}
}

func TestRediscoversWhatEachFixFixed(t *testing.T) {
	// The seeds only keep the test short.
	for fix, c := range map[string]struct {
		seed   uint64
		config Config
	}{
		"kip-279":    {3, Config{Kafka: "1.1"}},
		"kafka-7128": {3, Config{Kafka: "2.0.0"}},
		"kip-320":    {2, Config{Kafka: "2.0.1"}},
		"kip-903":    {3, Config{Kafka: "3.4", Faults: faults(t, "default,wipe")}},
	} {
		t.Run(fix, func(t *testing.T) {
			t.Parallel()
			space := newSpace(t, c.config)
			switches, err := space.Fixes([]string{fix})
			require.NoError(t, err)
			result, err := Search{Space: space, Seed: c.seed, Runs: 20_000, FixedBy: switches}.tally(t.Context())
			require.NoError(t, err)
			require.NotNil(t, result.Finding)

			report := replay(t, result.Finding, script.Options{})
			assert.Positive(t, report.Lost+report.Diverged)
			report = replay(t, result.Finding, script.Options{Settings: switches, Lenient: true})
			assert.Zero(t, report.Lost+report.Diverged)
		})
	}
}

func TestNewestKafkaHasOnlyItsKnownFlaws(t *testing.T) {
	t.Parallel()
	const runs = 600
	result := search(t, Search{Space: newSpace(t, Config{Faults: faults(t, "all")}), Seed: 1, Runs: runs, Workers: 2, SkipKnown: true})
	require.Nil(t, result.Finding, "%v", result.Finding)
	assert.Equal(t, runs, result.Runs)
	assert.Zero(t, result.Abandoned)

	skipped := 0
	for _, n := range result.Skipped {
		skipped += n
	}
	assert.Less(t, skipped, runs/30, "the known flaws are rare, so this many would hide something else")
	for situation, n := range result.Counts {
		assert.Positive(t, n, Situation(situation))
	}
	assert.GreaterOrEqual(t, result.Counts[Elections], int64(5*runs))
	assert.GreaterOrEqual(t, result.Counts[Shrinks], int64(3*runs))
}

func TestWorkersChangeNothing(t *testing.T) {
	for _, config := range []Config{{Kafka: "3.9", Faults: faults(t, "all")}, {Faults: faults(t, "crash,cut")}} {
		s := Search{Space: newSpace(t, config), Seed: 3, Runs: 60}
		one := search(t, s)
		s.Workers = 7
		assert.Equal(t, one, search(t, s))
	}
}

func TestShardsShareTheRuns(t *testing.T) {
	s := Search{Space: newSpace(t, Config{Faults: faults(t, "crash,cut")}), Runs: 20}
	whole := search(t, s)
	sum := Result{Skipped: map[string]int{}}
	for s.Shard, s.Shards = 0, 3; s.Shard < s.Shards; s.Shard++ {
		part := search(t, s)
		sum.Runs, sum.Simulated = sum.Runs+part.Runs, sum.Simulated+part.Simulated
		sum.Counts.add(part.Counts)
	}
	assert.Equal(t, whole, sum)
}

func TestInterruptedSearchReturnsWhatItHas(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := Search{Space: newSpace(t, Config{}), Workers: 2, SkipKnown: true, Progress: func(r Result) {
		if r.Runs == 5 {
			cancel()
		}
	}}.Do(ctx)
	require.ErrorIs(t, err, context.Canceled)
	assert.GreaterOrEqual(t, result.Runs, 5)
	assert.Positive(t, result.Counts[Acknowledged])
}

func TestStallIsFoundAndReplays(t *testing.T) {
	// A restarted broker cannot register until its session has expired, which here is after the time to recover.
	config := Config{Faults: faults(t, "crash"), Recovery: 2 * time.Second}
	f := search(t, Search{Space: newSpace(t, config), Runs: 100}).Finding
	require.NotNil(t, f)
	assert.Equal(t, NoRecovery, f.Name)
	assert.Regexp(t, "^2s after the faults ended, .*t-0", f.Violations[0].Text)
	assert.LessOrEqual(t, f.Commands(), 8, f)
	replay(t, f, script.Options{})
}

func TestBaseScenarioBeginsEveryRun(t *testing.T) {
	base := parse(t, `cluster kafka=2.8 ids=10,20,30
		topic orders replicas=10,20
		[<1.0] crash 10
		produce orders-0 count=2
		expect acked=2`)
	space := newSpace(t, Config{Base: base, Acks: ack.Leader, Settings: kafka.Settings{"min.insync.replicas": "2"}})
	f := search(t, Search{Space: space, Runs: 500}).Finding
	require.NotNil(t, f)
	assert.Equal(t, outcome.AckedRecordLost, f.Name)
	assert.Regexp(t, `\ncluster kafka=2.8 ids=10,20,30.*\ntopic orders replicas=10,20 min.insync.replicas=2\nproduce orders-0 count=2 `, f.Scenario().String())
	replay(t, f, script.Options{})
}

func BenchmarkRun(b *testing.B) {
	s := Search{Space: newSpace(b, Config{Faults: faults(b, "all")})}
	s.surveyFor = s.Space.surveys(b.Context(), s.Seed)
	var result Result
	for b.Loop() {
		result.add(s.play(b.Context(), result.Runs))
	}
	runs := float64(result.Runs)
	b.ReportMetric(runs/b.Elapsed().Seconds(), "runs/s")
	b.ReportMetric(float64(result.Counts[Elections])/runs, "elections/run")
	b.ReportMetric(float64(result.Counts[Shrinks])/runs, "shrinks/run")
}
