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
	recordings, err := recorded.Load("testdata/4.4.0-kraft/" + name + ".json")
	require.NoError(t, err)
	require.Len(t, recordings, 1, name)
	return recordings[0]
}

// Several seeds show that agreement does not hang on one run's jitter. The test of the results page has seed 1, and the races.
func TestModelDoesWhatKafkaDid(t *testing.T) {
	for _, r := range load(t) {
		t.Run(r.Release()+"/"+r.Name, func(t *testing.T) {
			t.Parallel()
			for seed := uint64(2); seed <= 3 && !r.Races(); seed++ {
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

func TestARecordingIsSavedAsItsChanges(t *testing.T) {
	r, dir := named(t, "disk-failure"), t.TempDir()
	r.Steps = append(r.Steps, r.Steps[len(r.Steps)-1], recorded.Step{Line: "expect lost=0", Facts: map[string]string{"run": "all else is gone"}})
	require.NoError(t, r.Save(dir))
	again, err := recorded.LoadAll(dir)
	require.NoError(t, err)
	assert.Equal(t, []*recorded.Recording{r}, again)
	text, err := os.ReadFile(dir + "/4.4.0-kraft/disk-failure.json")
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(text), `"facts"`))
}

func TestResultsPageIsCurrent(t *testing.T) {
	t.Parallel()
	want, err := recorded.Page(t.Context(), load(t), false)
	require.NoError(t, err)
	assert.Empty(t, regexp.MustCompile(".*"+regexp.QuoteMeta(recorded.Unexplained)).FindAllString(want, -1))
	got, err := os.ReadFile("../../../docs/evidence/conformance-results.md")
	require.NoError(t, err)
	census := regexp.MustCompile(`(?m)(agrees|differs) \| \d+ \| \d+ \|$`)
	assert.Equal(t, census.ReplaceAllString(want, "$1"), census.ReplaceAllString(string(got), "$1"), "run go generate ./internal/dev/recorded")
}
