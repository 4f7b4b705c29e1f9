package isrsim_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func threeReplicas(t *testing.T) (*isrsim.Cluster, *isrsim.Partition) {
	t.Helper()
	c, err := isrsim.New(isrsim.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	topic, err := c.CreateTopic(t.Context(), "t", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	require.NoError(t, err)
	return c, topic.Partition(0)
}

func TestOwnInvariantIsReportedOnce(t *testing.T) {
	c, _ := threeReplicas(t)
	require.ErrorIs(t, c.AddInvariant("", nil), isrsim.ErrInvalid)
	require.NoError(t, c.AddInvariant("isr-whole", func(e event.Event) error {
		if changed, ok := e.(*event.PartitionChanged); ok && len(changed.New.ISR) < 3 {
			return errors.New("the ISR is " + kafka.FormatBrokers(changed.New.ISR))
		}
		return nil
	}))
	for _, id := range []kafka.BrokerID{3, 2} {
		require.NoError(t, c.Crash(id))
		require.NoError(t, c.Wait(t.Context(), time.Minute))
	}
	violations := c.Report().Violations
	require.Len(t, violations, 1)
	assert.Regexp(t, `^[\d.]+s isr-whole: the ISR is 1,2$`, violations[0].String())
}

func TestAwaitRecovery(t *testing.T) {
	c, p := threeReplicas(t)
	ctx := t.Context()
	_, err := c.StartProducer(isrsim.Load{Topic: "t", Rate: 10})
	require.NoError(t, err)

	require.NoError(t, c.Cut(3, 1))
	require.NoError(t, c.Wait(ctx, time.Second))
	err = c.AwaitRecovery(ctx, 5*time.Second)
	require.ErrorIs(t, err, isrsim.ErrTimeout)
	assert.ErrorContains(t, err, "t-0 is led by broker 1, and the log of broker 3 ends at")
	assert.ErrorContains(t, c.AwaitRecovery(ctx, time.Minute), "broker 3 is out of the ISR")

	require.NoError(t, c.Heal())
	require.NoError(t, c.AwaitRecovery(ctx, 0), "a producer that goes on writing is no obstacle")
	state, err := p.State()
	require.NoError(t, err)
	assert.Len(t, state.ISR, 3)

	require.NoError(t, c.Crash(1))
	assert.ErrorContains(t, c.AwaitRecovery(ctx, time.Second), "t-0 has no leader that is running")
	require.NoError(t, c.AwaitRecovery(ctx, 0), "a broker that is down is excused")
	require.NoError(t, errors.Join(c.Crash(2), c.Crash(3)))
	require.NoError(t, c.AwaitRecovery(ctx, 0), "and so is a partition that nobody could lead")
}

func TestAPartitionThatTheControllerHasNotStartedHasNotRecovered(t *testing.T) {
	r := newRig(t, isrsim.Config{Kafka: "2.8"})
	r.must(r.Pause(3))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.Listen(func(event.Event) {
		if len(r.Topics()) == 2 {
			cancel()
		}
	})
	_, err := r.CreateTopic(ctx, "u", isrsim.Topic{})
	require.ErrorIs(t, err, context.Canceled)
	assert.ErrorContains(t, r.AwaitRecovery(t.Context(), time.Millisecond), "the controller has not started u-0")
}

func TestAwaitRecoveryOutlastsTheSessionOfARestartedBroker(t *testing.T) {
	for _, id := range []kafka.BrokerID{1, 2} { // the leader, and a follower
		c, p := threeReplicas(t)
		ctx := t.Context()
		require.NoError(t, errors.Join(c.Crash(id), c.Start(id), c.Wait(ctx, time.Second)))
		assert.ErrorContains(t, c.AwaitRecovery(ctx, time.Second), fmt.Sprintf("broker %v has not opened its port", id))
		require.NoError(t, c.AwaitRecovery(ctx, 0))
		_, err := p.Produce(ctx, isrsim.Produce{Timeout: time.Second})
		assert.NoError(t, err)
	}
}
