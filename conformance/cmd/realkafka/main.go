// Command realkafka runs scenarios on real Kafka brokers, and compares the model with what they did.
// docs/evidence/conformance.md describes it.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/conformance/internal/runner"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// errFound is exit status 1. What was found has been printed.
var errFound = errors.New("a check failed, a command was skipped, or the model differs")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	status := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return 1
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "realkafka: interrupted")
		return 130
	}
	fmt.Fprintln(stderr, "realkafka:", err)
	return 2
}

type options struct {
	runner.Runner
	kafka, metadata, record string
	short, quiet            bool
}

func newRoot() *cobra.Command {
	var o options
	root := &cobra.Command{
		Use:   "realkafka [flags] FILE...",
		Short: "Run scenarios on real Kafka brokers, and compare the model with what they did",
		Long: "Run scenarios on real Kafka brokers, and compare the model with what they did. It needs Linux, Java and Maven.\n\n" +
			"Exit status: 0 all well; 1 a check failed, a command was skipped or the model differs; 2 bad input, or no cluster.",
		Args: cobra.MinimumNArgs(1), SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE:              func(cmd *cobra.Command, files []string) error { return o.run(cmd.Context(), files, cmd.OutOrStdout()) },
	}
	cache, _ := os.UserCacheDir()
	shared, flags := root.PersistentFlags(), root.Flags()
	shared.StringVar(&o.kafka, "kafka", "", "the `version`, in place of the cluster line's")
	shared.StringVar(&o.metadata, "metadata", "", "zookeeper or kraft, in place of the cluster line's `store`")
	shared.StringVar(&o.Cache, "cache", filepath.Join(cmp.Or(cache, os.TempDir()), "isrsim-realkafka"), "keep each version's files in `dir`")
	flags.BoolVar(&o.short, "short", false, "shorten the timeouts that a scenario does not set, on both sides")
	shared.StringVar(&o.record, "record", "", "write what Kafka did under `dir`")
	flags.BoolVar(&o.Fresh, "fresh", false, "start a new cluster for every scenario")
	flags.BoolVar(&o.Keep, "keep", false, "keep the brokers' logs and data")
	flags.BoolVar(&o.quiet, "quiet", false, "print only how each scenario went")
	root.AddCommand(newGenerate(&o), newDefaults(&o), newWire(&o))
	return root
}

func (o *options) plan(file string) (*runner.Plan, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	s, err := script.Parse(file, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	return runner.NewPlan(s, o.kafka, kafka.MetadataMode(o.metadata), o.short)
}

func (o *options) run(ctx context.Context, files []string, out io.Writer) (err error) {
	plans, first := make([]*runner.Plan, len(files)), map[string]int{}
	for i, file := range slices.Backward(files) {
		if plans[i], err = o.plan(file); err != nil {
			return err
		}
		first[plans[i].Cluster()] = i
	}
	slices.SortStableFunc(plans, func(a, b *runner.Plan) int { return first[a.Cluster()] - first[b.Cluster()] })
	if o.Output = out; o.quiet {
		o.Output = io.Discard
	}
	defer o.Close()
	var found, broken error
	for _, plan := range plans {
		switch err := o.runOne(ctx, plan, out); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errFound):
			found = err
		case err != nil:
			fmt.Fprintf(out, "%s: NOT RUN to its end\n", plan.Name)
			broken = errors.Join(broken, err)
		}
	}
	return cmp.Or(broken, found)
}

func (o *options) runOne(ctx context.Context, plan *runner.Plan, out io.Writer) error {
	rec, err := o.Run(ctx, plan)
	if err != nil {
		return err
	}
	if o.record != "" {
		if err := rec.Save(o.record); err != nil {
			return err
		}
	}
	result, err := rec.Replay(ctx, 1)
	if err != nil {
		return err
	}
	return report(out, rec, result)
}

func report(out io.Writer, rec *recorded.Recording, result recorded.Result) error {
	var failed []string
	for _, step := range rec.Steps {
		if step.Failed != "" {
			failed = append(failed, step.Failed)
		}
	}
	fmt.Fprintf(out, "%s on Kafka %s: %s (%d facts and %d times compared; Kafka took %v, the model %v)\n", rec.Name, rec.Kafka, result.Verdict(),
		result.Facts, result.Times, (time.Duration(rec.Millis()) * time.Millisecond).Round(100*time.Millisecond), result.Took.Round(100*time.Microsecond))
	for _, group := range []struct {
		label string
		lines []string
	}{{"failed", failed}, {"skipped", result.Skipped}, {"differs", result.Differences}} {
		for _, line := range group.lines {
			fmt.Fprintf(out, "  %s: %s\n", group.label, line)
		}
	}
	if failed != nil || !result.Agrees() {
		return errFound
	}
	return nil
}
