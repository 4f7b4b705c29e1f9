package script

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/suggest"
	"github.com/isrsim/isrsim/kafka"
)

// A form is the words that a command takes, bound to its fields. Parsing,
// printing and completion all read it, so they cannot disagree.
type form struct {
	verb     string
	args     []part // the first words, in order
	options  []part // key=value, in any order
	flags    []flag
	settings *kafka.Settings // takes every other key=value
	tail     tail            // takes every word that is left
}

type part struct {
	name string
	field
	required bool
	keyed    bool // it is one of the first words, and yet may be key=value
}

type flag struct {
	name string
	on   *bool
}

// A tail is the end of a line that has a grammar of its own, such as a check.
type tail interface {
	read(words []string) (mistakes []error)
	String() string
}

// read fills the command from the words after its verb, and returns every mistake.
func (f form) read(words []string) (mistakes []error) {
	fail := func(format string, args ...any) { mistakes = append(mistakes, fmt.Errorf(format, args...)) }
	for _, arg := range f.args {
		if len(words) == 0 || hasOperator(words[0]) && !arg.keyed {
			fail("%s needs %s: %s", f.verb, arg.name, f.usage())
			return mistakes
		}
		if err := arg.read(words[0]); err != nil {
			fail("%s: %w", f.verb, err)
		}
		words = words[1:]
	}
	var seen, rest []string
	for _, word := range words {
		key, op, text := cutOperator(word)
		key = strings.ToLower(key)
		option := slices.IndexFunc(f.options, func(o part) bool { return o.name == key })
		flag := slices.IndexFunc(f.flags, func(o flag) bool { return o.name == key })
		switch {
		case option < 0 && flag < 0 && f.tail != nil:
			rest = append(rest, word)
			continue
		case slices.Contains(seen, key):
			fail("%s is given twice", shown(key))
		case flag >= 0 && op != "":
			fail("%s takes no value", key)
		case flag >= 0:
			*f.flags[flag].on = true
		case option >= 0 && (op != "=" || text == ""):
			fail("%s needs a value, as in %s=VALUE", key, key)
		case option >= 0:
			if err := f.options[option].read(text); err != nil {
				fail("%s: %w", key, err)
			}
		case op == "=" && f.isSetting(key):
			if *f.settings == nil {
				*f.settings = kafka.Settings{}
			}
			(*f.settings)[key] = unquote(text)
		default:
			fail("%s does not take %s: %s", f.verb, shown(word), f.advice(key))
		}
		if seen = append(seen, key); len(mistakes) > maxMistakes || len(seen) > maxWords {
			fail("%s has too many words", f.verb)
			return mistakes
		}
	}
	for _, option := range f.options {
		if option.required && !slices.Contains(seen, option.name) && len(mistakes) == 0 {
			fail("%s needs %s=: %s", f.verb, option.name, f.usage())
		}
	}
	if f.tail != nil {
		mistakes = append(mistakes, f.tail.read(rest)...)
	}
	return mistakes
}

func hasOperator(word string) bool {
	_, op, _ := cutOperator(word)
	return op != ""
}

// isSetting tells a Kafka setting from a misspelt option. Whether Kafka has it is checked later.
func (f form) isSetting(key string) bool {
	if f.settings == nil || kafka.CheckTopicName(key) != nil {
		return false
	}
	nearest := suggest.Nearest(key, f.keys())
	return nearest == "" || strings.Count(key, ".") != strings.Count(nearest, ".")
}

func (f form) keys() []string {
	var keys []string
	for _, option := range f.options {
		keys = append(keys, option.name)
	}
	for _, flag := range f.flags {
		keys = append(keys, flag.name)
	}
	return keys
}

func (f form) advice(key string) string {
	if nearest := suggest.Nearest(key, f.keys()); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return f.usage()
}

func (f form) usage() string {
	if v := findVerb(f.verb); v != nil {
		return "write " + v.Usage
	}
	return "see the list of commands"
}

// String prints the command, leaving out the options that have their defaults.
func (f form) String() string {
	words := []string{f.verb}
	for _, arg := range f.args {
		words = append(words, arg.print())
	}
	if f.tail != nil && f.tail.String() != "" {
		words = append(words, f.tail.String())
	}
	for _, option := range f.options {
		if option.required || !option.unset {
			words = append(words, option.name+"="+option.print())
		}
	}
	for _, flag := range f.flags {
		if *flag.on {
			words = append(words, flag.name)
		}
	}
	if f.settings != nil {
		words = append(words, settingWords(*f.settings)...)
	}
	return strings.Join(words, " ")
}

func settingWords(settings kafka.Settings) []string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		text := settings[key]
		// A list needs no quotes, unless a comma at its end would join it to the next word.
		if bare := strings.ReplaceAll(text, ",", "x"); text != "" && (quote(bare) != bare || strings.HasSuffix(text, ",")) {
			text = quote(text)
		}
		words = append(words, key+"="+text)
	}
	return words
}

// What a positional word names, as messages and completion know it.
const (
	aBroker    = "a broker"
	aTopic     = "a topic"
	aPartition = "a partition"
	aTarget    = "a partition or a topic"
	aTxn       = "a transactional id"
	aGroup     = "a group"
	aView      = "something to show"
)

func arg(name string, f field) part    { return part{name: name, field: f} }
func option(name string, f field) part { return part{name: name, field: f} }

// required is an option that must be given, and is always printed.
func required(name string, f field) part { return part{name: name, field: f, required: true} }

func brokerArg(p *kafka.BrokerID) part          { return arg(aBroker, value(p, brokerID)) }
func topicArg(p *string) part                   { return arg(aTopic, value(p, topicName)) }
func partitionArg(p *kafka.TopicPartition) part { return arg(aPartition, value(p, partitionName)) }
