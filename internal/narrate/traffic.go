package narrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// A flow is all the traffic of one kind between two flushes. It becomes one line, at the time of its last event.
type flow struct {
	flowKey
	order      int
	time       time.Duration
	from, to   int64 // offsets
	records    int64
	least, max time.Duration    // latency
	brokers    []kafka.BrokerID // followers that did just the same
}

type flowKey struct {
	kind      flowKind
	partition kafka.TopicPartition
	broker    kafka.BrokerID
	consumer  string
	detail    int16 // acks, or an error's code
}

type flowKind int

const (
	appending flowKind = iota
	copying
	committing
	trailing
	expiring
	acknowledging
	failing
	retrying
	reading
	processing
	storingOffsets
)

// traffic adds e to its flow, and reports whether it is traffic.
func (n *Narrator) traffic(e event.Event) bool {
	switch e := e.(type) {
	case *event.Appended:
		key := flowKey{kind: copying, partition: e.Partition, broker: e.Broker}
		if e.Leader {
			key.kind = appending
		}
		n.extend(key, e.Time, e.Offset, int64(e.Count), true)
	case *event.HighWatermarkMoved:
		key := flowKey{kind: trailing, partition: e.Partition, broker: e.Broker}
		if e.To < e.From {
			return false
		} else if e.Leader {
			key.kind = committing
		}
		n.extend(key, e.Time, e.From, e.To-e.From, true)
	case *event.LogStartMoved:
		n.extend(flowKey{kind: expiring, partition: e.Partition, broker: e.Broker}, e.Time, e.From, e.To-e.From, true)
	case *event.Acked:
		f := n.extend(flowKey{kind: acknowledging, partition: e.Partition, broker: e.Broker, detail: e.Acks}, e.Time, e.Offset, int64(e.Count), false)
		if f.records == int64(e.Count) {
			f.least = e.Latency
		}
		f.least, f.max = min(f.least, e.Latency), max(f.max, e.Latency)
	case *event.Failed:
		n.extend(flowKey{kind: failing, partition: e.Partition, detail: int16(e.Err)}, e.Time, 0, int64(e.Count), false)
	case *event.Retried:
		n.extend(flowKey{kind: retrying, partition: e.Partition, broker: e.Broker, detail: int16(e.Err)}, e.Time, 0, 1, false)
	case *event.Read:
		n.extend(flowKey{kind: reading, partition: e.Partition, consumer: e.Consumer}, e.Time, e.Offset, int64(e.Count), true)
	case *event.Processed:
		n.extend(flowKey{kind: processing, partition: e.Partition, consumer: e.Consumer}, e.Time, e.Offset, int64(e.Count), true)
	case *event.OffsetCommitted:
		n.extend(flowKey{kind: storingOffsets, partition: e.Partition, consumer: e.Consumer}, e.Time, e.Offset, 0, false)
	default:
		return false
	}
	return true
}

// extend adds count records at an offset to a flow. One that is told as a range of offsets starts anew after a gap.
func (n *Narrator) extend(key flowKey, at time.Duration, offset, count int64, ranged bool) *flow {
	f := n.flows[key]
	if f != nil && ranged && f.to != offset {
		n.add(f.line())
		f = nil
	}
	if f == nil {
		f = &flow{flowKey: key, from: offset}
		n.flows[key] = f
	}
	f.order, f.time, f.to = n.seen, at, offset+count
	f.records += count
	return f
}

// endFlows makes a line of each flow, and one line of followers that did the same.
func (n *Narrator) endFlows() {
	type twin struct {
		flowKey
		from, to int64
	}
	twins := map[twin]*flow{}
	flows := slices.SortedFunc(maps.Values(n.flows), func(a, b *flow) int { return cmp.Compare(b.order, a.order) })
	flows = slices.DeleteFunc(n.sumUp(flows), func(f *flow) bool {
		if f.kind != copying && f.kind != trailing && f.kind != expiring {
			return false
		}
		key := twin{flowKey{kind: f.kind, partition: f.partition}, f.from, f.to}
		if f.kind == trailing {
			key.from = 0
		}
		if latest := twins[key]; latest != nil {
			latest.brokers = append(latest.brokers, f.broker)
			return true
		}
		twins[key] = f
		return false
	})
	for _, f := range slices.Backward(flows) {
		n.add(f.line())
	}
	clear(n.flows)
}

