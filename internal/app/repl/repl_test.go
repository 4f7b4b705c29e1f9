package repl

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

func start(t seeded.T, options script.Options, lines ...string) (*REPL, *strings.Builder) {
	t.Helper()
	var out strings.Builder
	options.Output = &out
	r := New(Config{Scenario: options})
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	for _, line := range lines {
		require.NoError(t, r.Exec(t.Context(), line), line)
	}
	return r, &out
}

// A mark differs once anything has happened to a cluster.
type mark struct {
	time   time.Duration
	events int64
	digest string
}

func (r *REPL) mark() mark {
	if r.tape.session.Cluster() == nil {
		return mark{}
	}
	report := r.tape.session.Cluster().Report()
	return mark{report.Simulated, report.Events, report.Digest}
}

// replayed runs a saved session with no options but its files.
func replayed(ctx context.Context, t require.TestingT, path, text string) mark {
	s, err := script.Parse(path, strings.NewReader(text))
	require.NoError(t, err)
	report, err := s.Run(ctx, script.Options{ReadFile: script.FilesBeside(path)})
	require.NoError(t, err, text)
	return mark{report.Simulated, report.Events, report.Digest}
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestAnySessionReplaysExactly(t *testing.T) {
	lines := []string{
		"topic t replicas=1,2,3", "produce t-0 count=3", "produce t-0 acks=1 async", "load t rate=5", "load t rate=0", "consume t", "consumer crash",
		"crash 1", "start 1", "stop 2", "start 2", "pause 3", "resume 3", "cut 1", "heal", "disk 1 wipe", "elect t-0 preferred", "wait 12s",
		"wait until t-0 leader=2 within=4s", "expect lost=1", "show t-0", "show doctor", "[<1.0] crash 3", "[>1.0] flush 3", "# a note", "nonsense",
		"reassign t-0 replicas=2,3", "undo", "undo 2",
	}
	rapid.Check(t, func(t *rapid.T) {
		var cancel context.CancelFunc
		patience := 0
		r, _ := start(t, script.Options{
			Kafka: rapid.SampledFrom([]string{"0.10.2", "2.8", "4.4"}).Draw(t, "kafka"), Seed: new(rapid.Uint64().Draw(t, "seed")),
			Settings: kafka.Settings{"min.insync.replicas": "2"},
			Listener: func(event.Event) {
				if patience--; patience == 0 {
					cancel()
				}
			},
		}, lines[0])
		for _, line := range rapid.SliceOfN(rapid.SampledFrom(lines), 4, 16).Draw(t, "lines") {
			var ctx context.Context
			ctx, cancel = context.WithCancel(t.Context())
			patience = rapid.SampledFrom([]int{-1, -1, -1, 1, 3}).Draw(t, "events before Ctrl-C")
			_ = r.Exec(ctx, line) // whatever goes wrong, the tape must still replay
			cancel()
		}
		patience = -1
		require.NoError(t, r.Exec(t.Context(), "wait 1s"))
		text, err := r.tape.text("")
		require.NoError(t, err)
		assert.Equal(t, r.mark(), replayed(t.Context(), t, "saved", text), text)
	})
}

func TestUndo(t *testing.T) {
	r, out := start(t, script.Options{}, "topic t replicas=1,2", "produce t-0")
	before := r.mark()
	for _, line := range []string{"crash 1", "wait 1m", "show topics", "undo 2"} {
		out.Reset()
		require.NoError(t, r.Exec(t.Context(), line))
	}
	assert.Equal(t, before, r.mark())
	assert.Regexp(t, `^undone: wait 1m\nundone: crash 1\nthe cluster is as it was at 0\.0\d\ds\n$`, out.String())

	require.NoError(t, r.Exec(t.Context(), "undo all"))
	assert.Equal(t, "isrsim> ", r.Prompt())
	require.ErrorContains(t, r.Exec(t.Context(), "undo"), "nothing to undo")
	require.NoError(t, r.Exec(t.Context(), "cluster brokers=5"))
	assert.Contains(t, out.String(), "runs 5 brokers")
}

func TestAnInterruptedCommandLeavesNoTrace(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, _ := start(t, script.Options{Listener: func(e event.Event) {
		if _, fenced := e.(*event.MembershipChanged); fenced && e.Stamp().Time.Seconds() > 1 {
			cancel()
		}
	}}, "topic t replicas=1,2", "crash 1")
	before := r.mark()
	require.ErrorIs(t, r.Exec(ctx, "wait 24h"), context.Canceled)
	require.NotEqual(t, before, r.mark())
	require.NoError(t, r.Exec(t.Context(), "expect t-0 leader=1"))
	assert.Equal(t, before, r.mark())
}

func TestEveryBuiltInScenarioPlaysAsItRuns(t *testing.T) {
	for _, entry := range scenarios.All() {
		s, err := script.Parse(entry.Name, strings.NewReader(entry.Text))
		require.NoError(t, err)
		r, _ := start(t, script.Options{})
		require.NoError(t, r.Play(t.Context(), s), entry.Name)
		assert.Equal(t, replayed(t.Context(), t, entry.Name, entry.Text), r.mark(), entry.Name)
	}
}

func TestSaveOverwritesOnlyWhenTold(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "my file.isr"
	require.NoError(t, os.WriteFile(name, []byte("precious"), 0o600))
	r, _ := start(t, script.Options{Kafka: "2.8"}, "heal")
	require.ErrorContains(t, r.Exec(t.Context(), `save "my file.isr"`), "exists")
	require.ErrorContains(t, r.Exec(t.Context(), `save my file.isr`), "double quotes")
	require.ErrorContains(t, r.Exec(t.Context(), `save . overwrite`), "not a regular file")
	answer := false
	r.config.Confirm = func(context.Context, string) bool { return answer }
	require.Error(t, r.Exec(t.Context(), `save "my file.isr"`))
	assert.Equal(t, "precious", contents(t, name))

	require.NoError(t, r.Exec(t.Context(), `save "my file.isr" overwrite`))
	assert.Equal(t, "cluster kafka=2.8.2 seed=1\nheal\n", contents(t, name))
	answer = true
	require.NoError(t, r.Exec(t.Context(), "crash 1"))
	require.NoError(t, r.Exec(t.Context(), `save "my file.isr"`))
	assert.Contains(t, contents(t, name), "crash 1")
}

func TestAPlanFileSurvivesUndoAndSave(t *testing.T) {
	t.Chdir(t.TempDir())
	plan := []byte(`{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[2]}]}`)
	require.NoError(t, os.WriteFile("plan.json", plan, 0o600))
	require.NoError(t, os.Mkdir("elsewhere", 0o700))
	r, _ := start(t, script.Options{}, "topic t replicas=1", "reassign plan=plan.json", "wait 5s", "save elsewhere/s.isr")
	saved := filepath.Join("elsewhere", "s.isr")
	assert.Contains(t, contents(t, saved), "plan=../plan.json")
	before := r.mark()
	assert.Equal(t, before, replayed(t.Context(), t, saved, contents(t, saved)))

	require.NoError(t, os.Remove("plan.json"))
	require.NoError(t, r.Exec(t.Context(), "heal"))
	require.NoError(t, r.Exec(t.Context(), "undo"))
	assert.Equal(t, before, r.mark())
	assert.ErrorContains(t, r.Exec(t.Context(), "save other.isr"), "has changed")
}

func TestComplete(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("one.isr", nil, 0o600))
	r, _ := start(t, script.Options{}, "topic orders replicas=1/2")
	for text, want := range map[string]string{
		"he": "heal help", "help un": "undo", "crash ": "1 2 3 controller coordinator= leader= quorum rack=", "produce o": "orders-0 orders-1", "expect orders-0 lea": "leader=",
		"config topic ": "orders", "config topic orders min.i": "min.insync.replicas=", "save o": "one.isr", "save x o": "overwrite",
		"cut 1 from=2,": "from=2,1 from=2,3 from=2,clients from=2,quorum", "produce orders-0 via=": "via=1 via=2 via=3",
		"show orders-0@": "orders-0@1", "cluster rule.leader-epo": "rule.leader-epochs=", "cluster rule.elr=o": "rule.elr=off rule.elr=on",
		"cluster kafka=0.8": "kafka=0.8.2.0 kafka=0.8.2.1 kafka=0.8.2.2",
	} {
		assert.Equal(t, want, strings.Join(r.Complete(text), " "), text)
	}
}

func TestMistakes(t *testing.T) {
	r, _ := start(t, script.Options{})
	for line, want := range map[string]string{
		"udno": "did you mean undo?", "crsh 1": "did you mean crash?", "help crsh": "did you mean crash?", "undo -1": "from 1 up",
		"save x.isr": "nothing to save", "save": "save FILE", `save "x`: "closing quote", "history now": "does not take",
	} {
		assert.ErrorContains(t, r.Exec(t.Context(), line), want, line)
	}
}
