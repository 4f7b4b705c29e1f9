package isrsim_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/outcome"
)

func TestFetchReturnsWhatWasProduced(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		r.produce(isrsim.Produce{})
		result := r.produce(isrsim.Produce{Records: []log.Record{{Value: []byte("a")}, {Key: []byte("k"), Value: []byte("b")}, {}}, Batch: 2})
		result.Latency = 0
		assert.Equal(t, isrsim.ProduceResult{Offset: 1, Sent: 3, Acked: 3, Broker: 1}, result)

		reads := collect[*event.Read](r)
		read, err := r.p.Fetch(t.Context(), isrsim.Fetch{Offset: 2})
		r.must(err)
		assert.Equal(t, []string{"b", ""}, valuesOf(read.Records))
		assert.Equal(t, "k", string(read.Records[0].Key))
		assert.Equal(t, kafka.NewRecordID(0, 2), read.Records[0].ID)
		assert.EqualValues(t, 2, (*reads)[0].Offset, "the start of the batch was not asked for")
		assert.EqualValues(t, 4, read.HW)

		latest, err := r.p.LatestOffset(t.Context())
		r.must(err)
		assert.EqualValues(t, 4, latest)
		_, err = r.p.Fetch(t.Context(), isrsim.Fetch{Offset: 5})
		require.ErrorIs(t, err, kafka.ErrOffsetOutOfRange)
	})
}

func TestFetchWaitsForACommit(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.Link(1, isrsim.Link{To: []kafka.BrokerID{2}, Delay: time.Second}))
	r.produce(isrsim.Produce{Acks: ack.Leader})
	read, err := r.p.Fetch(t.Context(), isrsim.Fetch{})
	r.must(err)
	assert.Empty(t, read.Records)
	read, err = r.p.Fetch(t.Context(), isrsim.Fetch{MaxWait: time.Minute})
	r.must(err)
	assert.Len(t, read.Records, 1)
}

func TestUnansweredProducesKeepTheirOrder(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	for range 20 {
		r.produce(isrsim.Produce{Count: 3, Batch: 1, Acks: ack.None})
		r.produce(isrsim.Produce{Acks: ack.Leader})
	}
	r.produce(isrsim.Produce{Count: 3000, Batch: 1, Acks: ack.None})
	assert.EqualValues(t, 3080, r.produce(isrsim.Produce{}).Offset)
	assert.Equal(t, outcome.Totals{Sent: 3081, Acked: 21}, r.Totals())
}

func TestProduceStopsAtTheFirstFailure(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	result, err := r.p.Via(2).Produce(t.Context(), isrsim.Produce{Count: 6, Batch: 2})
	require.ErrorIs(t, err, kafka.ErrNotLeaderOrFollower)
	require.NotErrorIs(t, err, isrsim.ErrInvalid)
	assert.Equal(t, []int{2, 0}, []int{result.Sent, result.Acked})
	assert.Equal(t, outcome.Totals{Sent: 2, Failed: 2}, r.Totals())
}

func TestProduceWithoutALeaderFailsAtOnce(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.Crash(1), r.Crash(2), r.Crash(3))
	r.untilLeader(kafka.NoBroker)
	before := r.Now()
	_, err := r.p.Produce(t.Context(), isrsim.Produce{})
	require.ErrorIs(t, err, kafka.ErrLeaderNotAvailable)
	_, err = r.p.Fetch(t.Context(), isrsim.Fetch{})
	require.ErrorIs(t, err, kafka.ErrLeaderNotAvailable)
	assert.Equal(t, before, r.Now())
	assert.EqualValues(t, 1, r.Totals().Failed)
	assert.EqualValues(t, -1, r.state().HW)
}

func TestBrokerTimesOutBeforeTheClient(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.Cut(1, 2))
	result, err := r.p.Produce(t.Context(), isrsim.Produce{Timeout: 2 * time.Second})
	require.ErrorIs(t, err, kafka.ErrRequestTimedOut)
	assert.InDelta(t, 2001, result.Latency.Milliseconds(), 1)

	r.must(r.Pause(1))
	result, err = r.p.Produce(t.Context(), isrsim.Produce{Timeout: 2 * time.Second})
	require.ErrorIs(t, err, kafka.ErrRequestTimedOut)
	assert.Equal(t, 3*time.Second, result.Latency)

	r.must(r.Resume(1), r.Heal())
	r.wait(time.Second)
	assert.EqualValues(t, 2, r.produce(isrsim.Produce{}).Offset, "both failed records are in the log")
}

