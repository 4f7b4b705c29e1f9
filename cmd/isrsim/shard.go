package main

import (
	"crypto/sha256"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/isrsim/isrsim/internal/ops/doctor"
)

// shareJSON says which search a result is from, and which share of it.
type shareJSON struct {
	searchJSON
	Shard int `json:"shard"`
}

// searchJSON is what the shards of one search have in common.
type searchJSON struct {
	// Build is the version of isrsim, since another may draw other runs from the same seed.
	Build string `json:"build"`
	// Command has every flag that bears on the runs.
	Command string `json:"command"`
	Base    string `json:"base_sha256,omitempty"`
	Shards  int    `json:"shards"`
	// Runs is the limit over all shards, or 0 for none.
	Runs int `json:"runs"`
}

// shardsOwnFlags may differ between the shards of one search.
var shardsOwnFlags = []string{"shard", "workers", "out", "force", "json"}

func (f *exploreFlags) share(cmd *cobra.Command, args []string) *shareJSON {
	info, _ := debug.ReadBuildInfo()
	build, _, _ := strings.Cut(version(info), " ") // a seed repeats on any system
	words := append([]string{"isrsim", "explore"}, args...)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		list, repeats := flag.Value.(pflag.SliceValue)
		switch value := flag.Value.String(); {
		case slices.Contains(shardsOwnFlags, flag.Name) || value == flag.DefValue:
		case repeats:
			for _, value := range list.GetSlice() {
				words = append(words, "--"+flag.Name, value)
			}
		case value == flag.NoOptDefVal:
			words = append(words, "--"+flag.Name)
		default:
			words = append(words, "--"+flag.Name, value)
		}
	})
	search := searchJSON{Build: build, Command: strings.Join(each(words, doctor.Quote), " "), Shards: max(f.search.Shards, 1), Runs: f.search.Runs}
	if base := f.config.Base; base != nil {
		search.Base = fmt.Sprintf("%x", sha256.Sum256([]byte(base.String())))
	}
	return &shareJSON{search, f.search.Shard}
}

// due is the number of runs that fall to the shard, or 0 if the search has no such limit.
func (s shareJSON) due() int { return (s.Runs - s.Shard + s.Shards - 1) / s.Shards }

// differs names what keeps two results from being of one search, if anything does.
func (s searchJSON) differs(other searchJSON) string {
	switch {
	case s == other:
		return ""
	case s.Build != other.Build:
		return fmt.Sprintf("they are from isrsim %s and %s", s.Build, other.Build)
	case s.Shards != other.Shards:
		return fmt.Sprintf("they split it into %d and %d shards", s.Shards, other.Shards)
	case s.Base != other.Base:
		return "they begin with different scenarios"
	}
	return fmt.Sprintf("they are from %q and %q", s.Command, other.Command)
}
