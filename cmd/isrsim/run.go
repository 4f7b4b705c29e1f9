package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/app/console"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
)

func init() { subcommands = append(subcommands, runCommand) }

type runFlags struct {
	overrides
	html                               string
	live, quiet, json, noReplay, force bool
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FILE|NAME|-",
		Short: "Run a scenario, and tell what happens and why",
		Long: `Run a file, a built-in scenario or standard input, and tell what happens and why.

If records are lost, logs diverge or a group loses its place, the scenario is replayed with
other settings and rules to find what would have prevented it. Data loss alone does not
fail the run; a failed check does.
"isrsim help scenarios" describes the language.`,
		Example: `  isrsim run acks-1
  isrsim run failover --kafka 0.8.2 --seed 7
  isrsim run my.isr --set rule.leader-epochs=off --json`,
		Args:              oneScenario,
		ValidArgsFunction: completeScenario,
		RunE: func(cmd *cobra.Command, args []string) error {
			screen := screenOf(cmd)
			result, err := f.run(cmd, screen, args[0])
			if result != nil && result.paged && !f.quiet {
				defer cmd.PrintErrf("The replay is in %q: open it in a browser.\n", f.html)
			}
			if f.json {
				return errors.Join(err, writeJSON(cmd.OutOrStdout(), runJSON(result, err)))
			}
			if result != nil {
				fmt.Fprint(screen, result.text(screen, f.quiet))
			}
			return err
		},
	}
	flags := cmd.Flags()
	f.register(cmd, oneVersionUsage)
	flags.BoolVar(&f.live, "live", false, "run on goroutines, in real time")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only what show prints, the totals and failed checks")
	flags.BoolVar(&f.json, "json", false, "print one JSON object and nothing else")
	flags.StringVar(&f.html, "html", "", "also write a replay that opens in a browser to this `file`")
	flags.BoolVar(&f.force, "force", false, "let --html replace a file that is not a replay")
	flags.BoolVar(&f.noReplay, "no-replay", false, "do not replay to find what would have prevented loss or divergence")
	return cmd
}

// A runResult is where a run ended, whether or not it got to the end of its scenario.
type runResult struct {
	report   isrsim.Report
	topics   []isrsim.TopicState
	replicas string
	paged    bool // the file of --html was written
	counsel  script.Counsel

	divergences []narrate.Divergence
}

func (f *runFlags) run(cmd *cobra.Command, screen *console.Screen, name string) (*runResult, error) {
	options, err := f.options(cmd, name)
	if err = cmp.Or(err, f.checkHTML(name)); err != nil {
		return nil, err
	}
	options.Live, options.Quiet = f.live, f.quiet
	if !f.json {
		options.Output = screen
	}
	s, err := loadScenario(cmd, name, options)
	if err != nil {
		return nil, err
	}
	result, err := f.play(cmd.Context(), screen, s, options)
	// The page comes second, so that an interrupt finds something to tell.
	if result != nil && f.html != "" && !errors.Is(err, context.Canceled) {
		if unwritten := f.writeHTML(cmd, s, options); unwritten != nil {
			return result, unwritten
		}
		result.paged = true
	}
	// A live run does not repeat, so a replay would say nothing about it.
	if result != nil && !f.live && !f.noReplay && (f.json || !f.quiet) && (err == nil || errors.Is(err, script.ErrFailed)) {
		defer screen.Progress(func() string { return "replaying, to find what would have prevented the damage" })()
		err = cmp.Or(result.replay(cmd.Context(), s, options), err)
	}
	return result, err
}

func (f *runFlags) play(ctx context.Context, screen *console.Screen, s *script.Scenario, options script.Options) (*runResult, error) {
	session := script.NewSession(options)
	stop := screen.Progress(func() string { return narrate.Progress(session.Cluster()) })
	err := session.Run(ctx, s)
	stop()
	c := session.Cluster()
	if c == nil {
		return nil, err
	}
	return resultOf(c, f.json), errors.Join(err, session.Close())
}

func resultOf(c *isrsim.Cluster, forJSON bool) *runResult {
	result := &runResult{report: c.Report(), replicas: narrate.Outcome(c)}
	if forJSON {
		result.topics = c.Topics()
	}
	result.divergences = narrate.Divergences(c, result.report)
	return result
}

func (r *runResult) replay(ctx context.Context, s *script.Scenario, options script.Options) (err error) {
	r.counsel, err = s.Counsel(ctx, options, r.report, r.divergences)
	return err
}

func (r *runResult) text(screen *console.Screen, quiet bool) string {
	if quiet {
		return narrate.Totals(r.report)
	}
	closing := r.counsel.Closing(r.report, r.divergences)
	if r.replicas == "" {
		return "\n" + closing.Text(screen)
	}
	return "\n" + r.replicas + "\n" + closing.Text(screen)
}
