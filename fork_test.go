package isrsim_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/kafka"
)

func (r rig) fork() rig {
	r.t.Helper()
	c, err := r.Fork(r.t.Context())
	r.must(err)
	r.t.Cleanup(func() { r.must(c.Close()) })
	return rig{c, r.t, c.Topic("t"), c.Topic("t").Partition(0)}
}

// Every method takes part: called plainly, from a listener, or with a context that ends while it waits.
func TestAForkHasTheSamePastAndGivenTheSameCallsTheSameFuture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		version, metadata := anyRelease(t)
		r := newRig(t, anyDisks(t, isrsim.Config{Kafka: version, Metadata: metadata, Seed: rapid.Uint64().Draw(t, "seed")}))
		names := rapid.SampledFrom(slices.Sorted(maps.Keys(everyCall(r))))
		draw := func() func(rig) {
			name, id := names.Draw(t, "call"), kafka.BrokerID(rapid.IntRange(1, 3).Draw(t, "broker"))
			how := rapid.SampledFrom([]string{"plainly", "plainly", "from a listener", "cut short"}).Draw(t, "how")
			return func(r rig) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				do, stop := everyCall(r)[name], func() {}
				defer func() { stop() }()
				switch how {
				case "from a listener":
					stop = r.Listen(func(event.Event) { stop(); _ = do(ctx, id) })
					_, _ = r.p.Produce(ctx, isrsim.Produce{})
					return
				case "cut short":
					stop = r.Listen(func(event.Event) { cancel() })
				}
				_ = do(ctx, id) // what it refuses is part of the past too
			}
		}
		for range rapid.IntRange(0, 12).Draw(t, "before") {
			draw()(r)
		}
		fork := r.fork()
		require.Equal(t, r.Report(), fork.Report())
		for range 4 {
			do := draw()
			do(r)
			do(fork)
		}
		require.Equal(t, r.Report(), fork.Report())
		require.Equal(t, r.Report(), fork.fork().Report())
	})
}

func TestAForkGoesItsOwnWay(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	records := isrsim.Values("a", "b")
	r.produce(isrsim.Produce{Records: records})
	records[0].Value[0] = 'x' // the journal has its own copy
	r.load(10, nil)
	_, err := r.StartConsumer(isrsim.Consume{Topic: "t", Group: "app", Settings: kafka.Settings{"client.id": "mine"}})
	r.must(err)
	r.wait(time.Second)
	before, heard := r.Report(), collect[event.Event](r)

	fork := r.fork()
	assert.Equal(t, r.Warnings(), fork.Warnings())
	assert.Equal(t, []string{"a", "b"}, fork.values(1)[:2])
	fork.must(fork.Producers()[0].Stop(), fork.Consumers()[0].Crash(), fork.Crash(1))
	fork.untilLeader(2)

	assert.Equal(t, before, r.Report())
	assert.Empty(t, *heard)
	r.wait(time.Minute)
	assert.EqualValues(t, 1, r.state().Leader)
	assert.True(t, r.Consumers()[0].State().Running)
	assert.Greater(t, r.Totals().Acked, fork.Totals().Acked+500)
}

func TestAForkOfAnAbandonedProduceSendsNoMore(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	defer r.Listen(func(event.Event) { cancel() })()
	_, err := r.p.Produce(ctx, isrsim.Produce{Count: 100, Batch: 1})
	require.ErrorIs(t, err, context.Canceled)
	fork := r.fork()
	fork.wait(time.Second)
	assert.EqualValues(t, 1, fork.Totals().Acked)
}

func TestAListenerCanForkInMidCall(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	var fork rig
	r.Listen(func(e event.Event) {
		if _, ok := e.(*event.Appended); ok && fork.Cluster == nil {
			fork = r.fork()
		}
	})
	r.produce(isrsim.Produce{})
	assert.Zero(t, fork.Totals().Acked)
	fork.wait(time.Second)
	assert.EqualValues(t, 1, fork.Totals().Acked)
}

func TestAForkKeepsABrokenInvariant(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.AddInvariant("never", func(event.Event) error { return assert.AnError }))
	r.produce(isrsim.Produce{})
	require.Len(t, r.Report().Violations, 1)
	assert.Equal(t, r.Report(), r.fork().Report())
}

func TestWhatCannotBeForkedSaysWhy(t *testing.T) {
	refusal := func(r rig) error {
		_, err := r.Fork(t.Context())
		assert.ErrorIs(t, err, isrsim.ErrInvalid)
		return err
	}
	assert.ErrorContains(t, refusal(newRig(t, isrsim.Config{Paced: true})), "paced or live")
	live, err := isrsim.Start(t.Context(), isrsim.Config{})
	require.NoError(t, err)
	assert.ErrorContains(t, refusal(rigOn(t, live)), "paced or live")

	long := newRig(t, isrsim.Config{})
	for range limit.JournalCalls - 1 { // the topic was one
		long.must(long.Heal())
	}
	long.fork()
	long.must(long.Heal())
	assert.ErrorContains(t, refusal(long), "limit of 100000 calls")

	large := newRig(t, isrsim.Config{})
	_, err = large.p.Produce(t.Context(), isrsim.Produce{Records: isrsim.Values(string(make([]byte, limit.JournalBytes+1)))})
	require.ErrorIs(t, err, kafka.ErrMessageTooLarge)
	assert.ErrorContains(t, refusal(large), "64 MiB")

	large.must(large.Close())
	_, err = large.Fork(t.Context())
	assert.ErrorIs(t, err, isrsim.ErrClosed)
}
