package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/report"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
)

const verdictHelp = `Exit status: 0 yes; 1 no; 2 bad input. If the input lacks something that could turn a yes, the
first line says so, and --strict makes the status 1.`

// scenarioMark begins every file of --scenario.
const scenarioMark = "# The scenario of a verdict: "

// verdictFlags is what every subcommand that gives a verdict takes.
type verdictFlags struct {
	pasteFlags
	reportFlags
	allow             []string
	scenario          string
	json, all, strict bool
}

// A question is put to what is known of a cluster.
type question func(context.Context, *snapshot.Snapshot) (*verdict.Verdict, error)

func (f *verdictFlags) add(cmd *cobra.Command) {
	f.pasteFlags.add(cmd)
	f.reportFlags.add(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.allow, "allow", nil, "accept what is unsafe in this `LIST` of TOPIC or TOPIC:CAUSE, which may have *")
	flags.BoolVar(&f.strict, "strict", false, "exit with 1 if a yes rests on something that the input does not show")
	flags.BoolVar(&f.all, "all", false, "print every row, however many")
	flags.BoolVar(&f.json, "json", false, "print one JSON object and nothing else")
	flags.StringVar(&f.scenario, "scenario", "", "write the scenario that shows the answer to this `FILE`")
}

func (f *verdictFlags) scenarioFile() outFile {
	return outFile{flag: "--scenario", path: f.scenario, force: f.force, ours: func(head string) bool { return strings.HasPrefix(head, scenarioMark) }}
}

// answer reads the input, asks, writes the files and prints. Its error gives the exit status.
func (f *verdictFlags) answer(cmd *cobra.Command, args []string, ask question) error {
	known, v, err := f.decide(cmd, args, ask)
	switch {
	case err != nil:
		return f.refuse(cmd, err)
	case f.json:
		err = writeJSONObject(cmd.OutOrStdout(), append(
			each(v.JSON(), func(f verdict.Field) jsonField { return jsonField{f.Key, f.Value} }),
			jsonField{"inputs", append([]snapshot.Input{}, known.Inputs...)}, jsonField{"warnings", append([]string{}, known.Warnings...)}))
	default:
		_, err = fmt.Fprint(cmd.OutOrStdout(), v.Text(f.all), "\n", known.Account())
	}
	if err == nil && (!v.Safe() || f.strict && len(v.Missing) > 0) {
		return errFound
	}
	return err
}

// refuse returns an error of bad input, which --json also prints.
func (f *verdictFlags) refuse(cmd *cobra.Command, err error) error {
	if f.json {
		return errors.Join(err, writeJSON(cmd.OutOrStdout(), verdictJSON(err)))
	}
	return err
}

func (f *verdictFlags) decide(cmd *cobra.Command, args []string, ask question) (*snapshot.Snapshot, *verdict.Verdict, error) {
	if err := new(verdict.Verdict).Allow(f.allow); err != nil {
		return nil, nil, fmt.Errorf("--allow: %w", err)
	}
	if f.html != "" && filepath.Clean(f.html) == filepath.Clean(f.scenario) {
		return nil, nil, errors.New("--html and --scenario name the same file")
	}
	if err := errors.Join(f.scenarioFile().check(), f.page().check()); err != nil {
		return nil, nil, err
	}
	known, err := f.read(cmd, args)
	if err != nil {
		return nil, nil, err
	}
	stop := screenOf(cmd).Progress(func() string { return "trying it on " + phrase.Count(len(known.Partitions), "partition") })
	v, err := withinMemory(cmd.Context(), func() (*verdict.Verdict, error) { return ask(cmd.Context(), known) })
	stop()
	if err != nil {
		return nil, nil, err
	}
	_ = v.Allow(f.allow) // the patterns were checked above
	if err = f.writeScenario(v); err != nil {
		return nil, nil, err
	}
	return known, v, f.writePage(func() ([]byte, error) { return report.Verdict(known, v) })
}

func (f *verdictFlags) writeScenario(v *verdict.Verdict) error {
	switch {
	case f.scenario == "":
		return nil
	case v.Shown() == nil:
		v.Notes = append(v.Notes, fmt.Sprintf("This answer has no scenario, so %s is not written.", f.scenario))
		return nil
	}
	return f.scenarioFile().write([]byte(phrase.Printable(scenarioMark + v.Headline() + "\n" + v.Shown().String())))
}
