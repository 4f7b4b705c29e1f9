package outcome

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Loss is acknowledged records that are lost, and share one story.
type Loss struct {
	Partition kafka.TopicPartition
	Records   Ranges
	Count     int64
	// Values are those of the records that had one, if it is still known.
	Values [][]byte
	// Time is when the first of them came to count as lost.
	Time time.Duration
	Ack  Ack
	// Committed is whether a leader's HW had passed them.
	Committed bool
	// Holders ever had a copy, and Survivors still do.
	Holders, Survivors []kafka.BrokerID
	// Destroyed is the event that took the last copy, or nil while one survives.
	Destroyed event.Event
	// Election chose a leader that lacked them. It is nil if the leader lost them itself.
	Election *event.PartitionChanged
	// Compacted is a cleaning that removed them without a committed record to replace them, or nil.
	Compacted *event.Compacted
	// FullDisk is what halted the broker that acknowledged them, before that Election, or nil.
	FullDisk *event.DirOffline
}

// Ack is how records were acknowledged.
type Ack struct {
	Broker kafka.BrokerID
	Acks   ack.Level
	// Filled is set for data that was there before the run. Broker committed it, and no producer heard.
	Filled bool `json:",omitempty"`
	// ISR is the one that the metadata store had, or last had under that broker if it was deposed.
	ISR []kafka.BrokerID
	// From and To bound the times at which the producer heard.
	From, To time.Duration
}

// Certain reports whether no copy is left that an election could bring back.
func (l Loss) Certain() bool { return len(l.Survivors) == 0 }

// String tells the story, a sentence to a line.
func (l Loss) String() string {
	them := phrase.Pick(l.Count, "it", "them")
	kind := "acknowledged record"
	if l.Ack.Filled {
		kind = "record"
	}
	lines := []string{
		fmt.Sprintf("%v lost %s: %v%s.", l.Partition, phrase.Count(l.Count, kind),
			l.Records, phrase.Values(l.Values, l.Count)),
		l.Ack.sentence(them),
	}
	if len(l.Holders) > 0 {
		committed := "no leader committed " + them
		if l.Committed {
			committed = phrase.Pick(l.Count, "it was", "they were") + " committed"
		}
		lines = append(lines, fmt.Sprintf("%s reached %s, and %s.", phrase.Pick(l.Count, "It", "They"), phrase.Brokers(l.Holders), committed))
	}
	if e := l.Compacted; e != nil {
		lines = append(lines, fmt.Sprintf("At %s broker %v's cleaner removed %s, though no committed record had replaced %[3]s.", phrase.Time(e.Time), e.Broker, them))
	}
	if e := l.FullDisk; e != nil {
		lines = append(lines, fmt.Sprintf("At %s broker %v halted, because its disk was full.", phrase.Time(e.Time), e.Broker))
	}
	return strings.Join(append(lines, l.ending(them)...), "\n  ")
}

// ending returns the sentences that tell how the records were lost, in the order of events.
func (l Loss) ending(them string) (lines []string) {
	if e := l.Election; e != nil {
		kind := ""
		if e.Election != "" {
			kind = string(e.Election) + " "
		}
		lines = append(lines, fmt.Sprintf("At %s broker %v became the leader without %s (%selection: %s).",
			phrase.Time(e.Time), e.New.Leader, them, kind, e.Reason))
	}
	switch {
	case l.Destroyed != nil:
		at := l.Destroyed.Stamp().Time
		lines = append(lines, fmt.Sprintf("At %s the last copy went: %v.", phrase.Time(at), l.Destroyed))
		if l.Election != nil && at < l.Election.Time {
			slices.Reverse(lines)
		}
	case !l.Certain():
		lines = append(lines, fmt.Sprintf("A copy survives on %s, but not on the leader.", phrase.Brokers(l.Survivors)))
	}
	return lines
}

func (a Ack) sentence(them string) string {
	if a.Filled {
		return fmt.Sprintf("Broker %v had %s from before the run, with ISR %s.", a.Broker, them, kafka.FormatBrokers(a.ISR))
	}
	when := "at " + phrase.Time(a.From)
	if phrase.Time(a.From) != phrase.Time(a.To) {
		when = fmt.Sprintf("between %s and %s", phrase.Time(a.From), phrase.Time(a.To))
	}
	return fmt.Sprintf("Broker %v acknowledged %s %s, with acks=%v and ISR %s.", a.Broker, them, when, a.Acks, kafka.FormatBrokers(a.ISR))
}
