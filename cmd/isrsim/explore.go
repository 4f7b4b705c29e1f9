package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func init() { subcommands = append(subcommands, exploreCommand) }

const (
	defaultRuns = 10_000
	maxWorkers  = 1024
	maxShards   = 1<<20 - 1
)

type exploreFlags struct {
	findingFlags
	config                        explore.Config
	search                        explore.Search
	faults, allow, acks, metadata string
	shard                         string
	set, fixedBy                  []string
	cures                         bool
}

func exploreCommand() *cobra.Command {
	var f exploreFlags
	cmd := &cobra.Command{
		Use:   "explore [BASE]",
		Short: "Search fault schedules for one that loses data",
		Long: `Search fault schedules for one that breaks an invariant, and shrink it to a short scenario.

It starts from what people believe safe: replication factor 3, min.insync.replicas=2, acks=all
and no unclean election. Flags change that, or a BASE scenario with which every run begins.

Faults: crash, stop, pause, cut, link, elect, reassign and failover are the default; zone strikes
several brokers at once; quorum takes the metadata store down; fill makes a disk full; poweroff, wipe
and faildir lose data, on one broker at a time. "default" and "all" stand for those sets.

--allow goes beyond what Kafka promises to survive: unclean (operators' elections), overlap
(a broker loses data before the last has caught up) and resize (moves change the replication factor).

Exit status: 0 nothing found, which is no proof; 1 a violation; 2 bad input.`,
		Example: `  isrsim explore --kafka 0.10.2
  isrsim explore --kafka 3.9 --faults default,poweroff --out loss.isr
  isrsim explore --kafka 1.1 --fixed-by kip-279 --time 10m
  isrsim explore --kafka 3.9 --transactions
  isrsim explore --faults all --cures --time 1h
  isrsim explore my.isr --runs 200000 --shard 0/8 --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeScenario,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.config.Kafka, "kafka", "", "search this Kafka `version`, such as 0.8.2, 2.8 or 4.4")
	flags.StringVar(&f.metadata, "metadata", "", "use this `store`, zookeeper or kraft, in place of the version's default")
	flags.StringVar(&f.faults, "faults", "default", "use this `list` of faults")
	flags.StringVar(&f.allow, "allow", "", "also allow this `list` of unclean, overlap and resize")
	flags.StringArrayVar(&f.set, "set", nil, "give the brokers or topics `SETTING=V`, or switch rule.NAME=on|off; may be repeated")
	flags.BoolVar(&f.config.Transactions, "transactions", false, "write in transactions, and have single requests go wrong too")
	flags.StringVar(&f.acks, "acks", "all", "write with this `level`: 0, 1 or all")
	flags.IntVar(&f.config.Brokers, "brokers", 0, "use this `number` of brokers (default: up to two more than the replicas)")
	flags.IntVar(&f.config.Partitions, "partitions", 0, "use this `number` of partitions (default: one or two)")
	flags.IntVar(&f.config.ReplicationFactor, "replication-factor", 0, "use this `number` of replicas (default 3)")
	flags.DurationVar(&f.config.Recovery, "recovery", explore.DefaultRecovery, "the simulated `time` that partitions get to recover")
	flags.StringArrayVar(&f.fixedBy, "fixed-by", nil, "report only loss or divergence that vanishes with this `rule` on; may be repeated")
	flags.BoolVar(&f.search.SkipKnown, "skip-known", false, "count violations that vanish with the cure of a known flaw, and search on")
	flags.BoolVar(&f.cures, "cures", false, "search a Kafka with every known flaw cured, as rule.cures=on does")
	flags.IntVar(&f.search.Runs, "runs", 0, fmt.Sprintf("stop after this `number` of runs, over all shards (default %d, unless --time is given)", defaultRuns))
	flags.DurationVar(&f.search.Time, "time", 0, "stop searching after this `duration`")
	flags.Uint64Var(&f.search.Seed, "seed", 1, "draw the runs from this `number`")
	flags.IntVar(&f.search.Workers, "workers", 0, "use this `number` of cores (default: all)")
	flags.StringVar(&f.shard, "shard", "", "take share `I/N` of the runs; I may count from 0 or from 1, and \"isrsim merge\" joins the shares")
	flags.StringVar(&f.out, "out", "", "write the counterexample to this `file`")
	flags.BoolVar(&f.force, "force", false, "let --out replace a file that is not a counterexample")
	flags.BoolVar(&f.json, "json", false, "print one JSON object and nothing else")
	faults, _ := explore.ParseFaults("all") // both lists have that word
	excesses, _ := explore.ParseExcesses("all")
	for flag, complete := range map[string]cobra.CompletionFunc{
		"kafka": completeVersion, "set": completeSetting, "fixed-by": completeRule,
		"metadata": oneOf(kafka.ZooKeeper, kafka.KRaft), "acks": oneOf("0", "1", "all"),
		"faults": listOf(append(faults, "default", "all")...), "allow": listOf(excesses...),
	} {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // the flag exists
	}
	return cmd
}

func (f *exploreFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(f.readLimits(cmd), f.readSpace(cmd, args), f.outFile().check()); err != nil {
		return f.fail(cmd, err)
	}
	if os.Getenv("GOGC") == "" {
		// Runs are small and short-lived, so at the default the collector would run all the time.
		defer debug.SetGCPercent(debug.SetGCPercent(800))
	}
	if !f.json {
		fmt.Fprintln(cmd.OutOrStdout(), phrase.Printable(f.search.Space.String()))
	}
	progress := newProgress(cmd.ErrOrStderr())
	f.search.Progress = progress.show
	result, err := f.search.Do(cmd.Context())
	progress.clear()
	if err != nil && !errors.Is(err, context.Canceled) {
		return f.fail(cmd, err)
	}

	report := exploration{f.search, result, time.Since(progress.began), err != nil, f.share(cmd, args), ""}
	if result.Finding != nil {
		report.file, err = f.save(result.Finding.Scenario().String())
	}
	if f.json {
		return errors.Join(err, writeJSON(cmd.OutOrStdout(), report.json()))
	}
	fmt.Fprint(cmd.OutOrStdout(), phrase.Printable(report.text()))
	return err
}

func (f *exploreFlags) readLimits(cmd *cobra.Command) error {
	s, given := &f.search, cmd.Flags().Changed
	switch {
	case given("runs") && s.Runs < 1:
		return fmt.Errorf("--runs must be at least 1, not %d", s.Runs)
	case given("time") && s.Time <= 0:
		return fmt.Errorf("--time must be above 0, not %v", s.Time)
	case given("workers") && (s.Workers < 1 || s.Workers > maxWorkers):
		return fmt.Errorf("--workers must be from 1 to %d, not %d", maxWorkers, s.Workers)
	case f.force && f.out == "":
		return errNeedlessForce
	case !given("runs") && !given("time"):
		s.Runs = defaultRuns
	}
	s.Workers = cmp.Or(s.Workers, runtime.GOMAXPROCS(0))
	if given("shard") {
		index, count, _ := strings.Cut(f.shard, "/")
		i, err1 := strconv.ParseUint(index, 10, 31)
		n, err2 := strconv.ParseUint(count, 10, 31)
		if err1 != nil || err2 != nil || n == 0 || n > maxShards || i > n {
			return fmt.Errorf("--shard takes I/N, such as 0/8, with I from 0 to N-1 or from 1 to N, and N up to %d, not %q", maxShards, f.shard)
		}
		s.Shard, s.Shards = int(i%n), int(n)
	}
	return nil
}

func (f *exploreFlags) readSpace(cmd *cobra.Command, args []string) (err error) {
	c := &f.config
	c.Metadata = kafka.MetadataMode(strings.ToLower(f.metadata))
	if f.faults == "" {
		return errors.New("--faults needs a list, such as crash,cut or default,poweroff")
	}
	if c.Faults, err = explore.ParseFaults(f.faults); err != nil {
		return fmt.Errorf("--faults: %w", err)
	}
	if c.Allow, err = explore.ParseExcesses(f.allow); err != nil {
		return fmt.Errorf("--allow: %w", err)
	}
	if c.Acks, err = ack.Parse(f.acks); err != nil {
		return fmt.Errorf("--acks: %w", err)
	}
	if c.Settings, err = parseSettings(f.set); err != nil {
		return err
	}
	if f.cures {
		if given, ok := c.Settings["rule.cures"]; ok {
			return fmt.Errorf("--cures and --set rule.cures=%s switch the same rules: keep one", given)
		}
		c.Settings["rule.cures"] = "on"
	}
	if len(args) > 0 {
		if c.Base, err = loadScenario(cmd, args[0], script.Options{Kafka: c.Kafka}); err != nil {
			return err
		}
		if base, err := os.Stat(args[0]); err == nil {
			if out, err := os.Stat(f.out); err == nil && os.SameFile(base, out) {
				return errors.New("--out would overwrite the base scenario: name another file")
			}
		}
	}
	if f.search.Space, err = explore.NewSpace(*c); err != nil {
		return err
	}
	for _, warning := range f.search.Space.Warnings {
		cmd.PrintErrln(phrase.Printable(warning))
	}
	if f.search.FixedBy, err = f.search.Space.Fixes(f.fixedBy); err != nil {
		return fmt.Errorf("--fixed-by: %w", err)
	}
	return nil
}
