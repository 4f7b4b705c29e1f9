package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/ops/check"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
)

func init() { subcommands = append(subcommands, checkCommand) }

func checkCommand() *cobra.Command {
	var flags verdictFlags
	var stop, lose []string
	var plan planFlags
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Say whether brokers may stop or be lost or a plan may run, or audit a cluster",
		Long: `Rebuild a cluster, try a failure on it, and answer yes or no, with a row for each topic.

With --stop or --lose it says what goes offline, stops taking acks=all or is lost, and whether
that is so by design or only until a replica has caught up. With no question it audits the loss
of each broker and rack, the topics' settings, and the known bugs of the release. With --plan
it vets a reassignment: racks, replication factor, brokers, disk room, bytes and time.

` + pasteHelp + "\n\n" + verdictHelp,
		Example: `  isrsim check describe.txt --stop 2
  isrsim check examples/pastes/shop.txt --lose rack=a --allow scratch,payments --scenario zone.isr
  isrsim check describe.txt --plan plan.json --live-brokers 1,2,3,4 --size 20GB --throttle 50MB
  isrsim check describe.txt --kafka 3.9 --allow 'scratch-*' --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if plan.given(cmd) {
				return plan.answer(cmd, args, &flags)
			}
			asked := check.Outage{Stop: strings.Join(stop, ","), Lose: strings.Join(lose, ",")}
			for flag, list := range map[string]string{"stop": asked.Stop, "lose": asked.Lose} {
				// An unset variable in a script must not turn the question into another.
				if cmd.Flags().Changed(flag) && strings.Trim(list, ", ") == "" {
					return flags.refuse(cmd, errors.New("--stop and --lose need brokers, such as 1,4 or rack=a"))
				}
			}
			if asked == (check.Outage{}) {
				return flags.answer(cmd, args, check.Audit)
			}
			return flags.answer(cmd, args, func(ctx context.Context, s *snapshot.Snapshot) (*verdict.Verdict, error) {
				return check.WhatIf(ctx, s, asked)
			})
		},
	}
	flags.add(cmd)
	plan.add(cmd)
	cmd.Flags().StringArrayVar(&stop, "stop", nil, "what if the brokers in this `LIST` shut down? It has ids or rack=NAME")
	cmd.Flags().StringArrayVar(&lose, "lose", nil, "what if the brokers in this `LIST` die with their disks?")
	return cmd
}
