package compare

import (
	"context"
	"fmt"
	"slices"
)

const (
	// replayBudget bounds the events of all replays together. It counts no wall time, so that the result repeats.
	replayBudget = 30_000_000
	// otherSeeds is on how many more seeds a cause is tried, since any change may merely shift the timing.
	otherSeeds = 3
)

// Cause is a change with which one version was replayed, and behaved as the other.
type Cause struct {
	// On is the version that was changed, and Like the one that it came to resemble.
	On          string       `json:"on"`
	Like        string       `json:"like"`
	Differences []Difference `json:"differences"`
	// Parting is whether the replay goes the other's way where they part, and Outcome whether it turns its outcome into the other's.
	Parting bool `json:"explains_parting"`
	Outcome bool `json:"explains_outcome"`
	// Seeds counts the other seeds on which the versions differ in that way, and Held those on which the change explains it too.
	Seeds int `json:"other_seeds"`
	Held  int `json:"held_on"`

	side int
}

// An effect is which of the differences between two runs a replay of one is rid of.
type effect struct{ parting, outcome bool }

func (e effect) covers(other effect) bool {
	return (e.parting || !other.parting) && (e.outcome || !other.outcome)
}

// differ returns what there is to explain about two runs.
func differ(runs [2]*run) effect {
	return effect{part(runs[0], runs[1]) != nil, !sameOutcome(runs[0], runs[1])}
}

// judge compares a replay of one side with the run of the other.
func judge(runs [2]*run, side int, replay *run) (e effect) {
	replayed := runs
	replayed[side] = replay
	if was := part(runs[0], runs[1]); was != nil {
		now := partOn(was.subject, replayed[0], replayed[1])
		e.parting = now == nil || now.agreed > was.agreed && now.step > was.step
	}
	e.outcome = !sameOutcome(runs[0], runs[1]) && sameOutcome(replayed[0], replayed[1])
	return e
}

type search struct {
	pair     [2]setup
	runs     [2]*run
	progress func(string)

	found          []Cause
	open           effect // what no cause explains yet
	budget         int64
	tried, untried int
}

func newSearch(pair [2]setup, runs [2]*run, progress func(string)) *search {
	return &search{pair: pair, runs: runs, progress: progress, found: []Cause{}, open: differ(runs), budget: replayBudget}
}

// causes tries single changes to the first version, then to the second, and only then several together.
func (s *search) causes(ctx context.Context) ([]Cause, error) {
	for _, try := range []func(context.Context, int, []change){s.trySingly, s.tryTogether} {
		for side := range s.pair {
			if s.open != (effect{}) {
				try(ctx, side, changes(s.pair[side], s.pair[1-side]))
			}
		}
	}
	s.confirm(ctx)
	slices.SortStableFunc(s.found, func(a, b Cause) int { return b.weight() - a.weight() })
	return s.found, ctx.Err()
}

// weight puts first the causes that explain most, and then those that hold on most seeds.
func (c Cause) weight() (w int) {
	if c.Outcome {
		w += 2
	}
	if c.Parting {
		w++
	}
	return w*(otherSeeds+1) + c.Held
}

func (c Cause) effect() effect { return effect{c.Parting, c.Outcome} }

func (s *search) trySingly(ctx context.Context, side int, all []change) {
	open := s.open
	for _, c := range all {
		if e := s.try(ctx, side, c); e.parting && open.parting || e.outcome && open.outcome {
			s.add(side, c, e)
		}
	}
}

// tryTogether makes every change that the version accepts, and then takes back each that is not needed.
func (s *search) tryTogether(ctx context.Context, side int, all []change) {
	var kept []change
	for _, c := range all {
		if union(append(slices.Clip(kept), c)).applied(s.pair[side]).valid() {
			kept = append(kept, c)
		}
	}
	best := s.try(ctx, side, union(kept))
	goal := effect{best.parting && s.open.parting, best.outcome && s.open.outcome}
	if goal == (effect{}) {
		return
	}
	for i := len(kept) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(kept), i, i+1)
		if e := s.try(ctx, side, union(fewer)); e.covers(goal) {
			kept, best = fewer, e
		}
	}
	s.add(side, union(kept), best)
}

func union(changes []change) (all change) {
	for _, d := range slices.Concat(changes...) {
		if !all.includes(change{d}) {
			all = append(all, d)
		}
	}
	return all
}

// add leaves out a change that only adds to one which explains as much.
func (s *search) add(side int, c change, e effect) {
	if slices.ContainsFunc(s.found, func(known Cause) bool { return c.includes(known.Differences) && known.effect().covers(e) }) {
		return
	}
	s.found = append(s.found, Cause{On: s.runs[side].kafka, Like: s.runs[1-side].kafka, Differences: c, Parting: e.parting, Outcome: e.outcome, side: side})
	s.open = effect{s.open.parting && !e.parting, s.open.outcome && !e.outcome}
}

func (s *search) try(ctx context.Context, side int, c change) effect {
	changed := c.applied(s.pair[side])
	if !changed.valid() {
		return effect{}
	}
	if s.budget < s.runs[side].events {
		s.untried++
		return effect{}
	}
	s.tried++
	s.progress(fmt.Sprintf("replay %d: Kafka %s with %v", s.tried, s.runs[side].kafka, c))
	if replay := s.replay(ctx, changed); replay != nil {
		return judge(s.runs, side, replay)
	}
	return effect{}
}

// replay returns nil if the budget or the context has run out, or the setup cannot run.
func (s *search) replay(ctx context.Context, changed setup) *run {
	if s.budget <= 0 {
		return nil
	}
	r, err := changed.play(ctx, nil)
	if err != nil {
		return nil
	}
	s.budget -= r.events
	return r
}

// confirm tries each cause on other seeds.
func (s *search) confirm(ctx context.Context) {
	for n := uint64(1); n <= otherSeeds && len(s.found) > 0; n++ {
		pair, seed := s.pair, s.runs[0].seed+n
		s.progress(fmt.Sprintf("trying the causes on seed %d", seed))
		pair[0].cluster.Seed, pair[1].cluster.Seed = &seed, &seed
		runs := [2]*run{s.replay(ctx, pair[0]), s.replay(ctx, pair[1])}
		for i := range s.found {
			cause := &s.found[i]
			if runs[0] == nil || runs[1] == nil || !differ(runs).covers(cause.effect()) {
				continue
			}
			if replay := s.replay(ctx, change(cause.Differences).applied(pair[cause.side])); replay != nil {
				if cause.Seeds++; judge(runs, cause.side, replay).covers(cause.effect()) {
					cause.Held++
				}
			}
		}
	}
}
