package explore

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Search is many runs of a space. The runs are numbered from 0, each has a source
// of its own, and they are tallied in order, so the workers change only the speed.
type Search struct {
	Space *Space
	Seed  uint64
	// Runs counts those of all shards. Zero is no limit, as it is for Time.
	Runs int
	Time time.Duration
	// This search takes the runs whose number leaves Shard when divided by Shards.
	Shard, Shards int
	Workers       int
	// FixedBy, if it has any, passes over all but the loss or divergence that vanishes with these settings.
	FixedBy kafka.Settings
	// SkipKnown has each run skip the violations that one of the [Flaws] explains, and go on.
	SkipKnown bool
	// First ends the search at its first finding, however slight, and leaves that as it was drawn.
	First bool
	// Progress, if it is not nil, is called after each run, and once more before a finding is minimised.
	Progress func(Result)

	surveyFor func(run int) *survey
}

// Result is what a search has done.
type Result struct {
	Runs      int
	Simulated time.Duration
	Counts    Counts
	// Abandoned counts runs in which a command never returned, and PassedOver the findings that FixedBy did not cure.
	Abandoned, PassedOver int
	// Skipped counts the runs in which violations of each known flaw were skipped, by its name.
	Skipped map[string]int

	// Finding is nil if there is none. It is from run number Run, where it had Drawn commands.
	Finding    *Finding
	Run, Drawn int
}

// lookFurther is how many more runs look for loss or divergence, once a lesser invariant is broken.
// Old versions often stall, and that would hide whether they also lose data.
const lookFurther = 2000

type verdict struct {
	place      int // in this shard
	simulated  time.Duration
	counts     Counts
	finding    *Finding
	passedOver bool
	skipped    []*Flaw
	err        error
}

// Do searches until it has a finding, which it minimises, or until a limit. If the context
// ends it returns what it has, with the context's error.
func (s Search) Do(ctx context.Context) (Result, error) {
	result, err := s.tally(ctx)
	if result.Finding != nil && !s.First {
		s.report(result)
		result.Finding = Minimise(ctx, result.Finding, func(f *Finding) bool { return s.wanted(ctx, f) })
	}
	if err == nil {
		err = ctx.Err()
	}
	return result, err
}

func (s Search) report(result Result) {
	if s.Progress != nil {
		s.Progress(result)
	}
}

func (s Search) number(place int) int { return place*max(s.Shards, 1) + s.Shard }

func (s Search) tally(ctx context.Context) (result Result, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	if s.Time > 0 {
		defer time.AfterFunc(s.Time, cancel).Stop()
	}
	verdicts := s.start(ctx)
	defer func() {
		cancel()
		for range verdicts {
			continue // until the workers have ended
		}
	}()

	result.Skipped = map[string]int{}
	early := map[int]verdict{}
	var lesser verdict
	keep := func(o verdict) {
		if o.finding != nil {
			result.Finding, result.Run, result.Drawn = o.finding, s.number(o.place), o.finding.Commands()
		}
	}
	for o := range verdicts {
		early[o.place] = o
		for o, ok := early[result.Runs]; ok; o, ok = early[result.Runs] {
			delete(early, o.place)
			if o.err != nil && !errors.Is(o.err, isrsim.ErrTimeout) {
				return result, o.err
			}
			result.add(o)
			if o.finding != nil && (s.First || o.finding.grave()) {
				keep(o)
				return result, nil
			}
			if lesser.finding == nil {
				lesser = o
			} else if o.place >= lesser.place+lookFurther {
				keep(lesser)
				return result, nil
			}
			s.report(result)
		}
	}
	keep(lesser)
	return result, nil
}

func (r *Result) add(o verdict) {
	r.Runs++
	r.Simulated += o.simulated
	r.Counts.add(o.counts)
	if o.err != nil {
		r.Abandoned++
	}
	if o.passedOver {
		r.PassedOver++
	}
	for _, flaw := range o.skipped {
		r.Skipped[flaw.Name]++
	}
}

// start starts the workers, and closes the channel once they have all ended.
func (s Search) start(ctx context.Context) <-chan verdict {
	s.surveyFor = s.Space.surveys(ctx, s.Seed)
	verdicts := make(chan verdict, 64)
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range max(s.Workers, 1) {
		workers.Go(func() {
			for {
				place := int(taken.Add(1) - 1)
				if s.Runs > 0 && s.number(place) >= s.Runs {
					return
				}
				o := s.play(ctx, place)
				if ctx.Err() != nil {
					return
				}
				verdicts <- o
			}
		})
	}
	go func() {
		workers.Wait()
		close(verdicts)
	}()
	return verdicts
}

func (s Search) play(ctx context.Context, place int) (o verdict) {
	o.place = place
	source := NewSource(s.Seed, s.number(place))
	r := s.Space.startForOutcome(ctx, s.Space.DrawSetup(source))
	defer func() {
		if cause := recover(); cause != nil {
			o.err = fmt.Errorf("a bug in isrsim ended run %d: %v\n%s\nin the command after these:\n%v",
				s.number(place), cause, debug.Stack(), script.New(r.script...))
			return
		}
		r.Close()
	}()
	if r.err != nil {
		return verdict{place: place, err: errors.New("the run could not begin: " + r.err.Error())}
	}
	if s.SkipKnown {
		r.SkipKnown()
	}
	NewGenerator(r, source).steeredBy(s.surveyFor(s.number(place))).Play()
	o.simulated, o.counts, o.err = r.Cluster().Now(), r.Counts, r.err
	switch {
	case r.err != nil:
	case s.SkipKnown:
		o.finding = r.Finding()
		o.skipped = r.Skipped()
	default:
		o.finding = r.finding("") // only the one that is minimised needs its flaw
	}
	if o.finding != nil && !s.wanted(ctx, o.finding) {
		o.finding, o.passedOver = nil, true
	}
	return o
}

func (s Search) wanted(ctx context.Context, f *Finding) bool {
	return len(s.FixedBy) == 0 || f.curedBy(ctx, s.FixedBy)
}
