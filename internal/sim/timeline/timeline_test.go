package timeline_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/sim/timeline"
)

func init() { seeded.Rapid() }

func TestLazyAlarmsRingAsASortedListWould(t *testing.T) {
	type set struct {
		alarm int
		at    time.Duration
		rank  int // 0 if it was set for the present
	}
	rapid.Check(t, func(t *rapid.T) {
		var q timeline.Queue
		var model []set
		var rang set
		alarms := make([]timeline.Alarm, 12)
		for i := range alarms {
			alarms[i].Ringer = timeline.Func(func() { rang = set{alarm: i, at: q.Now()} })
			q.Rank(&alarms[i])
		}
		pick := func(t *rapid.T) int {
			i := rapid.IntRange(0, len(alarms)-1).Draw(t, "alarm")
			model = slices.DeleteFunc(model, func(s set) bool { return s.alarm == i })
			return i
		}
		soon := func(t *rapid.T) time.Duration { return q.Now() + time.Duration(rapid.IntRange(0, 9).Draw(t, "after")) }
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				for range 3 {
					s := set{alarm: pick(t), at: soon(t)}
					if s.at > q.Now() {
						s.rank = 1 + s.alarm
					}
					q.Set(&alarms[s.alarm], s.at)
					model = append(model, s)
					slices.SortStableFunc(model, func(a, b set) int { return cmp.Or(int(a.at-b.at), a.rank-b.rank) })
				}
			},
			"stop":   func(t *rapid.T) { alarms[pick(t)].Stop() },
			"remove": func(t *rapid.T) { q.Remove(&alarms[pick(t)]) },
			"step": func(t *rapid.T) {
				limit := soon(t)
				due := len(model) > 0 && model[0].at <= limit
				require.Equal(t, due, q.Step(limit))
				if due {
					require.Equal(t, set{alarm: model[0].alarm, at: model[0].at}, rang)
					model = model[1:]
				}
			},
			"": func(t *rapid.T) { require.LessOrEqual(t, q.Len(), len(alarms)) },
		})
	})
}

func TestAddStaysWithinTime(t *testing.T) {
	assert.Equal(t, timeline.End, timeline.Add(timeline.End, math.MaxInt64))
	assert.Equal(t, time.Second, timeline.Add(time.Second, math.MinInt64))
}
