package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/manual"
)

var (
	commandSpan = regexp.MustCompile(`^(isrsim|go) `)
	// A synopsis has words in capitals to be filled in, or only names a command.
	synopsis = regexp.MustCompile(`\b[A-Z]+\b|^\w+ \w+$`)
	longFlag = regexp.MustCompile(`--([a-z][a-z-]*)`)
)

func TestTheManualsCommands(t *testing.T) {
	pages, err := manual.Read(os.DirFS(repository))
	require.NoError(t, err)
	for _, page := range pages {
		t.Run(page.Path, func(t *testing.T) {
			sh := newShell(t) // one for a page, so that a block can use what an earlier one wrote
			report := func(s manual.Snippet, err error) {
				if err != nil {
					t.Errorf("%v: %v", s, err)
				}
			}
			for _, block := range page.Blocks {
				switch block.Language {
				case "sh":
					report(block, sh.script(block.Text))
				case "console":
					report(block, sh.transcript(block.Text))
				}
			}
			for _, span := range page.Spans {
				if commandSpan.MatchString(span.Text) {
					report(span, sh.span(span.Text))
				}
			}
		})
	}
}

func TestTheHelpsExamples(t *testing.T) {
	sh, root := newShell(t), commandTree()
	for _, cmd := range append(root.Commands(), root) {
		assert.NoError(t, sh.script(cmd.Example), cmd.Name())
	}
}

func TestAWrongCommandFails(t *testing.T) {
	sh := newShell(t)
	for script, want := range map[string]string{
		"isrsim run acks-1 --sed 1":               "unknown flag",
		"isrsim run nothing | cat":                "no file or built-in scenario",
		"go run ./cmd/isrsim rnu":                 "unknown command",
		"echo 'expect lost=1' | isrsim run -":     "expected lost=1",
		"isrsim explore --faults meteor":          "unknown fault",
		"isrsim serve --kafka 1.7":                "1.7",
		"isrsim ui nothing":                       "no file or built-in scenario",
		"go test ./nothing":                       "no Go files",
		"go test ./wire -run TestNothing":         "matches no Test",
		"go test . -bench Nothing":                "matches no Benchmark",
		"go test ./wire -nothing":                 "no flag -nothing",
		"go run ./examples/live nothing.isr":      "nothing.isr",
		"go mod edit -replace example.com/a=../a": "is not a line of",
		"internal/nothing/ci":                     "no such file",
		"kcat -L":                                 "nothing covers",
	} {
		assert.ErrorContains(t, sh.script(script), want, script)
	}
	for transcript, want := range map[string]string{
		"$ isrsim run acks-1 -q\nAll is well.\n":                  "prints",
		"$ isrsim repl\nisrsim> heal\n…\nisrsim 5s> heal\n…\n":    "prints",
		"$ isrsim serve\nbootstrap: …\nheal\nerror: not really\n": "prints",
		"isrsim list\n": "begins with",
	} {
		assert.ErrorContains(t, sh.transcript(transcript), want, transcript)
	}
	assert.ErrorContains(t, sh.span("isrsim run FILE --sed N"), "no flag --sed")
	assert.ErrorContains(t, sh.span("isrsim rnu"), "no subcommand")
}

// The page has a section for each subcommand, whose tables of flags name all that it has and no others.
func TestTheCommandsPageCoversEveryFlag(t *testing.T) {
	text, err := os.ReadFile(repository + "/docs/reference/command.md")
	require.NoError(t, err)
	sections := map[string]string{}
	for _, section := range strings.Split(manual.Parse("", text).Text, "\n## ")[1:] {
		heading, body, _ := strings.Cut(section, "\n")
		for name := range strings.SplitSeq(strings.ReplaceAll(heading, " and ", ", "), ", ") {
			sections[name] += body
		}
	}
	for _, cmd := range commandTree().Commands() {
		if !cmd.Runnable() {
			assert.Contains(t, string(text), "`isrsim help "+cmd.Name()+"`")
		} else if assert.Contains(t, sections, cmd.Name(), "docs/reference/command.md has no section for it") {
			assert.ElementsMatch(t, flagsOf(cmd), flagsInTables(sections[cmd.Name()]), "the flags of %s, and those in docs/reference/command.md", cmd.Name())
		}
	}
}

func flagsOf(cmd *cobra.Command) (names []string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

func flagsInTables(section string) (names []string) {
	for line := range strings.Lines(section) {
		if strings.HasPrefix(line, "| `--") {
			cell, _, _ := strings.Cut(line[2:], " | ")
			for _, m := range longFlag.FindAllStringSubmatch(cell, -1) {
				names = append(names, m[1])
			}
		}
	}
	return names
}
