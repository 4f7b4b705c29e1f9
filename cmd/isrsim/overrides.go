package main

import (
	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// overrides are the flags that stand in for parts of a scenario's cluster line.
type overrides struct {
	kafka string
	seed  uint64
	set   []string
}

const oneVersionUsage = "run this Kafka `version`, such as 0.8.2, 2.8 or 4.4"

func (o *overrides) register(cmd *cobra.Command, kafkaUsage string) {
	flags := cmd.Flags()
	flags.StringVar(&o.kafka, "kafka", "", kafkaUsage)
	flags.Uint64Var(&o.seed, "seed", 0, "use this `number` as the seed")
	flags.StringArrayVar(&o.set, "set", nil, "add `SETTING=V` or rule.NAME=on|off to the cluster line; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("kafka", completeVersion) // the flags exist
	_ = cmd.RegisterFlagCompletionFunc("set", completeSetting)
}

// options returns those for the scenario of that name.
func (o *overrides) options(cmd *cobra.Command, name string) (script.Options, error) {
	settings, err := parseSettings(o.set)
	options := script.Options{Kafka: o.kafka, Settings: settings, ReadFile: script.FilesBeside(name), Disposable: true}
	if cmd.Flags().Changed("seed") {
		options.Seed = &o.seed
	}
	return options, err
}
