package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/ruletable"
)

func init() { subcommands = append(subcommands, versionsCommand) }

func versionsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "versions [A [B]]",
		Short: "Show the rule table, one version's rules, or what differs between two",
		Example: `  isrsim versions
  isrsim versions 2.8
  isrsim versions 0.10.2 0.11`,
		ValidArgsFunction: completeVersion,
		RunE: func(cmd *cobra.Command, args []string) error {
			view, err := ruletable.For(args...)
			switch {
			case asJSON && err != nil:
				return errors.Join(err, writeJSON(cmd.OutOrStdout(), verdictJSON(err)))
			case asJSON:
				return writeJSON(cmd.OutOrStdout(), view)
			case err == nil:
				_, err = fmt.Fprint(cmd.OutOrStdout(), view.Text())
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object and nothing else")
	return cmd
}
