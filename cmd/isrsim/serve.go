package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/app/console"
	"github.com/isrsim/isrsim/internal/app/repl"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func init() { subcommands = append(subcommands, serveCommand) }

// ownCommands are those that serve adds to the scenario language.
const ownCommands = `  report [json]           what has become of the records
  save FILE [overwrite]   write the run as a scenario that loses the same records
  acl ACL [remove]        add an ACL as --acl does, or remove one
  advertise ADDRESS       change --advertise
  help                    list the commands
  quit                    print the report and end`

type serveFlags struct {
	wire.Options
	kafka   string
	seed    uint64
	set     []string
	narrate bool
	brokers int

	control       string
	exposeControl bool
	controlHosts  []string
	security      securityFlags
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

` + ownCommands + `

With --control it first prints "control: URL", and takes the same commands as the body of
POST /commands. GET /state answers as "run --json" does.

The end of the input ends it too, unless the input is ` + os.DevNull + `. So does Ctrl-C.`,
		Example: `  isrsim serve
  isrsim serve my.isr --listen 127.0.0.1:0 --narrate
  isrsim serve --listen 127.0.0.1:0 --control 127.0.0.1:0
  isrsim serve --tls-dir certs --user alice=secret --acl 'alice allow=all topic=* group=*'
  isrsim serve --kafka 2.8 --set default.replication.factor=3 </dev/null &`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeScenario,
		RunE:              f.serve,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Listen, "listen", "127.0.0.1:9092", "the first broker's `HOST:PORT`; the others take the next ports, and port 0 picks free ones")
	flags.StringVar(&f.Advertise, "advertise", "", "tell clients to connect to this `HOST`, or HOST:PORT, or to a HOST:PORT,... for each broker")
	flags.IntVar(&f.brokers, "brokers", 0, "start this `number` of brokers, in place of three")
	flags.StringVar(&f.control, "control", "", "also take commands over HTTP, on this loopback `HOST:PORT`; port 0 picks a free one")
	flags.BoolVar(&f.exposeControl, "expose-control", false, "let --control listen beyond loopback, as it must in a container")
	flags.StringSliceVar(&f.controlHosts, "control-host", nil, "have --control also answer to this host `name`, besides localhost and IP addresses")
	f.security.add(flags)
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
	server *wire.Server
	out    *sharedWriter
	end    func()

	busy    sync.Mutex // is held for a line of the input, or for all the lines of a request
	session *script.Session
	remote  bool // the line that is running came over HTTP
}

// sharedWriter lets the narrator and the commands write to one output.
type sharedWriter struct {
	mu       sync.Mutex
	w        io.Writer
	diverted io.Writer // gets it instead, unless nil
	both     bool      // and not instead, so that a narration has no gaps
}

func (s *sharedWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.diverted == nil:
		return s.w.Write(p)
	case s.both:
		return io.MultiWriter(s.diverted, s.w).Write(p)
	}
	return s.diverted.Write(p)
}

func (s *sharedWriter) divert(to io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.diverted = to
}

func (f *serveFlags) serve(cmd *cobra.Command, args []string) error {
	if err := f.security.apply(&f.Options); err != nil {
		return err
	}
	s := &served{out: &sharedWriter{w: cmd.OutOrStdout(), both: f.narrate}}
	options, setup, err := f.setup(cmd, args, s)
	if err != nil {
		return err
	}
	// The cluster is served before anything is done to it, so that all of the run can be saved.
	start, rest, err := f.split(setup)
	if err != nil {
		return err
	}
	control, err := f.listenForControl()
	if err != nil {
		return err
	} else if control != nil {
		defer control.Close() //nolint:errcheck // its server may have closed it
	}
	s.session = script.NewSession(options)
	defer s.session.Close() //nolint:errcheck // it never fails
	if err := s.session.Run(cmd.Context(), start); err != nil {
		return err
	}
	f.Logf = log.New(cmd.ErrOrStderr(), "isrsim: ", 0).Printf
	if s.server, err = wire.Serve(s.session.Cluster(), f.Options); errors.Is(err, isrsim.ErrInvalid) {
		return errors.New(strings.TrimPrefix(err.Error(), isrsim.ErrInvalid.Error()+": "))
	} else if err != nil {
		return fmt.Errorf("%w (--listen 127.0.0.1:0 picks free ports)", err)
	}
	defer s.server.Close()
	if err := s.session.Run(cmd.Context(), rest); err != nil {
		return err
	}
	return s.run(cmd, control, append(f.controlHosts, hostsOf(f.Advertise)...))
}

// setup returns the session's options, and the scenario that comes first.
func (f *serveFlags) setup(cmd *cobra.Command, args []string, s *served) (options script.Options, setup *script.Scenario, err error) {
	options = script.Options{Kafka: f.kafka, Paced: true, Quiet: !f.narrate, Output: s.out, Disposable: true}
	if options.Settings, err = parseSettings(f.set); err != nil {
		return options, nil, err
	}
	if cmd.Flags().Changed("seed") {
		options.Seed = &f.seed
	}
	name := append(args, "")[0]
	options.ReadFile = func(file string) ([]byte, error) {
		if s.remote {
			return nil, errors.New("a command over HTTP cannot read a file: write what it holds in the command")
		}
		return script.FilesBeside(name)(file)
	}
	// What Kafka refuses is no error, and without a narration a program would hear nothing of it.
	options.Trace = func(script.Line) func(error) {
		return func(err error) {
			if _, refused := errors.AsType[kafka.Error](err); refused && s.remote && !f.narrate && !errors.Is(err, isrsim.ErrInvalid) {
				fmt.Fprintln(s.out, "refused:", err)
			}
		}
	}
	switch name {
	case "":
		return options, script.New(), nil
	case "-":
		return options, nil, errors.New("serve reads its commands from standard input: give the scenario as a file")
	}
	setup, err = loadScenario(cmd, name, options)
	return options, setup, err
}

// run takes commands until it is told to end, and then prints the report.
func (s *served) run(cmd *cobra.Command, control net.Listener, hosts []string) error {
	ctx, end := context.WithCancel(cmd.Context())
	defer end()
	s.end = end
	if control != nil {
		fmt.Fprintln(s.out, "control:", controlURL(control))
	}
	fmt.Fprintln(s.out, "bootstrap:", strings.Join(s.server.Addrs(), ","))
	stopControl := func() {}
	if control != nil {
		stopControl = s.serveControl(ctx, control, hosts)
	}
	err := s.prompt(ctx, cmd.InOrStdin())
	end()
	stopControl()
	s.busy.Lock()
	defer s.busy.Unlock()
	_ = s.server.Close() // before the report, which then counts what was never retried
	return cmp.Or(err, s.report(ctx, ""))
}

// split cuts a scenario after its cluster line, of which guards may give it several.
func (f *serveFlags) split(s *script.Scenario) (start, rest *script.Scenario, _ error) {
	at := 0
	for i, line := range s.Lines {
		if _, ok := line.Command.(*script.Cluster); ok {
			at = i + 1
		}
	}
	switch {
	case f.brokers < 0 || f.brokers > limit.Brokers:
		return nil, nil, fmt.Errorf("--brokers must be from 1 to %d, not %d", limit.Brokers, f.brokers)
	case at == 0:
		return script.New(&script.Cluster{Brokers: f.brokers}), s, nil
	case f.brokers > 0:
		return nil, nil, errors.New("--brokers cannot go with a scenario that has a cluster line: put brokers= there")
	}
	return &script.Scenario{Name: s.Name, Lines: s.Lines[:at]}, &script.Scenario{Name: s.Name, Lines: s.Lines[at:]}, nil
}

// prompt answers lines until it is told to end.
func (s *served) prompt(ctx context.Context, in io.Reader) error {
	if isDevNull(in) {
		<-ctx.Done()
		return nil
	}
	for lines := console.NewLines(in); ctx.Err() == nil; {
		line, err := lines.ReadLine(ctx)
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		s.busy.Lock()
		if err := s.exec(ctx, line); err != nil {
			fmt.Fprintln(s.out, "error:", strings.ReplaceAll(phrase.Printable(strings.TrimSpace(err.Error())), "\n", "; "))
		} else {
			fmt.Fprintln(s.out, "ok")
		}
		s.busy.Unlock()
	}
	return nil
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

// ownCommand returns nil for a line of the scenario language.
func (s *served) ownCommand(line string) (run func(ctx context.Context, args string) error, args string) {
	if !strings.Contains(line, `"`) {
		line, _, _ = strings.Cut(line, " #")
	}
	words := append(strings.Fields(line), "")
	args = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), words[0]))
	return map[string]func(context.Context, string) error{
		"help": s.help, "quit": s.quit, "exit": s.quit, "report": s.report, "save": s.save, "acl": s.acl, "advertise": s.advertise,
	}[strings.ToLower(words[0])], args
}

