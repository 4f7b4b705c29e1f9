package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/isrsim/isrsim/internal/app/repl"
	"github.com/isrsim/isrsim/internal/dev/manual"
	"github.com/isrsim/isrsim/internal/lang/script"
)

var repository, _ = filepath.Abs("../..")

// A shell carries out the manual's commands in this process, and starts no other.
// Its directory looks like a clone, with the files that the manual supposes its reader to have.
type shell struct{ ctx context.Context }

func newShell(t *testing.T) shell {
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", os.DirFS(repository+"/cmd/isrsim/testdata/manual")))
	entries, err := os.ReadDir(repository)
	require.NoError(t, err)
	for _, entry := range entries {
		if !entry.IsDir() && filepath.Ext(entry.Name()) != ".go" {
			continue // what a reader has left in the clone must not be written over
		}
		if err := os.Symlink(filepath.Join(repository, entry.Name()), entry.Name()); err != nil {
			t.Skip("it needs symbolic links:", err)
		}
	}
	return shell{t.Context()}
}

func (sh shell) script(text string) error {
	_, err := (&shellRun{text: text}).run(sh.ctx, "")
	return err
}

// span checks a command in a sentence or a table.
func (sh shell) span(text string) error {
	words := strings.Fields(text)
	if !synopsis.MatchString(text) {
		return sh.script(text)
	} else if words[0] != "isrsim" {
		return nil
	}
	cmd := child(commandTree(), words[1])
	if cmd == nil {
		return fmt.Errorf("there is no subcommand %s", words[1])
	}
	for _, m := range longFlag.FindAllStringSubmatch(text, -1) {
		if m[1] != "help" && cmd.Flag(m[1]) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.Name(), m[0])
		}
	}
	return nil
}

var (
	shellPrompt = regexp.MustCompile(`(?m)^\$ `)
	replCall    = regexp.MustCompile(`^isrsim repl(?: --kafka (\S+))?$`)
	replLine    = regexp.MustCompile(`(?m)^isrsim[^>\n]*> (.*)$`)
	servedLine  = regexp.MustCompile(`(?m)^(bootstrap: .*|ok|error: .*)\n(.+)\n`)
	loopback    = regexp.MustCompile(`127\.0\.0\.1:\d+`)
)

// transcript runs each command of a console block, and compares its output with what follows it.
func (sh shell) transcript(text string) error {
	parts := shellPrompt.Split(text, -1)
	if parts[0] != "" {
		return errors.New(`a console block begins with "$ "`)
	}
	for _, part := range parts[1:] {
		command, shown, _ := strings.Cut(part, "\n")
		var typed, output string
		var err error
		if strings.HasPrefix(command, "isrsim serve") { // what follows an answer is typed
			for _, m := range servedLine.FindAllStringSubmatch(shown, -1) {
				typed += m[2] + "\n"
			}
			shown = servedLine.ReplaceAllString(shown, "$1\n") + "…\n"
		}
		if m := replCall.FindStringSubmatch(command); m != nil {
			output, err = sh.converse(m[1], replLine.FindAllStringSubmatch(shown, -1))
		} else {
			output, err = (&shellRun{text: command, shown: true}).run(sh.ctx, typed)
		}
		if err != nil {
			return err
		}
		if !manual.Shows(loopback.ReplaceAllString(shown, "ADDRESS"), loopback.ReplaceAllString(output, "ADDRESS")) {
			return fmt.Errorf("%s prints:\n%s", command, output)
		}
	}
	return nil
}

// converse returns what a terminal would show of a session at the prompt, after its greeting.
func (sh shell) converse(version string, lines [][]string) (string, error) {
	var screen strings.Builder
	session := repl.New(repl.Config{Scenario: script.Options{Kafka: version, Output: &screen}})
	defer session.Close() //nolint:errcheck // closing a simulated cluster does not fail
	for _, line := range lines {
		screen.WriteString(session.Prompt() + line[1] + "\n")
		if err := session.Exec(sh.ctx, line[1]); err != nil {
			return "", fmt.Errorf("%s: %w", line[1], err)
		}
	}
	return screen.String(), nil
}

