package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/conformance/internal/runner"
	"github.com/isrsim/isrsim/conformance/internal/schedule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// bare returns the plan of a cluster that does nothing.
func (o *options) bare(brokers int, short bool) (*runner.Plan, error) {
	return runner.NewPlan(script.New(&script.Cluster{Brokers: brokers}), o.kafka, kafka.MetadataMode(o.metadata), short)
}

func newGenerate(o *options) *cobra.Command {
	var first, count uint64
	cmd := &cobra.Command{
		Use: "generate DIR", Short: "Write random fault schedules, paced for --short", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := o.bare(0, true)
			if err != nil {
				return err
			}
			if err := os.MkdirAll(args[0], 0o755); err != nil {
				return err
			}
			cluster, _ := plan.Lines[0].Command.(*script.Cluster)
			for seed := first; seed < first+count; seed++ {
				text, err := schedule.Draw(cmd.Context(), seed, script.Options{Kafka: cluster.Kafka, Settings: cluster.Settings})
				if err != nil {
					return err
				}
				file := filepath.Join(args[0], fmt.Sprintf("generated-%02d.isr", seed))
				if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), file)
			}
			return nil
		},
	}
	cmd.Flags().Uint64Var(&first, "seed", 1, "the first schedule's `number`")
	cmd.Flags().Uint64Var(&count, "count", 30, "write this `number` of schedules")
	return cmd
}
