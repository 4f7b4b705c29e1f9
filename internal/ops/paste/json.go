package paste

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/internal/model/plan"
)

// jsonStart returns where in a line a JSON object begins, or -1. from is the text from the line's start on.
func jsonStart(line, from string) int {
	at := strings.IndexByte(line, '{')
	if at < 0 || !strings.HasPrefix(strings.TrimLeft(from[at+1:], " \n>"), `"`) {
		return -1
	}
	return at
}

// objectEnd returns the length of the object with which text begins, or -1 if nothing closes it.
func objectEnd(text string) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

var (
	kafkaKey  = regexp.MustCompile(`"(partitions|brokers|isr|config|replicas)" *:`)
	lineBreak = regexp.MustCompile(`\n(>[> ]*)?`)
)

// readJSON reads the object with which text begins, and any that follow it on its last line. onLine is how much of text is on this line.
func (r *reader) readJSON(text string, onLine int) error {
	for {
		var end int
		if r.unclosed {
			end = objectEnd(text[:onLine]) // looking to the end of the file for each line would take too long
		} else {
			end = objectEnd(text)
		}
		if end < 0 {
			const enough = 1000
			if r.unclosed = true; kafkaKey.MatchString(text[:min(len(text), enough)]) {
				r.rest = ""
				return errors.New("the JSON that begins here never ends: is it cut short?")
			}
			r.passOver(text[:onLine])
			return nil
		}
		// A terminal may have wrapped it in the middle of a word.
		err := r.readObject(lineBreak.ReplaceAllString(text[:end], ""))
		r.line += strings.Count(text[:end], "\n")
		var line string
		if text = text[end:]; end > onLine {
			line, r.rest, _ = strings.Cut(text, "\n")
		} else {
			line = text[:onLine-end]
		}
		at := jsonStart(line, text)
		if err != nil || at < 0 {
			return err
		}
		text, onLine = text[at:], len(line)-at
	}
}

// readObject tells Kafka's JSON apart by its keys, and skips any other.
func (r *reader) readObject(text string) error {
	// Decoding takes a few lists as long as the text, too suddenly for anything to stop it half way.
	const copies, valueBytes = 3, 64
	if err := memory.Before(copies*int64(len(text)) + valueBytes*int64(strings.Count(text, ","))); err != nil {
		return fmt.Errorf("the JSON that begins here is too large, as %w", err)
	}
	var keys map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &keys); err != nil {
		if kafkaKey.MatchString(text) {
			return fmt.Errorf("the JSON that begins here is not valid: %w", plan.Explain(text, err))
		}
		r.pass("JSON object", "that cannot be read")
		return nil
	}
	var err error
	switch {
	case keys["originating_broker"] != nil:
		err = decode(text, r.readKcatJSON)
	case strings.HasPrefix(string(keys["partitions"]), "{"):
		err = decode(text, r.readTopicZNode)
	case keys["partitions"] != nil:
		err = r.readPlan(text)
	case keys["brokers"] != nil:
		err = decode(text, r.readLogDirs)
	case keys["isr"] != nil:
		err = decode(text, r.readStateZNode)
	case keys["config"] != nil:
		err = decode(text, r.readConfigZNode)
	case keys["brokerid"] != nil, keys["jmx_port"] != nil, keys["endpoints"] != nil:
		err = decode(text, r.readBrokerZNode)
	default:
		r.pass("JSON object", "of a kind that is not known")
	}
	return err
}

func decode[T any](text string, use func(T) error) error {
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("in the JSON that begins here, %q cannot be a %s", wrong.Field, wrong.Value)
		}
		return err
	}
	return use(value)
}

func (r *reader) readPlan(text string) error {
	p, err := plan.Parse(text)
	if err != nil {
		return err
	}
	heading := r.heading
	r.heading = 0
	if _, asked := r.answers(planZNode); asked && heading == 0 {
		r.setPlanZNode(p.Moves, true)
		return nil
	}
	if err := plan.Check(p.Moves); err != nil {
		return err
	}
	r.took(len(p.Moves), "partition", map[bool]string{true: "of a present assignment in JSON", false: "of a plan in JSON"}[heading == current])
	for _, move := range p.Moves {
		switch partition := r.partition(move.Partition); {
		case heading == current:
			partition.Original = move.Replicas
		case heading == 0 || partition.Wanted == nil || partition.Proposed: // a plan's file stands above a proposal
			partition.Wanted, partition.Proposed = move.Replicas, heading == proposed
		}
	}
	return nil
}
