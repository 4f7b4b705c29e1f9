package apptest

import (
	"fmt"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/outcome"
)

// Failure is a case that breaks an invariant, after shrinking.
type Failure struct {
	// Invariant is the name of one of yours, of the checker's, or "assertion", "panic", "action-never-returns" or "no-recovery".
	Invariant outcome.Invariant
	// Reason says how it is broken.
	Reason string
	// Case is the number of the case that was shrunk, from 1. It is 0 from [Replay].
	Case int
	// Scenario is for [Replay], and Steps counts its lines that come after the application has begun.
	Scenario string
	Steps    int
	// Report is the cluster's, when the case ended.
	Report isrsim.Report

	log        []string
	withoutApp string
	seed       uint64
	drawn      int  // steps, before shrinking
	flaky      bool // one more replay did not fail
}

func newFailure(got result) *Failure {
	return &Failure{
		Invariant: got.broken, Reason: got.why, Scenario: got.schedule.String(), Steps: len(got.schedule.steps),
		Report: got.report, log: got.log, withoutApp: got.withoutApp,
	}
}

// These keep an account short.
const (
	maxStories = 3
	maxLog     = 40
)

// String gives the broken invariant, the stories of records and groups that came to harm, the case's log and the scenario.
func (f *Failure) String() string {
	parts := []string{fmt.Sprintf("%s: %s", f.Invariant, f.Reason)}
	for _, loss := range f.Report.Losses[:min(len(f.Report.Losses), maxStories)] {
		parts = append(parts, loss.String())
	}
	for _, incident := range f.Report.Incidents[:min(len(f.Report.Incidents), maxStories)] {
		parts = append(parts, incident.String())
	}
	if cut := len(f.log) - maxLog; cut > 0 {
		parts = append(parts, fmt.Sprintf("The log, without its first %s:\n%s", phrase.Count(cut, "line"), strings.Join(f.log[cut:], "\n")))
	} else if len(f.log) > 0 {
		parts = append(parts, "The log:\n"+strings.Join(f.log, "\n"))
	}
	if f.withoutApp != "" && strings.Count(f.withoutApp, "\n") <= maxLog {
		parts = append(parts, `"isrsim run" loses the same records without the application, and says which setting would save them:`, f.withoutApp)
	}
	if f.Case > 0 {
		parts = append(parts, fmt.Sprintf("Case %d of seed %d failed after %s. This is it in %d, for apptest.Replay. After the last step, all faults end.",
			f.Case, f.seed, phrase.Count(f.drawn, "step"), f.Steps), f.Scenario)
	}
	if f.flaky {
		parts = append(parts, "It does not fail every time, because the application or its client has randomness or races of its own.")
	}
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return strings.Join(parts, "\n\n")
}
