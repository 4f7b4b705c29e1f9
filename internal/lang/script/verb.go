package script

import (
	"context"
	"slices"
	"strings"
)

// Command is one typed command: a pointer to [Cluster], [Topic], [Produce],
// [Fault], [Expect] or another struct of this package. Tell them apart with a
// type switch, and allow for more to come. [Line.String] prints one.
type Command interface {
	// form binds the command's words to its fields.
	form() form
	// check reports to the scope what can be known to be wrong without running, and declares what the command makes.
	check(*scope)
	// run carries the command out. An error that is Kafka's answer goes through [Session.outcome].
	run(context.Context, *Session) error
}

// Verb describes one command of the language, for help.
type Verb struct {
	// Name is the one or two words with which the command begins.
	Name string
	// Usage is the whole command, with its optional parts in brackets.
	Usage string
	// Summary says what it does.
	Summary string

	blank func() Command
}

// verbs is sorted by name. A file adds its own with [addVerb] in an init function.
var verbs []Verb

// addVerb adds a command to the language, under the name that its form gives.
func addVerb(blank func() Command, usage, summary string) {
	name := blank().form().verb
	verbs = append(verbs, Verb{Name: name, Usage: strings.TrimSpace(name + " " + usage), Summary: summary, blank: blank})
	slices.SortFunc(verbs, func(a, b Verb) int { return strings.Compare(a.Name, b.Name) })
}

// Verbs returns every command of the language, by name.
func Verbs() []Verb { return slices.Clone(verbs) }

func findVerb(name string) *Verb {
	if at := slices.IndexFunc(verbs, func(v Verb) bool { return v.Name == name }); at >= 0 {
		return &verbs[at]
	}
	return nil
}

// cutVerb finds the verb with which words begin, the longer one first.
func cutVerb(words []string) (*Verb, []string) {
	for n := min(2, len(words)); n > 0; n-- {
		if v := findVerb(strings.ToLower(strings.Join(words[:n], " "))); v != nil {
			return v, words[n:]
		}
	}
	return nil, words
}

// verbWords returns the first words of all verbs or, given one of those, the words that can follow it.
func verbWords(first string) []string {
	var words []string
	for _, v := range verbs {
		head, second, _ := strings.Cut(v.Name, " ")
		if first == "" {
			words = append(words, head)
		} else if strings.EqualFold(head, first) && second != "" {
			words = append(words, second)
		}
	}
	return slices.Compact(words)
}

// needVerb is for a command whose verb is one of its fields, which a program may have set to anything.
func (sc *scope) needVerb(c Command) {
	if name := c.form().verb; findVerb(name) == nil {
		sc.failf("unknown command %s", shown(name))
	}
}
