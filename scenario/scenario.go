// Package scenario reads, prints and runs the scenario language: a cluster, what
// is done to it, and what is expected of it, one command a line.
//
//	cluster kafka=2.8 brokers=3
//	topic orders replicas=1,2,3
//	cut 1 from=2,3
//	produce orders-0 count=3 acks=1
//	crash 1
//	wait until orders-0 leader=2
//	expect lost=3
//
// [Parse] gives a [Scenario], and [Scenario.Run] runs all of it. A [Session] runs a
// part at a time, and lets Go code use the cluster in between. To make a scenario
// in a program, write its text. docs/reference/scenarios.md describes the language.
package scenario

import (
	"context"
	"io"

	"github.com/isrsim/isrsim"
	language "github.com/isrsim/isrsim/internal/lang/script"
)

// Scenario is a scenario that has been read. Nothing changes it, so any number of
// goroutines may run one at once. The zero Scenario has no commands.
type Scenario language.Sealed

func seal(s *language.Scenario) *Scenario { return (*Scenario)(language.Seal(s)) }

func (s *Scenario) open() *language.Scenario { return (*language.Sealed)(s).Open() }

// Parse reads a scenario, and calls it name in messages. If lines cannot be read, the
// error is an [Errors]. What is wrong only on some versions is left to [Scenario.Check].
func Parse(name string, r io.Reader) (*Scenario, error) {
	s, err := language.Parse(name, r)
	if err != nil {
		return nil, exported(err)
	}
	return seal(s), nil
}

// String returns the scenario as a file, comments included, which [Parse] reads back as the same scenario.
func (s *Scenario) String() string { return s.open().String() }

// Check finds every mistake that can be known without running with those options. The error
// is an [Errors]. A warning is a line of text, about a setting that will have no effect.
func (s *Scenario) Check(options Options) (warnings []string, err error) {
	placed, err := s.open().Check(options.inside())
	for _, warning := range placed {
		warnings = append(warnings, warning.Error())
	}
	return warnings, exported(err)
}

// Run checks the scenario, runs it on a new cluster and closes that. The report is
// empty if nothing ran. See [Session.Run] for the error.
func (s *Scenario) Run(ctx context.Context, options Options) (isrsim.Report, error) {
	report, err := s.open().Run(ctx, options.inside())
	return report, exported(err)
}
