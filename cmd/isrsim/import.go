package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/importer"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
)

func init() { subcommands = append(subcommands, importCommand) }

func importCommand() *cobra.Command {
	var flags pasteFlags
	var topics []string
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Print a scenario that rebuilds a pasted cluster",
		Long: `Print a scenario that rebuilds a pasted cluster: its leaders, ISRs, dead brokers, data, log
directories, running moves, throttles and settings. It ends by expecting that state, and its comments
say what was assumed or could not be rebuilt. Add to it to ask "what if broker 2 dies now?".

` + pasteHelp,
		Example: `  isrsim import describe.txt --kafka 3.6 > prod.isr
  (isrsim import describe.txt; echo 'crash 2'; echo 'wait 1m'; echo 'show doctor') | isrsim run - -q`,
		RunE: func(cmd *cobra.Command, args []string) error {
			known, err := flags.read(cmd, args)
			if err != nil {
				return err
			}
			for _, topic := range topics {
				if !slices.ContainsFunc(known.Partitions, func(p *snapshot.Partition) bool { return p.ID.Topic == topic }) {
					return fmt.Errorf("--topic: the files show no partition of a topic %q", topic)
				}
			}
			if len(topics) > 0 {
				known.Partitions = slices.DeleteFunc(known.Partitions, func(p *snapshot.Partition) bool { return !slices.Contains(topics, p.ID.Topic) })
			}
			stop := screenOf(cmd).Progress(func() string { return "rebuilding the cluster" })
			s, err := withinMemory(cmd.Context(), func() (*script.Scenario, error) { return importer.Import(cmd.Context(), known) })
			stop()
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), phrase.Printable(s.String()))
			}
			return err
		},
	}
	flags.add(cmd)
	cmd.Flags().StringSliceVar(&topics, "topic", nil, "rebuild only the topics in this `LIST`")
	return cmd
}
