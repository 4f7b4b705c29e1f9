package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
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
		Use:   "compare FILE|NAME|- --kafka A,B | --set SETTING=A,B",
		Short: "Run a scenario on two versions or two values of a setting, and show where they part ways",
		Long: `Run a scenario on two versions. Show the first place where they differ in substance,
the story of each from there, and the outcomes side by side. Then replay with one rule
or default switched at a time, to find which makes the difference.

Without two versions, it compares two values of one setting: --set SETTING=A,B. If a
value has commas, give --set twice. Each value holds throughout, even over a topic's own.

The scenario's expect and show commands are left out.

Exit status: 0 whether or not the runs differ; 2 bad input.`,
		Example: `  isrsim compare kip-101-loss --kafka 0.10.2,0.11
  isrsim compare acks-1 --set acks=1,all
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
	f.register(cmd, "the two versions, `A,B`, such as 0.10.2,0.11; or one, to compare a setting on it")
	cmd.Flags().BoolVar(&f.full, "full", false, "show all of both stories, however long")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object and nothing else")
	return cmd
}

func (f *compareFlags) compare(cmd *cobra.Command, screen *console.Screen, name string) (*compare.Result, error) {
	options, err := f.sides()
	if err != nil {
		return nil, err
	}
	if options.Scenario, err = f.options(cmd, name); err != nil {
		return nil, err
	}
	delete(options.Scenario.Settings, options.Setting)
	s, err := parseScenario(cmd, name)
	if s == nil {
		return nil, err
	}
	if err := checkOnEach(cmd, s, options); err != nil {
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

var errNoSides = errors.New("compare needs two versions, as in --kafka 0.10.2,0.11, or two values of one setting, as in --set acks=1,all")

// sides reads what is to be compared.
func (f *compareFlags) sides() (options compare.Options, err error) {
	names := strings.Split(f.kafka, ",")
	if len(names) > 2 {
		return options, errNoSides
	}
	for i := range options.Kafka {
		options.Kafka[i] = strings.TrimSpace(names[i%len(names)])
		if _, err := kafka.ParseVersion(options.Kafka[i]); err != nil && f.kafka != "" {
			return options, fmt.Errorf("--kafka: %w", err)
		}
	}
	if len(names) == 1 {
		options.Setting, options.Values, err = twoValues(f.set)
	}
	return options, err
}

// twoValues finds the setting that is given twice or, if none is, the one that has a comma.
func twoValues(pairs []string) (setting string, values [2]string, err error) {
	given := map[string][]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		given[name] = append(given[name], value)
	}
	several := func() []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(given)), func(name string) bool { return len(given[name]) < 2 })
	}
	if len(several()) == 0 {
		for name, one := range given {
			given[name] = strings.Split(one[0], ",")
		}
	}
	switch names := several(); {
	case len(names) == 0:
		return "", values, errNoSides
	case len(names) > 1:
		return "", values, fmt.Errorf("compare takes two values of one setting, and %s each have several: give --set twice for the one to compare", strings.Join(names, " and "))
	case len(given[names[0]]) > 2:
		return "", values, fmt.Errorf("compare takes two values of %s, not %d", names[0], len(given[names[0]]))
	default:
		return names[0], [2]string{strings.TrimSpace(given[names[0]][0]), strings.TrimSpace(given[names[0]][1])}, nil
	}
}

// checkOnEach prints each warning once, and returns the mistakes on the first side that has any.
func checkOnEach(cmd *cobra.Command, s *script.Scenario, options compare.Options) error {
	scenarios, err := options.Scenarios(s)
	if err != nil {
		return err
	}
	printed := map[string]bool{}
	for i, side := range scenarios {
		options.Scenario.Kafka = options.Kafka[i]
		warnings, err := side.Check(options.Scenario)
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
