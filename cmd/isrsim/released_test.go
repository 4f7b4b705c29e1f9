package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/isrsim/isrsim/internal/dev/released"
)

func TestReleasedFlags(t *testing.T) {
	var features []string
	for _, subcommand := range subcommands {
		cmd := subcommand()
		features = append(features, append(cmd.Aliases, cmd.Name())...)
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			features = append(features, fmt.Sprintf("%s --%s %s", cmd.Name(), f.Name, f.Value.Type()))
			if f.Shorthand != "" {
				features = append(features, fmt.Sprintf("%s -%s is --%s", cmd.Name(), f.Shorthand, f.Name))
			}
		})
	}
	released.Features(t, "testdata/released/flags.txt", features)
}

func TestReleasedJSON(t *testing.T) {
	for name, c := range map[string]struct{ args, stdin string }{
		"run-loss":       {args: "run kip-101-loss"},
		"run-divergence": {args: "run kip-101-divergence"},
		"run-consumer":   {"run -", "topic t replicas=1\nproduce t-0\nconsume t\nwait 1s\nexpect lost=1"},
		"run-mistake":    {"run -", "crsh 1"},
		"explore-clean":  {args: "explore --runs 2"},
		"explore-found":  {args: "explore --acks 1"},
		"doctor":         {"doctor - --live-brokers 1,2 --throttle 10MB --write-rate 0 --size 9GB", movingPaste},
		"doctor-unsure":  {"doctor -", movingPaste},
		"compare":        {args: "compare kip-101-loss --kafka 0.10.2,0.11"},
		"versions":       {args: "versions"},
		"versions-two":   {args: "versions 0.10.2 0.11"},
	} {
		_, stdout, _ := invoke(t, c.stdin, strings.Fields(c.args+" --json")...)
		released.JSON(t, "testdata/released/"+name+".json", []byte(stdout))
	}
}
