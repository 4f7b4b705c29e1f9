package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/console"
	"github.com/isrsim/isrsim/internal/app/repl"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func init() { subcommands = append(subcommands, replCommand) }

func replCommand() *cobra.Command {
	var f overrides
	cmd := &cobra.Command{
		Use:   "repl [FILE|NAME]",
		Short: "Type commands at a cluster, with completion, undo and save",
		Long: `Type the scenario language a line at a time: at a new cluster, or at the one that a scenario
leaves behind. "help" at the prompt shows the way in.

Lines may also be piped in. Then the exit status tells of the worst: 1 a failed check, 2 a mistake.`,
		Example: `  isrsim repl
  isrsim repl --kafka 0.10.2
  isrsim repl failover`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeScenario,
		RunE: func(cmd *cobra.Command, args []string) error {
			options, opening, err := f.opening(cmd, args)
			if err != nil {
				return err
			}
			screen := screenOf(cmd)
			options.Output = screen
			config := repl.Config{Scenario: options, Progress: screen.Progress}
			if editor := console.NewEditor(cmd.InOrStdin(), cmd.OutOrStdout(), historyFile()); editor != nil {
				return converse(cmd.Context(), config, editor, opening)
			}
			return replPiped(cmd, config, opening)
		},
	}
	f.register(cmd, oneVersionUsage)
	return cmd
}

// opening returns the scenario to run before the first prompt, which may be empty.
func (o *overrides) opening(cmd *cobra.Command, args []string) (script.Options, *script.Scenario, error) {
	name := append(args, "")[0]
	options, err := o.options(cmd, name)
	switch {
	case err != nil:
		return options, nil, err
	case name == "-":
		return options, nil, errors.New("repl reads its commands from standard input already: leave out the -")
	case name == "":
		if _, err := kafka.NewProfile(options.Kafka, "", nil); err != nil {
			return options, nil, fmt.Errorf("--kafka: %w", err)
		}
		return options, script.New(), nil
	}
	s, err := loadScenario(cmd, name, options)
	return options, s, err
}

// historyFile returns "" if no history is to be kept.
func historyFile() string {
	if file, set := os.LookupEnv("ISRSIM_HISTORY"); set {
		return file
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "isrsim", "history")
}

// converse runs a session at a terminal, where Ctrl-C ends only the command that is running.
func converse(ctx context.Context, config repl.Config, editor *console.Editor, opening *script.Scenario) error {
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM)
	defer stop()
	between := make(chan os.Signal, 1) // so that a Ctrl-C between two commands does not end the process
	signal.Notify(between, os.Interrupt)
	defer signal.Stop(between)

	atPrompt.Store(true)
	defer atPrompt.Store(false)
	config.Confirm = editor.Confirm
	session, out := repl.New(config), config.Scenario.Output
	editor.Complete = session.Complete
	do := func(work func(context.Context) error) (quit bool) {
		command, stop := signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
		switch err := work(command); {
		case errors.Is(err, repl.ErrQuit):
			return true
		case errors.Is(err, context.Canceled):
			fmt.Fprintln(out, "\r"+narrate.Paint(out, narrate.Trouble, "interrupted, and taken back: "+session.Where()))
		case errors.Is(err, script.ErrFailed):
			fmt.Fprintln(out, narrate.Paint(out, narrate.Harm, "FAILED: "+err.Error()))
		case err != nil:
			fmt.Fprintln(out, narrate.Paint(out, narrate.Harm, "error: "+err.Error()))
		}
		return false
	}
	quit := do(func(ctx context.Context) error { return session.Play(ctx, opening) })
	fmt.Fprintln(out, `Type "help" to begin. Tab completes, and Ctrl-D leaves.`)
	for !quit {
		line, err := editor.ReadLine(ctx, session.Prompt())
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return errors.Join(err, session.Close())
		}
		quit = do(func(ctx context.Context) error { return session.Exec(ctx, line) })
	}
	return session.Close()
}

// replPiped carries on after an error, as a person would, and exits with the status of the worst.
func replPiped(cmd *cobra.Command, config repl.Config, opening *script.Scenario) error {
	config.Echo = true
	ctx, session, lines := cmd.Context(), repl.New(config), console.NewLines(cmd.InOrStdin())
	defer session.Close() //nolint:errcheck // closing a simulated cluster does not fail
	worst := status(session.Play(ctx, opening), cmd.ErrOrStderr())
	for number := 1; worst != exitInterrupted; number++ {
		line, readErr := lines.ReadLine(ctx)
		err := readErr
		if err == nil {
			err = session.Exec(ctx, line)
		}
		if errors.Is(readErr, io.EOF) || errors.Is(err, repl.ErrQuit) {
			break
		} else if err != nil {
			worst = max(worst, status(script.Errors{{File: "stdin", Line: number, Err: err}}, cmd.ErrOrStderr()))
		}
		if readErr != nil {
			break
		}
	}
	return exitWith(worst)
}
