package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/lang/textfile"
	"github.com/isrsim/isrsim/kafka"
)

const compareNote = "# compare:"

// A document is a scenario's text, which is all that the page knows of it. Once it is settled, its first side
// is the text as written, so that isrsim run gives what the first pane shows. Edits keep comments and layout.
type document struct {
	lines    []string
	scenario *script.Scenario
	// sides are those of its "# compare:" line, or one that changes nothing.
	sides []string
}

// readDocument leaves the mistakes of single lines to a check.
func readDocument(text string) (document, error) {
	text, err := textfile.Decode([]byte(text))
	if err != nil {
		return document{}, err
	}
	d := document{lines: textfile.Lines(text), sides: []string{""}}
	if d.scenario, err = script.Parse("", strings.NewReader(text)); d.scenario == nil {
		return d, err
	}
	if at := slices.IndexFunc(d.lines, isCompare); at >= 0 {
		d.sides = strings.Split(strings.TrimPrefix(d.lines[at], compareNote), "|")
		for i, side := range d.sides {
			d.sides[i] = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(side), asWritten))
		}
	}
	return d, nil
}

func isCompare(line string) bool { return strings.HasPrefix(line, compareNote) }

func (d document) String() string { return strings.Join(d.lines, "\n") + "\n" }

// rewritten returns the document with another scenario, which was made from its own, and other sides.
func (d document) rewritten(s *script.Scenario, sides ...string) (document, error) {
	if len(d.scenario.Lines) < len(d.lines) { // the parser gave up, and the rest would be lost
		_, err := d.scenario.Check(script.Options{})
		return d, err
	}
	lines := s.Rewrite(d.lines)
	at := slices.IndexFunc(lines, isCompare)
	if at < 0 && len(lines) > 0 && !is[script.Command](lines[0]) {
		at = 1 // under the title
	}
	if lines = slices.DeleteFunc(lines, isCompare); len(sides) > 1 || sides[0] != "" {
		sides = slices.Clone(sides)
		for i, side := range sides {
			sides[i] = cmp.Or(side, asWritten)
		}
		lines = slices.Insert(lines, max(at, 0), compareNote+" "+strings.Join(sides, " | "))
	}
	return readDocument(document{lines: lines}.String())
}

// settled moves what the first side changes into the text. Both sides run as they did.
func (d document) settled() (document, error) {
	if err := checkSides(d.sides); err != nil || d.sides[0] == "" {
		return d, err
	}
	first, err := parseVariant(d.sides[0])
	if err != nil {
		return d, err
	}
	s, err := first.apply(d.scenario)
	if err != nil {
		return d, err
	}
	if len(d.sides) == 1 {
		return d.rewritten(s, "")
	}
	second, err := parseVariant(d.sides[1])
	if err != nil {
		return d, err
	}
	if len(first.with) > 0 {
		return d, errWithFirst
	}
	if first.kafka != "" {
		second.kafka = cmp.Or(second.kafka, d.version())
	}
	for name := range first.brokers {
		second.brokers[name] = cmp.Or(second.brokers[name], cmp.Or(clusterOf(d.scenario), &script.Cluster{}).Settings[name])
	}
	return d.rewritten(s, "", second.String())
}

func (d document) version() string {
	return cmp.Or(cmp.Or(clusterOf(d.scenario), &script.Cluster{}).Kafka, kafka.DefaultVersion)
}

func checkSides(sides []string) error {
	if len(sides) == 0 || len(sides) > maxVariants {
		return fmt.Errorf("the page shows 1 to %d variants, not %d", maxVariants, len(sides))
	}
	return nil
}

// Edit is what a control does to the text. It has Sides, or else something new for one side.
type Edit struct {
	// Sides take the place of those that there are.
	Sides []string `json:"sides"`
	Side  int      `json:"side"`
	Kafka string   `json:"kafka"`
	// Settings is what [Side.Settings] is to become.
	Settings *string `json:"settings"`
}

func (e Edit) apply(d document) (document, error) {
	if e.Sides != nil {
		if err := checkSides(e.Sides); err != nil {
			return d, err
		}
		return d.rewritten(d.scenario, e.Sides...)
	}
	d, err := d.settled()
	if err != nil {
		return d, err
	}
	if e.Side < 0 || e.Side >= len(d.sides) {
		return d, fmt.Errorf("there is no side %d", e.Side+1)
	}
	second, err := parseVariant(d.sides[len(d.sides)-1])
	if err != nil {
		return d, err
	}
	written := settingsOf(d.scenario, variant{})
	if e.Side == 0 {
		return e.first(d, written, second)
	}
	s, err := second.apply(d.scenario)
	if err != nil {
		return d, err
	}
	changes, err := e.changes(settingsOf(s, second))
	if err != nil {
		return d, err
	}
	second.kafka = cmp.Or(e.Kafka, second.kafka)
	for name, value := range changes {
		delete(second.brokers, name)
		if second.with[name] = value; value == written[name] {
			delete(second.with, name)
		}
	}
	return d.rewritten(d.scenario, "", second.String())
}

// first changes the text itself, and has the second side keep what it had.
func (e Edit) first(d document, written map[string]string, second variant) (document, error) {
	changes, err := e.changes(written)
	if err != nil {
		return d, err
	}
	s, err := variant{kafka: e.Kafka, with: changes}.apply(d.scenario)
	if err != nil {
		return d, err
	}
	if len(d.sides) == 1 {
		return d.rewritten(s, "")
	}
	if e.Kafka != "" {
		second.kafka = cmp.Or(second.kafka, d.version())
	}
	now := settingsOf(s, variant{})
	for name := range changes {
		// A word such as acks is no setting of the head, and has no one value to keep.
		if _, own := second.with[name]; !own && now[name] != written[name] {
			second.with[name] = cmp.Or(second.brokers[name], written[name])
			delete(second.brokers, name)
		}
	}
	return d.rewritten(s, "", second.String())
}

// changes returns the settings that differ from those that were shown, with no value for one that has gone.
func (e Edit) changes(shown map[string]string) (map[string]string, error) {
	if e.Settings == nil {
		return nil, nil
	}
	words, err := script.Words(*e.Settings)
	if err != nil {
		return nil, err
	}
	changes, err := keyed(words)
	if err != nil {
		return nil, err
	}
	for name := range shown {
		changes[name] = cmp.Or(changes[name], "")
	}
	maps.DeleteFunc(changes, func(name, value string) bool { return shown[name] == value })
	return changes, nil
}
