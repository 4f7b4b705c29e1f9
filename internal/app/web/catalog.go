package web

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/app/challenge"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

//go:embed lessons/*.isr
var lessonFiles embed.FS

const sandbox = `# Sandbox
cluster brokers=3
topic orders replicas=1,2,3 min.insync.replicas=2

# This cluster is yours. Produce records and break things with the buttons at the bottom.
# Each action becomes a line of the scenario. Go back in time and act there to fork the run.
`

// Catalog is what the page offers.
type Catalog struct {
	Lessons    []Entry `json:"lessons"`
	Challenges []Entry `json:"challenges"`
	Scenarios  []Entry `json:"scenarios"`
	Sandbox    Entry   `json:"sandbox"`
	// Start is what to open first in place of the tour.
	Start    *Entry   `json:"start,omitempty"`
	Versions []string `json:"versions"`
	Help     string   `json:"help"`
}

// Entry is a scenario to open.
type Entry struct {
	Name     string   `json:"name"`
	Title    string   `json:"title"`
	Text     string   `json:"text"`
	Variants []string `json:"variants"`
	// From is the built-in scenario that a lesson is drawn from.
	From string `json:"-"`
}

func newCatalog(start *Entry) Catalog {
	c := Catalog{
		Lessons: lessons(), Start: start, Help: script.Help(""),
		Sandbox: Entry{Name: "sandbox", Title: "Sandbox", Text: sandbox, Variants: []string{""}},
	}
	for _, task := range challenge.All() {
		c.Challenges = append(c.Challenges, Entry{Name: task.Name, Title: task.Title, Text: task.Text, Variants: []string{""}})
	}
	for _, builtIn := range scenarios.All() {
		c.Scenarios = append(c.Scenarios, Entry{Name: builtIn.Name, Title: builtIn.Summary, Text: builtIn.Text, Variants: []string{""}})
	}
	for _, version := range slices.Backward(kafka.Releases()) {
		c.Versions = append(c.Versions, version.String())
	}
	return c
}

// lessons reads the tour. A lesson is a scenario whose first line is its title and whose
// other comments are its captions. "# compare: A | B" runs two variants side by side.
func lessons() (tour []Entry) {
	names, _ := fs.Glob(lessonFiles, "lessons/*.isr") // the pattern is well formed
	for _, name := range names {
		text, _ := lessonFiles.ReadFile(name) // it was just listed
		_, short, _ := strings.Cut(strings.TrimSuffix(path.Base(name), ".isr"), "-")
		lesson := Entry{Name: short, Variants: []string{""}}
		for line := range strings.Lines(string(text)) {
			if sides, ok := strings.CutPrefix(line, "# compare:"); ok {
				left, right, _ := strings.Cut(sides, "|")
				lesson.Variants = []string{strings.TrimSpace(left), strings.TrimSpace(right)}
			} else if from, ok := strings.CutPrefix(line, "# from:"); ok {
				lesson.From = strings.TrimSpace(from)
			} else if lesson.Text += line; lesson.Title == "" {
				lesson.Title = strings.TrimSpace(strings.TrimPrefix(line, "#"))
			}
		}
		tour = append(tour, lesson)
	}
	return tour
}
