package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/ops/check"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

func init() { planSubcommands = append(planSubcommands, drainCommand) }

func drainCommand() *cobra.Command {
	var flags verdictFlags
	var stated figureFlags
	var out string
	cmd := &cobra.Command{
		Use:   "drain ID FILE...",
		Short: "Write the plan that empties a broker",
		Long: `Write a plan for kafka-reassign-partitions that moves a broker's replicas and no others, keeps
racks apart and evens out bytes. It is vetted as "isrsim check --plan" would, with the time that
it takes and the bottleneck. Without --out, the plan is the last line of the answer.

` + pasteHelp + "\n\n" + verdictHelp,
		Example: `  isrsim plan drain 3 describe.txt log-dirs.txt brokers.txt --throttle 50MB --out plan.json
  isrsim plan drain 3 describe.txt --live-brokers 1,2,3,4 --size 20GB --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := drainedBroker(args)
			if err != nil {
				return flags.refuse(cmd, err)
			}
			// A plan has no room for a mark, and one that is there may be the only way back, so only an equal one is ours.
			var plan string
			file := outFile{flag: "--out", path: out, force: flags.force, ours: func(head string) bool { return strings.HasPrefix(plan, head) || plan == "" }}
			figures, err := stated.figures(cmd, &flags.pasteFlags)
			if err = errors.Join(err, file.check()); err != nil {
				return flags.refuse(cmd, err)
			}
			err = flags.answer(cmd, args[1:], func(ctx context.Context, s *snapshot.Snapshot) (*verdict.Verdict, error) {
				v, moves, err := check.Drain(ctx, s, id, figures)
				if err != nil {
					return nil, err
				}
				v.Fields = append(v.Fields, verdict.Field{Key: "plan", Value: json.RawMessage(isrsim.FormatPlan(moves))})
				switch {
				case moves == nil && out != "":
					v.Notes = append(v.Notes, fmt.Sprintf("There is no plan, so %s is not written.", out))
				case moves != nil:
					if plan = isrsim.FormatPlan(moves) + "\n"; out != "" {
						v.Notes = append(v.Notes, fmt.Sprintf("The plan is in %s, for kafka-reassign-partitions --execute%s.", out, throttleOption(s)))
						err = file.write([]byte(plan))
					}
				}
				return v, err
			})
			if plan != "" && out == "" && !flags.json {
				_, unprinted := fmt.Fprint(cmd.OutOrStdout(), "\nThe plan, which --out writes to a file:\n", plan)
				return errors.Join(err, unprinted)
			}
			return err
		},
	}
	flags.add(cmd)
	stated.add(cmd)
	cmd.Flags().StringVar(&out, "out", "", "write the plan to this `FILE`")
	return cmd
}

func drainedBroker(args []string) (kafka.BrokerID, error) {
	const usage = `plan drain takes a broker's id first, as in "isrsim plan drain 3 describe.txt"`
	if len(args) == 0 {
		return 0, errors.New(usage)
	}
	id, err := strconv.ParseUint(args[0], 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s, not %.80q", usage, args[0])
	}
	return kafka.BrokerID(id), nil
}

func throttleOption(s *snapshot.Snapshot) string {
	if s.Throttle == nil {
		return ""
	}
	return fmt.Sprint(" --throttle ", *s.Throttle)
}
