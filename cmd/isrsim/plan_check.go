package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/ops/check"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
)

// figureFlags is what a plan's cost depends on, and no tool of Kafka's prints.
type figureFlags struct{ bandwidth, diskSize string }

func (f *figureFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.bandwidth, "bandwidth", "", "for a plan, each broker's link, as a `SIZE` a second, such as 125MB")
	cmd.Flags().StringVar(&f.diskSize, "disk-size", "", "for a plan, the `SIZE` of each broker's log directories together")
}

func (f *figureFlags) figures(cmd *cobra.Command, pasted *pasteFlags) (check.Figures, error) {
	options, err := pasted.options(cmd)
	size := func(flag, text string) *int64 {
		if !cmd.Flags().Changed(flag) || err != nil {
			return nil
		}
		var bytes int64
		if bytes, err = paste.ParseSize(text); err != nil {
			err = fmt.Errorf("--%s: %w", flag, err)
		} else if bytes == 0 {
			err = fmt.Errorf("--%s is at least 1 byte: if it is unknown, leave it out", flag)
		}
		return &bytes
	}
	figures := check.Figures{Size: options.Size, WriteRate: options.WriteRate, Bandwidth: size("bandwidth", f.bandwidth), DiskSize: size("disk-size", f.diskSize)}
	return figures, err
}

// planFlags is the part of check that vets a reassignment.
type planFlags struct {
	figureFlags
	file string
}

func (f *planFlags) add(cmd *cobra.Command) {
	f.figureFlags.add(cmd)
	cmd.Flags().StringVar(&f.file, "plan", "", "what if the reassignment in this `FILE` runs?")
}

func (f *planFlags) given(cmd *cobra.Command) bool {
	return slices.ContainsFunc([]string{"plan", "bandwidth", "disk-size"}, cmd.Flags().Changed)
}

func (f *planFlags) answer(cmd *cobra.Command, args []string, flags *verdictFlags) error {
	ask, err := f.question(cmd, args, flags)
	if err != nil {
		return flags.refuse(cmd, err)
	}
	return flags.answer(cmd, args, ask)
}

func (f *planFlags) question(cmd *cobra.Command, args []string, flags *verdictFlags) (question, error) {
	switch {
	case !cmd.Flags().Changed("plan"):
		return nil, errors.New("--bandwidth and --disk-size are for --plan")
	case f.file == "":
		return nil, errors.New("--plan needs the file that kafka-reassign-partitions would execute")
	case cmd.Flags().Changed("stop") || cmd.Flags().Changed("lose"):
		return nil, errors.New("--plan is a question of its own: ask it without --stop and --lose")
	case f.file == "-" && slices.Contains(args, "-"):
		return nil, errors.New("standard input cannot be both the plan and the cluster: put one in a file")
	}
	figures, err := f.figures(cmd, &flags.pasteFlags)
	if err != nil {
		return nil, err
	}
	file, err := withinMemory(cmd.Context(), func() (paste.File, error) { return readPaste(f.file, cmd.InOrStdin()) })
	if err != nil {
		return nil, fmt.Errorf("--plan: %w", err)
	}
	moves, warnings, err := isrsim.ParsePlan(strings.NewReader(file.Text))
	if err != nil {
		if strings.Contains(file.Text, "Proposed partition reassignment") {
			err = errors.New("it is the whole output of --generate, which has two plans: save the proposed one alone, as --execute needs it")
		}
		return nil, fmt.Errorf("--plan: %s: %w", file.Name, err)
	}
	return func(ctx context.Context, s *snapshot.Snapshot) (*verdict.Verdict, error) {
		v, err := check.Plan(ctx, s, moves, figures)
		if err == nil {
			v.Assumed = append(v.Assumed, warnings...)
		}
		return v, err
	}, nil
}
