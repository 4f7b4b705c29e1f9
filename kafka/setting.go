package kafka

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// Scope is what a setting belongs to.
type Scope string

// The scopes. A topic's setting may also be given to a broker, as the default for its topics.
const (
	BrokerScope   Scope = "broker"
	TopicScope    Scope = "topic"
	ProducerScope Scope = "producer"
	ConsumerScope Scope = "consumer"
)

// A setting is one row of the settings table.
type setting struct {
	name  string
	scope Scope
	// synonyms are other names, by falling precedence. A topic's are the broker's names for it.
	synonyms []synonym
	// field points at where the value goes. Its type is the setting's type.
	field    func(*configs) any
	values   values
	defaults history

	// A profile has the setting if it is no older than since and older than until, runs in the
	// mode only, and has the rules in needs. Otherwise it behaves as if the
	// value were absent or, if that is empty, the default.
	since  string
	until  string
	only   MetadataMode
	needs  []Rule
	absent string

	// dynamic is the first release in which a running broker accepts a change.
	dynamic string
}

// A synonym counts in unit, or in the setting's own unit if that is zero.
// One with a unit of its own never changes on a running broker.
type synonym struct {
	name string
	unit time.Duration
}

// values is what a setting accepts, beyond its type.
type values struct {
	min, max int64
	unit     time.Duration
	// raisedMin replaces min from the release raisedIn on.
	raisedMin int64
	raisedIn  string
	// negativeIsOff makes a value below zero mean no limit.
	negativeIsOff bool
	// words maps each word to the value that it stands for.
	words [][2]string
	// any describes a text that is not one of a few words.
	any string
}

// A history is a default, followed by pairs of a release and the default from then on.
type history []string

func (h history) at(v Version) string {
	value := h[0]
	for i := 1; i < len(h) && v.within(h[i], ""); i += 2 {
		value = h[i+1]
	}
	return value
}

// configs has a field for every setting.
type configs struct {
	broker   BrokerConfig
	producer ProducerConfig
	consumer ConsumerConfig
}

// shapes is for asking the type of a setting's field. Nothing writes to it.
var shapes configs

func (c *configs) topic() *TopicConfig { return &c.broker.TopicDefaults }

func (p *Profile) hasSetting(s *setting) bool {
	return p.version.within(s.since, s.until) && p.runs(s.only) && p.hasAll(s.needs)
}

// fallback returns the value in force when the user gives none.
func (p *Profile) fallback(s *setting) string {
	if s.absent != "" && !p.hasSetting(s) {
		return s.absent
	}
	return s.defaults.at(p.version)
}

// A spelling is one name of a setting. The lowest rank takes precedence.
type spelling struct {
	*setting
	as   synonym
	rank int
}

// store parses text into the setting's field of c.
func (s spelling) store(c *configs, p *Profile, text string) error {
	value := text
	for _, word := range s.values.words {
		if strings.EqualFold(text, word[0]) {
			value = word[1]
		}
	}
	var ok bool
	var n int64
	switch field := s.field(c).(type) {
	case *bool:
		*field = strings.EqualFold(value, "true")
		ok = *field || strings.EqualFold(value, "false")
	case *string:
		*field = value
		ok = s.values.any != "" || slices.ContainsFunc(s.values.words, func(word [2]string) bool { return word[1] == value })
	case *ThrottledReplicas:
		*field, ok = parseThrottledReplicas(value)
	case *CleanupPolicy:
		*field, ok = parseCleanupPolicy(value, p.Has(rule.CompactAndDelete))
	case *float64:
		// Only a ratio is a double.
		ratio, err := strconv.ParseFloat(value, 64)
		*field, ok = ratio, err == nil && ratio >= 0 && ratio <= 1
	case *int16:
		// Only acks is a short.
		n, ok = s.number(p.version, value)
		*field, ok = int16(n), ok && (n <= 1 || p.Has(rule.AcksAboveOne))
	case *int:
		n, ok = s.number(p.version, value)
		*field = int(n)
	case *int64:
		*field, ok = s.number(p.version, value)
	case *time.Duration:
		n, ok = s.number(p.version, value)
		*field = Never
		if unit := s.unit(); n < int64(Never/unit) {
			*field = time.Duration(n) * unit
		}
	}
	if !ok {
		return invalid("%s must be %s, not %.40q", s.as.name, s.allowed(p), text)
	}
	return nil
}

