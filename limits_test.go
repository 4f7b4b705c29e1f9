package isrsim_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/isrsim/isrsim/internal/engine"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

func TestCallsPastALimitAreRefusedWithoutEffect(t *testing.T) {
	r := newRig(t, isrsim.Config{Kafka: "2.8", Brokers: 5, Settings: kafka.Settings{"num.partitions": "2000000000"}})
	ctx := t.Context()
	wide, err := r.CreateTopic(ctx, "wide", isrsim.Topic{Partitions: 1, ReplicationFactor: 5})
	require.NoError(t, err)
	create := func(topic isrsim.Topic) error { return errOf(r.CreateTopic(ctx, "u", topic)) }
	produce := func(p isrsim.Produce) error { return errOf(r.p.Produce(ctx, p)) }
	load := func(rate float64, batch int) error {
		return errOf(r.StartProducer(isrsim.Load{Topic: "t", Rate: rate, Batch: batch, Size: 1}))
	}
	many := make([]kafka.BrokerID, 1001)
	for i := range many {
		many[i] = kafka.BrokerID(i + 10)
	}
	tooWide := []kafka.Move{{Partition: r.p.ID(), Replicas: many}}
	tooMany := slices.Repeat([]kafka.Move{{Partition: r.p.ID(), Replicas: many[1:]}}, 3001)
	const century = 100 * 365 * 24 * time.Hour

	before := r.Report()
	for _, c := range []struct {
		want string
		err  error
	}{
		{"from 1 to 1000, not 1000000000", errOf(isrsim.New(isrsim.Config{Brokers: 1e9}))},
		{"latency must be from 0 to 1s", errOf(isrsim.New(isrsim.Config{Latency: century}))},
		{"to 1000000, not 2000000000", create(isrsim.Topic{})},
		{"1000002 partitions, and the limit is 1000000", create(isrsim.Topic{Partitions: 1e6})},
		{"3500008 replicas, and the limit is 3000000", create(isrsim.Topic{Partitions: 700_000, ReplicationFactor: 5})},
		{"4000003 replicas, and the limit is 3000000", wide.Grow(ctx, 800_000)},
		{"the limit is 1000 brokers", errOf(r.Reassign(ctx, isrsim.Reassignment{Moves: tooWide}))},
		{"and the limit is 3000000", r.ZooKeeper().Create(ctx, "/admin/reassign_partitions", isrsim.FormatPlan(tooMany))},
		{"3001008 replicas, and the limit is 3000000", errOf(r.AlterReassignments(ctx, tooMany))},
		{"count must be from 1 to 2000000000", produce(isrsim.Produce{Count: math.MaxInt})},
		{"requests, and the limit is 10000000", produce(isrsim.Produce{Count: 1e9, Batch: 1})},
		{"over the limit of 1 GiB", produce(isrsim.Produce{Count: 2000, Size: 1e6})},
		{"timeout must be from 0 to 596h", produce(isrsim.Produce{Timeout: century})},
		{"the limit of 1000000 records a second", load(2e6, 1)},
		{"the limit of 1000000000 records a second", load(1e12, 1e7)},
		{"from 0.001", load(1e-300, 1)},
		{"over the limit of 1 GiB", load(1, math.MaxInt)},
		{"the limit of 8784h", r.Wait(ctx, century)},
		{"the limit of 8784h", r.WaitUntil(ctx, century, func() bool { return false })},
		{"the limit of 8784h", r.AwaitRecovery(ctx, century)},
		{"delay must be from 0 to 596h", r.Link(1, isrsim.Link{Delay: century})},
	} {
		require.ErrorIs(t, c.err, isrsim.ErrInvalid, c.want)
		require.ErrorContains(t, c.err, c.want)
	}
	assert.Equal(t, before, r.Report())
}

// Each plan is refused by the controller, so the replicas that it reserved never come to be.
func TestOnlyWhatExistsCountsTowardsALimit(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	moves := slices.Repeat([]kafka.Move{{Partition: r.p.ID(), Replicas: slices.Repeat([]kafka.BrokerID{9}, 1000)}}, 2500)
	for range 2 {
		answers, err := r.AlterReassignments(t.Context(), moves)
		require.NoError(t, err)
		require.ErrorIs(t, answers[0], kafka.ErrInvalidReplicaAssignment)
	}
}

func TestRecordsThatAreOnlyACountAreNotUnpackedWithoutEnd(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.produce(isrsim.Produce{Count: 1e7, Size: 1, Batch: 10_000})
	_, err := r.p.Records(1)
	require.ErrorIs(t, err, isrsim.ErrInvalid)
	assert.ErrorContains(t, err, "the log has 10000000 records, and the limit is 5000000")
}

func TestLogsThatOutgrowTheLimitCloseTheCluster(t *testing.T) {
	eachDriver(t, func(t *testing.T, r rig) {
		(*engine.Cluster)(r.Cluster).SetMaxBatches(600)
		r.load(10, nil)
		err := r.Wait(t.Context(), time.Hour)
		require.ErrorIs(t, err, isrsim.ErrClosed)
		assert.ErrorContains(t, err, "more than the limit of 600 batches")
		assert.EqualError(t, r.Heal(), err.Error())
		assert.InDelta(t, 200, r.Report().Sent, 15)
	})
}

func TestRetentionKeepsALongRunWithinTheLimit(t *testing.T) {
	r := newRig(t, isrsim.Config{Settings: kafka.Settings{"retention.ms": "1000", "segment.ms": "1000", "log.retention.check.interval.ms": "1000"}})
	(*engine.Cluster)(r.Cluster).SetMaxBatches(1200)
	r.load(10, nil)
	r.wait(10 * time.Minute)
	assert.Greater(t, r.Totals().Acked, int64(5900))
}
