package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/base/phrase"
)

func init() { subcommands = append(subcommands, listCommand, showCommand) }

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list",
		Short:             "List the built-in scenarios",
		Example:           "  isrsim list",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, entry := range scenarios.All() {
				fmt.Fprintf(w, "%s\t%s\n", entry.Name, entry.Summary)
			}
			return w.Flush()
		},
	}
}

func showCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show NAME|FILE|-",
		Short:             "Print a scenario, to read or to copy and change",
		Example:           "  isrsim show acks-1 > my.isr",
		Args:              oneScenario,
		ValidArgsFunction: completeScenario,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := parseScenario(cmd, args[0])
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), phrase.Printable(s.String()))
			}
			return err
		},
	}
}
