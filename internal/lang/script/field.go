package script

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/suggest"
	"github.com/isrsim/isrsim/kafka"
)

// A field ties one word of a line to a part of a command, for reading and for printing.
type field struct {
	read    func(word string) error
	print   func() string
	unset   bool     // it has its default, so an option need not be printed
	choices []string // the words that it takes, if they are few
}

// A spelling is how values of one type are written.
type spelling[T any] struct {
	parse   func(word string) (T, error)
	format  func(T) string
	choices []string
}

func (s spelling[T]) bind(p *T, unset bool) field {
	return field{
		read:    func(word string) (err error) { *p, err = s.parse(word); return err },
		print:   func() string { return s.format(*p) },
		unset:   unset,
		choices: s.choices,
	}
}

// value binds what has its default when it is zero.
func value[T comparable](p *T, s spelling[T]) field {
	var zero T
	return s.bind(p, *p == zero)
}

// list binds what has its default when it is empty.
func list[T any](p *[]T, s spelling[[]T]) field { return s.bind(p, len(*p) == 0) }

// optional binds what has its default when it is nil, because zero is a value like any other.
func optional[T any](p **T, s spelling[T]) field {
	return spelling[*T]{
		parse:  func(word string) (*T, error) { v, err := s.parse(word); return &v, err },
		format: func(v *T) string { return s.format(*v) },
	}.bind(p, *p == nil)
}

// hint completes a message about a word that is none of the choices.
func hint(word string, choices []string) string {
	if nearest := suggest.Nearest(word, choices); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	if len(choices) == 0 {
		return "there are none"
	}
	const most = 30
	if len(choices) > most {
		choices = append(choices[:most:most], "…")
	}
	return "use one of " + strings.Join(choices, ", ")
}

// shown is a user's word as a message repeats it.
func shown(word string) string { return fmt.Sprintf("%.60q", word) }

func oneOf[T ~string](choices ...T) spelling[T] {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return spelling[T]{
		parse: func(word string) (T, error) {
			word = strings.ToLower(unquote(word))
			if at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) }); at >= 0 {
				return choices[at], nil
			}
			return "", fmt.Errorf("%s is unknown: %s", shown(word), hint(word, names))
		},
		format:  func(v T) string { return string(v) },
		choices: names,
	}
}

// either spells false and true as two words.
func either(no, yes string) spelling[bool] {
	words := oneOf(no, yes)
	return spelling[bool]{
		parse:   func(word string) (bool, error) { word, err := words.parse(word); return word == yes, err },
		format:  func(b bool) string { return map[bool]string{false: no, true: yes}[b] },
		choices: words.choices,
	}
}

var decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)

// cutNumber parts "1.5KiB" into its number and its unit. A number too large to hold is infinite.
func cutNumber(word string) (n float64, unit string, ok bool) {
	word = strings.ReplaceAll(unquote(word), "_", "")
	digits := decimal.FindString(word)
	n, _ = strconv.ParseFloat(digits, 64)
	return n, word[len(digits):], digits != ""
}

func whole[T int | int64](least, most T) spelling[T] {
	return spelling[T]{
		parse: func(word string) (T, error) {
			n, unit, ok := cutNumber(word)
			if !ok || unit != "" || n != math.Trunc(n) || n < float64(least) || n > float64(most) {
				return 0, fmt.Errorf("%s must be a whole number from %d to %d", shown(word), least, most)
			}
			return T(n), nil
		},
		format: func(n T) string { return strconv.FormatInt(int64(n), 10) },
	}
}

type sizeUnit struct {
	name  string
	bytes int64
}

var sizeUnits = []sizeUnit{
	{"TiB", 1 << 40}, {"TB", 1e12}, {"GiB", 1 << 30}, {"GB", 1e9}, {"MiB", 1 << 20}, {"MB", 1e6},
	{"KiB", 1 << 10}, {"KB", 1e3}, {"", 1}, {"B", 1},
}

func size[T int | int64](most T) spelling[T] {
	return spelling[T]{
		parse: func(word string) (T, error) {
			n, unit, ok := cutNumber(word)
			at := slices.IndexFunc(sizeUnits, func(u sizeUnit) bool { return strings.EqualFold(u.name, strings.TrimSuffix(unit, "/s")) })
			if !ok || at < 0 {
				return 0, fmt.Errorf("%s is not a size: write bytes, or a number with KiB, MiB, GiB, KB, MB or GB", shown(word))
			}
			if n *= float64(sizeUnits[at].bytes); n < 1 || n > float64(most) || sizeUnits[at].bytes == 1 && n != math.Trunc(n) {
				return 0, fmt.Errorf("%s must be whole bytes, from 1 to %s", shown(word), formatSize(int64(most)))
			}
			return T(math.Round(n)), nil
		},
		format: func(n T) string { return formatSize(int64(n)) },
	}
}

var (
	byteRate   = size[int64](maxByteRate)
	recordSize = size(limit.BatchBytes)
)

func formatSize(n int64) string {
	unit := sizeUnits[slices.IndexFunc(sizeUnits, func(u sizeUnit) bool { return n%u.bytes == 0 })]
	return strconv.FormatInt(n/unit.bytes, 10) + unit.name
}

func duration(least, most time.Duration) spelling[time.Duration] {
	return spelling[time.Duration]{
		parse: func(word string) (time.Duration, error) {
			d, err := time.ParseDuration(strings.ToLower(unquote(word)))
			if err != nil || d < least || d > most {
				return 0, fmt.Errorf("%s must be a duration such as 500ms, 30s, 2m or 24h, from %v to %s", shown(word), least, formatDuration(most))
			}
			return d, nil
		},
		format: formatDuration,
	}
}

