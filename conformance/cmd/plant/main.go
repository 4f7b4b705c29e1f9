// Command plant plants bugs in isrsim, one at a time, and reports which the explorer finds: see docs/evidence/planted-bugs.md.
//
// It exits with 0 once every bug has been tried, found or not, with 1 if that could not be done, and with 2 for bad input.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"

	"github.com/isrsim/isrsim/conformance/internal/planted"
	"github.com/isrsim/isrsim/internal/base/suggest"
)

func main() {
	debug.SetGCPercent(800) // as isrsim explore does: runs are small and short-lived
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

type options struct {
	bugs                  []planted.Bug
	seed                  uint64
	runs                  int
	list, show, unchecked bool
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	o, err := parse(args, stderr)
	status := 1
	switch {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		status = 2
	case o.list:
		for _, bug := range o.bugs {
			fmt.Fprintf(stdout, "%-28s %s\n", bug.Name, bug.Text)
		}
	case os.Getenv(planted.Switch) != "":
		err = o.searchPlanted(ctx, stdout)
	default:
		err = o.tryAll(ctx, stdout, stderr)
	}
	if err != nil {
		fmt.Fprintln(stderr, "plant:", err)
		return status
	}
	return 0
}

func parse(args []string, stderr io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("plant", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: go run ./cmd/plant [FLAGS] [BUG | AREA]...\n\nWith no name it tries every bug.")
		flags.PrintDefaults()
	}
	flags.Uint64Var(&o.seed, "seed", 1, "draw the runs from this `number`")
	flags.IntVar(&o.runs, "runs", 0, "give each search this `number` of runs (default: its own budget)")
	flags.BoolVar(&o.list, "list", false, "describe the bugs, and try none")
	flags.BoolVar(&o.show, "show", false, "shrink and print each finding")
	flags.BoolVar(&o.unchecked, "unchecked", false, "do not check that the same runs are clean without the bug")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if o.runs < 0 {
		return o, fmt.Errorf("-runs must be 1 or more, not %d", o.runs)
	}
	o.bugs, err = choose(flags.Args())
	return o, err
}

// choose returns the bugs that have one of some names, or whose area has.
func choose(names []string) (bugs []planted.Bug, _ error) {
	var known []string
	for _, area := range planted.Areas {
		known = append(known, area.Name)
		for _, bug := range area.Bugs {
			known = append(known, bug.Name)
			if len(names) == 0 || slices.Contains(names, area.Name) || slices.Contains(names, bug.Name) {
				bugs = append(bugs, bug)
			}
		}
	}
	for _, name := range names {
		if slices.Contains(known, name) {
			continue
		}
		if nearest := suggest.Nearest(name, known); nearest != "" {
			return nil, fmt.Errorf("there is no bug or area %q: did you mean %s?", name, nearest)
		}
		return nil, fmt.Errorf("there is no bug or area %q: flags go first, and -list has the names", name)
	}
	return bugs, nil
}
