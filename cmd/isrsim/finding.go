package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/explore"
)

// findingFlags say where explore and merge put what a search has found.
type findingFlags struct {
	out         string
	json, force bool
}

var errNeedlessForce = errors.New("--force is for the file of --out, which is not given")

func (f *findingFlags) outFile() outFile {
	return outFile{flag: "--out", path: f.out, force: f.force, ours: explore.IsCounterexample}
}

// save writes a counterexample if --out is given. It returns the file, and [errFound] unless the write failed.
func (f *findingFlags) save(scenario string) (file string, _ error) {
	if f.out != "" {
		if err := f.outFile().write([]byte(scenario)); err != nil {
			return "", err
		}
	}
	return f.out, errFound
}

// fail keeps the promise of --json, that standard output is one object.
func (f *findingFlags) fail(cmd *cobra.Command, err error) error {
	if f.json {
		return errors.Join(err, writeJSON(cmd.OutOrStdout(), verdictJSON(err)))
	}
	return err
}
