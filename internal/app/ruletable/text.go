package ruletable

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/isrsim/isrsim/internal/base/phrase"
)

const width = 100

// Text returns one line for each rule, with a mark under each reference version that has it.
func (t Table) Text() string {
	header := []string{"RULE", "REF"}
	for _, k := range t.Versions {
		header = append(header, line(k.Version))
	}
	rows := [][]string{append(header, "RELEASES")}
	for _, r := range t.Rules {
		row := []string{r.Name, r.Ref}
		for _, k := range t.Versions {
			mark := "."
			if slices.Contains(r.In, k.Version) {
				mark = "on"
			}
			row = append(row, mark)
		}
		rows = append(rows, append(row, r.releases()))
	}
	return columns("", rows) + `
Each column is the last release of its line, on its default metadata store.
"isrsim versions 2.8" explains one version's rules, and "isrsim versions 2.8 3.9" compares two.
Switch a rule in a scenario with "cluster rule.NAME=on|off"; its KIP or ticket works as a name too.
`
}

// line drops the patch number from a release.
func line(release string) string { return release[:strings.LastIndexByte(release, '.')] }

// Text returns the rules that are on, the names of the others, and the defaults.
func (r Release) Text() string {
	var off []string
	for _, rule := range r.Off {
		off = append(off, rule.Name)
	}
	rows := [][]string{{"SCOPE", "SETTING", "DEFAULT"}}
	for _, s := range r.Settings {
		rows = append(rows, []string{string(s.Scope), s.Name, showDefault(&s.Default)})
	}
	return fmt.Sprintf("Kafka %v\n", r.Kafka) + explain("Rules that are on", r.On) +
		"\nRules that are off\n" + wrap("  ", strings.Join(off, ", ")) + "\nDefaults\n" + columns("  ", rows)
}

// Text returns the rules that only one of the versions has, and the defaults that differ.
func (d Difference) Text() string {
	text := fmt.Sprintf("From Kafka %v to %v\n", d.From, d.To)
	if len(d.Added)+len(d.Removed)+len(d.Defaults) == 0 {
		return text + "\nNo rule or default that isrsim models differs.\n"
	}
	text += explain("Rules only in "+d.To.String(), d.Added) + explain("Rules only in "+d.From.String(), d.Removed)
	if len(d.Defaults) == 0 {
		return text
	}
	rows := [][]string{{"SCOPE", "SETTING", d.From.Version, d.To.Version}}
	for _, c := range d.Defaults {
		rows = append(rows, []string{string(c.Scope), c.Name, showDefault(c.From), showDefault(c.To)})
	}
	return text + "\nDefaults that differ\n" + columns("  ", rows)
}

func explain(title string, rules []Rule) string {
	if len(rules) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\n%s\n", title)
	for _, r := range rules {
		origin := r.releases()
		if r.Ref != "" {
			origin = r.Ref + ", " + origin
		}
		fmt.Fprintf(&b, "  %s (%s)\n%s", r.Name, origin, wrap("      ", r.Summary))
	}
	return b.String()
}

func showDefault(value *string) string {
	switch {
	case value == nil:
		return "(absent)"
	case *value == "":
		return "(empty)"
	case *value == strconv.FormatInt(math.MaxInt64, 10):
		return "(no limit)"
	}
	return *value
}

func columns(indent string, rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, indent+strings.Join(row, "\t"))
	}
	_ = w.Flush() // a Builder cannot fail
	return b.String()
}

func wrap(indent, text string) string {
	return strings.Join(phrase.Wrap(indent, text, width), "\n") + "\n"
}