func (s spelling) unit() time.Duration { return cmp.Or(s.as.unit, s.values.unit) }

func (s spelling) least(v Version) int64 {
	if s.values.raisedIn != "" && v.within(s.values.raisedIn, "") {
		return s.values.raisedMin
	}
	return s.values.min
}

func (s spelling) number(v Version, text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < s.least(v) || n > s.values.max {
		return 0, false
	}
	if n < 0 && s.values.negativeIsOff {
		return Unlimited, true
	}
	return n, true
}

func (s *setting) typeName() string {
	switch s.field(&shapes).(type) {
	case *bool:
		return "boolean"
	case *string:
		return "string"
	case *float64:
		return "double"
	case *int, *int16, *int64, *time.Duration:
		if s.values.max == math.MaxInt64 {
			return "long"
		}
		return "int"
	}
	return "list"
}

var unitNames = map[time.Duration]string{
	time.Millisecond: " of milliseconds", time.Second: " of seconds", time.Minute: " of minutes", time.Hour: " of hours",
}

// allowed describes the values that the setting accepts.
func (s spelling) allowed(p *Profile) string {
	var choices []string
	for _, word := range s.values.words {
		choices = append(choices, word[0])
	}
	switch s.field(&shapes).(type) {
	case *bool:
		return "true or false"
	case *string:
		if s.values.any != "" {
			return s.values.any
		}
		return joinWords(choices, "or")
	case *ThrottledReplicas:
		return "a list of partition:broker pairs, or *"
	case *CleanupPolicy:
		if !p.Has(rule.CompactAndDelete) {
			return "delete or compact"
		}
		return "delete, compact or both with a comma between"
	case *float64:
		return "a number from 0 to 1"
	case *int16:
		if !p.Has(rule.AcksAboveOne) {
			return "0, 1 or all"
		}
	}
	least := s.least(p.version)
	if s.values.negativeIsOff {
		least = 0
		choices = append(choices, "-1 (no limit)")
	}
	number := fmt.Sprintf("a whole number%s from %d", unitNames[s.unit()], least)
	if s.values.max == math.MaxInt64 {
		number += " up"
	} else {
		number += fmt.Sprintf(" to %d", s.values.max)
	}
	return joinWords(append(choices, number), "or")
}

func parseThrottledReplicas(text string) (ThrottledReplicas, bool) {
	if text == "" || text == "*" {
		return ThrottledReplicas{all: text == "*"}, true
	}
	list := ThrottledReplicas{pairs: map[[2]int32]bool{}}
	for pair := range strings.SplitSeq(text, ",") {
		if pair = strings.TrimSpace(pair); pair == "" {
			continue
		}
		left, right, _ := strings.Cut(pair, ":")
		partition, err1 := strconv.ParseUint(left, 10, 31)
		broker, err2 := strconv.ParseUint(right, 10, 31)
		if err1 != nil || err2 != nil {
			return ThrottledReplicas{}, false
		}
		list.pairs[[2]int32{int32(partition), int32(broker)}] = true
	}
	return list, true
}

// An entry is one of a user's settings, with its name in lower case.
type entry struct{ name, value string }

func newEntry(name, value string) entry {
	return entry{strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)}
}

func (e entry) String() string { return e.name + "=" + e.value }

// entries returns the settings in order, so that the same input always gets the same error.
func (s Settings) entries() ([]entry, error) {
	entries := make([]entry, 0, len(s))
	for name, value := range s {
		entries = append(entries, newEntry(name, value))
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.value, b.value)) })
	for i := 1; i < len(entries); i++ {
		if a, b := entries[i-1], entries[i]; a.name == b.name && a.value != b.value {
			return nil, invalid("%.80s is set twice, to %.40q and %.40q: keep one", a.name, a.value, b.value)
		}
	}
	return entries, nil
}
