// Package script is the scenario language. The public package scenario shows
// users a small part of it: here the commands are plain structs, which the explorer, the
// importer and others build and edit, and [Scenario.Remedies] replays a run to find what
// would have saved the records that it lost. docs/reference/scenarios.md describes the language.
package script

import (
	"slices"
	"strings"
)

// Scenario is a scenario's lines. Checking and running it do not change it, so
// any number of goroutines may run one at once.
type Scenario struct {
	// Name stands before the line number in messages.
	Name  string
	Lines []Line
}

// Line is a command, a comment, both or neither.
type Line struct {
	// Number counts from 1, and is 0 for a line that was not read from a file.
	Number  int
	Guard   Guard
	Command Command
	// Comment runs from the # to the end of the line.
	Comment string

	mistakes []error
}

// New returns a scenario of those commands.
func New(commands ...Command) *Scenario {
	s := &Scenario{Lines: make([]Line, len(commands))}
	for i, command := range commands {
		s.Lines[i].Command = command
	}
	return s
}

// String returns the scenario as a file, which [Parse] reads back as the same lines.
func (s *Scenario) String() string {
	var text strings.Builder
	for _, line := range s.Lines {
		text.WriteString(line.String())
		text.WriteByte('\n')
	}
	return text.String()
}

// String returns the line in the language's usual spelling.
func (l Line) String() string {
	parts := []string{l.Guard.String(), "", l.Comment}
	if l.Command != nil {
		parts[1] = l.Command.form().String()
	}
	if l.Comment != "" && !strings.HasPrefix(l.Comment, "#") {
		parts[2] = "# " + l.Comment
	}
	// A comment that a program wrote must not become a command.
	parts[2] = strings.NewReplacer("\r", "\n# ", "\n", "\n# ").Replace(parts[2])
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// Sealed is a scenario without its exported fields. The public scenario.Scenario is defined as this
// type, so that other public packages can take and return one by conversion.
type Sealed struct{ inside Scenario }

// Seal hides a scenario's lines.
func Seal(s *Scenario) *Sealed { return &Sealed{*s} }

// Open returns what was sealed.
func (s *Sealed) Open() *Scenario { return &s.inside }
