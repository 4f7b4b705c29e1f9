package timeline_test

import (
	"cmp"
	"math"
	"math/rand/v2"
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

// So many alarms fill the front and spill into the heap, and so few times make ties.
func TestManyAlarmsRingInOrder(t *testing.T) {
	var q timeline.Queue
	random := rand.New(rand.NewPCG(1, 2))
	alarms, due, rang := make([]timeline.Alarm, 600), make([]time.Duration, 600), -1
	for i := range alarms {
		alarms[i].Ringer, due[i] = timeline.Func(func() { rang = i }), timeline.End
		q.Rank(&alarms[i])
	}
	for round := range 20_000 {
		filling := round/2000%2 == 0
		switch i, action := random.IntN(len(alarms)), random.IntN(10); {
		case action == 0:
			q.Remove(&alarms[i])
			due[i] = timeline.End
		case action == 1 || filling && action < 9:
			due[i] = q.Now() + 1 + time.Duration(random.IntN(1+i))
			q.Set(&alarms[i], due[i])
		case q.Step(timeline.End):
			require.Equal(t, slices.Index(due, slices.Min(due)), rang)
			require.Equal(t, due[rang], q.Now())
			due[rang] = timeline.End
		default:
			require.Equal(t, timeline.End, slices.Min(due))
		}
	}
}

func TestAddStaysWithinTime(t *testing.T) {
	assert.Equal(t, timeline.End, timeline.Add(timeline.End, math.MaxInt64))
	assert.Equal(t, time.Second, timeline.Add(time.Second, math.MinInt64))
}
