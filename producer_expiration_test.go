package isrsim_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// sendStamped sends the leader one record of producer 7, and returns its offset or else the error.
func (r rig) sendStamped(sequence int32) (result any) {
	e, leader := (*engine.Cluster)(r.Cluster), r.state().Leader
	batch := log.NewSizedBatch(kafka.NewRecordID(7, int64(sequence)), 1, 10).WithProducer(log.Producer{ID: 7, Sequence: sequence})
	request := &protocol.Produce{Timeout: time.Second, Partitions: []protocol.ProducePartition{{Partition: r.p.ID(), Batch: batch}}}
	e.Inspect(func() { e.Clients().Request(leader, request, time.Second, func(kafka.Error) {}) })
	r.wait(time.Second)
	if answer := request.Partitions[0]; answer.Err != kafka.NoError {
		return answer.Err
	}
	return int(request.Partitions[0].Offset)
}

// Each log checks every ten minutes from when it was opened, so the producer goes at 10m and not at 1m.
func TestAnIdleProducerExpiresAtTheNextCheck(t *testing.T) {
	const old, current = "transactional.id.expiration.ms", "producer.id.expiration.ms"
	for _, c := range []struct {
		version, setting string
		want             any
	}{
		{"0.11", old, kafka.ErrOutOfOrderSequenceNumber},
		{"2.4", old, kafka.ErrUnknownProducerID},
		{"3.3", old, 2}, // written twice
		{"3.3", current, 1},
		{"3.4", old, 1},
		{"3.4", current, 2},
		{"4.4", current, 2},
	} {
		r := newRig(t, isrsim.Config{Kafka: c.version, Settings: kafka.Settings{c.setting: "60000"}})
		// From 3.4 the old setting still expires transactional ids, and so gets no warning.
		assert.Equal(t, c.want == 1 && c.setting == current, len(r.Warnings()) == 1, "%v: %v", c, r.Warnings())
		r.sendStamped(0)
		r.sendStamped(1)
		r.wait(9*time.Minute + 50*time.Second)
		assert.Equal(t, 1, r.sendStamped(1), c)
		r.wait(10 * time.Second)
		assert.Equal(t, c.want, r.sendStamped(1), c)
	}
}

func TestAChangeOfExpirationDoesNotReachIntoThePast(t *testing.T) {
	for want, values := range map[int][2]string{0: {"86400000", "1000"}, 1: {"1000", "86400000"}} {
		r := newRig(t, isrsim.Config{Settings: kafka.Settings{"producer.id.expiration.ms": values[0]}})
		r.sendStamped(0)
		r.wait(11 * time.Minute)
		r.must(r.ConfigureBroker(t.Context(), r.state().Leader, kafka.Settings{"producer.id.expiration.ms": values[1]}))
		assert.Equal(t, want, r.sendStamped(0), values)
	}
}

func TestARestartForgetsAnExpiredProducerAtOnce(t *testing.T) {
	r := newRig(t, isrsim.Config{Settings: kafka.Settings{"producer.id.expiration.ms": "1000"}})
	r.sendStamped(0)
	r.must(r.Stop(t.Context(), 2), r.Start(2), r.Stop(t.Context(), 3))
	r.until(func() bool { return len(r.state().ISR) == 2 })
	assert.Equal(t, 0, r.sendStamped(0), "broker 1 has not checked yet")
	r.must(r.Stop(t.Context(), 1))
	r.untilLeader(2)
	r.wait(time.Second)
	assert.Equal(t, 1, r.sendStamped(0))
}

// The leader's refusal tells where its log starts. From that the producer knows that its records were deleted, and not lost.
func TestAProducerGoesOnOnceAllItsRecordsAreDeleted(t *testing.T) {
	c, err := isrsim.New(isrsim.Config{Kafka: "2.3"})
	require.NoError(t, err)
	defer c.Close()
	orders, err := c.CreateTopic(t.Context(), "orders", isrsim.Topic{})
	require.NoError(t, err)
	producer, err := c.StartProducer(isrsim.Load{Topic: "orders", Settings: kafka.Settings{"enable.idempotence": "true"}})
	require.NoError(t, errors.Join(err, producer.Send(0, isrsim.Values("a")...), producer.Flush(t.Context())))
	_, err = orders.Partition(0).DeleteRecords(t.Context(), 1)
	require.NoError(t, errors.Join(err, producer.Send(0, isrsim.Values("b")...), producer.Flush(t.Context())))
	assert.EqualValues(t, 2, c.Totals().Acked)
}
