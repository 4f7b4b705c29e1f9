// Command isrsim runs scenarios on a simulated Kafka cluster, and tells what happens and why.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/isrsim/isrsim/internal/app/console"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFound       = 1 // a check failed, or a search found something
	exitBadInput    = 2
	exitInterrupted = 130
)

// errFound ends a subcommand with status 1, once it has printed what it found.
var errFound = errors.New("found something")

// exitWith ends a subcommand with a status, once it has printed why.
type exitWith int

func (e exitWith) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends the process at once
	exit, left := watched(ctx, grace, func() int { return execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr) })
	if left != nil {
		time.AfterFunc(grace/6, func() { os.Exit(exitInterrupted) }) // the output may be what is stuck
		if (slices.Contains(os.Args, "--json") || slices.Contains(os.Args, "--json=true")) && !jsonBegun.Load() {
			_ = writeJSON(os.Stdout, verdictJSON(left)) // the status tells of the interrupt anyway
		}
		console.NewScreen(os.Stdout, os.Stderr).EraseProgress()
		exit = status(left, os.Stderr)
	}
	os.Exit(exit)
}

// execute runs the command, and returns its exit status.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	out := &console.Output{Writer: stdout}
	root := newRoot(stdin, out, stderr)
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil
	err := root.ExecuteContext(ctx)
	exit := status(err, stderr)
	if lost := out.Err(); lost != nil && exit != exitInterrupted {
		if !errors.Is(err, lost) {
			fmt.Fprintln(stderr, "isrsim:", lost)
		}
		return exitBadInput
	}
	return exit
}

// status prints an error, and returns the exit status for it.
func status(err error, stderr io.Writer) int {
	if exit, ok := errors.AsType[exitWith](err); ok {
		return int(exit)
	}
	switch _, placed := errors.AsType[script.Errors](err); {
	case err == nil:
		return exitOK
	case errors.Is(err, errFound):
		return exitFound
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "isrsim: interrupted")
		return exitInterrupted
	case placed:
		fmt.Fprintln(stderr, err)
	default:
		fmt.Fprintln(stderr, "isrsim:", phrase.Printable(strings.TrimSpace(err.Error())))
	}
	if errors.Is(err, script.ErrFailed) {
		return exitFound
	}
	return exitBadInput
}
