package recorded_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/recorded"
)

func load(t *testing.T) []*recorded.Recording {
	recordings, err := recorded.LoadAll("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, recordings)
	return recordings
}

func named(t *testing.T, name string) *recorded.Recording {
	recordings := load(t)
	at := slices.IndexFunc(recordings, func(r *recorded.Recording) bool { return r.Release()+"/"+r.Name == "4.4.0-kraft/"+name })
	require.GreaterOrEqual(t, at, 0, name)
	return recordings[at]
}

// Several seeds show that agreement does not hang on one run's jitter.
func TestModelDoesWhatKafkaDid(t *testing.T) {
	for _, r := range load(t) {
		t.Run(r.Release()+"/"+r.Name, func(t *testing.T) {
			t.Parallel()
			for seed := uint64(1); seed <= 3; seed++ {
				result, err := r.Replay(t.Context(), seed)
				require.NoError(t, err)
				if r.KnownDifference() != "" {
					assert.False(t, result.Agrees(), "it agrees now: remove it from the known differences")
					return
				}
				require.True(t, result.Agrees(), "seed %d:\n%s", seed, strings.Join(append(result.Skipped, result.Differences...), "\n"))
				assert.Positive(t, result.Facts)
			}
		})
	}
}

func TestARefusalDiffersOnlyByItsStackTrace(t *testing.T) {
	r := named(t, "reassign-unknown-broker")
	at := slices.IndexFunc(r.Steps, func(s recorded.Step) bool { return len(s.Output) > 1 })
	require.GreaterOrEqual(t, at, 0)
	output := r.Steps[at].Output
	assert.Regexp(t, `^[\w.]+Exception: .*(\n\tat .*)+\n$`, strings.Join(output[1:], "\n"))
	r.Steps[at].Output = output[:1]
	result, err := r.Replay(t.Context(), 1)
	require.NoError(t, err)
	assert.True(t, result.Agrees(), result.Differences)
}

func TestAWrongModelIsCaught(t *testing.T) {
	for _, c := range []struct{ name, wrong string }{
		{"min-isr", "rule.elr=off"},
		{"lag-idle", "rule.KAFKA-7152=off"},
		{"lag-stuck", "replica.lag.time.max.ms=9000"}, // only its times differ
		{"acks-1-loses", "broker.session.timeout.ms=9000"},
		{"describe", "rule.describe-asks-brokers=off"},
	} {
		r := named(t, c.name)
		key, _, _ := strings.Cut(c.wrong, "=")
		r.Steps[0].Line = regexp.MustCompile(" "+key+`=\S+`).ReplaceAllString(r.Steps[0].Line, "") + " " + c.wrong
		result, err := r.Replay(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, "differs", result.Verdict(), c.wrong)
	}
}

func TestEveryPartOfAStepIsCompared(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*recorded.Step)
		want   string
	}{
		"a record":     {func(s *recorded.Step) { s.Facts["t-0@2"] = strings.Replace(s.Facts["t-0@2"], ":e", ":x", 1) }, "differs"},
		"a log more":   {func(s *recorded.Step) { s.Facts["t-0@4"] = s.Facts["t-0@2"] }, "differs"},
		"a log fewer":  {func(s *recorded.Step) { delete(s.Facts, "t-0@2") }, "differs"},
		"an answer":    {func(s *recorded.Step) { s.Error = "REQUEST_TIMED_OUT" }, "differs"},
		"a failure":    {func(s *recorded.Step) { s.Failed = "expected something else" }, "differs"},
		"a skip":       {func(s *recorded.Step) { s.Skipped = "it cannot be read" }, "skipped"},
		"its duration": {func(s *recorded.Step) { s.Millis *= 2 }, "agrees"},
	} {
		r := named(t, "acks-1-loses")
		c.change(&r.Steps[len(r.Steps)-1])
		result, err := r.Replay(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, c.want, result.Verdict(), name)
	}
}

func TestDefaultsAreKafkas(t *testing.T) {
	all, err := recorded.LoadDefaults("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, all)
	for _, defaults := range all {
		result, err := defaults.Compare()
		require.NoError(t, err)
		assert.Empty(t, result.Differences, defaults.Kafka)
		assert.Greater(t, result.Facts, 4*len(result.Skipped), "Kafka reports no default for %v", result.Skipped)

		defaults.Values["broker"]["replica.lag.time.max.ms"], defaults.Values["broker"]["replica.new.ms"] = new("1"), nil
		result, err = defaults.Compare()
		require.NoError(t, err)
		assert.Len(t, result.Differences, 2)
	}
}

func TestResultsPageIsCurrent(t *testing.T) {
	want, err := recorded.Page(t.Context(), load(t))
	require.NoError(t, err)
	got, err := os.ReadFile("../../../docs/evidence/conformance-results.md")
	require.NoError(t, err)
	modelTime := regexp.MustCompile(`[\d.]+ ms \|`)
	assert.Equal(t, modelTime.ReplaceAllString(want, ""), modelTime.ReplaceAllString(string(got), ""), "run go generate ./internal/dev/recorded")
}
