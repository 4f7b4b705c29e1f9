package explore

import (
	"context"
	"sync"

	"github.com/isrsim/isrsim/event"
)

// A survey is how often some runs reached each kind of occasion. Later runs steer by it towards the kinds that are rare.
//
// A search does not learn from its own runs as they end, since each would then depend on the workers and the shards.
// It plays the runs of a survey beforehand, and so does every shard.
type survey struct {
	runs  int
	times map[kind]int
}

// stages says from which run on a search steers by a survey of how many runs. Each survey is steered by the one before.
// So a short search pays for none, and a long one looks further and further.
var stages = []struct{ from, runs int }{{100, 40}, {2000, 200}, {40_000, 1000}}

// surveys returns a function that gives the survey for a run of a search, or nil. It makes each when it is first needed.
func (s *Space) surveys(ctx context.Context, seed uint64) func(run int) *survey {
	latest, played := func(int) *survey { return nil }, 0
	for _, stage := range stages {
		earlier, first := latest, played
		own := sync.OnceValue(func() *survey {
			made := &survey{runs: stage.runs, times: map[kind]int{}}
			for n := range stage.runs {
				made.add(ctx, s, NewSource(seed, -1-first-n), earlier(stage.from))
			}
			return made
		})
		played += stage.runs
		latest = func(run int) *survey {
			if run < stage.from {
				return earlier(run)
			}
			return own()
		}
	}
	return latest
}

// add plays one run.
func (s *survey) add(ctx context.Context, space *Space, source Source, earlier *survey) {
	r := space.startForOutcome(ctx, space.DrawSetup(source))
	if r.err == nil {
		occasions := newOccasions(r)
		r.tap(func(e event.Event) {
			if o := occasions.of(e); o.step != "" {
				s.times[o.kind]++
			}
		})
		NewGenerator(r, source).steeredBy(earlier).play()
	}
	r.Close()
}

// odds returns how many times in a thousand to stop at an occasion, so that a run stops
// about so often, and as often at one kind as at another, however common.
func (s *survey) odds(k kind, stops int) int {
	times := s.times[k]
	if times == 0 {
		return 1000
	}
	return min(1000*stops*s.runs/(len(s.times)*times), 1000)
}
