package main

import (
	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/lang/script"
)

func init() { subcommands = append(subcommands, languageTopic) }

// languageTopic has nothing to run, which makes it a page of help.
func languageTopic() *cobra.Command {
	return &cobra.Command{Use: "scenarios", Short: "The scenario language", Long: script.Help("")}
}
