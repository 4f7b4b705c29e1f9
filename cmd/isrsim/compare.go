package main

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/compare"
	"github.com/isrsim/isrsim/internal/app/console"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func init() { subcommands = append(subcommands, compareCommand) }

type compareFlags struct {
	overrides
	json, full bool
}

func compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare FILE|NAME|- --kafka A,B",
		Short: "Run a scenario on two versions, and show where and why they part ways",
		Long: `Run a scenario on two versions. Show the first place where they differ in substance,
the story of each from there, and the outcomes side by side. Then replay with one rule
or default switched at a time, to find which makes the difference.

The scenario's expect and show commands are left out.

Exit status: 0 whether or not the versions differ; 2 bad input.`,
		Example: `  isrsim compare kip-101-loss --kafka 0.10.2,0.11
  isrsim compare my.isr --kafka 2.8,4.4 --seed 7 --json`,
		Args:              oneScenario,
		ValidArgsFunction: completeScenario,
		RunE: func(cmd *cobra.Command, args []string) error {
			screen := screenOf(cmd)
			result, err := f.compare(cmd, screen, args[0])
			switch {
			case f.json:
				return errors.Join(err, writeJSON(screen, struct {
					jsonVerdict
					*compare.Result
				}{verdictJSON(err), result}))
			case err == nil:
				_, err = fmt.Fprint(screen, result.Text(screen, f.full))
			}
			return err
		},
	}
	f.register(cmd, "the two versions, `A,B`, such as 0.10.2,0.11")
	cmd.Flags().BoolVar(&f.full, "full", false, "show all of both stories, however long")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object and nothing else")
	return cmd
}

func (f *compareFlags) compare(cmd *cobra.Command, screen *console.Screen, name string) (*compare.Result, error) {
	versions, err := twoVersions(f.kafka)
	if err != nil {
		return nil, err
	}
	options := compare.Options{Kafka: versions}
	if options.Scenario, err = f.options(cmd, name); err != nil {
		return nil, err
	}
	s, err := parseScenario(cmd, name)
	if s == nil {
		return nil, err
	}
	if err := checkOnEach(cmd, s, options.Scenario, versions); err != nil {
		return nil, err
	}
	if !f.json {
		options.Painter = screen
	}
	var doing atomic.Pointer[string]
	doing.Store(new("starting"))
	options.Progress = func(text string) { doing.Store(&text) }
	defer screen.Progress(func() string { return *doing.Load() })()
	return compare.Run(cmd.Context(), s, options)
}

func twoVersions(flag string) (versions [2]string, err error) {
	names := strings.Split(flag, ",")
	if len(names) != 2 {
		return versions, errors.New("compare needs two versions, as in --kafka 0.10.2,0.11")
	}
	for i, name := range names {
		versions[i] = strings.TrimSpace(name)
		if _, err := kafka.ParseVersion(versions[i]); err != nil {
			return versions, fmt.Errorf("--kafka: %w", err)
		}
	}
	return versions, nil
}

// checkOnEach prints each warning once, and returns the mistakes on the first version that has any.
func checkOnEach(cmd *cobra.Command, s *script.Scenario, options script.Options, versions [2]string) error {
	printed := map[string]bool{}
	for _, options.Kafka = range versions {
		warnings, err := s.Check(options)
		for _, warning := range warnings {
			if text := warning.Error(); !printed[text] {
				printed[text] = true
				cmd.PrintErrln(text)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
