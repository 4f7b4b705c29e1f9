package log_test

import (
	"math"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func stamped(epoch int16, sequence int32, count int) *log.Batch {
	return sized(count).WithProducer(log.Producer{ID: 9, Epoch: epoch, Sequence: sequence})
}

// outcome returns the original's offset for a duplicate, and otherwise the error code.
func outcome(l *log.Log, b *log.Batch) any {
	original, duplicate, err := l.Check(b)
	if duplicate {
		return int(original.Offset)
	}
	return err
}

// The answers are those of ProducerStateManager in each release.
func TestSequences(t *testing.T) {
	const ok, order, fenced, unknown = kafka.NoError, kafka.ErrOutOfOrderSequenceNumber, kafka.ErrInvalidProducerEpoch, kafka.ErrUnknownProducerID
	versions := [4]string{"0.10.2", "0.11", "2.0", "2.8"}
	stranger := sized(1).WithProducer(log.Producer{ID: 4, Sequence: 6})
	for _, c := range []struct {
		name  string
		batch *log.Batch
		want  [4]any
	}{
		{"the next", stamped(1, 12, 1), [4]any{ok, ok, ok, ok}},
		{"a gap", stamped(1, 13, 1), [4]any{ok, order, order, order}},
		{"the last again", stamped(1, 10, 2), [4]any{ok, 10, 10, 10}},
		{"the fifth last again", stamped(1, 2, 2), [4]any{ok, order, 2, 2}},
		{"the sixth last again", stamped(1, 0, 2), [4]any{ok, order, order, order}},
		{"part of the last", stamped(1, 10, 1), [4]any{ok, order, order, order}},
		{"an older epoch", stamped(0, 12, 1), [4]any{ok, fenced, fenced, fenced}},
		{"a new epoch from 0", stamped(2, 0, 1), [4]any{ok, ok, ok, ok}},
		{"a new epoch that carries on", stamped(2, 12, 1), [4]any{ok, order, order, order}},
		{"a stranger in mid-sequence", stranger, [4]any{ok, order, unknown, ok}},
	} {
		for i, version := range versions {
			l := newLog(t, version)
			for n := range int32(6) {
				l.Append(0, stamped(1, 2*n, 2), 0)
			}
			assert.Equal(t, c.want[i], outcome(l, c.batch), "%s, in %s", c.name, version)
		}
	}
}

func TestSequenceWraps(t *testing.T) {
	l := newLog(t, "4.4")
	l.Append(0, stamped(0, math.MaxInt32-1, 3), 0)
	assert.Equal(t, kafka.NoError, outcome(l, stamped(0, 1, 1)))
	assert.Equal(t, kafka.ErrOutOfOrderSequenceNumber, outcome(l, stamped(0, 0, 1)))
}

func TestTruncationBringsBackOlderBatches(t *testing.T) {
	l := newLog(t, "4.4")
	for n := range int32(12) {
		l.Append(0, stamped(0, n, 1), 0)
	}
	l.TruncateTo(6)
	assert.Equal(t, kafka.NoError, outcome(l, stamped(0, 6, 1)))
	assert.Equal(t, 1, outcome(l, stamped(0, 1, 1)))
	assert.Equal(t, kafka.ErrOutOfOrderSequenceNumber, outcome(l, stamped(0, 11, 1)))
}

func TestRetentionAndProducers(t *testing.T) {
	for version, want := range map[string]kafka.Error{"2.3": kafka.ErrUnknownProducerID, "2.4": kafka.NoError} {
		l := newLog(t, version)
		l.Append(0, stamped(0, 0, 2), 0)
		l.SetHighWatermark(2)
		l.RaiseStart(2)
		assert.Equal(t, want, outcome(l, stamped(0, 2, 1)), version)
	}
}

func TestRetentionFreesABatchWhoseProducerIsRemembered(t *testing.T) {
	profile, err := kafka.NewProfile("4.4", "", nil)
	require.NoError(t, err)
	config, err := profile.TopicConfig(nil, kafka.Settings{"retention.ms": "1000"})
	require.NoError(t, err)
	l := log.New(profile, config)
	batch := weak.Make(l.Append(0, stamped(1, 0, 2), 0).Batch)
	l.SetHighWatermark(2)
	l.DeleteOldSegments(time.Minute)
	runtime.GC()
	assert.Nil(t, batch.Value())
	assert.Equal(t, 0, outcome(l, stamped(1, 0, 2)), "a retry still gets the original's offset")
}
