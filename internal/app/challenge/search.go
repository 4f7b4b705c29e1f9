package challenge

import (
	"context"
	"fmt"

	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/outcome"
)

// The search counts runs and events, and never the wall clock, so that a verdict repeats.
const (
	searchSeed   = 1
	searchRuns   = 150
	searchEvents = 1_500_000
	// shrinkSteps is how many times a counterexample is made shorter.
	shrinkSteps = 25
)

// searchFaults are those of the rules. The explorer has one broker at a time lose its data.
var searchFaults = []explore.Fault{explore.Crash, explore.Stop, explore.Pause, explore.Cut, explore.Link, explore.PowerOff, explore.Wipe}

// search has the explorer try to lose an acks=all record from the answer's setup.
func (t *trial) search() {
	space, err := explore.NewSpace(explore.Config{Base: script.New(t.setup...), Faults: searchFaults})
	if err != nil {
		t.fail("The judge cannot search this cluster: %v.", err)
		return
	}
	var events, known int64
	for n := range searchRuns {
		run := space.Start(t.ctx, space.DrawSetup(explore.NewSource(searchSeed, n)))
		if run.Err() != nil {
			run.Close()
			t.fail("The judge cannot search this cluster: %v.", run.Err())
			return
		}
		explore.NewGenerator(run, explore.NewSource(searchSeed+1, n)).Play()
		found := run.FindingOf(outcome.AckedRecordLost)
		events += run.Cluster().Report().Events
		run.Close()
		switch {
		case events > searchEvents:
			t.fail("With these settings the judge's search is too long: it has made %d events in %d of %d runs.", events, n+1, searchRuns)
			return
		case found == nil || found.Totals.Lost == 0:
		case found.Flaw != nil:
			known++
		default:
			t.refute(found, n+1)
			return
		}
	}
	flaws := "none lost an acks=all record"
	if known > 0 {
		flaws = fmt.Sprintf("%s lost a record to a known flaw of Kafka itself, which is not held against you, and no other did", phrase.Count(known, "run"))
	}
	t.pass("The judge tried %d random runs of crashes, pauses, cuts, power cuts and lost disks, and %s. That is evidence, and no proof: isrsim explore searches further.", searchRuns, flaws)
}

func (t *trial) refute(found *explore.Finding, runs int) {
	ctx, stop := context.WithCancel(t.ctx)
	defer stop()
	steps := 0
	found = explore.Minimise(ctx, found, func(f *explore.Finding) bool {
		if f.Totals.Lost == 0 {
			return false
		}
		if steps++; steps == shrinkSteps {
			stop()
		}
		return true
	})
	t.fail("The judge lost a record with faults of its own, in run %d. %s", runs, told(found.Story))
	t.findings[len(t.findings)-1].Scenario = found.Scenario().String()
}
