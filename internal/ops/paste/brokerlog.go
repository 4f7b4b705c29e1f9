package paste

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

var logLine = regexp.MustCompile(`^(\S+ +\| +)?[>\s]*(\[?(\d{4}-\d\d-\d\d|\d\d/\d\d/\d\d|\d\d:\d\d:\d\d)\b.*?|\[[\w .-]+\] |\[)?\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b`)

func isLogLine(line string) bool {
	return mentions(line, "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL") && logLine.MatchString(line)
}

var (
	// logSubject is how a leader names a partition and itself, from Kafka 1.0 and before.
	logSubject = regexp.MustCompile(`\[Partition (\S+)-(\d+) broker=(\d+)\]|Partition \[(\S+), *(\d+)\] on broker (\d+):`)
	logChange  = regexp.MustCompile(`(?:Shrinking|Expanding) ISR (?:for partition .*? )?from (\d+(?:, *\d+)*) to (\d+(?:, *\d+)*)`)
	// From Kafka 3.0 this is all that a leader logs when a follower rejoins.
	logUpdate = regexp.MustCompile(`ISR updated (?:from AlterIsr )?to \[?(\d+(?:, *\d+)*)`)
	logEnd    = regexp.MustCompile(`Leader: \(highWatermark: \d+, *endOffset: (\d{1,18})\)`)
	logLagger = regexp.MustCompile(`\(brokerId: (\d{1,9}), endOffset: (\d{1,18})`)
	logTime   = regexp.MustCompile(`(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d(?:[.,] ?\d{1,9})?)`)
)

// loggedISR is one line about an ISR. from is nil if the line gives only the new one, and ISR too if it tells of a refusal.
type loggedISR struct {
	snapshot.ISRChange
	from []kafka.BrokerID
}

// readISRLog reads what a leader logs when it changes an ISR, whatever a log collector has put around it.
func (r *reader) readISRLog(line string) (known bool, err error) {
	if !strings.Contains(line, "ISR") {
		return false, nil
	}
	line = strings.Join(strings.Fields(line), " ")
	subject := logSubject.FindStringSubmatch(line)
	if subject == nil {
		return false, nil
	}
	var entry loggedISR
	var errs [4]error
	if m := logChange.FindStringSubmatch(line); m != nil {
		entry.from, errs[0] = ParseIDs(m[1])
		entry.ISR, errs[1] = ParseIDs(m[2])
	} else if m := logUpdate.FindStringSubmatch(line); m != nil {
		entry.ISR, errs[0] = ParseIDs(m[1])
	} else if entry.Refused = strings.Contains(line, "not equal to that in zookeeper"); entry.Refused {
		r.note(&zooKeeper)
	} else {
		return false, nil
	}
	entry.Partition, errs[2] = kafka.ParseTopicPartition(subject[1] + subject[4] + "-" + subject[2] + subject[5])
	entry.Leader, errs[3] = parseID(subject[3] + subject[6])
	if err := cmp.Or(errs[:]...); err != nil {
		return true, fmt.Errorf("this looks like a change of an ISR, but %w", err)
	}
	if m := logTime.FindStringSubmatch(line); m != nil {
		entry.At, _ = time.Parse(time.DateTime, m[1]+" "+strings.ReplaceAll(m[2], " ", "")) // it stays zero if it is no date
	}
	if m := logEnd.FindStringSubmatch(line); m != nil {
		end, _ := strconv.ParseInt(m[1], 10, 64) // the patterns bound these numbers
		entry.Behind = map[kafka.BrokerID]int64{}
		for _, lagger := range logLagger.FindAllStringSubmatch(line, -1) {
			id, _ := parseID(lagger[1])
			has, _ := strconv.ParseInt(lagger[2], 10, 64)
			entry.Behind[id] = max(end-has, 0)
		}
	}
	r.logged = append(r.logged, entry)
	r.took(1, "line", "about ISRs from a broker's log")
	return true, nil
}

// finishISRLog puts the lines of all logs in order, and keeps those that change something.
func (r *reader) finishISRLog() (changes []snapshot.ISRChange) {
	if !slices.ContainsFunc(r.logged, func(e loggedISR) bool { return e.At.IsZero() }) {
		slices.SortStableFunc(r.logged, func(a, b loggedISR) int { return a.At.Compare(b.At) })
	}
	isr, latest := map[kafka.TopicPartition][]kafka.BrokerID{}, map[kafka.TopicPartition]int{}
	for _, e := range r.logged {
		at, seen := latest[e.Partition]
		if e.Refused {
			if seen && changes[at].Leader == e.Leader && !changes[at].Refused {
				changes[at].Refused = true
			} else if !seen || !changes[at].At.Equal(e.At) {
				latest[e.Partition], changes = len(changes), append(changes, e.ISRChange)
			}
			delete(isr, e.Partition)
			continue
		}
		from := isr[e.Partition]
		if e.from != nil {
			from = e.from
		}
		repeated := seen && !e.At.IsZero() && changes[at].At.Equal(e.At) && slices.Equal(changes[at].ISR, e.ISR) // logs may overlap
		if isr[e.Partition] = e.ISR; from != nil && !brokers.Same(from, e.ISR) && !repeated {
			e.Left, e.Joined = brokers.Without(from, e.ISR...), brokers.Without(e.ISR, from...)
			latest[e.Partition], changes = len(changes), append(changes, e.ISRChange)
		}
	}
	return changes
}
