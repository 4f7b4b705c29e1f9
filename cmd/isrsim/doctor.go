package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/report"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/importer"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func init() { subcommands = append(subcommands, doctorCommand) }

func doctorCommand() *cobra.Command {
	var flags pasteFlags
	var html reportFlags
	var watch watchFlags
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "doctor FILE...",
		Short: "Say why a reassignment is stuck or a partition unhealthy, from pasted output",
		Long: `Say why a reassignment is stuck or a partition unhealthy, and print the Kafka command that
fixes it. Each fix is first played on a simulated copy of the cluster. One that does harm is
withheld or printed as a comment with its cost. The doctor never changes your cluster.

` + pasteHelp + `

Where the files cannot decide between causes, it prints the commands whose output would.
Exit status: 0 no findings; 1 findings; 2 bad input.`,
		Example: `  kafka-topics.sh --bootstrap-server kafka1:9092 --describe | isrsim doctor -
  isrsim doctor describe.txt plan.json --live-brokers 1,2,4
  isrsim doctor describe.txt --throttle 50MB --write-rate 8MB --size 400GB`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var known *snapshot.Snapshot
			err := watch.follow(cmd, &flags, all, asJSON)
			if err == nil {
				known, err = flags.read(cmd, args)
			}
			var diagnosis doctor.Diagnosis
			if err == nil {
				stop := screenOf(cmd).Progress(func() string { return "examining " + phrase.Count(len(known.Partitions), "partition") })
				diagnosis, err = withinMemory(cmd.Context(), func() (doctor.Diagnosis, error) { return importer.Diagnose(cmd.Context(), known) })
				stop()
			}
			if err == nil {
				err = html.writePage(func() ([]byte, error) { return report.Diagnosis(known, diagnosis, all) })
			}
			if err != nil && asJSON {
				return errors.Join(err, writeJSON(cmd.OutOrStdout(), verdictJSON(err)))
			} else if err != nil {
				return err
			}
			if asJSON {
				err = writeJSONObject(cmd.OutOrStdout(), doctorJSON(known, diagnosis))
			} else {
				_, err = fmt.Fprint(cmd.OutOrStdout(), doctor.Summary(known), "\n", diagnosis.Text(all), "\n", known.Account())
			}
			if err == nil && len(diagnosis.Findings) > 0 {
				return errFound
			}
			return err
		},
	}
	flags.add(cmd)
	html.add(cmd)
	watch.add(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "tell of every partition, not just one of each kind")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object and nothing else")
	return cmd
}

type jsonPasted struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Leader is -1 if there is none. It and ISR say nothing unless StateKnown.
	Leader     kafka.BrokerID   `json:"leader"`
	Replicas   []kafka.BrokerID `json:"replicas"`
	ISR        []kafka.BrokerID `json:"isr"`
	ELR        []kafka.BrokerID `json:"elr,omitempty"`
	Adding     []kafka.BrokerID `json:"adding,omitempty"`
	Removing   []kafka.BrokerID `json:"removing,omitempty"`
	Planned    []kafka.BrokerID `json:"planned,omitempty"`
	StateKnown bool             `json:"state_known"`
}

type jsonFinding struct {
	Cause      string           `json:"cause"`
	Partition  string           `json:"partition"`
	Brokers    []kafka.BrokerID `json:"brokers"`
	Evidence   string           `json:"evidence"`
	Fix        string           `json:"fix"`
	LastResort string           `json:"last_resort,omitempty"`
	TimeLeft   int64            `json:"time_left_ms,omitempty"`
	Soonest    int64            `json:"soonest_ms,omitempty"`
	Latest     int64            `json:"latest_ms,omitempty"`
	Candidates []string         `json:"candidates,omitempty"`
	Confirm    string           `json:"confirm,omitempty"`

	FixTrial        *jsonTrial `json:"fix_trial,omitempty"`
	LastResortTrial *jsonTrial `json:"last_resort_trial,omitempty"`
}

type jsonTrial struct {
	Verdict string `json:"verdict"`
	Summary string `json:"summary"`
	Took    int64  `json:"took_ms,omitempty"`
	// Worse is cut short, since it is repeated for every partition that shares the fix.
	Worse      []string `json:"worse,omitempty"`
	WorseCount int      `json:"worse_count,omitempty"`
	Scenario   string   `json:"scenario"`
}

func trialJSON(t doctor.Trial) *jsonTrial {
	if t.Verdict == "" {
		return nil
	}
	const most = 20
	j := &jsonTrial{Verdict: t.Verdict, Summary: t.Summary, Took: t.Took.Milliseconds(), WorseCount: len(t.Worse), Scenario: t.Scenario}
	for _, tp := range t.Worse[:min(len(t.Worse), most)] {
		j.Worse = append(j.Worse, tp.String())
	}
	return j
}

type jsonGap struct {
	What     string `json:"what"`
	Commands string `json:"commands"`
}

func doctorJSON(s *snapshot.Snapshot, d doctor.Diagnosis) []jsonField {
	return []jsonField{
		{"ok", len(d.Findings) == 0},
		{"kafka", strings.TrimPrefix(s.Releases.String(), "Kafka ")},
		{"partitions", lazily(s.Partitions, func(p *snapshot.Partition) jsonPasted {
			planned := p.Planned
			if planned == nil {
				planned = p.Wanted
			}
			return jsonPasted{p.ID.Topic, p.ID.Partition, p.Leader, ids(p.Replicas), ids(p.ISR), p.ELR, p.Adding, p.Removing, planned, p.HasState}
		})},
		{"findings", lazily(d.Findings, func(f doctor.Finding) jsonFinding {
			partition := ""
			if f.Partition.Topic != "" {
				partition = f.Partition.String()
			}
			return jsonFinding{
				f.Cause, partition, ids(f.Brokers), f.Evidence, f.Fix, f.LastResort,
				f.TimeLeft.Milliseconds(), f.Soonest.Milliseconds(), f.Latest.Milliseconds(), f.Candidates, f.Confirm,
				trialJSON(f.FixTrial), trialJSON(f.LastResortTrial),
			}
		})},
		{"not_checked", lazily(d.Gaps, func(g doctor.Gap) jsonGap { return jsonGap(g) })},
		{"inputs", s.Inputs},
		{"warnings", append([]string{}, s.Warnings...)},
	}
}
