package main

import (
	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/ops/check"
)

func init() { planSubcommands = append(planSubcommands, rollCommand) }

func rollCommand() *cobra.Command {
	var flags verdictFlags
	cmd := &cobra.Command{
		Use:   "roll FILE...",
		Short: "Give the batches and order of a rolling restart, and what blocks it",
		Long: `Put the brokers in batches that can restart together, with the controller last, and play the
whole restart on the rebuilt cluster. A topic blocks it if it would go offline or refuse acks=all.

` + pasteHelp + "\n\n" + verdictHelp,
		Example: `  isrsim plan roll describe.txt brokers.txt
  isrsim plan roll describe.txt --write-rate 2MB --throttle 100MB --json`,
		RunE: func(cmd *cobra.Command, args []string) error { return flags.answer(cmd, args, check.Roll) },
	}
	flags.add(cmd)
	return cmd
}
