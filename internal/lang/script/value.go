package script

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/kafka"
)

// A valueKind is how the values of some keys are written and compared.
type valueKind struct {
	spelling[Value]
	equal   func(want, got Value) bool
	ordered bool // it takes >= and the like
}

func (k *valueKind) holds(c Condition, got Value) bool {
	switch c.Op {
	case "", "=":
		return k.equal(c.Want, got)
	case "!=":
		return !k.equal(c.Want, got)
	}
	order := cmp.Compare(got.Number, c.Want.Number)
	return !got.None && (order == 0 && strings.HasSuffix(c.Op, "=") || order > 0 && c.Op[0] == '>' || order < 0 && c.Op[0] == '<')
}

// inValue makes a spelling of one part of a Value.
func inValue[T any](s spelling[T], part func(*Value) *T) spelling[Value] {
	return spelling[Value]{
		parse:   func(word string) (v Value, err error) { *part(&v), err = s.parse(word); return v, err },
		format:  func(v Value) string { return s.format(*part(&v)) },
		choices: s.choices,
	}
}

func textsOf(v *Value) *[]string           { return &v.Texts }
func brokersOf(v *Value) *[]kafka.BrokerID { return &v.Brokers }

// numberOrNone spells a number that may not exist.
func numberOrNone(most int64) spelling[Value] {
	number := whole(0, most)
	return spelling[Value]{
		parse: func(word string) (Value, error) {
			if strings.EqualFold(unquote(word), "none") {
				return Value{None: true}, nil
			}
			n, err := number.parse(word)
			if err != nil {
				err = fmt.Errorf("%s must be a whole number from 0, or none", shown(word))
			}
			return Value{Number: n}, err
		},
		format: func(v Value) string {
			if v.None {
				return "none"
			}
			return number.format(v.Number)
		},
	}
}

// durationOrNone spells a time that may not exist, which Number has in nanoseconds.
var durationOrNone = spelling[Value]{
	parse: func(word string) (Value, error) {
		if strings.EqualFold(unquote(word), "none") {
			return Value{None: true}, nil
		}
		d, err := duration(0, limit.Wait).parse(word)
		return Value{Number: int64(d)}, err
	},
	format: func(v Value) string {
		if v.None {
			return "none"
		}
		return formatDuration(time.Duration(v.Number))
	},
}

func sameNumber(want, got Value) bool {
	return want.None == got.None && (want.None || want.Number == got.Number)
}

func sameTexts(want, got Value) bool { return slices.Equal(want.Texts, got.Texts) }

// subset reports whether all has every one of some.
func subset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

var (
	number    = &valueKind{spelling: numberOrNone(1 << 53), equal: sameNumber, ordered: true}
	span      = &valueKind{spelling: durationOrNone, equal: sameNumber, ordered: true}
	oneBroker = &valueKind{spelling: numberOrNone(1<<31 - 1), equal: sameNumber}

	brokerList = &valueKind{
		spelling: inValue(nodes(kafka.NoBroker), brokersOf),
		equal:    func(want, got Value) bool { return slices.Equal(want.Brokers, got.Brokers) },
	}
	brokerSet = &valueKind{
		spelling: brokerList.spelling,
		equal: func(want, got Value) bool {
			return len(want.Brokers) == len(got.Brokers) && subset(want.Brokers, got.Brokers)
		},
	}

	textList = &valueKind{spelling: inValue(texts, textsOf), equal: sameTexts}

	epochList = &valueKind{equal: sameTexts, spelling: inValue(listOf(spelling[string]{parse: func(word string) (string, error) {
		if !epochStart.MatchString(word) {
			return "", fmt.Errorf("%s must be an epoch and its start offset, as in 2:5", shown(word))
		}
		return word, nil
	}}), textsOf)}

	errorName = oneWord(spelling[string]{parse: func(word string) (string, error) {
		if code, ok := kafka.ErrorByName(word); ok {
			return code.Error(), nil
		}
		if strings.EqualFold(word, "NOT_LEADER_FOR_PARTITION") {
			return "", fmt.Errorf("%s has been renamed: write %s on every version", word, kafka.ErrNotLeaderOrFollower.Error())
		}
		return "", fmt.Errorf("%s is unknown: %s", shown(word), hint(word, errorNames()))
	}, choices: errorNames()})
)

var epochStart = regexp.MustCompile(`^(0|[1-9]\d*):(0|[1-9]\d*)$`)

func errorNames() []string {
	var names []string
	for code := kafka.ErrUnknownServerError; code < 256; code++ {
		if _, ok := kafka.ErrorByName(code.Error()); ok {
			names = append(names, code.Error())
		}
	}
	return names
}

func listOf(item spelling[string]) spelling[[]string] {
	return spelling[[]string]{format: joinList, choices: item.choices, parse: func(word string) ([]string, error) {
		items, err := splitList(word)
		for i := 0; err == nil && i < len(items); i++ {
			items[i], err = item.parse(items[i])
		}
		return items, err
	}}
}

// oneWord is the kind of a key that has exactly one of some words.
func oneWord(s spelling[string]) *valueKind {
	return &valueKind{equal: sameTexts, spelling: spelling[Value]{
		parse: func(word string) (Value, error) {
			word, err := s.parse(unquote(word))
			return Value{Texts: []string{word}}, err
		},
		format:  func(v Value) string { return strings.Join(v.Texts, ",") },
		choices: s.choices,
	}}
}

// among is the kind of a key that has any number of names. Those wanted must be among them, and none means that there are none.
func among(names spelling[string]) *valueKind {
	return &valueKind{spelling: inValue(listOf(names), textsOf), equal: func(want, got Value) bool {
		return subset(want.Texts, got.Texts) && (len(want.Texts) > 0 || len(got.Texts) == 0)
	}}
}