func TestAsyncProducesWaitSideBySide(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.Cut(1, 2))
	records := isrsim.Values("a", "b")
	first, err := r.p.ProduceAsync(isrsim.Produce{Records: records, Batch: 1})
	r.must(err)
	records[0].Value[0], records[1].Value[0] = 'x', 'y'
	r.wait(time.Second)
	_, err = r.p.ProduceAsync(isrsim.Produce{Records: isrsim.Values("c")})
	r.must(err)
	r.wait(time.Second)
	assert.Equal(t, 2, r.replica(1).WaitingProduces)
	assert.False(t, first.Done())

	r.must(r.Heal())
	for range 2 {
		result, err := first.Wait(t.Context())
		r.must(err)
		assert.Equal(t, 2, result.Acked)
	}
	assert.Equal(t, []string{"a", "c", "b"}, r.values(1))
}

func TestCancelledProduceSendsNoMore(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.Listen(func(e event.Event) {
		if _, ok := e.(*event.Appended); ok {
			cancel()
		}
	})
	_, err := r.p.Produce(ctx, isrsim.Produce{Count: 100, Batch: 1})
	require.ErrorIs(t, err, context.Canceled)
	r.wait(time.Second)
	assert.Equal(t, outcome.Totals{Sent: 1, Acked: 1}, r.Totals())
}

func TestReplicaTellsWhatItsBrokerBelieves(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.produce(isrsim.Produce{Count: 2})
	r.must(r.Cut(1))
	r.untilLeader(2)
	_, err := r.p.Via(1).Produce(t.Context(), isrsim.Produce{Acks: ack.Leader})
	r.must(err)

	deposed := r.replica(1)
	assert.EqualValues(t, 1, deposed.Believes.Leader)
	assert.Equal(t, []int64{3, 2, 2}, []int64{deposed.LEO, deposed.HW, deposed.Followers[0].LEO})
	assert.Equal(t, []log.EpochStart{{Epoch: 0, Offset: 0}, {Epoch: 1, Offset: 2}}, r.replica(2).Epochs)

	r.must(r.Crash(1))
	assert.Nil(t, r.replica(1).Believes)
	assert.EqualValues(t, 3, r.replica(1).LEO)
	story, ok := r.p.Story(kafka.NewRecordID(0, 2))
	require.True(t, ok)
	assert.EqualValues(t, 1, story.Ack.Broker)
}

func TestStateIsTheCallersToChange(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.state().ISR[0], r.replica(1).Believes.Replicas[0] = 9, 9
	assert.Equal(t, []kafka.BrokerID{1, 2, 3}, r.state().ISR)
	assert.Equal(t, []kafka.BrokerID{1, 2, 3}, r.replica(1).Believes.Replicas)
}

func TestElectPreferred(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		require.ErrorIs(t, r.p.ElectPreferred(t.Context()), kafka.ErrElectionNotNeeded)
		r.must(r.Stop(t.Context(), 1))
		require.ErrorIs(t, r.p.ElectPreferred(t.Context()), kafka.ErrPreferredLeaderNotAvailable)
		r.must(r.Start(1))
		r.until(func() bool { return len(r.state().ISR) == 3 })
		r.wait(time.Second)
		r.must(r.p.ElectPreferred(t.Context()))
		assert.EqualValues(t, 1, r.produce(isrsim.Produce{}).Broker)
	})
}

func TestElectUnclean(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.Cut(1, 2, 3))
	r.produce(isrsim.Produce{Timeout: time.Minute})
	r.must(r.Crash(1))
	r.untilLeader(kafka.NoBroker)
	assert.Zero(t, r.Totals().Lost)
	r.must(r.p.ElectUnclean(t.Context()))
	assert.EqualValues(t, 1, r.Totals().Lost)
}
