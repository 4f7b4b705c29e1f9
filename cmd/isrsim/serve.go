package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/console"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/wire"
)

func init() { subcommands = append(subcommands, serveCommand) }

type serveFlags struct {
	wire.Options
	kafka   string
	seed    uint64
	set     []string
	narrate bool
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [FILE|NAME]",
		Short: "Serve a cluster that real Kafka clients can use, and that you can break",
		Long: `Serve a cluster to real Kafka clients, with a port for each broker.

It runs the scenario, if one is given, and prints "bootstrap: HOST:PORT,...". Then it takes
the scenario language's commands on standard input, and ends each answer with a line
"ok" or "error: ...". Time follows the wall clock, and jumps on wait. It also takes:

  report      what has become of the records
  save FILE   write the run as a scenario that loses the same records
  quit        print the report and end

The end of the input ends it too, unless the input is ` + os.DevNull + `. So does Ctrl-C.`,
		Example: `  isrsim serve
  isrsim serve my.isr --listen 127.0.0.1:0 --narrate
  isrsim serve --kafka 2.8 --set default.replication.factor=3 </dev/null &`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeScenario,
		RunE:              f.serve,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Listen, "listen", "127.0.0.1:9092", "the first broker's `HOST:PORT`; the others take the next ports, and port 0 picks free ones")
	flags.StringVar(&f.Advertise, "advertise", "", "tell clients to connect to this `HOST`, in place of the one listened on")
	flags.StringVar(&f.kafka, "kafka", "", "simulate this Kafka `version`, such as 0.8.2, 2.8 or 4.4")
	flags.Uint64Var(&f.seed, "seed", 0, "use this `number` as the seed")
	flags.StringArrayVar(&f.set, "set", nil, "add `SETTING=V` or rule.NAME=on|off to the cluster line; may be repeated")
	flags.BoolVar(&f.narrate, "narrate", false, "tell what happens and why, as it does")
	_ = cmd.RegisterFlagCompletionFunc("kafka", completeVersion) // the flags exist
	_ = cmd.RegisterFlagCompletionFunc("set", completeSetting)
	return cmd
}

// served is a running "isrsim serve".
type served struct {
	session *script.Session
	server  *wire.Server
	out     io.Writer
}

// sharedWriter lets the narrator and the prompt write to one output.
type sharedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (s *sharedWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Write(p)
}

func (f *serveFlags) serve(cmd *cobra.Command, args []string) error {
	settings, err := parseSettings(f.set)
	if err != nil {
		return err
	}
	s := served{out: &sharedWriter{w: cmd.OutOrStdout()}}
	options := script.Options{Kafka: f.kafka, Settings: settings, Paced: true, Quiet: !f.narrate, Output: s.out, ReadFile: script.FilesBeside(""), Disposable: true}
	if cmd.Flags().Changed("seed") {
		options.Seed = &f.seed
	}
	setup := script.New()
	if len(args) > 0 {
		if args[0] == "-" {
			return errors.New("serve reads its commands from standard input: give the scenario as a file")
		}
		options.ReadFile = script.FilesBeside(args[0])
		if setup, err = loadScenario(cmd, args[0], options); err != nil {
			return err
		}
	}
	s.session = script.NewSession(options)
	defer s.session.Close() //nolint:errcheck // it never fails

	// The cluster is served before anything is done to it, so that all of the run can be saved.
	start, rest := splitAfterCluster(setup)
	if err := s.session.Run(cmd.Context(), start); err != nil {
		return err
	}
	f.Logf = log.New(cmd.ErrOrStderr(), "isrsim: ", 0).Printf
	if s.server, err = wire.Serve(s.session.Cluster(), f.Options); err != nil {
		return fmt.Errorf("%w (--listen 127.0.0.1:0 picks free ports)", err)
	}
	defer s.server.Close()
	if err := s.session.Run(cmd.Context(), rest); err != nil {
		return err
	}
	fmt.Fprintln(s.out, "bootstrap:", strings.Join(s.server.Addrs(), ","))
	err = s.prompt(cmd.Context(), cmd.InOrStdin())
	_ = s.server.Close() // before the report, which then counts what was never retried
	s.report()
	return err
}

// splitAfterCluster cuts a scenario after its cluster line, of which guards may give it several.
func splitAfterCluster(s *script.Scenario) (start, rest *script.Scenario) {
	at := 0
	for i, line := range s.Lines {
		if _, ok := line.Command.(*script.Cluster); ok {
			at = i + 1
		}
	}
	if at == 0 {
		return script.New(&script.Cluster{}), s
	}
	return &script.Scenario{Name: s.Name, Lines: s.Lines[:at]}, &script.Scenario{Name: s.Name, Lines: s.Lines[at:]}
}

// prompt answers lines until it is told to end.
func (s served) prompt(ctx context.Context, in io.Reader) error {
	if isDevNull(in) {
		<-ctx.Done()
		return nil
	}
	for lines := console.NewLines(in); ; {
		line, err := lines.ReadLine(ctx)
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		quit, err := s.exec(ctx, line)
		if err != nil {
			fmt.Fprintln(s.out, "error:", strings.ReplaceAll(phrase.Printable(strings.TrimSpace(err.Error())), "\n", "; "))
			continue
		}
		if fmt.Fprintln(s.out, "ok"); quit {
			return nil
		}
	}
}

func isDevNull(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	this, err := file.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(this, null)
}

func (s served) exec(ctx context.Context, line string) (quit bool, err error) {
	switch verb, rest, _ := strings.Cut(strings.TrimSpace(line), " "); strings.ToLower(verb) {
	case "quit", "exit":
		return true, nil
	case "report":
		s.report()
		return false, nil
	case "save":
		return false, s.save(ctx, strings.Trim(rest, ` "`))
	}
	return false, s.session.Exec(ctx, line)
}

func (s served) report() {
	fmt.Fprint(s.out, narrate.Report(s.server.Cluster))
}

func (s served) save(ctx context.Context, name string) error {
	if name == "" {
		return errors.New("save needs a file's name, as in save run.isr")
	}
	saved, differs := s.server.Scenario(ctx)
	if saved == nil {
		return differs
	}
	if err := os.WriteFile(name, []byte(saved.String()), 0o666); err != nil {
		return err
	}
	if differs != nil {
		return fmt.Errorf("%s is written, but %w", name, differs)
	}
	return nil
}
