package wire_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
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

func TestTheReportTellsWhatARealGroupRepeatsAfterItsOffsetsAreDeleted(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		producer := r.client()
		r.produce(producer, "a", "b")
		first := r.consumer(kgo.ConsumerGroup("g"))
		r.must(first.CommitRecords(t.Context(), r.poll(first, 2)...))
		first.Close()
		_, err := kadm.NewClient(producer).DeleteGroup(t.Context(), "g")
		r.must(err)
		assert.Empty(t, r.Report().Incidents, "an operator may delete a group that nobody needs")

		assert.Equal(t, []string{"a", "b"}, values(r.poll(r.consumer(kgo.ConsumerGroup("g")), 2)))
		incidents := r.Report().Incidents
		require.Len(t, incidents, 1)
		assert.Equal(t, []any{outcome.OffsetsDeleted, int64(2)}, []any{incidents[0].Kind, incidents[0].Repeated})
	})
}

func TestTheReportTellsOfARealMemberThatWasEvictedAtWork(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.produce(r.client(), "a", "b")
		member := r.consumer(kgo.ConsumerGroup("g"), kgo.DisableAutoCommit())
		records := r.poll(member, 2)
		r.must(r.Group("g").Expire(r.Group("g").State().Members[0].ID))
		require.ErrorIs(t, member.CommitRecords(t.Context(), records...), kerr.UnknownMemberID)

		report := r.Report()
		require.Len(t, report.Incidents, 1)
		assert.Equal(t, outcome.MemberEvicted, report.Incidents[0].Kind)
		assert.EqualValues(t, 1, report.Groups[0].FailedCommits)
	})
}
