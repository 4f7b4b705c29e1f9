package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/app/console"
	"github.com/isrsim/isrsim/internal/base/suggest"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// loadScenario reads a file, a built-in scenario or, for "-", standard input.
// It checks the scenario under the options, and prints any warnings.
func loadScenario(cmd *cobra.Command, name string, options script.Options) (*script.Scenario, error) {
	if options.Kafka != "" {
		if _, err := kafka.ParseVersion(options.Kafka); err != nil {
			return nil, fmt.Errorf("--kafka: %w", err)
		}
	}
	s, err := parseScenario(cmd, name)
	if s == nil {
		return nil, err
	}
	warnings, err := s.Check(options) // it repeats the parser's mistakes, in among its own
	for _, warning := range warnings {
		cmd.PrintErrln(warning)
	}
	return s, err
}

// parseScenario gives up when the command is interrupted, since a terminal or a pipe may never end.
func parseScenario(cmd *cobra.Command, name string) (*script.Scenario, error) {
	return withinMemory(cmd.Context(), func() (*script.Scenario, error) { return readScenario(name, cmd.InOrStdin()) })
}

func readScenario(name string, stdin io.Reader) (*script.Scenario, error) {
	if name == "-" {
		return script.Parse("stdin", stdin)
	}
	info, err := os.Stat(name)
	if entry, ok := scenarios.Find(name); ok && (err != nil || info.IsDir()) {
		return script.Parse(entry.Name, strings.NewReader(entry.Text))
	}
	if errors.Is(err, fs.ErrNotExist) {
		advice := `"isrsim list" names the built-in ones`
		if nearest := suggest.Nearest(name, builtInNames()); nearest != "" {
			advice = "did you mean " + nearest + "?"
		}
		return nil, fmt.Errorf("there is no file or built-in scenario %q: %s", name, advice)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	return script.Parse(name, file)
}

func screenOf(cmd *cobra.Command) *console.Screen {
	return console.NewScreen(cmd.OutOrStdout(), cmd.ErrOrStderr())
}

func builtInNames() (names []string) {
	for _, entry := range scenarios.All() {
		names = append(names, entry.Name)
	}
	return names
}

// oneScenario accepts the one argument of a subcommand that runs a scenario.
func oneScenario(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf(`%s takes one scenario, and got %d: give a file, a name from "isrsim list", or - for standard input`, cmd.Name(), len(args))
	}
	return nil
}

// parseSettings reads the values of a --set flag.
func parseSettings(pairs []string) (kafka.Settings, error) {
	settings := kafka.Settings{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--set takes SETTING=V or rule.NAME=on|off, not %q", pair)
		}
		settings[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	return settings, nil
}
