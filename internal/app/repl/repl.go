// Package repl runs the scenario language a line at a time, and adds what a prompt needs: help, undo and save.
package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/suggest"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// ErrQuit is what the quit command returns.
var ErrQuit = errors.New("quit")

// Config says how a session meets its user.
type Config struct {
	// Scenario has the Output, and the Kafka, Seed and Settings that override the cluster's line.
	Scenario script.Options
	// Echo prints each line before it runs, for input that nobody is typing.
	Echo bool
	// Confirm asks a question. It is nil if there is nobody to ask.
	Confirm func(ctx context.Context, question string) bool
	// Progress, if set, shows what describe returns until stop is called.
	Progress func(describe func() string) (stop func())
}

// REPL is one session at a prompt.
type REPL struct {
	config Config
	out    io.Writer
	tape   *tape
}

// New returns a session with no cluster yet. Close it when it is done.
func New(config Config) *REPL {
	if config.Progress == nil {
		config.Progress = func(func() string) func() { return func() {} }
	}
	return &REPL{config: config, out: config.Scenario.Output, tape: newTape(config.Scenario)}
}

// Close closes the cluster.
func (r *REPL) Close() error { return r.tape.session.Close() }

// Prompt has the simulated time, once there is one.
func (r *REPL) Prompt() string {
	if !r.tape.started() {
		return narrate.Paint(r.out, narrate.Strong, "isrsim> ")
	}
	return narrate.Paint(r.out, narrate.Strong, "isrsim "+phrase.Time(r.tape.now)+"> ")
}

func (r *REPL) say(style narrate.Style, format string, args ...any) {
	fmt.Fprintln(r.out, narrate.Paint(r.out, style, fmt.Sprintf(format, args...)))
}

// Play runs a scenario that has been checked, as if its lines were typed. Like a run, it carries on after an expect that fails.
func (r *REPL) Play(ctx context.Context, s *script.Scenario) error {
	name := r.config.Scenario.Kafka
	for _, line := range s.Lines {
		if c, ok := line.Command.(*script.Cluster); ok {
			name = cmp.Or(name, c.Kafka)
		}
	}
	version, err := kafka.ParseVersion(cmp.Or(name, kafka.DefaultVersion))
	if err != nil {
		return err
	}
	var errs script.Errors
	for _, line := range s.Lines {
		if !line.Guard.Allows(version) || narrate.ForTests(line.String()) {
			continue
		}
		if line.Command == nil {
			r.say(narrate.Comment, "%v", line)
		}
		number := line.Number
		line.Number = 0
		if err := r.run(ctx, line, filepath.Dir(s.Name), true); err != nil {
			errs = append(errs, &script.Error{File: s.Name, Line: number, Err: err})
			if _, expect := line.Command.(*script.Expect); !expect || !errors.Is(err, script.ErrFailed) {
				break
			}
		}
	}
	if errs == nil {
		return nil
	}
	return errs
}

// Exec runs one line. If ctx ends first, the session is as it was before the line.
func (r *REPL) Exec(ctx context.Context, text string) error {
	word, rest := cutWord(text)
	if r.config.Echo && word != "" {
		narrate.New(r.out, false).Line(strings.TrimSpace(text), !strings.HasPrefix(word, "#"))
	}
	if c := findCommand(word); c != nil {
		return c.run(r, ctx, rest)
	}
	line, err := script.ParseLine(text)
	if err != nil {
		if near := suggest.Nearest(strings.ToLower(word), firstWords()); script.Help(word) == "" && findCommand(near) != nil {
			return fmt.Errorf("unknown command %.40q: did you mean %s?", word, near)
		}
		return err
	}
	if word == "" {
		return nil
	}
	return r.run(ctx, line, "", false)
}

// run takes a line whose files are relative to dir.
func (r *REPL) run(ctx context.Context, line script.Line, dir string, echo bool) error {
	if err := r.tape.anchor(&line, dir); err != nil {
		return err
	}
	if err := r.replaying(func() error { return r.tape.catchUp(ctx) }); err != nil {
		return err
	}
	session, steps := r.tape.session, len(r.tape.steps)
	stop := r.config.Progress(func() string { return narrate.Progress(session.Cluster()) })
	err := r.tape.run(ctx, line, echo)
	stop()
	if _, expect := line.Command.(*script.Expect); err == nil && !echo {
		switch {
		case len(r.tape.steps) == steps:
			r.say(narrate.Plain, "skipped: the guard leaves out this version")
		case expect:
			r.say(narrate.Plain, "that holds")
		}
	}
	return err
}

func (r *REPL) replaying(replay func() error) error {
	defer r.config.Progress(func() string { return "replaying the session" })()
	return replay()
}

// Where says where the session stands, for after a line that was taken back.
func (r *REPL) Where() string {
	if !r.tape.started() {
		return "there is no cluster now"
	}
	return "the cluster is as it was at " + phrase.Time(r.tape.now)
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if at := strings.IndexAny(text, " \t"); at >= 0 {
		return text[:at], strings.TrimSpace(text[at:])
	}
	return text, ""
}
