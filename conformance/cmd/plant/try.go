package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/isrsim/isrsim/conformance/internal/planted"
)

const module = "github.com/isrsim/isrsim"

// tryAll builds this command again with the bugs in it, and has that search for each. The present process is the sound one.
func (o options) tryAll(ctx context.Context, stdout, stderr io.Writer) error {
	dir, err := os.MkdirTemp("", "plant")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // the system clears what is left
	fmt.Fprintln(stderr, "Building isrsim with the bugs in it.")
	program, err := build(ctx, dir)
	if err != nil {
		return err
	}

	const row = "%-28s %-13s %6v  %s\n"
	fmt.Fprintf(stdout, row, "BUG", "SEARCH", "RUNS", "BROKEN")
	found, needed := 0, map[*planted.Search]int{}
	for _, bug := range o.bugs {
		outcome, err := o.try(ctx, program, bug)
		if err != nil {
			return fmt.Errorf("bug %s: %w", bug.Name, err)
		}
		fmt.Fprintf(stdout, row, bug.Name, bug.Search.Name, outcome.Runs, cmp.Or(outcome.Broken, "(missed)"))
		if outcome.Broken == "" {
			continue
		}
		found, needed[bug.Search] = found+1, max(needed[bug.Search], outcome.Runs)
		if o.show {
			fmt.Fprintf(stdout, "\n%s\n", outcome.Finding)
		}
	}
	fmt.Fprintln(stdout)
	if o.unchecked {
		fmt.Fprintf(stdout, "Found %d of %d, if the same runs are clean without a bug. That was not checked.\n", found, len(o.bugs))
		return nil
	}
	if err := o.checkClean(ctx, needed, stdout); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Found %d of %d.\n", found, len(o.bugs))
	return nil
}

// checkClean plays, with no bug, as many runs of each search as a bug needed. A finding there would be mistaken for the bug's.
func (o options) checkClean(ctx context.Context, needed map[*planted.Search]int, stdout io.Writer) error {
	for _, search := range planted.Searches {
		if needed[search] == 0 {
			continue
		}
		command := fmt.Sprintf("isrsim explore %s --seed %d --runs %d", search.Flags(), o.seed, needed[search])
		outcome, err := search.Do(ctx, o.seed, needed[search], false)
		if err != nil {
			return err
		}
		if outcome.Broken != "" {
			return fmt.Errorf("with no bug, the %s search breaks %s after %d runs, so what it found from there on does not count: see %s",
				search.Name, outcome.Broken, outcome.Runs, command)
		}
		fmt.Fprintf(stdout, "With no bug, the %s search is clean: %s\n", search.Name, command)
	}
	return nil
}

// build plants every bug, whichever are tried, so that Go's cache serves the next time.
func build(ctx context.Context, dir string) (program string, _ error) {
	root, err := output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module))
	if err != nil {
		return "", fmt.Errorf("it needs Go, and must run in the conformance folder: %w", err)
	}
	overlay, err := planted.Overlay(strings.TrimSpace(root), dir, planted.All())
	if err != nil {
		return "", err
	}
	program = filepath.Join(dir, "planted.exe")
	_, err = output(exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-o", program, module+"/conformance/cmd/plant"))
	return program, err
}

func (o options) try(ctx context.Context, program string, bug planted.Bug) (outcome planted.Outcome, _ error) {
	child := exec.CommandContext(ctx, program, fmt.Sprint("-seed=", o.seed), fmt.Sprint("-runs=", o.runs), fmt.Sprint("-show=", o.show), bug.Name)
	child.Env = append(os.Environ(), planted.Switch+"="+bug.Name)
	text, err := output(child)
	if err != nil {
		return outcome, err
	}
	return outcome, json.Unmarshal([]byte(text), &outcome)
}

// searchPlanted is the other side of try.
func (o options) searchPlanted(ctx context.Context, stdout io.Writer) error {
	if len(o.bugs) != 1 || o.bugs[0].Name != os.Getenv(planted.Switch) {
		return fmt.Errorf("%s is for the command's own use: unset it", planted.Switch)
	}
	search := o.bugs[0].Search
	outcome, err := search.Do(ctx, o.seed, cmp.Or(o.runs, search.Runs), o.show)
	if err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(outcome)
}

func output(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(text), nil
}
