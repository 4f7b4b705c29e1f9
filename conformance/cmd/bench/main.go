// Command bench measures isrsim against its peers and its targets: see docs/evidence/performance.md.
//
// It exits with 0 once every row has run, whether or not its target was met, with
// 1 if some work failed, and with 2 for bad input.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/conformance/bench"
)

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

type options struct {
	rows                   []bench.Row
	rounds                 int
	scale                  float64
	list, markdown         bool
	cpuProfile, memProfile string
	release                string
}

func run(args []string, stdout, stderr io.Writer) int {
	o, err := parse(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	}
	status := 2
	if err == nil {
		status, err = 1, o.run(stdout)
	}
	if err != nil {
		fmt.Fprintln(stderr, "bench:", err)
		return status
	}
	return 0
}

func parse(args []string, stderr io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	names := flags.String("rows", "", "run only this `list` of rows or their families, such as single,tenfold")
	skip := flags.String("skip", "", "leave out this `list` of rows or their families")
	quick := flags.Bool("quick", false, "leave out the slow rows")
	flags.IntVar(&o.rounds, "rounds", 5, "take the median of this `number` of turns; a slow row has one")
	flags.Float64Var(&o.scale, "scale", 1, "do this `share` of the work; only at 1 do the verdicts count")
	flags.StringVar(&o.release, "release", "", "compare with this release of isrsim: a git `revision`, or the path of its built command")
	flags.BoolVar(&o.list, "list", false, "list the rows, and run none")
	flags.BoolVar(&o.markdown, "markdown", false, "print a Markdown table")
	flags.StringVar(&o.cpuProfile, "cpuprofile", "", "leave out the peers, and write a CPU profile to this `file`")
	flags.StringVar(&o.memProfile, "memprofile", "", "leave out the peers, and write an allocation profile to this `file`")
	switch err := flags.Parse(args); {
	case err != nil:
		return o, err
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q: choose rows with -rows", flags.Arg(0))
	case o.release != "" && o.cpuProfile+o.memProfile != "":
		return o, errors.New("a profile leaves out the peers, so it takes no -release")
	case o.rounds < 1:
		return o, fmt.Errorf("-rounds must be 1 or more, not %d", o.rounds)
	case !(o.scale >= 0.001 && o.scale <= 100):
		return o, fmt.Errorf("-scale must be from 0.001 to 100, not %v", o.scale)
	}
	chosen, err := bench.Select(split(*names))
	skipped, unknown := bench.Select(split(*skip))
	o.rows = slices.DeleteFunc(chosen, func(row bench.Row) bool {
		return *quick && row.Slow || len(split(*skip)) > 0 && slices.ContainsFunc(skipped, func(s bench.Row) bool { return s.Name == row.Name })
	})
	if err = cmp.Or(err, unknown); err == nil && len(o.rows) == 0 {
		err = errors.New("-quick or -skip leaves out every row that -rows chose")
	}
	return o, err
}

func split(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

func (o options) run(w io.Writer) (err error) {
	if o.list {
		for _, row := range o.rows {
			fmt.Fprintf(w, "%-25s %s%s\n", row.Name, row.Work, map[bool]string{true: " (slow)"}[row.Slow])
		}
		return nil
	}
	if o.release != "" {
		return o.measureBesideRelease(w)
	}
	for _, p := range []struct {
		path  string
		start func(io.Writer) error
		stop  func(io.Writer) error
	}{
		{o.cpuProfile, pprof.StartCPUProfile, func(io.Writer) error { pprof.StopCPUProfile(); return nil }},
		{o.memProfile, func(io.Writer) error { return nil }, func(w io.Writer) error { return pprof.Lookup("allocs").WriteTo(w, 0) }},
	} {
		if p.path == "" {
			continue
		}
		file, failed := os.Create(p.path)
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, p.stop(file), file.Close()) }()
		if err := p.start(file); err != nil {
			return err
		}
		for i, row := range o.rows {
			o.rows[i] = row.WithoutPeer()
		}
	}
	return o.measure(w)
}

func (o options) measureBesideRelease(w io.Writer) error {
	dir, err := os.MkdirTemp("", "isrsim-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is only two builds
	commands, err := bench.Build(context.Background(), dir, o.release)
	if err != nil {
		return fmt.Errorf("-release: %w", err)
	}
	for i, row := range o.rows {
		o.rows[i] = row.Beside(commands)
	}
	return o.measure(w)
}

// measure goes on past a row that fails.
func (o options) measure(w io.Writer) (failures error) {
	format, load := bench.Text, bench.Load()
	if o.markdown {
		format = bench.Markdown
	}
	fmt.Fprint(w, format.Head)
	for _, row := range o.rows {
		result, err := row.Run(context.Background(), o.rounds, bench.Scale(o.scale))
		if failures = errors.Join(failures, err); err == nil {
			format.Result(w, result)
		}
	}
	fmt.Fprintf(w, "%s%s. Medians of %d rounds, or 1 for a slow row. Load average %s before and %s after.\n",
		format.Foot, bench.Machine(), o.rounds, load, bench.Load())
	if o.release != "" {
		fmt.Fprintf(w, "The release is %s.\n", o.release)
	}
	if o.scale != 1 {
		fmt.Fprintf(w, "The work was at a scale of %v, so the verdicts do not count.\n", o.scale)
	}
	return failures
}
