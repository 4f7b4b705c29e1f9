package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func init() { subcommands = append(subcommands, planCommand) }

// planSubcommands is filled by the init function of each kind of plan.
var planSubcommands []func() *cobra.Command

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Plan a rolling restart, or the moves that empty a broker",
		Long:  "Plan work on a real cluster, and try the plan in the simulator. Nothing is changed on the cluster.",
		Example: `  isrsim plan roll describe.txt
  isrsim plan drain 1 describe.txt --live-brokers 1,2,3,4 --size 20GB --throttle 50MB --out drain.json`,
		Args: cobra.ArbitraryArgs,
		// Left to cobra, an unknown kind would print the help and succeed.
		RunE: func(cmd *cobra.Command, args []string) error {
			kinds := strings.Join(each(cmd.Commands(), (*cobra.Command).Name), " or ")
			if len(args) == 0 {
				return fmt.Errorf(`plan needs a kind, %s: see "isrsim plan --help"`, kinds)
			}
			return fmt.Errorf(`plan takes %s first, not %q: see "isrsim plan --help"`, kinds, args[0])
		},
	}
	for _, subcommand := range planSubcommands {
		cmd.AddCommand(subcommand())
	}
	return cmd
}
