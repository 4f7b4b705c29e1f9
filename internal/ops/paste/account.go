package paste

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// tally counts one kind of thing in a file, as in 3 "partition" "from kcat -L".
type tally struct {
	noun, rest string
	count      int
	// lines has where the first few were. Their text is never repeated, since it may hold a password.
	lines []string
}

type tallies []tally

func (all *tallies) add(noun, rest string, count, line int) {
	at := slices.IndexFunc(*all, func(t tally) bool { return t.noun == noun && t.rest == rest })
	if at < 0 {
		at, *all = len(*all), append(*all, tally{noun: noun, rest: rest})
	}
	const mostLines = 5
	t := &(*all)[at]
	if t.count += count; line > 0 && len(t.lines) < mostLines {
		t.lines = append(t.lines, fmt.Sprint(line))
	}
}

func (all tallies) phrases() []string {
	phrases := []string{}
	for _, t := range all {
		text := phrase.Count(t.count, t.noun) + " " + t.rest
		if t.lines != nil {
			text += " (" + phrase.Pick(t.count, "line ", "lines ") + strings.Join(t.lines, ", ")
			if t.count > len(t.lines) {
				text += " and on"
			}
			text += ")"
		}
		if last := len(phrases) - 1; last >= 0 && t.lines == nil && strings.HasSuffix(phrases[last], " "+t.rest) {
			phrases[last] = strings.TrimSuffix(phrases[last], t.rest) + "and " + text
		} else {
			phrases = append(phrases, text)
		}
	}
	return phrases
}

// took records that the file has told something.
func (r *reader) took(count int, noun, rest string) {
	r.recognised = true
	r.taken.add(noun, rest, count, 0)
}

// pass records that the present line was not used.
func (r *reader) pass(noun, rest string) { r.passed.add(noun, rest, 1, r.line) }

func (r *reader) warn(format string, args ...any) {
	const most = 50
	switch s, text := r.snapshot, fmt.Sprintf(format, args...); {
	case len(s.Warnings) == most:
		s.Warnings = append(s.Warnings, "There are more warnings, which are not shown.")
	case len(s.Warnings) < most && !slices.Contains(s.Warnings, text):
		s.Warnings = append(s.Warnings, text)
	}
}

var (
	stateWord   = regexp.MustCompile(`(?i)\b(isrs?|replicas?|leader|partitions?|brokers?|offsets?|voters?|controller)\b`)
	failure     = regexp.MustCompile(`Exception\b|^Error\b|\bERROR\b`)
	kcatCommand = regexp.MustCompile(`\bk(afka)?cat .*-L`)
	// chatter is what the tools print around their answers.
	chatter = regexp.MustCompile(`^(Status of partition reassignment|Current partition replica assignment|Proposed partition reassignment|Querying brokers for log|` +
		`Received log directory information|Save this to use as|Successfully started|Note: This will|Welcome to ZooKeeper|JLine support|WATCHER::|WatchedEvent |` +
		`(c|m|p)Zxid =|(c|m)time =|(cv|dataV|aclV)ersion =|ephemeralOwner =|dataLength =|numChildren =|Filesystem +\S+ +Used|\w+\(\d+\): (\d+( to \d+)? \[usable|UNSUPPORTED))`)
)

// passOver files a line that no reader knows.
func (r *reader) passOver(line string) {
	const enough = 300
	switch line = strings.Trim(line[:min(len(line), enough)], decoration+"$#)"); {
	case line == "", chatter.MatchString(line), kcatCommand.MatchString(line):
	case failure.MatchString(line):
		r.pass("line", "with an error, after which output may be missing")
	case (r.columns != nil || stateWord.MatchString(line)) && strings.ContainsAny(line, "0123456789"):
		r.pass("line", "that may be cluster state, in a form that is not known")
	default:
		r.pass("line", "of other text")
	}
}

// warnOfPartlyShownTopics compares each topic's partitions with its count or, failing that, with the highest number seen.
func (r *reader) warnOfPartlyShownTopics() {
	s := r.snapshot
	shown, highest := map[string]int{}, map[string]int{}
	for name := range s.Topics {
		shown[name] = 0
	}
	for _, p := range s.Partitions {
		if p.HasState {
			shown[p.ID.Topic]++
			highest[p.ID.Topic] = int(p.ID.Partition) + 1
		}
	}
	var partial []string
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		total, atLeast := highest[name], "at least "
		if t := s.Topics[name]; t != nil && t.Partitions >= total {
			total, atLeast = t.Partitions, ""
		}
		if shown[name] < total {
			partial = append(partial, fmt.Sprintf("%s, %d of %s%d partitions (%s)", name, shown[name], atLeast, total, missing(s, name, total, total-shown[name])))
		}
	}
	if partial != nil {
		r.warn("%s shown only in part, and nothing is said of the rest: %s.", phrase.Count(len(partial), "topic")+phrase.Pick(len(partial), " is", " are"), phrase.Few(partial))
	}
}

// missing names the first few partitions of a topic whose state is not shown.
func missing(s *snapshot.Snapshot, topic string, total, count int) string {
	const most = 3
	var numbers []string
	for n := 0; n < total && len(numbers) < most; n++ {
		if p := s.Find(kafka.TopicPartition{Topic: topic, Partition: int32(n)}); p == nil || !p.HasState {
			numbers = append(numbers, fmt.Sprint(n))
		}
	}
	text := "without " + strings.Join(numbers, ", ")
	if count > most {
		text += fmt.Sprintf(" and %d more", count-most)
	}
	return text
}
