package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/base/phrase"
)

func init() { subcommands = append(subcommands, mergeCommand) }

type mergeFlags struct{ findingFlags }

func mergeCommand() *cobra.Command {
	var f mergeFlags
	cmd := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Join the results of a search's shards",
		Long: `Join what "isrsim explore --shard I/N --json" printed for each shard, and say whether any is missing.

A file may hold several results among other lines, as the logs of a Kubernetes Job do. "-" is standard input.

Exit status: 0 every shard ended and found nothing; 1 a violation; 2 a shard is missing or was
interrupted, or bad input.`,
		Example: `  isrsim explore --runs 20 --shard 0/2 --json > shard-0.json
  isrsim explore --runs 20 --shard 1/2 --json > shard-1.json
  isrsim merge shard-*.json --out loss.isr`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the first counterexample to this `file`")
	flags.BoolVar(&f.force, "force", false, "let --out replace a file that is not a counterexample")
	flags.BoolVar(&f.json, "json", false, "print one JSON object and nothing else")
	return cmd
}

func (f *mergeFlags) run(cmd *cobra.Command, names []string) error {
	m, err := f.read(cmd, names)
	if err != nil {
		return f.fail(cmd, err)
	}
	written := ""
	if len(m.Findings) > 0 {
		written, err = f.save(m.Findings[0].Scenario)
	} else if !m.Complete {
		err = exitWith(exitBadInput)
	}
	if f.json {
		return errors.Join(err, writeJSON(cmd.OutOrStdout(), m))
	}
	fmt.Fprint(cmd.OutOrStdout(), phrase.Printable(m.text(written)))
	return err
}

func (f *mergeFlags) read(cmd *cobra.Command, names []string) (*merged, error) {
	if len(names) == 0 {
		return nil, errors.New(`merge needs the files that "isrsim explore --shard I/N --json" printed, or - for standard input`)
	}
	if f.force && f.out == "" {
		return nil, errNeedlessForce
	}
	if err := f.outFile().check(); err != nil {
		return nil, err
	}
	return withinMemory(cmd.Context(), func() (*merged, error) {
		files, err := readPastes(names, cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		var found shardFiles
		for _, file := range files {
			found.read(file.Name, file.Text)
		}
		return found.merge()
	})
}

// shardFiles is what the files held.
type shardFiles struct {
	results []shardResult
	// notes say what could not be used. That is no error, since a shard that broke may have been run again.
	notes []string
}

type shardResult struct {
	explorationJSON
	jsonVerdict
	place string
}

// read takes each object that begins a line. A pod's log has lines of progress between them.
func (f *shardFiles) read(name, text string) {
	if strings.TrimSpace(text) == "" {
		f.note("%s is empty.", name)
	}
	others := 0
	for line := 1; text != ""; {
		first, _, _ := strings.Cut(text, "\n")
		used := min(len(first)+1, len(text))
		if strings.HasPrefix(strings.TrimSpace(first), "{") {
			used = max(used, f.decode(fmt.Sprintf("%s:%d", name, line), text))
		} else if strings.TrimSpace(first) != "" {
			others++
		}
		line, text = line+strings.Count(text[:used], "\n"), text[used:]
	}
	if others > 0 {
		f.note("%s has %s outside any result.", name, phrase.Count(others, "line"))
	}
}

// decode takes the result at the start of the text, and returns its length, or 0 if it is none.
func (f *shardFiles) decode(place, text string) int {
	r := shardResult{place: place}
	decoder := json.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&r); {
	case err != nil:
		f.note("%s is cut short or damaged: %v.", place, err)
	case len(r.Errors) > 0:
		f.note("%s is a search that failed: %s.", place, r.Errors[0].Message)
	case r.Share == nil || r.Share.Shard < 0 || r.Share.Shard >= r.Share.Shards || r.Share.Shards > maxShards || (r.Run == nil) != (len(r.Violations) == 0):
		f.note(`%s is not a shard's result from "isrsim explore --json".`, place)
	default:
		// A build from before those keys leaves them out, and its finding must still be told.
		r.Account, r.Drawn = cmp.Or(r.Account, strings.TrimSpace(r.Story+"\n"+r.Scenario)+"\n"), cmp.Or(r.Drawn, r.Commands)
		f.results = append(f.results, r)
	}
	return int(decoder.InputOffset())
}

func (f *shardFiles) note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}
