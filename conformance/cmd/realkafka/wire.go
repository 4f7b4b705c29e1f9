package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/conformance/internal/requests"
	"github.com/isrsim/isrsim/internal/dev/exchange"
)

func newWire(o *options) *cobra.Command {
	recorder := requests.Recorder{Runner: &o.Runner, Output: io.Discard}
	var verbose bool
	cmd := &cobra.Command{
		Use: "wire --record DIR FILE...", Short: "Record real Kafka's answers to written and generated requests", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			if o.record == "" {
				return errors.New("say where the answers go, as in --record ../internal/dev/exchange/testdata")
			}
			if o.Output = io.Discard; verbose {
				recorder.Output = cmd.OutOrStdout()
			}
			for _, file := range files {
				written, err := exchange.Load(file)
				if err != nil {
					return err
				}
				recording, err := recorder.Record(cmd.Context(), written)
				if err != nil {
					return fmt.Errorf("%s: %w", file, err)
				}
				if err := recording.Save(o.record); err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %d steps recorded\n", recording.Name, len(recording.Steps))
			}
			return nil
		},
	}
	cmd.Flags().Uint64Var(&recorder.Seed, "seed", 1, "draw the generated sequences from this `number`")
	cmd.Flags().BoolVar(&verbose, "verbose", false, "print each exchange, with Kafka's error messages")
	cmd.Flags().BoolVar(&o.Keep, "keep", false, "keep the brokers' logs and data")
	return cmd
}
