package wire_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func TestTheReportTellsWhatARealGroupSkipsAfterItsOffsetsExpire(t *testing.T) {
	inBubble(t, isrsim.Config{Settings: kafka.Settings{"offsets.retention.minutes": "10"}}, func(t *testing.T, r *rig) {
		producer := r.client()
		r.produce(producer, "a", "b")
		first := r.consumer(kgo.ConsumerGroup("g"))
		r.must(first.CommitRecords(t.Context(), r.poll(first, 2)...))
		first.Close()
		r.produce(producer, "c", "d", "e")
		r.must(r.Wait(t.Context(), time.Hour))

		second := r.client(kgo.ConsumerGroup("g"), kgo.ConsumeTopics(topic), kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
		r.must(r.Group("g").WaitStable(t.Context(), 1))
		time.Sleep(time.Second)
		r.produce(producer, "f")
		assert.Equal(t, []string{"f"}, values(r.poll(second, 1)))

		report := r.Report()
		require.Len(t, report.Incidents, 1)
		assert.Equal(t, []any{outcome.OffsetsExpired, int64(3)}, []any{report.Incidents[0].Kind, report.Incidents[0].Skipped})
		assert.EqualValues(t, 1, report.Groups[0].Resets)
	})
}