func formatDuration(d time.Duration) string { return phrase.Duration(d) }

var perSecond = spelling[float64]{
	parse: func(word string) (float64, error) {
		n, unit, ok := cutNumber(word)
		if !ok || unit != "" && unit != "/s" || n > limit.Rate || n != 0 && n < limit.LeastRate {
			return 0, fmt.Errorf("%s must be records a second, from %v to %d, or 0 to stop", shown(word), limit.LeastRate, limit.Rate)
		}
		return math.Abs(n), nil
	},
	format: func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) },
}

// percentage holds a share from 0 to 1, in steps of a millionth so that it prints as it was written.
var percentage = spelling[float64]{
	parse: func(word string) (float64, error) {
		n, unit, ok := cutNumber(word)
		if !ok || unit != "%" && n != 0 || n < 0 || n > 100 {
			return 0, fmt.Errorf("%s must be from 0%% to 100%%, with its percent sign", shown(word))
		}
		return math.Round(n*1e4) / 1e6, nil
	},
	format: func(share float64) string { return strconv.FormatFloat(math.Round(share*1e6)/1e4, 'f', -1, 64) + "%" },
}

var seed = spelling[uint64]{
	parse: func(word string) (uint64, error) {
		n, err := strconv.ParseUint(unquote(word), 10, 64)
		if err != nil {
			return 0, fmt.Errorf("%s must be a whole number from 0 to %d", shown(word), uint64(math.MaxUint64))
		}
		return n, nil
	},
	format: func(n uint64) string { return strconv.FormatUint(n, 10) },
}

var anyText = spelling[string]{
	parse:  func(word string) (string, error) { return unquote(word), nil },
	format: quote,
}

var texts = spelling[[]string]{parse: splitList, format: joinList}

// someTexts is for an option that would mean its default if it were empty.
var someTexts = spelling[[]string]{
	parse: func(word string) ([]string, error) {
		items, err := splitList(word)
		if err == nil && len(items) == 0 {
			err = errors.New(`the list may not be empty: write "none" in quotes for the word itself`)
		}
		return items, err
	},
	format: joinList,
}

var acksLevel = spelling[ack.Level]{
	parse: func(word string) (ack.Level, error) {
		level, err := ack.Parse(unquote(word))
		if err != nil {
			return level, fmt.Errorf("%s must be 0, 1 or all", shown(word))
		}
		return level, nil
	},
	format:  ack.Level.String,
	choices: []string{"0", "1", "all"},
}

var topicName = spelling[string]{
	parse:  func(word string) (string, error) { return unquote(word), kafka.CheckTopicName(unquote(word)) },
	format: func(name string) string { return name },
}

var partitionName = spelling[kafka.TopicPartition]{
	parse:  func(word string) (kafka.TopicPartition, error) { return kafka.ParseTopicPartition(unquote(word)) },
	format: kafka.TopicPartition.String,
}

// node reads a broker's id, or one of the named nodes.
func node(named ...kafka.BrokerID) spelling[kafka.BrokerID] {
	return spelling[kafka.BrokerID]{
		parse: func(word string) (kafka.BrokerID, error) {
			word = unquote(word)
			if n, err := strconv.ParseUint(word, 10, 31); err == nil {
				return kafka.BrokerID(n), nil
			}
			allowed := "a broker's id"
			for _, id := range named {
				if strings.EqualFold(word, id.String()) {
					return id, nil
				}
				allowed += " or " + id.String()
			}
			return kafka.NoBroker, fmt.Errorf("%s must be %s", shown(word), allowed)
		},
		format: kafka.BrokerID.String,
	}
}

// nodes reads a list of distinct nodes, which may be empty only if NoBroker is among the named.
func nodes(named ...kafka.BrokerID) spelling[[]kafka.BrokerID] {
	return spelling[[]kafka.BrokerID]{
		parse: func(word string) ([]kafka.BrokerID, error) {
			items, err := splitList(unquote(word))
			switch {
			case err != nil:
				return nil, err
			case len(items) == 0 && !slices.Contains(named, kafka.NoBroker):
				return nil, errors.New("the list may not be empty")
			case len(items) > limit.Brokers:
				return nil, fmt.Errorf("the list is longer than the limit of %d brokers", limit.Brokers)
			}
			var ids []kafka.BrokerID
			for _, item := range items {
				id, err := node(named...).parse(item)
				if err != nil {
					return nil, err
				}
				if id == kafka.NoBroker || slices.Contains(ids, id) {
					return nil, fmt.Errorf("%s must name each broker once, and nothing else", shown(word))
				}
				ids = append(ids, id)
			}
			return ids, nil
		},
		format: kafka.FormatBrokers,
	}
}

var (
	brokerID  = node()
	brokerIDs = nodes()
	peers     = nodes(kafka.Quorum, kafka.Clients)
)

// assignment reads one list of brokers for each partition, as in 1,2,3/2,3,1.
var assignment = spelling[[][]kafka.BrokerID]{
	parse: func(word string) ([][]kafka.BrokerID, error) {
		if strings.Count(word, "/") >= limit.Partitions {
			return nil, fmt.Errorf("there are more than the limit of %d partitions", limit.Partitions)
		}
		var lists [][]kafka.BrokerID
		for part := range strings.SplitSeq(unquote(word), "/") {
			ids, err := brokerIDs.parse(part)
			if err != nil {
				return nil, err
			}
			lists = append(lists, ids)
		}
		return lists, nil
	},
	format: func(lists [][]kafka.BrokerID) string {
		parts := make([]string, len(lists))
		for i, ids := range lists {
			parts[i] = kafka.FormatBrokers(ids)
		}
		return strings.Join(parts, "/")
	},
}
