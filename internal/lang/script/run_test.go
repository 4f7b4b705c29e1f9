package script_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func parse(t testing.TB, text string) *script.Scenario {
	t.Helper()
	s, err := script.Parse("t.isr", strings.NewReader(text))
	require.NoError(t, err)
	return s
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func cases(t testing.TB, group string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", group, "*.isr"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

// eachCase runs a test for each file of a group, on each version that its first line names.
func eachCase(t *testing.T, group string, test func(t *testing.T, s *script.Scenario, version string)) {
	for _, path := range cases(t, group) {
		s := parse(t, readFile(t, path))
		versions, ok := strings.CutPrefix(s.Lines[0].Comment, "# versions:")
		require.True(t, ok, path)
		for version := range strings.FieldsSeq(versions) {
			t.Run(filepath.Base(path)+"/"+version, func(t *testing.T) { test(t, s, version) })
		}
	}
}

func TestCases(t *testing.T) {
	eachCase(t, "*", func(t *testing.T, s *script.Scenario, version string) {
		t.Parallel()
		for seed := range uint64(3) {
			report, err := s.Run(t.Context(), script.Options{Kafka: version, Seed: new(seed + 1)})
			assert.NoError(t, err, "seed %d", seed+1)
			assert.Positive(t, report.Events)
		}
	})
}

// synctest fails a test that leaves a goroutine behind.
func TestCoreCasesLive(t *testing.T) {
	eachCase(t, "core", func(t *testing.T, s *script.Scenario, version string) {
		synctest.Test(t, func(t *testing.T) {
			_, err := s.Run(t.Context(), script.Options{Kafka: version, Live: true, Output: &strings.Builder{}})
			assert.NoError(t, err)
		})
	})
}

const oneTopic = "cluster controller=3\ntopic t replicas=1,2,3\n"

func TestFailedChecksShowExpectedAndActual(t *testing.T) {
	_, err := parse(t, oneTopic+`produce t-0 values="a b",c
expect t-0 leader=2 isr=3,2,1 hw<2 values=a
expect t-0 replicas=3,2,1 leader!=2
expect error=NOT_ENOUGH_REPLICAS violation=logs-diverge offset=0
wait until broker 1 state=down within=5s
expect acked=99`).Run(t.Context(), script.Options{})
	require.ErrorIs(t, err, script.ErrFailed)
	assert.Equal(t, `t.isr:4: expected t-0 leader=2 hw<2 values=a, actual leader=1 hw=2 values="a b",c
t.isr:5: expected t-0 replicas=3,2,1, actual replicas=1,2,3
t.isr:6: expected error=NOT_ENOUGH_REPLICAS violation=logs-diverge offset=0, actual error=NONE violation=none offset=none
t.isr:7: after 5s, expected broker 1 state=down, actual state=running`, err.Error())
}

func TestACheckComparesWithAnySource(t *testing.T) {
	line, err := script.ParseLine("expect t-0 isr=2,1 hw>=5")
	require.NoError(t, err)
	check := line.Command.(*script.Expect).Check
	actual := map[string]script.Value{"isr": {Brokers: []kafka.BrokerID{1, 2}}, "hw": {Number: 5}}
	source := func(key string) (script.Value, error) { return actual[key], nil }
	assert.NoError(t, check.Compare(source))
	actual["hw"] = script.Value{None: true}
	assert.EqualError(t, check.Compare(source), "expected t-0 hw>=5, actual hw=none")
}

func TestLenientCarriesOn(t *testing.T) {
	s := parse(t, oneTopic+"start 1\nwait until lost=1 within=1s\nexpect lost=1\nproduce t-0")
	_, err := s.Run(t.Context(), script.Options{})
	assert.ErrorIs(t, err, isrsim.ErrInvalid)
	assert.ErrorContains(t, err, "t.isr:3: ")
	report, err := s.Run(t.Context(), script.Options{Lenient: true})
	require.NoError(t, err)
	assert.EqualValues(t, 1, report.Acked)
}

func TestNarratingChangesNothing(t *testing.T) {
	s := parse(t, readFile(t, "testdata/core/acks-1-loses.isr"))
	silent, err := s.Run(t.Context(), script.Options{})
	require.NoError(t, err)
	told, err := s.Run(t.Context(), script.Options{Output: &strings.Builder{}})
	require.NoError(t, err)
	assert.Equal(t, silent.Digest, told.Digest)
	other, err := s.Run(t.Context(), script.Options{Seed: new(uint64(0))})
	require.NoError(t, err)
	assert.NotEqual(t, silent.Digest, other.Digest)
}

func TestCancelStopsALongWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := parse(t, oneTopic+"load t-0 rate=1\nwait 8000h").Run(ctx, script.Options{Listener: func(e event.Event) {
		if _, ok := e.(*event.Acked); ok {
			cancel()
		}
	}})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestNarrationOfLongAndWideRunsIsShort(t *testing.T) {
	for text, told := range map[string]string{
		"cluster kafka=3.9 metadata=zookeeper\ntopic t replicas=2,1,3\nlink 2 loss=80%\nwait 6h":     "the ZooKeeper session of broker 2 expires",
		"topic t partitions=200 replication.factor=3\nload t rate=200\nwait 2s\ncrash 1\nwait 20s\n": "elects broker",
	} {
		var out strings.Builder
		_, err := parse(t, text).Run(t.Context(), script.Options{Output: &out})
		require.NoError(t, err)
		assert.Contains(t, out.String(), told)
		assert.Contains(t, out.String(), "more like it")
		assert.Less(t, strings.Count(out.String(), "\n"), 100)
	}
}

func TestSession(t *testing.T) {
	var out strings.Builder
	session := script.NewSession(script.Options{Kafka: "2.8", Output: &out, Quiet: true})
	defer func() { assert.NoError(t, session.Close()) }()
	require.NoError(t, session.Exec(t.Context(), "topic orders replicas=1,2 preallocate=true"))
	assert.Contains(t, out.String(), "warning: preallocate")
	assert.ErrorContains(t, session.Exec(t.Context(), "produce order-0"), "did you mean orders?")
	assert.ErrorContains(t, session.Exec(t.Context(), "cluster"), "already started")
	require.NoError(t, session.Exec(t.Context(), "produce orders-0 count=2 # two"))
	require.NoError(t, session.Exec(t.Context(), "show orders-0@1"))
	assert.Contains(t, out.String(), "00000000000000000000.index")

	saved := session.Scenario()
	assert.Equal(t, "cluster kafka=2.8.2\ntopic orders replicas=1,2 preallocate=true\nproduce orders-0 count=2 acks=all # two\nshow orders-0@1\n", saved.String())
	report, err := saved.Run(t.Context(), script.Options{})
	require.NoError(t, err)
	assert.Equal(t, session.Cluster().Report().Digest, report.Digest)

	for text, want := range map[string][]string{
		"po":                        {"poweroff"},
		"[<3] config ":              {"broker", "topic"},
		"crash ":                    {"1", "2", "3", "controller", "coordinator=", "leader=", "quorum", "rack="},
		"load o":                    {"orders", "orders-0"},
		"produce orders-0 a":        {"acks=", "async"},
		"produce orders-0 acks=a":   {"acks=all"},
		"wait until orders-0 le":    {"leader=", "leo="},
		"expect broker 1 state=p":   {"state=paused"},
		"config topic orders min.i": {"min.insync.replicas="},
	} {
		assert.Equal(t, want, session.Complete(text), text)
	}
}

func BenchmarkFailover(b *testing.B) {
	s := parse(b, readFile(b, "testdata/core/acks-1-loses.isr"))
	for b.Loop() {
		_, err := s.Run(b.Context(), script.Options{})
		require.NoError(b, err)
	}
}
