// Package snippets_test runs the lines of Go that the manual quotes and no example has.
package snippets_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func orders(t *testing.T) (*isrsim.Cluster, *isrsim.Partition) {
	c, err := isrsim.New(isrsim.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Close()) })
	topic, err := c.CreateTopic(t.Context(), "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	require.NoError(t, err)
	return c, topic.Partition(0)
}

func TestWritingAndReading(t *testing.T) {
	_, p := orders(t)
	ctx := t.Context()

	_, err := p.Produce(ctx, isrsim.Produce{Records: isrsim.Values("a", "b")}) // one batch, acks=all
	require.NoError(t, err)
	_, err = p.Produce(ctx, isrsim.Produce{Count: 1e6, Batch: 1000}) // sizes only, so next to no memory
	require.NoError(t, err)
	_, err = p.Via(2).Produce(ctx, isrsim.Produce{Acks: ack.Leader}) // as a client with stale metadata would
	require.ErrorIs(t, err, kafka.ErrNotLeaderOrFollower)
	read, err := p.Fetch(ctx, isrsim.Fetch{Offset: 1, MaxWait: time.Second}) // committed records only
	require.NoError(t, err)
	assert.Equal(t, "b", string(read.Records[0].Value))
}

func TestCrashingAtAnExactMoment(t *testing.T) {
	c, p := orders(t)
	c.Listen(func(e event.Event) {
		if e, ok := e.(*event.Appended); ok && e.Leader {
			assert.NoError(t, c.Crash(e.Broker))
		}
	})
	_, err := p.Produce(t.Context(), isrsim.Produce{})
	assert.ErrorIs(t, err, kafka.ErrNetworkException)
}

func TestProducer(t *testing.T) {
	c, _ := orders(t)
	ctx := t.Context()

	producer, err := c.StartProducer(isrsim.Load{
		Topic: "orders", Rate: 100,
		Settings: kafka.Settings{"acks": "all", "retries": "10"},
	})
	require.NoError(t, err)
	require.NoError(t, producer.Send(0, isrsim.Values("a")...)) // real records, besides the load or instead of it
	require.NoError(t, c.Wait(ctx, time.Second))
	require.NoError(t, producer.Stop())
	require.NoError(t, producer.Flush(ctx))
	assert.Equal(t, c.Totals().Sent, c.Totals().Acked)
	assert.InDelta(t, 101, c.Totals().Sent, 1)
}

func TestOwnInvariantAndRecovery(t *testing.T) {
	c, p := orders(t)
	ctx := t.Context()

	require.NoError(t, c.AddInvariant("no-unclean-election", func(e event.Event) error {
		if changed, ok := e.(*event.PartitionChanged); ok && changed.Election.Unclean() {
			return errors.New(e.String())
		}
		return nil
	}))
	require.NoError(t, errors.Join(c.Stop(ctx, 3), c.Stop(ctx, 2), c.Stop(ctx, 1), c.Start(3), c.Wait(ctx, time.Minute), p.ElectUnclean(ctx)))
	require.NoError(t, errors.Join(c.Start(1), c.Start(2)))
	require.NoError(t, c.AwaitRecovery(ctx, 5*time.Minute)) // once the faults have ended

	require.Len(t, c.Report().Violations, 1)
	assert.EqualValues(t, "no-unclean-election", c.Report().Violations[0].Name)
}