// bulkSentences take a number of records and of partitions. The HW, which moves with them, needs none.
var bulkSentences = map[flowKind]string{
	appending:      "leaders have appended %s to %s",
	copying:        "followers have copied %s of %s",
	committing:     "",
	trailing:       "",
	expiring:       "retention has removed %s from the replicas of %s",
	acknowledging:  "leaders have acknowledged %s of %s",
	reading:        "consumers have read %s of %s",
	processing:     "consumers have processed %s of %s",
	storingOffsets: "",
}

// sumUp makes one line of each kind of traffic if there is some on many partitions, and returns the other flows.
func (n *Narrator) sumUp(latestFirst []*flow) []*flow {
	type sum struct {
		last       *flow
		records    int64
		slowest    time.Duration
		partitions map[kafka.TopicPartition]bool
	}
	sums, many := map[flowKind]*sum{}, false
	for _, f := range latestFirst {
		if sums[f.kind] == nil {
			sums[f.kind] = &sum{last: f, partitions: map[kafka.TopicPartition]bool{}}
		}
		s := sums[f.kind]
		s.records, s.slowest, s.partitions[f.partition] = s.records+f.records, max(s.slowest, f.max), true
		many = many || len(s.partitions) > alikeShown
	}
	return slices.DeleteFunc(latestFirst, func(f *flow) bool {
		format, bulk := bulkSentences[f.kind]
		if s := sums[f.kind]; many && format != "" && f == s.last {
			text := fmt.Sprintf(format, plural(s.records, "record"), plural(len(s.partitions), "partition"))
			if f.kind == acknowledging {
				text += ", the slowest after " + brief(s.slowest)
			}
			n.add(line{f.order, f.time, text})
		}
		return many && bulk
	})
}

func (f *flow) line() line { return line{f.order, f.time, f.String()} }

func (f *flow) String() string {
	who, has := "broker "+f.broker.String(), "has"
	if len(f.brokers) > 0 {
		who, has = "brokers "+kafka.FormatBrokers(slices.Sorted(slices.Values(append(f.brokers, f.broker)))), "have"
	}
	offsets := fmt.Sprintf("offsets %d to %d of %v", f.from, f.to-1, f.partition)
	if f.to-f.from == 1 {
		offsets = fmt.Sprintf("offset %d of %v", f.from, f.partition)
	}
	switch f.kind {
	case appending:
		return fmt.Sprintf("leader %v has appended %s", f.broker, offsets)
	case copying:
		return fmt.Sprintf("%s %s copied %s", who, has, offsets)
	case committing:
		return fmt.Sprintf("leader %v has raised the HW of %v from %d to %d", f.broker, f.partition, f.from, f.to)
	case trailing:
		return fmt.Sprintf("%s %s learnt that the HW of %v is %d", who, has, f.partition, f.to)
	case expiring:
		return fmt.Sprintf("retention has removed %s from %s", offsets, who)
	case acknowledging:
		level, _ := ack.FromWire(f.detail)
		latency := brief(f.max)
		if least := brief(f.least); least != latency {
			latency = least + " to " + latency + " each"
		}
		return fmt.Sprintf("%s has acknowledged %s of %v (acks=%v), after %s", who, plural(f.records, "record"), f.partition, level, latency)
	case failing:
		return fmt.Sprintf("a producer has given up on %s for %v: %v", plural(f.records, "record"), f.partition, kafka.Error(f.detail))
	case retrying:
		return fmt.Sprintf("a producer has had to retry %s for %v: %v from %s", plural(f.records, "request"), f.partition, kafka.Error(f.detail), who)
	case reading:
		return fmt.Sprintf("%s has read %s", strings.TrimSpace("consumer "+f.consumer), offsets)
	case processing:
		return fmt.Sprintf("consumer %s has processed %s", f.consumer, offsets)
	}
	return fmt.Sprintf("consumer %s has committed offset %d of %v", f.consumer, f.to, f.partition)
}
