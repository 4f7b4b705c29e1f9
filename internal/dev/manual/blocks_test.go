package manual_test

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/dev/manual"
	"github.com/isrsim/isrsim/scenario"
)

// blockChecker returns a function that says what is wrong with a block.
func blockChecker(t *testing.T) func(language, text string) error {
	code, outputs := examples(t)
	return func(language, text string) error {
		switch language {
		case "isr":
			s, err := scenario.Parse("the block", strings.NewReader(text))
			if err != nil {
				return err
			}
			if warnings, _ := s.Check(scenario.Options{}); len(warnings) > 0 {
				return errors.New(strings.Join(warnings, "\n"))
			}
			_, err = s.Run(t.Context(), scenario.Options{})
			return err
		case "json":
			_, _, err := isrsim.ParsePlan(strings.NewReader(text))
			return err
		case "go":
			if !quotes(strings.ReplaceAll(unindent(text), "// …\n", "…\n"), code) {
				return errors.New("no example has these lines: put them in a test in internal/dev/manual/snippets")
			}
		case "python":
			example, err := fs.ReadFile(root, "examples/python/test_failover.py") // which examples/ci runs
			if err == nil && !strings.Contains(string(example), text) {
				return errors.New("the example in Python lacks these lines")
			}
			return err
		case "text":
			if !quotes(text, outputs) {
				return errors.New("no Example prints these lines: write one, or show the command in a console block")
			}
		case "layers":
			folders, err := fs.ReadDir(root, "internal")
			for _, folder := range folders {
				if folder.Name() != "dev" && !slices.Contains(strings.Fields(text), folder.Name()) {
					return fmt.Errorf("the diagram lacks internal/%s", folder.Name())
				}
			}
			return err
		case "sh", "console": // TestTheManualsCommands in cmd/isrsim carries these out
		default:
			return fmt.Errorf("nothing covers a block in the language %q: see the comment of internal/dev/manual", language)
		}
		return nil
	}
}

func quotes(excerpt string, wholes []string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(excerpt, "…\n"), "\n")
	first, _, _ = strings.Cut(first, "…")
	return first != "" && slices.ContainsFunc(wholes, func(whole string) bool {
		return strings.Contains(whole, first) && manual.Shows("…\n"+strings.TrimRight(excerpt, "\n")+"\n…", whole)
	})
}

func TestEveryBlockIsCovered(t *testing.T) {
	check := blockChecker(t)
	for _, page := range pages(t) {
		for _, block := range page.Blocks {
			if err := check(block.Language, block.Text); err != nil {
				t.Errorf("%v: %v", block, err)
			}
		}
	}
}

func TestAWrongBlockFails(t *testing.T) {
	check := blockChecker(t)
	for _, c := range []struct{ language, text, want string }{
		{"isr", "topic t replicas=1\nexpect lost=1\n", "expected lost=1"},
		{"isr", "crsh 1\n", "unknown command"},
		{"isr", "cluster log.dirs=/x\n", "warning"},
		{"json", `{"partitions":[{"topic":"t"}]}`, "partition"},
		{"go", "c.Explode()\n", "no example"},
		{"go", "// …\n", "no example"},
		{"text", "all is well\n", "no Example"},
		{"layers", "engine\n", "lacks internal/app"},
		{"", "anything\n", "nothing covers"},
		{"ruby", "nil\n", "nothing covers"},
		{"python", "pass\n", "lacks these lines"},
	} {
		assert.ErrorContains(t, check(c.language, c.text), c.want, c.text)
	}
}
