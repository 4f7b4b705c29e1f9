package exchange_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/isrsim/isrsim/internal/dev/exchange"
)

var (
	// ordered has the lists of structures whose order means something. Kafka lists most others in the order of a hash table.
	ordered = []string{"RecordBatches", "Records", "Headers", "ConfigSynonyms", "Results"}
	// identities are the fields that say what an item of such another list is about.
	identities = []string{
		"ApiKey", "Name", "Topic", "TopicID", "Partition", "Group", "Key", "MemberID", "TransactionalID", "NodeID", "ResourceType", "ResourceName",
	}
)

// compare returns a line for each field in which two answers differ, such as "Topics[Topic=t].ErrorCode: Kafka has 3, isrsim has none".
func compare(kafka, ours string) ([]string, error) {
	if kafka == ours {
		return nil, nil
	}
	want, err := exchange.Parse(kafka)
	if err != nil {
		return nil, err
	}
	got, err := exchange.Parse(ours)
	if err != nil {
		return nil, err
	}
	var c comparison
	c.value("", "", want, got)
	return c.lines, nil
}

type comparison struct{ lines []string }

func (c *comparison) value(path, field string, want, got *yaml.Node) {
	switch {
	case field == "ErrorMessage" && (want == nil || want.Value != "words"): // isrsim may explain more than Kafka
	case want != nil && got != nil && want.Kind == yaml.MappingNode && got.Kind == yaml.MappingNode:
		c.fields(path, want, got)
	case isListOfStructures(want) && isListOfStructures(got):
		c.items(path, field, want.Content, got.Content)
	case spelt(want) == spelt(got):
	case want != nil && got != nil && want.Kind == yaml.SequenceNode && slices.Equal(sorted(want), sorted(got)):
		c.lines = append(c.lines, fmt.Sprintf("%s: Kafka has %s, isrsim has another order", path[1:], spelt(want)))
	default:
		c.lines = append(c.lines, fmt.Sprintf("%s: Kafka has %s, isrsim has %s", cmp.Or(strings.TrimPrefix(path, "."), "outcome"), spelt(want), spelt(got)))
	}
}

func sorted(list *yaml.Node) (items []string) {
	for _, item := range list.Content {
		items = append(items, spelt(item))
	}
	slices.Sort(items)
	return items
}

func isListOfStructures(node *yaml.Node) bool {
	return node != nil && node.Kind == yaml.SequenceNode && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode
}

func fieldOf(node *yaml.Node, name string) *yaml.Node {
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == name {
			return pair[1]
		}
	}
	return nil
}

func (c *comparison) fields(path string, want, got *yaml.Node) {
	var seen []string
	for pair := range slices.Chunk(slices.Concat(want.Content, got.Content), 2) {
		// Success needs no words, though Kafka sometimes has them.
		if name := pair[0].Value; !slices.Contains(seen, name) && (name != "ErrorMessage" || fieldOf(want, "ErrorCode") != nil) {
			seen = append(seen, name)
			c.value(path+"."+name, name, fieldOf(want, name), fieldOf(got, name))
		}
	}
}

func identity(item *yaml.Node) string {
	var parts []string
	for _, name := range identities {
		if value := fieldOf(item, name); value != nil {
			parts = append(parts, name+"="+value.Value)
		}
	}
	return strings.Join(parts, " ")
}

// items pairs each of Kafka's with the first of isrsim's that is about the same thing, or in an ordered list with the one in its place.
func (c *comparison) items(path, field string, want, got []*yaml.Node) {
	inOrder := slices.Contains(ordered, field)
	if !inOrder {
		byText := func(a, b *yaml.Node) int { return cmp.Compare(spelt(a), spelt(b)) }
		slices.SortFunc(want, byText)
		slices.SortFunc(got, byText)
	}
	for _, item := range want {
		var other *yaml.Node
		if at := slices.IndexFunc(got, func(g *yaml.Node) bool { return inOrder || identity(g) == identity(item) }); at >= 0 {
			other = got[at]
			got = slices.Delete(got, at, at+1)
		}
		c.value(path+"["+identity(item)+"]", "", item, other)
	}
	for _, item := range got {
		c.value(path+"["+identity(item)+"]", "", nil, item)
	}
}

func spelt(node *yaml.Node) string {
	if node == nil {
		return "none"
	}
	parts := make([]string, len(node.Content))
	for i, child := range node.Content {
		parts[i] = spelt(child)
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, " ") + "]"
	case node.Kind == yaml.MappingNode:
		return "{" + strings.Join(parts, " ") + "}"
	case node.Style == yaml.DoubleQuotedStyle:
		return fmt.Sprintf("%q", node.Value)
	}
	return node.Value
}

func TestOnlyOrderAndWordsMayDiffer(t *testing.T) {
	const kafka = "{Topics: [{Topic: a, ErrorCode: X, ErrorMessage: words}, {Topic: b, ISR: [1, 2], Records: [{Value: c}, {Value: d}]}]}"
	for ours, differences := range map[string]int{
		"{Topics: [{Topic: b, ISR: [1, 2], Records: [{Value: c}, {Value: d}], ErrorMessage: words}, {Topic: a, ErrorCode: X, ErrorMessage: words}]}": 0,
		strings.Replace(kafka, ", ErrorMessage: words", "", 1):                        1,
		strings.Replace(kafka, "[1, 2]", "[2, 1]", 1):                                 1,
		strings.Replace(kafka, "{Value: c}, {Value: d}", "{Value: d}, {Value: c}", 1): 2,
		strings.Replace(kafka, "Topic: b", "Topic: e", 1):                             2,
		exchange.Closed: 1,
	} {
		lines, err := compare(kafka, ours)
		require.NoError(t, err)
		assert.Len(t, lines, differences, ours)
	}
}
