package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	var race bool
	cmd := &cobra.Command{
		Use: "generate DIR", Short: "Write random fault schedules, paced for --short", Args: cobra.ExactArgs(1),
		Long: "Write random fault schedules, paced for --short. Each serves all the releases that --kafka lists, between commas.",
		RunE: func(cmd *cobra.Command, args []string) error {
			store, releases, err := o.drawnFor()
			if err != nil {
				return err
			}
			if err := os.MkdirAll(args[0], 0o755); err != nil {
				return err
			}
			name, draw := "generated", schedule.Draw
			if store == kafka.ZooKeeper {
				name += "-zk"
			}
			if race {
				name, draw = name+"-race", schedule.DrawRace
			}
			for seed := first; seed < first+count; seed++ {
				text, err := draw(cmd.Context(), seed, store, releases)
				if err != nil {
					return err
				}
				file := filepath.Join(args[0], fmt.Sprintf("%s-%02d.isr", name, seed))
				if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), file)
			}
			return nil
		},
	}
	cmd.Flags().Uint64Var(&first, "seed", 1, "the first schedule's `number`")
	cmd.Flags().Uint64Var(&count, "count", 20, "write this `number` of schedules")
	cmd.Flags().BoolVar(&race, "race", false, "write schedules whose outcome depends on timing, for one release")
	return cmd
}

// drawnFor returns the releases that --kafka lists, and their store.
func (o *options) drawnFor() (store kafka.MetadataMode, releases []schedule.Release, err error) {
	for version := range strings.SplitSeq(o.kafka, ",") {
		one := options{kafka: strings.TrimSpace(version), metadata: o.metadata}
		plan, err := one.bare(0, true)
		if err != nil {
			return "", nil, err
		}
		if store != "" && store != plan.Profile.Metadata() {
			return "", nil, fmt.Errorf("a schedule serves one store, and Kafka %s is not on %s: give --metadata", version, store)
		}
		cluster, _ := plan.Lines[0].Command.(*script.Cluster)
		store, releases = plan.Profile.Metadata(), append(releases, schedule.Release{Version: plan.Profile.Version(), Short: cluster.Settings})
	}
	return store, releases, nil
}
