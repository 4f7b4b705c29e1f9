package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func newDefaults(o *options) *cobra.Command {
	return &cobra.Command{
		Use: "defaults", Short: "Compare the model's defaults with those that a real broker reports", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := o.bare(1, false)
			if err != nil {
				return err
			}
			o.Output = cmd.OutOrStdout()
			defer o.Close()
			defaults, err := o.Defaults(cmd.Context(), plan)
			if err == nil && o.record != "" {
				err = defaults.Save(o.record)
			}
			if err != nil {
				return err
			}
			result, err := defaults.Compare()
			if err != nil {
				return err
			}
			fmt.Fprintf(o.Output, "%d defaults compared. Kafka reports none for: %s\n", result.Facts, strings.Join(result.Skipped, ", "))
			for _, difference := range result.Differences {
				fmt.Fprintln(o.Output, "  differs:", difference)
				err = errFound
			}
			return err
		},
	}
}
