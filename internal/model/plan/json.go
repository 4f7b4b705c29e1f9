package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// entry is a JSON object. Unlike a struct it heeds the case of keys, as Kafka does.
type entry map[string]json.RawMessage

// eachEntry visits the objects of the one list that a file has. shape is an example of such a file.
func eachEntry(text, list, shape string, visit func(entry) error) error {
	text = phrase.Plain(text) // a plan copied from a web page has curly quotes
	var file entry
	err := json.Unmarshal([]byte(text), &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before, _ := cutAtMistake(text, syntax)
		return fmt.Errorf("The input string is not a valid JSON: line %d: %w", 1+strings.Count(before, "\n"), Explain(text, err)) //nolint:staticcheck // Kafka's words
	}
	if version, ok := file["version"]; ok && string(version) != "1" {
		return fmt.Errorf("Not supported version field value %.40s: write 1, with no quotes or point", compact(version)) //nolint:staticcheck // Kafka's words
	}
	var entries []json.RawMessage
	if json.Unmarshal(file[list], &entries) != nil {
		return fmt.Errorf("there is no list %q: write %s", list, shape)
	}
	for i, raw := range entries {
		var e entry
		if json.Unmarshal(raw, &e) != nil {
			return fmt.Errorf("entry %d is %.40s, not an object: write %s", i+1, compact(raw), shape)
		}
		if err := visit(e); err != nil {
			return fmt.Errorf("%w (entry %d)", err, i+1)
		}
	}
	return nil
}

func cutAtMistake(text string, err *json.SyntaxError) (before, from string) {
	at := max(0, min(int(err.Offset), len(text))-1)
	return text[:at], text[at:]
}

// Explain adds to an error in the syntax of some JSON the habit that most likely caused it.
func Explain(text string, err error) error {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	before, from := cutAtMistake(text, syntax)
	begins := func(chars string) bool { return from != "" && strings.Contains(chars, from[:1]) }
	var cause string
	switch {
	case strings.TrimSpace(text) == "":
		cause = "the file is empty"
	case begins("]}") && strings.HasSuffix(strings.TrimSpace(before), ","):
		cause = "remove the comma before it"
	case begins("/#"):
		cause = "JSON has no comments"
	case begins("'"):
		cause = "JSON takes only double quotes"
	case begins("`"):
		cause = "remove the fence of the Markdown block"
	default:
		return err
	}
	return fmt.Errorf("%w: %s", err, cause)
}

func (e entry) topic() (topic string, err error) {
	if json.Unmarshal(e["topic"], &topic) != nil || topic == "" {
		return "", e.wrong("topic", "a topic's name in quotes")
	}
	return topic, kafka.CheckTopicName(topic)
}

func (e entry) partition() (int32, error) {
	n, ok := natural(e["partition"])
	if !ok {
		return 0, e.wrong("partition", "a whole number from 0, without quotes")
	}
	return n, nil
}

func (e entry) replicas() ([]kafka.BrokerID, error) {
	var items []json.RawMessage
	ok := json.Unmarshal(e["replicas"], &items) == nil && items != nil
	if len(items) > limit.Brokers {
		return nil, fmt.Errorf("%q has %d brokers, and the limit is %d", "replicas", len(items), limit.Brokers)
	}
	ids := make([]kafka.BrokerID, len(items))
	for i := 0; ok && i < len(items); i++ {
		var n int32
		n, ok = natural(items[i])
		ids[i] = kafka.BrokerID(n)
	}
	if !ok {
		return nil, e.wrong("replicas", "a list of brokers' ids, such as [1,2]")
	}
	return ids, nil
}

// logDirs returns nil if the entry has none.
func (e entry) logDirs() (dirs []string, err error) {
	if raw, ok := e["log_dirs"]; ok && json.Unmarshal(raw, &dirs) != nil {
		return nil, e.wrong("log_dirs", `a list with "any" or a path for each replica`)
	}
	return dirs, nil
}

func (e entry) wrong(key, want string) error {
	if raw, ok := e[key]; ok {
		return fmt.Errorf("%q must be %s, not %.60s", key, want, compact(raw))
	}
	return fmt.Errorf("%q is missing: it must be %s", key, want)
}

func natural(raw json.RawMessage) (int32, bool) {
	n, err := strconv.ParseUint(string(raw), 10, 31)
	return int32(n), err == nil
}

// compact puts a value on one line, for a message.
func compact(raw json.RawMessage) string {
	var line bytes.Buffer
	_ = json.Compact(&line, raw) // it has been parsed once already
	return phrase.Printable(line.String())
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
