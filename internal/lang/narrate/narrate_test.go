package narrate_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/kafka"
)

func tell(events ...event.Event) []string { return tellEvery(time.Minute, events...) }

func tellEvery(interval time.Duration, events ...event.Event) (lines []string) {
	var out strings.Builder
	n := narrate.New(&out, false)
	for i, e := range events {
		e.Stamp().Time = time.Duration(i) * interval
		n.Observe(e)
	}
	n.Flush()
	for line := range strings.Lines(out.String()) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

func appended(partition int32, broker kafka.BrokerID, offset int64) event.Event {
	replica := event.Replica{Partition: kafka.TopicPartition{Topic: "t", Partition: partition}, Broker: broker}
	return &event.Appended{Replica: replica, Leader: broker == 1, Offset: offset, Count: 2}
}

func TestTrafficJoinsUntilAGap(t *testing.T) {
	assert.Equal(t, []string{
		"0.000s  leader 1 appends offsets 0 to 3 of t-0 [until 1m00.000s]",
		"2m00.000s  broker 3 copies offsets 0 to 1 of t-0",
		"3m00.000s  broker 2 copies offsets 0 to 1 of t-0",
		"4m00.000s  leader 1 appends offsets 1 to 2 of t-0",
	}, tell(appended(0, 1, 0), appended(0, 1, 2), appended(0, 3, 0), appended(0, 2, 0), appended(0, 1, 1)))
}

func raised(broker kafka.BrokerID, from, to int64) event.Event {
	replica := event.Replica{Partition: kafka.TopicPartition{Topic: "t"}, Broker: broker}
	return &event.HighWatermarkMoved{Replica: replica, Leader: broker == 1, From: from, To: to}
}

func TestFollowersHWIsToldAfterTheLeaders(t *testing.T) {
	assert.Equal(t, []string{
		"0.000s  leader 1 raises the HW of t-0 from 0 to 5",
		"0.003s  the HW of t-0 is still 4 on brokers 2,3: a follower hears of 5 in the answer to a later fetch",
	}, tellEvery(time.Millisecond, raised(1, 0, 4), raised(2, 0, 4), raised(3, 0, 4), raised(1, 4, 5)))
}

func TestTrafficIsToldApartAcrossAChangeOfISR(t *testing.T) {
	shrink := &event.PartitionChanged{
		Partition: kafka.TopicPartition{Topic: "t"},
		Old:       &kafka.PartitionState{ISR: []kafka.BrokerID{1, 2}}, New: &kafka.PartitionState{ISR: []kafka.BrokerID{1}},
	}
	assert.Equal(t, []string{
		"0.000s  leader 1 raises the HW of t-0 from 0 to 4",
		"1m00.000s  the ISR of t-0 shrinks from 1,2 to 1",
		"2m00.000s  leader 1 raises the HW of t-0 from 4 to 9",
	}, tell(raised(1, 0, 4), shrink, raised(1, 4, 9)))
}

func TestAFollowerThatLacksTheRecordsIsNotSaidToAwaitNews(t *testing.T) {
	assert.Contains(t, tell(raised(1, 0, 9), appended(0, 2, 0), raised(2, 0, 2)), "2m00.000s  the HW of t-0 reaches 2 on broker 2")
}

func TestAFallOfTheHWHasItsReason(t *testing.T) {
	start := &event.Fault{Kind: event.Start, Broker: 2, Text: "broker 2 starts"}
	assert.Contains(t, tellEvery(0, start, raised(2, 4, 0))[1], "falls back from 4 to 0: it starts from the HW that it last wrote to disk")
	assert.Equal(t, "1m00.000s  the HW of t-0 on broker 2 falls back from 4 to 0", tell(start, raised(2, 4, 0))[1])
}

func TestOneReasonForTwoEvictionsIsGivenOnce(t *testing.T) {
	slow := func(id kafka.BrokerID, behind int64) kafka.Eviction {
		return kafka.Eviction{Follower: id, Behind: behind}
	}
	text := narrate.Sentence(&event.ISRProposed{Evictions: []kafka.Eviction{slow(2, 5), slow(3, 5), slow(4, 6)}})
	assert.Regexp(t, `broker 2 is .* 5 records behind .*; so is broker 3; broker 4 is .* 6 records behind`, text)
}

type tagger struct{ strings.Builder }

func (*tagger) Paint(style, text string) string { return "<" + style + ">" + text + "</>" }

func TestTextIsEscapedBeforeItIsPainted(t *testing.T) {
	var out tagger
	n := narrate.New(&out, false)
	n.Observe(&event.Fault{Text: "a\x1b[2J"})
	n.Flush()
	assert.Contains(t, out.String(), `<33>a\x1b[2J</>`)
}

func TestTrafficOfManyPartitionsIsSummed(t *testing.T) {
	assert.Equal(t, []string{"0.000s  leaders append 8 records to 4 partitions [until 3m00.000s]"},
		tell(appended(0, 1, 0), appended(1, 1, 0), appended(2, 1, 0), appended(3, 1, 0)))
}

func TestRepeatsFoldIntoTheLast(t *testing.T) {
	var events []event.Event
	for id := range kafka.BrokerID(100) {
		events = append(events, &event.MembershipChanged{Broker: id, Membership: event.Fenced})
	}
	events[50] = &event.Fault{Text: "a\x1b[2J"}
	assert.Equal(t, []string{
		"0.000s  broker 0 is fenced, so it may not lead or join an ISR",
		"1m00.000s  broker 1 is fenced, so it may not lead or join an ISR",
		"2m00.000s  broker 2 is fenced, so it may not lead or join an ISR",
		`50m00.000s  a\x1b[2J`,
		"1h39m00.000s  broker 99 is fenced, so it may not lead or join an ISR [and 95 more like it since 3m00.000s]",
	}, tell(events...))
}

type lines chan string

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func TestAStreamingNarratorFlushesByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := make(lines)
		narrate.New(out, true).Observe(&event.Fault{Text: "broker 1 crashes"})
		assert.Contains(t, <-out, "broker 1 crashes")
	})
}
