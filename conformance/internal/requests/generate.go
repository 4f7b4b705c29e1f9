package requests

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/isrsim/isrsim/internal/dev/exchange"
)

// generatedSteps is how many requests a generated sequence has after its opening.
const generatedSteps = 30

// generate returns a sequence that opens as a written one does, up to its first comment. It then wanders through
// the rest of that: mostly on to the next request, so that it gets far, and sometimes to any. Each has a random version.
func generate(title string, written []exchange.Step, versions ranges, source *rand.Rand) play {
	opening := slices.IndexFunc(written, func(step exchange.Step) bool { return step.Verb == exchange.Comment })
	steps := slices.Clone(written[:max(opening, 0)])
	rest := slices.DeleteFunc(slices.Clone(written[len(steps):]), func(step exchange.Step) bool { return step.Client == "" })
	m := &mutator{source: source, spare: len(steps)}
	for n, at := 0, 0; n < generatedSteps && len(rest) > 0; n, at = n+1, at+1 {
		if n > 3 && source.IntN(3) == 0 {
			at = source.IntN(len(rest))
		}
		steps = append(steps, rest[at%len(rest)])
	}
	return play{title, versions.give(steps, func(least, most int16) int16 { return least + int16(source.IntN(int(most-least+1))) }), m}
}

// mutator changes one field in about half of the requests, to a value at an edge or to one that names nothing.
type mutator struct {
	source *rand.Rand
	spare  int // how many steps of the opening are left
}

// place is a value in a request.
type place struct {
	field string
	node  *yaml.Node
}

// fixed reports whether a field is left alone. A short timeout would start a race, a small producer id may be anybody's,
// and the others choose between formats.
func fixed(field string) bool {
	return strings.HasSuffix(field, "Millis") || slices.Contains([]string{"Magic", "Attributes", "Cut", "ResourceType", "ProducerID"}, field)
}

func places(field string, node *yaml.Node) (all []place) {
	if fixed(field) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		all = append(all, place{field, node})
	}
	for i, child := range node.Content {
		if node.Kind == yaml.SequenceNode {
			all = append(all, places(field, child)...)
		} else if i%2 == 1 {
			all = append(all, places(node.Content[i-1].Value, child)...)
		}
	}
	return all
}

// vary takes the prefix of the sequence's own names.
func (m *mutator) vary(step exchange.Step, prefix string) exchange.Step {
	// The draws do not depend on the request, and so not on the answers that went into it.
	coin, where, how := m.source.IntN(2), m.source.IntN(1<<20), m.source.IntN(1<<20)
	tree, err := exchange.Parse(step.Text)
	if m.spare--; m.spare >= 0 || coin == 0 || err != nil {
		return step
	}
	all := places("", tree)
	if len(all) == 0 {
		return step
	}
	node := all[where%len(all)].node
	choices := alternatives(node, prefix)
	*node = choices[how%len(choices)]
	text, err := yaml.Marshal(tree)
	varied := step
	if varied.Text = strings.TrimSpace(string(text)); err != nil || check(varied) != nil { // as when a number was spelt as a word
		return step
	}
	return varied
}

func alternatives(node *yaml.Node, prefix string) (all []yaml.Node) {
	words := []string{`""`, "null", prefix + "other", "a b"}
	switch number, err := strconv.ParseInt(node.Value, 10, 32); {
	case node.Kind == yaml.SequenceNode:
		twice := *node
		twice.Content = slices.Concat(node.Content, node.Content)
		all, words = append(all, twice, twice), []string{"[]", "null"}
	case node.Tag == "!!bool":
		words = []string{strconv.FormatBool(node.Value != "true")}
	case err == nil:
		words = []string{strconv.FormatInt(number-1, 10), strconv.FormatInt(number+1, 10), "0", "-1", "-2", "7"}
	}
	for _, word := range words {
		tree, _ := exchange.Parse(word) // each is YAML
		all = append(all, *tree)
	}
	return all
}
