package film

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func parse(t *testing.T, text string) *script.Scenario {
	t.Helper()
	s, err := script.Parse("", strings.NewReader(text))
	require.NoError(t, err)
	return s
}

func record(t *testing.T, text string, options Options) *Recording {
	t.Helper()
	r, err := Record(t.Context(), parse(t, text), options)
	require.NoError(t, err)
	return r
}

func (r *Recording) ending() (c *Cluster, p *Partition) {
	for _, frame := range r.Frames {
		if frame.Cluster != nil {
			c = frame.Cluster
		}
		if changed, ok := frame.Partitions[r.Partitions[0]]; ok {
			p = changed
		}
	}
	return c, p
}

func (r *Recording) size(t *testing.T) int {
	t.Helper()
	data, err := json.Marshal(r)
	require.NoError(t, err)
	return len(data)
}

func TestRecordingChangesNoRun(t *testing.T) {
	for _, entry := range scenarios.All() {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			plain, err := parse(t, entry.Text).Run(t.Context(), script.Options{})
			require.NoError(t, err)
			if testing.Short() && plain.Events > 20_000 {
				t.Skip("it is long")
			}
			r := record(t, entry.Text, Options{})
			assert.Equal(t, plain.Digest, r.Digest)
			assert.Empty(t, r.Problems)
			assert.Less(t, r.size(t), 2*roomBytes)
			requireMapAgrees(t, r)

			Pace(r)
			for i, frame := range r.Frames[1:] {
				before := r.Frames[i]
				require.True(t, before.Time <= frame.Time && before.Line <= frame.Line && before.Position+before.Hold < frame.Position, "frame %d", i+1)
			}
			_, p := r.ending()
			for _, replica := range p.Replicas {
				if n := len(replica.Runs); replica.LEO > replica.Start {
					require.NotZero(t, n)
					assert.Equal(t, replica.LEO, replica.Runs[n-1].end(), "the cells of broker %v end at its LEO", replica.Broker)
				}
			}
		})
	}
}

func TestEveryHopOfAProduceIsPlayedSlowly(t *testing.T) {
	r := record(t, "cluster brokers=2\ntopic t replicas=1,2\nwait 1s\nproduce t-0 values=a\nwait 10m", Options{})
	openings := Pace(r)
	position := func(at time.Duration) int {
		return r.Frames[slices.IndexFunc(r.Frames, func(f Frame) bool { return f.Time >= at })].Position
	}
	var hops []string
	for _, m := range r.Messages {
		if m.Sent > time.Second {
			hops = append(hops, m.From.String()+">"+m.To.String()+" "+m.Text)
			assert.Greater(t, position(m.Arrives)-position(m.Sent), flightTime*9/10, m.Text)
		}
	}
	assert.ElementsMatch(t, []string{"clients>1 produce", "1>2 record 0", "2>1 fetch at offset 1", "1>clients ack", "1>2 HW is 1"}, hops)
	n := len(openings)
	assert.Less(t, openings[n-1].Position-openings[n-2].Position, 10_000, "ten idle minutes pass in seconds")

	require.Len(t, r.Records["t-0"], 1)
	for _, life := range r.Records["t-0"] {
		assert.Equal(t, "a", life.Value)
		assert.Contains(t, life.Story, "is committed")
		assert.Len(t, life.Moments, 6, "sent, appended, copied, committed, acknowledged, and known to be committed")
	}
}

func TestTwoRunsKeepStep(t *testing.T) {
	const text = "topic t replicas=1,2,3\ncrash 1\nwait until t-0 leader=2\n[<1] produce t-0\n[>=1] wait 1s\nproduce t-0"
	runs := []*Recording{
		record(t, text, Options{Scenario: script.Options{Kafka: "0.10"}}),
		record(t, text, Options{Scenario: script.Options{Kafka: "4.4"}}),
	}
	for _, opening := range Pace(runs...) {
		for side, r := range runs {
			first := r.Frames[slices.IndexFunc(r.Frames, func(f Frame) bool { return f.Line == opening.Line })]
			assert.Equal(t, opening.Position, first.Position)
			assert.Equal(t, opening.Line == 5-side, first.LeftOut, "line %d", opening.Line)
		}
	}
}

func TestWhatIsCutOffStaysInViewUntilItIsBack(t *testing.T) {
	const text = "topic t replicas=1,2\nproduce t-0 count=3\npoweroff 2\n"
	_, p := record(t, text, Options{}).ending()
	require.Len(t, p.Replicas[1].Removed, 1)
	assert.EqualValues(t, 3, p.Replicas[1].Removed[0].Count)
	_, p = record(t, text+"start 2\nwait 1m", Options{}).ending()
	assert.Empty(t, p.Replicas[1].Removed)
	assert.Equal(t, p.Replicas[0].Runs, p.Replicas[1].Runs)
}

func TestALargeRunIsSummarised(t *testing.T) {
	id := kafka.NewRecordID(0, 900)
	const text = "cluster brokers=30\ntopic t partitions=600 replication.factor=3\nload t rate=2000\nwait 2s\nload t rate=0\ncrash 9\nwait 15s"
	r := record(t, text, Options{Focus: "t-500", Story: &id})
	assert.Len(t, r.Partitions, maxPartitions)
	assert.Equal(t, "t-500", r.Partitions[0])
	assert.Contains(t, r.Records["t-500"], id)
	c, _ := r.ending()
	assert.Equal(t, []int{30, 1, 600, 60, 0}, []int{c.BrokerCount, c.Down, c.PartitionCount, c.UnderReplicated, c.Offline})
	assert.Less(t, r.size(t), roomBytes/2)
}

func TestManyLinesFillNoMoreThanTheRoom(t *testing.T) {
	r := record(t, "topic t replicas=1,2,3\n"+strings.Repeat("produce t-0\n", 2000), Options{})
	assert.Less(t, r.size(t), 2*roomBytes)
	_, p := r.ending()
	assert.EqualValues(t, 2000, p.Acked)
}

func TestALimitKeepsWhatRanBeforeIt(t *testing.T) {
	const text = "topic t replicas=1,2,3\nexpect acked=1\nwait 8000h"
	r := record(t, text, Options{MaxWork: 5000})
	require.Len(t, r.Problems, 2)
	assert.Equal(t, 2, r.Problems[0].Line)
	assert.Equal(t, 3, r.Problems[1].Line)
	assert.Contains(t, r.Problems[1].Text, "more than 5000 messages and events")
	assert.Less(t, r.Frames[len(r.Frames)-1].Time, time.Hour)

	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("too slow"))
	_, err := Record(ctx, parse(t, text), Options{})
	assert.EqualError(t, err, "too slow")
}

func TestRefusalsAndOutputAreTold(t *testing.T) {
	r := record(t, "topic t replicas=1,2\nelect t-0 preferred\nshow describe", Options{})
	var told strings.Builder
	for _, frame := range r.Frames {
		told.WriteString(strings.Join(frame.Notes, "\n") + frame.Output)
	}
	assert.Contains(t, told.String(), "ELECTION_NOT_NEEDED")
	assert.Contains(t, told.String(), "Isr: 1,2")
}