// A shellRun is one script. It keeps every program's failure, also in a pipe or in the background.
type shellRun struct {
	text  string
	shown bool // the manual shows its output

	mu     sync.Mutex
	failed error
}

func (r *shellRun) run(ctx context.Context, typed string) (string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(r.text+"\nwait"), "")
	if err != nil {
		return "", err
	}
	var output strings.Builder
	screen := &sharedWriter{w: &output}
	runner, err := interp.New(interp.StdIO(strings.NewReader(typed), screen, screen), interp.Params("-e"),
		interp.CallHandler(func(_ context.Context, args []string) ([]string, error) {
			if args[0] == "source" { // a completion script is for a real shell
				args[0] = "cat"
			}
			return args, nil
		}),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return r.exec }))
	if err != nil {
		return "", err
	}
	if err := runner.Run(ctx, file); err != nil {
		return "", fmt.Errorf("%w: %s", err, output.String())
	}
	return output.String(), r.failed
}

func (r *shellRun) exec(ctx context.Context, args []string) error {
	if err := r.program(ctx, interp.HandlerCtx(ctx), args); err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failed = errors.Join(r.failed, fmt.Errorf("%s: %w", strings.Join(args, " "), err))
	}
	return nil
}

func (r *shellRun) program(ctx context.Context, hc interp.HandlerContext, args []string) error {
	switch name := args[0]; {
	case name == "isrsim":
		return r.isrsim(ctx, hc, args[1:])
	case strings.HasPrefix(strings.Join(args, " "), "go run ./cmd/isrsim "):
		return r.isrsim(ctx, hc, args[3:])
	case name == "go":
		return checkGoCommand(hc.Dir, args)
	case name == "kafka-topics.sh":
		return cat(hc, repository+"/cmd/isrsim/testdata/manual/describe.txt")
	case name == "cat":
		return cat(hc, args[1:]...)
	case strings.Contains(name, "/"): // one of CI's scripts
		_, err := os.Stat(filepath.Join(hc.Dir, name))
		return err
	}
	return errors.New("nothing covers this program")
}

func cat(hc interp.HandlerContext, names ...string) error {
	if len(names) == 0 {
		_, err := io.Copy(hc.Stdout, hc.Stdin)
		return err
	}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(hc.Stdout, "%s", text)
	}
	return nil
}

// isrsim runs the command. Servers get free loopback ports, a search makes one run, and what else would not end soon is
// interrupted once it has checked its flags and files.
func (r *shellRun) isrsim(ctx context.Context, hc interp.HandlerContext, args []string) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	subcommand, stdout := append(args, "")[0], hc.Stdout
	switch {
	case subcommand == "serve" || subcommand == "ui":
		args = append(args, "--listen", "127.0.0.1:0")
		if !r.shown {
			stdout = onWrite{interrupt}
		}
	case subcommand == "explore" && !r.shown && !r.usesFinding(args):
		args = append(args, "--runs", "1")
	case slices.Contains(args, "--live"):
		stdout = onWrite{interrupt}
	}
	var complaints strings.Builder
	switch status := execute(ctx, args, hc.Stdin, stdout, &sharedWriter{w: &complaints}); {
	case status == exitOK, status == exitInterrupted, status == exitFound && (subcommand == "explore" || subcommand == "doctor"):
		return nil
	case status == exitFound && r.shown && (subcommand == "check" || subcommand == "plan"): // the manual shows the no
		return nil
	default:
		return fmt.Errorf("exit status %d: %s", status, complaints.String())
	}
}

// usesFinding reports whether the script goes on to use what a search writes.
func (r *shellRun) usesFinding(args []string) bool {
	i := slices.Index(args, "--out")
	return i >= 0 && i+1 < len(args) && strings.Count(r.text, args[i+1]) > 1 || strings.Contains(r.text, "isrsim merge")
}

// onWrite is an output that does something in place of keeping the text.
type onWrite struct{ do func() }

func (w onWrite) Write(p []byte) (int, error) {
	w.do()
	return len(p), nil
}
