package apptest

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/sim/bubble"
)

// Check runs many cases, and fails the test with the first that breaks an invariant, after shrinking it.
// start is called once for each case. It starts the application afresh, and adds its actions, processes and invariants.
//
// Call Check outside any bubble. While its cases run in theirs it sets GOMAXPROCS to 1, so that they repeat.
func Check(t *testing.T, config Config, start func(*Case)) {
	t.Helper()
	if failure := Find(t, config, start); failure != nil {
		t.Fatal(failure)
	}
}

// Find is [Check] for a test that expects a failure. It returns that, or nil if every case passes.
// A wrong config or a stuck bubble still fails the test.
func Find(t *testing.T, config Config, start func(*Case)) *Failure {
	t.Helper()
	s, err := newSearch(t, config, start)
	if err != nil {
		t.Fatalf("apptest: %v", err)
	}
	defer s.close()
	failure, err := s.find()
	if err != nil {
		t.Fatalf("apptest: %v", err)
	}
	if failure == nil {
		t.Logf("apptest: %s of seed %d passed", phrase.Count(s.Cases, "case"), s.Seed)
	}
	return failure
}

// Replay runs the one case that a scenario describes, as a [Failure] prints it or as you write it, and fails the test
// if that breaks an invariant. Of the config it needs only what is not about drawing cases. It returns the cluster's report.
func Replay(t *testing.T, config Config, scenario string, start func(*Case)) isrsim.Report {
	t.Helper()
	got, err := replayText(t, config, scenario, start)
	if err != nil {
		t.Fatalf("apptest: %v", err)
	}
	if got.broken != "" {
		t.Fatal(newFailure(got))
	}
	return got.report
}

func replayText(t *testing.T, config Config, scenario string, start func(*Case)) (result, error) {
	schedule, err := parseSchedule(scenario)
	if err != nil {
		return result{}, err
	}
	if config.Base == nil && len(config.Topics) == 0 {
		config.Topics = []string{"unused"}
	}
	s, err := newSearch(t, config, start)
	if err != nil {
		return result{}, err
	}
	defer s.close()
	got := s.replay(&run{strict: true, final: true}, schedule)
	return got, got.err
}

// search runs the cases of one test.
type search struct {
	*plan
	t     *testing.T
	start func(*Case)
}

// oneThread counts the searches that need goroutines to take turns, as they do when there is only one thread to run them.
var oneThread struct {
	sync.Mutex
	searches, before int
}

func newSearch(t *testing.T, config Config, start func(*Case)) (*search, error) {
	p, err := newPlan(config)
	switch {
	case err != nil:
		return nil, err
	case start == nil:
		return nil, errors.New("the function that starts the application is nil")
	case bubble.Current() != nil:
		return nil, errors.New("each case has a synctest bubble of its own, so call apptest outside synctest.Test")
	}
	for _, warning := range p.space.Warnings {
		t.Log(warning)
	}
	if !p.TCP {
		oneThread.Lock()
		defer oneThread.Unlock()
		if oneThread.searches++; oneThread.searches == 1 {
			oneThread.before = runtime.GOMAXPROCS(1)
		}
	}
	return &search{p, t, start}, nil
}

func (s *search) close() {
	if !s.TCP {
		oneThread.Lock()
		defer oneThread.Unlock()
		if oneThread.searches--; oneThread.searches == 0 {
			runtime.GOMAXPROCS(oneThread.before)
		}
	}
}

func (s *search) find() (*Failure, error) {
	for n := range s.Cases {
		got := s.drawCase(n)
		switch {
		case got.err != nil && len(got.schedule.steps) > 0:
			return nil, fmt.Errorf("%w\n\nThat was case %d of seed %d:\n\n%v", got.err, n+1, s.Seed, got.schedule)
		case got.err != nil:
			return nil, got.err
		case got.broken == "":
			continue
		}
		least := s.shrink(got)
		again := s.replay(&run{final: true}, least.schedule)
		flaky := again.err != nil || again.broken != least.broken
		if !flaky {
			least = again
		}
		failure := newFailure(least)
		failure.Case, failure.seed, failure.drawn, failure.flaky = n+1, s.Seed, len(got.schedule.steps), flaky
		return failure, nil
	}
	return nil, nil
}

func (s *search) drawCase(n int) result {
	source := explore.NewSource(s.Seed, n)
	return s.run(&run{}, s.drawSetup(source), func(r *run) { draw(r, source) })
}

func (s *search) replay(r *run, schedule schedule) result {
	return s.run(r, schedule.setup, func(r *run) {
		for _, step := range schedule.steps {
			r.do(step, nil)
		}
	})
}

// run gives a case its bubble, and a goroutine that can be left behind if the bubble is stuck.
func (s *search) run(r *run, setup []script.Command, play func(*run)) result {
	if r.plan = s.plan; s.TCP {
		return r.play(setup, s.start, play)
	}
	ended := make(chan result, 2)
	go func() {
		got := result{err: errors.New("the test has failed or ended in the middle of a case: give assertions the Case, and not the testing.T")}
		defer func() {
			// The only panic on this goroutine is synctest's.
			if p := recover(); p != nil && got.broken == "" && got.err == nil {
				got.err = fmt.Errorf("the application has left goroutines behind: close its clients with Case.Cleanup (%v)", p)
			}
			ended <- got
		}()
		synctest.Test(s.t, func(*testing.T) {
			watch := bubble.Current().Watch(func(why string) {
				why = strings.Replace(why, "Or test over TCP, outside a bubble", "Or set Config.TCP", 1)
				ended <- result{err: errors.New(why), schedule: r.soFar(setup)}
			})
			defer watch.Stop()
			got = r.play(setup, s.start, play)
		})
	}()
	return <-ended
}
