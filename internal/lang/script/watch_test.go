package script

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/engine"
)

// auditor compares every costly key with its inputs.
type auditor struct {
	t    *testing.T
	s    *Session
	seen map[Subject]map[string]reading
}

type reading struct {
	inputs inputs
	value  Value
}

func (a *auditor) subjects() []Subject {
	all := []Subject{{}}
	for _, topic := range a.s.cluster.Topics() {
		p := topic.Partitions[0]
		all = append(all, Subject{Kind: OfPartition, Partition: p.Partition}, Subject{Kind: OfReplica, Partition: p.Partition, Broker: p.Replicas[len(p.Replicas)-1]})
	}
	return all
}

func (a *auditor) look(subjects []Subject) {
	c := (*engine.Cluster)(a.s.cluster)
	for _, subject := range subjects {
		if a.seen[subject] == nil {
			a.seen[subject] = map[string]reading{}
		}
		for _, key := range keyNames(subject.Kind) {
			flow := flowOf(subject.Kind, key)
			if flow == nil {
				continue
			}
			now := reading{inputs: inputs{c.Changes(), flow(c, subject)}}
			now.value, _ = a.s.Actual(subject, key)
			if last, ok := a.seen[subject][key]; ok && last.inputs == now.inputs && !reflect.DeepEqual(last.value, now.value) {
				a.t.Fatalf("at %v, %v %s went from %v to %v with the same inputs", a.s.cluster.Now(), subject, key, last.value, now.value)
			}
			a.seen[subject][key] = now
		}
	}
}

// This is why a wait ends at the same moment as if it asked after every event.
func TestAKeyChangesOnlyWithItsInputs(t *testing.T) {
	texts := map[string]string{}
	for _, entry := range scenarios.All() {
		texts[entry.Name] = entry.Text
	}
	for _, name := range []string{"admin", "consumers", "load"} {
		text, err := os.ReadFile(filepath.Join("testdata", "verbs", name+".isr"))
		require.NoError(t, err)
		texts[name+".isr"] = string(text)
	}
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			scenario, err := Parse(name, strings.NewReader(text))
			require.NoError(t, err)
			a := &auditor{t: t, s: NewSession(Options{}), seen: map[Subject]map[string]reading{}}
			defer func() { assert.NoError(t, a.s.Close()) }()
			for _, line := range a.s.scope().walk(scenario) {
				if line.Command != nil && !a.run(t.Context(), line.Command) {
					return
				}
			}
		})
	}
}

// run looks after each of the first events of a wait, and after any other command.
func (a *auditor) run(ctx context.Context, command Command) bool {
	done, within := func() bool { return false }, time.Duration(0)
	switch c := command.(type) {
	case *Wait:
		within = c.Duration
	case *WaitUntil:
		within, done = time.Hour, func() bool { return c.Check.Subject.Kind == OfDoctor || c.Check.Holds(a.s.source(c.Check.Subject)) }
	}
	if within > 0 {
		looks, subjects, end := 0, a.subjects(), a.s.cluster.Now()+within
		err := a.s.cluster.WaitUntil(ctx, within, func() bool {
			a.look(subjects)
			looks++
			return looks == 50 || done()
		})
		require.True(a.t, err == nil || errors.Is(err, isrsim.ErrTimeout), err)
		if _, ok := command.(*Wait); ok {
			command = &Wait{end - a.s.cluster.Now()}
		}
	}
	require.NoError(a.t, command.run(ctx, a.s))
	a.look(a.subjects())
	a.checkSums()
	return a.s.cluster.Totals().Sent < 2000
}

// checkSums holds the keys that are kept cheap to the full report and the full description of a group.
func (a *auditor) checkSums() {
	want := map[Subject]map[string]int64{{}: {}}
	for _, c := range a.s.cluster.Report().Consumers {
		group := Subject{Kind: OfConsumer, Group: c.Group}
		if want[group] == nil {
			want[group] = map[string]int64{"members": int64(len((*engine.Cluster)(a.s.cluster).Group(c.Group).Members))}
		}
		for key, n := range map[string]int64{"read": c.Read, "processed": c.Processed, "skipped": c.Skipped, "repeated": c.Repeated, "read-lost": c.Lost} {
			want[group][key] += n
			want[Subject{}][key] += n
		}
	}
	for subject, keys := range want {
		for key, n := range keys {
			got, err := a.s.Actual(subject, key)
			require.NoError(a.t, err)
			require.Equal(a.t, n, got.Number, "%v %s", subject, key)
		}
	}
}

func TestTheDoctorIsAskedAtChangesAndNowAndThen(t *testing.T) {
	const moving = "topic t replicas=1,2\nproduce t-0 count=60000 size=1000 batch=500\nreassign t-0 replicas=1,3 throttle=1MB\n"
	waitFor := func(setup, cause string, exactly bool) (ended time.Duration, asked int) {
		s := NewSession(Options{})
		defer func() { assert.NoError(t, s.Close()) }()
		for line := range strings.Lines(moving + setup) {
			require.NoError(t, s.Exec(t.Context(), strings.TrimSpace(line)))
		}
		check := Check{Subject{Kind: OfDoctor}, []Condition{{Key: "cause", Want: Value{Texts: []string{cause}}}}}
		w := s.watch(check)
		actual := w.actual
		w.actual = func(key string) (Value, error) { asked++; return actual(key) }
		if exactly {
			require.NoError(t, s.cluster.WaitUntil(t.Context(), time.Hour, func() bool { return check.Holds(w.actual) }))
		} else {
			require.NoError(t, w.wait(t.Context(), time.Hour))
		}
		return s.cluster.Now(), asked
	}

	exact, always := waitFor("load t-0 rate=2", "leftover-throttle", true)
	ended, asked := waitFor("load t-0 rate=2", "leftover-throttle", false)
	assert.Equal(t, exact, ended, "the end of a move is a change")
	assert.Less(t, asked, always/5)

	const flood = "wait 20s\nload t-0 rate=1500 size=1000 batch=100"
	exact, _ = waitFor(flood, "throttle-too-low", true)
	ended, _ = waitFor(flood, "throttle-too-low", false)
	assert.Greater(t, exact, 21*time.Second)
	assert.InDelta(t, exact+time.Second/2, ended, float64(time.Second/2), "only the rate of writes shows this")
}

func TestASessionThatForgetsRunsTheSame(t *testing.T) {
	var reports [2]isrsim.Report
	for i := range reports {
		s := NewSession(Options{})
		require.NoError(t, s.Exec(t.Context(), "topic t replicas=1,2,3"))
		if i == 1 {
			s.Forget()
		}
		for _, line := range []string{"produce t-0 count=3", "crash 1", "wait until t-0 leader=2", "expect acked=3"} {
			require.NoError(t, s.Exec(t.Context(), line))
		}
		if reports[i] = s.Cluster().Report(); i == 1 {
			_, err := s.Cluster().Fork(t.Context())
			require.ErrorContains(t, err, "keep no journal")
		}
		require.NoError(t, s.Close())
	}
	require.NotEmpty(t, reports[0].Digest)
	reports[0].Digest = ""
	require.Equal(t, reports[0], reports[1])
}
