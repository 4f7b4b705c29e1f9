package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// The checkpoint is written 30 s after a broker starts, and then every minute, however long the cluster has slept.
func TestACrashForgetsALogStartThatWasNotCheckpointed(t *testing.T) {
	const tick = 24*time.Hour + 30*time.Second
	crashAt := func(at time.Duration) func(rig) {
		return func(r rig) {
			r.wait(at - r.Now())
			r.must(r.Crash(1), r.Crash(2))
		}
	}
	for name, c := range map[string]struct {
		settings kafka.Settings
		end      func(rig)
		start    int64
	}{
		"just before it":    {nil, crashAt(tick - time.Millisecond), 2},
		"just after it":     {nil, crashAt(tick + time.Millisecond), 6},
		"a longer interval": {kafka.Settings{"log.flush.start.offset.checkpoint.interval.ms": "7000000"}, crashAt(tick + time.Minute), 2},
		"a power loss":      {nil, func(r rig) { r.must(r.Flush(1), r.Flush(2), r.PowerOff(1), r.PowerOff(2)) }, 2},
		"a clean stop":      {nil, func(r rig) { r.must(r.Stop(t.Context(), 2), r.Stop(t.Context(), 1)) }, 6},
		"a deleted log": {nil, func(r rig) {
			r.must(r.Topic("u").Delete(t.Context()))
			crashAt(tick - time.Second)(r)
		}, 6},
	} {
		r := newRig(t, isrsim.Config{Settings: c.settings})
		_, err := r.CreateTopic(t.Context(), "u", isrsim.Topic{ReplicationFactor: 3})
		r.must(err)
		forgotten := collect[*event.LogStartForgotten](r)
		r.produce(isrsim.Produce{Count: 10, Batch: 1})
		for _, before := range []int64{2, 4, 6} {
			_, err = r.p.DeleteRecords(t.Context(), before)
			r.must(err)
			r.wait(max(tick-20*time.Second-r.Now(), 0))
		}
		c.end(r)
		assert.Equal(t, []int64{c.start, c.start}, []int64{r.replica(1).LogStart, r.replica(2).LogStart}, name)
		assert.Len(t, *forgotten, int(6-c.start)/2, name)
	}
}

func TestALeaderThatForgetsItsLogStartServesTheDeletedRecords(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		r.produce(isrsim.Produce{Records: isrsim.Values("a", "b", "c"), Batch: 1})
		if _, err := r.p.DeleteRecords(t.Context(), 2); err != nil {
			assert.ErrorIs(t, err, kafka.ErrUnsupportedVersion)
			return
		}
		r.must(r.Crash(1), r.Crash(2), r.Crash(3), r.WipeDisk(3), r.Start(1), r.Start(2))
		r.wait(time.Minute)
		r.must(r.Start(3))
		r.wait(time.Minute)
		assert.Equal(t, []string{"a", "b", "c"}, r.values(3))
		assert.Empty(t, r.Report().Violations)
	})
}
