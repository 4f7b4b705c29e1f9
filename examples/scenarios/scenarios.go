// Package scenarios holds the scenarios that are built into the isrsim command.
//
// Each file opens with a summary in one comment line, then a short explanation,
// and names the versions on which it is tested in a line "# versions: 0.8.2 4.4".
package scenarios

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
)

//go:embed *.isr
var files embed.FS

// Entry is one built-in scenario.
type Entry struct {
	Name    string
	Summary string
	// Versions are those on which its expectations are known to hold.
	Versions []string
	// Text is the whole file.
	Text string
}

// All returns every scenario, by name.
func All() []Entry {
	names, _ := fs.Glob(files, "*.isr") // the pattern is well formed
	entries := make([]Entry, len(names))
	for i, name := range names {
		entries[i], _ = Find(name)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

// Find returns the scenario with that name, with or without ".isr".
func Find(name string) (Entry, bool) {
	name = strings.TrimSuffix(strings.ToLower(name), ".isr")
	data, err := files.ReadFile(name + ".isr")
	if err != nil {
		return Entry{}, false
	}
	entry := Entry{Name: name, Text: string(data)}
	for line := range strings.Lines(entry.Text) {
		if versions, ok := strings.CutPrefix(line, "# versions:"); ok {
			entry.Versions = strings.Fields(versions)
		} else if comment, ok := strings.CutPrefix(line, "#"); ok && entry.Summary == "" {
			entry.Summary = strings.TrimSpace(comment)
		}
	}
	return entry, true
}