// exec needs busy to be held.
func (s *served) exec(ctx context.Context, line string) error {
	if run, args := s.ownCommand(line); run != nil {
		return run(ctx, args)
	}
	return s.session.Exec(ctx, line)
}

func (s *served) help(context.Context, string) error {
	for _, verb := range script.Verbs() {
		fmt.Fprintln(s.out, " ", verb.Usage)
	}
	fmt.Fprintln(s.out, ownCommands)
	return nil
}

func (s *served) quit(context.Context, string) error {
	s.end()
	return nil
}

func (s *served) report(_ context.Context, format string) error {
	switch strings.ToLower(format) {
	case "":
		fmt.Fprint(s.out, narrate.Report(s.server.Cluster))
		return nil
	case "json":
		return writeJSON(s.out, s.state())
	}
	return fmt.Errorf("write report or report json, and not report %.40q", format)
}

// state is what run --json prints, but for the replays.
func (s *served) state() any { return runJSON(resultOf(s.server.Cluster, true), nil) }

func (s *served) save(ctx context.Context, args string) error {
	switch {
	case s.remote:
		return errors.New("a command over HTTP cannot write a file: GET /scenario has what save would write")
	case args == "":
		return errors.New("save needs a file's name, as in save run.isr")
	}
	name, overwrite, err := repl.SaveArgs(args)
	if err != nil {
		return err
	}
	saved, differs := s.server.Scenario(ctx)
	if saved == nil {
		return differs
	}
	if err := repl.Save(name, saved.String(), func() bool { return overwrite }); err != nil {
		return err
	}
	if differs != nil {
		return fmt.Errorf("%s is written, but %w", name, differs)
	}
	return nil
}

func (s *served) acl(_ context.Context, args string) error {
	switch a, remove, err := parseACL(args); {
	case err != nil:
		return err
	case remove:
		return s.server.RemoveACL(a)
	default:
		return s.server.AddACL(a)
	}
}

func (s *served) advertise(_ context.Context, where string) error {
	if where == "" {
		return errors.New("advertise needs a HOST, a HOST:PORT, or a HOST:PORT for each broker with commas between them")
	}
	return s.server.Advertise(where)
}
