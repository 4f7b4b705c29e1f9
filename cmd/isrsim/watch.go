package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/live"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// watchFlags makes the doctor follow a live cluster's moves to their end before it examines the cluster.
type watchFlags struct {
	on       bool
	interval time.Duration
}

func (f *watchFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "watch", false, "with --bootstrap-server, show each move's progress, rate and time left until all have ended")
	cmd.Flags().DurationVar(&f.interval, "interval", 10*time.Second, "the `TIME` between two looks of --watch")
}

func (f *watchFlags) follow(cmd *cobra.Command, input *pasteFlags, all, asJSON bool) error {
	switch {
	case !f.on && cmd.Flags().Changed("interval"):
		return errors.New("--interval is for --watch")
	case !f.on:
		return nil
	case input.bootstrap == "":
		return errors.New("--watch needs --bootstrap-server")
	case f.interval < 100*time.Millisecond:
		return errors.New("--interval is at least 100ms")
	}
	if _, err := input.options(cmd); err != nil {
		return err // now, and not when the moves have ended
	}
	cluster, err := live.Open(input.bootstrap, input.commandConfig)
	if err != nil {
		return err
	}
	defer cluster.Close()
	show := func(moves []live.Progress) error {
		if asJSON {
			return writeJSON(cmd.OutOrStdout(), progressJSON(moves))
		}
		return writeProgress(cmd.OutOrStdout(), moves, all)
	}
	const mostRetries = 4
	watch, retries := cluster.Watch(), 0 // the first look must succeed
	for {
		switch moves, err := watch.Look(cmd.Context()); {
		case err == nil:
			if err = show(moves); err != nil || moves == nil {
				return err
			}
			retries = mostRetries
		case retries == 0 || cmd.Context().Err() != nil:
			return err
		default:
			cmd.PrintErrln(err)
			retries--
		}
		select {
		case <-time.After(f.interval):
		case <-cmd.Context().Done():
			return cmd.Context().Err()
		}
	}
}

func writeProgress(out io.Writer, moves []live.Progress, all bool) error {
	now := time.Now().Format(time.TimeOnly)
	if moves == nil {
		_, err := fmt.Fprintf(out, "%s  No move is running.\n\n", now)
		return err
	}
	var sum live.Progress
	for _, m := range moves {
		sum.Copied, sum.Total, sum.Rate = sum.Copied+m.Copied, sum.Total+m.Total, sum.Rate+m.Rate
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s  %s: %s copied", now, phrase.Count(len(moves), "move"), copied(sum))
	if sum.Rate > 0 {
		fmt.Fprintf(&text, ", at %s/s", phrase.Size(sum.Rate))
	}
	const most = 20
	hidden := 0
	if !all && len(moves) > most {
		// Those that are blocked come first, and then those with most to copy.
		moves = slices.SortedStableFunc(slices.Values(moves), func(a, b live.Progress) int {
			return cmp.Or(cmp.Compare(b.Blocked, a.Blocked), cmp.Compare(b.Total-b.Copied, a.Total-a.Copied))
		})
		moves, hidden = moves[:most], len(moves)-most
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\n  PARTITION\tTO\tCOPIED\tRATE\tTIME LEFT\n")
	for _, m := range moves {
		rate, left := phrase.Size(m.Rate)+"/s", m.Left.Round(time.Second).String()
		switch {
		case m.Blocked != "":
			rate, left = "-", "waits: "+m.Blocked
		case !m.Measured:
			rate, left = "-", "not measured yet"
		case m.Rate == 0:
			left = "nothing has come lately"
		case m.Left == 0:
			left = "not gaining on the writes"
		}
		fmt.Fprintf(table, "  %v\t%s\t%s\t%s\t%s\n", m.Partition, kafka.FormatBrokers(m.Target), copied(m), rate, left)
	}
	_ = table.Flush() // it writes to memory
	if hidden > 0 {
		fmt.Fprintf(&text, "  and %d more (--all shows them)\n", hidden)
	}
	_, err := fmt.Fprintln(out, text.String())
	return err
}

func copied(m live.Progress) string {
	if m.Total == 0 {
		return "nothing to copy"
	}
	return fmt.Sprintf("%s of %s (%d%%)", phrase.Size(m.Copied), phrase.Size(m.Total), int(100*float64(m.Copied)/float64(m.Total)))
}

func progressJSON(moves []live.Progress) any {
	type move struct {
		Partition string           `json:"partition"`
		Target    []kafka.BrokerID `json:"target"`
		Copied    int64            `json:"copied_bytes"`
		Total     int64            `json:"total_bytes"`
		Rate      *int64           `json:"bytes_per_second,omitempty"`
		Left      int64            `json:"time_left_ms,omitempty"`
		Blocked   string           `json:"waits,omitempty"`
	}
	all := make([]move, len(moves))
	for i, m := range moves {
		if all[i] = (move{m.Partition.String(), m.Target, m.Copied, m.Total, nil, m.Left.Milliseconds(), m.Blocked}); m.Measured {
			all[i].Rate = &m.Rate
		}
	}
	return map[string]any{"time": time.Now().Format(time.RFC3339), "moves": all}
}
