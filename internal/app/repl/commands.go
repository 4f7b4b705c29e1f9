package repl

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/suggest"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// A command is one of the prompt's own, which no scenario has.
type command struct {
	name, usage, summary string
	run                  func(r *REPL, ctx context.Context, args string) error
}

func commands() []command {
	return []command{
		{"help", "help [COMMAND|all]", "Describes a command, or the whole language.", (*REPL).help},
		{"undo", "undo [N|all]", "Takes back the last command that acted on the cluster, or the last N.", (*REPL).undo},
		{"history", "history", "Prints the session as a scenario.", (*REPL).history},
		{"save", "save FILE [overwrite]", "Writes a scenario that replays the session exactly.", (*REPL).save},
		{"quit", "quit", "Leaves, as do exit and Ctrl-D.", func(*REPL, context.Context, string) error { return ErrQuit }},
	}
}

var aliases = map[string]string{"exit": "quit", "?": "help"}

func findCommand(word string) *command {
	word = strings.ToLower(word)
	for _, c := range commands() {
		if c.name == word || c.name == aliases[word] {
			return &c
		}
	}
	return nil
}

func verbWords() (words []string) {
	for _, verb := range script.Verbs() {
		word, _ := cutWord(verb.Name)
		words = append(words, word)
	}
	return slices.Compact(words)
}

func firstWords() []string {
	words := verbWords()
	for _, c := range commands() {
		words = append(words, c.name)
	}
	return words
}

const firstSteps = `Time passes only while a command runs. To see a leader fail, try:

  topic orders replicas=1,2,3
  produce orders-0 values=a,b
  crash 1
  wait 30s
  show orders-0

A cluster of three brokers starts with the first command, unless that is "cluster".`

func (r *REPL) help(_ context.Context, topic string) error {
	topic = strings.Join(strings.Fields(strings.ToLower(topic)), " ")
	switch c := findCommand(topic); {
	case topic == "":
		r.say(narrate.Plain, "%s\n\nThe language has these commands:", firstSteps)
		for row := range slices.Chunk(verbWords(), 10) {
			r.say(narrate.Plain, "  %s", strings.Join(row, " "))
		}
		r.say(narrate.Plain, "\nThe prompt adds:")
		for _, c := range commands() {
			r.say(narrate.Plain, "  %-22s %s", c.usage, c.summary)
		}
		r.say(narrate.Plain, "\nTab completes, the arrows recall lines, and Ctrl-C takes back a command that is still running.")
	case c != nil:
		r.say(narrate.Plain, "%s\n    %s", c.usage, c.summary)
	case topic == "all":
		fmt.Fprint(r.out, script.Help(""))
	case script.Help(topic) != "":
		fmt.Fprint(r.out, script.Help(topic))
	case suggest.Nearest(topic, firstWords()) != "":
		return fmt.Errorf("there is no command %.40q: did you mean %s?", topic, suggest.Nearest(topic, firstWords()))
	default:
		return fmt.Errorf(`there is no command %.40q: "help" lists them`, topic)
	}
	return nil
}

func (r *REPL) undo(ctx context.Context, count string) error {
	n, err := strconv.Atoi(count)
	switch {
	case count == "":
		n = 1
	case strings.EqualFold(count, "all"):
		n = math.MaxInt
	case err != nil || n < 1:
		return fmt.Errorf("undo takes a number from 1 up, or all, not %.40q", count)
	}
	return r.replaying(func() error {
		undone, err := r.tape.undo(ctx, n)
		if err != nil {
			return err
		}
		for _, line := range undone {
			r.say(narrate.Plain, "undone: %v", line)
		}
		r.say(narrate.Plain, "%s", r.Where())
		return nil
	})
}

func (r *REPL) history(_ context.Context, args string) error {
	if args != "" {
		return fmt.Errorf("history does not take %.40q: write history", args)
	}
	text, _ := r.tape.text("") // a file that has changed matters only to save
	fmt.Fprint(r.out, phrase.Printable(text))
	return nil
}

func (r *REPL) save(ctx context.Context, args string) error {
	path, overwrite, err := SaveArgs(args)
	if err != nil {
		return err
	} else if !r.tape.started() {
		return errors.New("there is nothing to save yet")
	}
	text, err := r.tape.text(filepath.Dir(path))
	if err != nil {
		return err
	}
	err = Save(path, text, func() bool {
		return overwrite || r.config.Confirm != nil && r.config.Confirm(ctx, phrase.Printable(path)+" exists. Overwrite it?")
	})
	if err == nil {
		r.say(narrate.Plain, `saved %s: "isrsim run" replays it, and "isrsim repl" carries on from it`, path)
	}
	return err
}

// SaveArgs reads what follows the word save.
func SaveArgs(args string) (path string, overwrite bool, err error) {
	path, rest := cutWord(args)
	if quoted, ok := strings.CutPrefix(args, `"`); ok {
		if path, rest, ok = strings.Cut(quoted, `"`); !ok {
			return "", false, errors.New("the file's name has no closing quote")
		}
	}
	rest = strings.TrimSpace(rest)
	if overwrite = strings.EqualFold(rest, "overwrite"); path == "" || rest != "" && !overwrite {
		return "", false, errors.New("write save FILE [overwrite], with double quotes around a name that has spaces")
	}
	return fromHome(path), overwrite, nil
}

// fromHome expands ~/ as a shell would have.
func fromHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}
