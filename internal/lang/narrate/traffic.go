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
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// lasting is how long a flow must go on for its line to say when it ended.
	lasting   = 100 * time.Millisecond
	untilMark = " [until "
)

// A moment is when an event happened, and its place among all the others.
type moment struct {
	order int
	time  time.Duration
}

// A flow is all the traffic of one kind between two flushes or turning points. It becomes one line, at the time of its first event.
type flow struct {
	flowKey
	first, last moment
	from, to    int64 // offsets
	leadersHW   int64 // of a trailing flow, if the leader has gone further and the follower has the records
	records     int64
	least, max  time.Duration    // latency
	brokers     []kafka.BrokerID // followers that did just the same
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
	sending flowKind = iota // with acks=0, which nothing else tells of
	appending
	copying
	committing
	trailing
	expiring
	deleting
	cleaning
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
	case *event.Sent:
		if e.Acks == ack.None {
			n.extend(flowKey{kind: sending, partition: e.Partition}, e.Time, 0, int64(e.Count), false)
		}
	case *event.Appended:
		if e.Filled {
			return false
		}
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
		return n.startMoved(e)
	case *event.Compacted:
		n.cleaned(e)
	case *event.Acked:
		f := n.extend(flowKey{kind: acknowledging, partition: e.Partition, broker: e.Broker, detail: int16(e.Acks)}, e.Time, e.Offset, int64(e.Count), false)
		if f.records == int64(e.Count) {
			f.least = e.Latency
		}
		f.least, f.max = min(f.least, e.Latency), max(f.max, e.Latency)
	case *event.Failed:
		n.extend(flowKey{kind: failing, partition: e.Partition, detail: int16(e.Err)}, e.Time, 0, int64(e.Count), false)
	case *event.Retried:
		n.extend(flowKey{kind: retrying, partition: e.Partition, broker: e.Broker, detail: int16(e.Err)}, e.Time, 0, 1, false)
	case *event.Read:
		n.extend(flowKey{kind: reading, partition: e.Partition, consumer: phrase.Consumer(e.Consumer, e.Member)}, e.Time, e.Offset, int64(e.Count), true)
	case *event.Processed:
		n.extend(flowKey{kind: processing, partition: e.Partition, consumer: phrase.Consumer(e.Consumer, e.Member)}, e.Time, e.Offset, int64(e.Count), true)
	default:
		return n.groupTraffic(e) || n.txnTraffic(e)
	}
	return true
}

// extend adds count records at an offset to a flow. One that is told as a range of offsets starts anew after a gap, unless compaction may have made that.
func (n *Narrator) extend(key flowKey, at time.Duration, offset, count int64, ranged bool) *flow {
	f := n.flows[key]
	if f != nil && ranged && f.to != offset && (offset < f.to || !n.removals[key.partition].holes) {
		n.add(f.line())
		f = nil
	}
	if f == nil {
		f = &flow{flowKey: key, from: offset, first: moment{n.seen, at}}
		n.flows[key] = f
	}
	f.last, f.to = moment{n.seen, at}, offset+count
	f.records += count
	return f
}

// endFlows makes a line of each flow, and one line of followers that did the same at about the same time.
func (n *Narrator) endFlows() {
	type twin struct {
		flowKey
		from, to, records int64
	}
	twins := map[twin]*flow{}
	flows := slices.SortedFunc(maps.Values(n.flows), func(a, b *flow) int { return cmp.Compare(a.first.order, b.first.order) })
	placeTrailing(flows)
	flows = slices.DeleteFunc(n.sumUp(flows), func(f *flow) bool {
		if f.kind != copying && f.kind != trailing && f.kind != expiring && f.kind != deleting && f.kind != cleaning {
			return false
		}
		key := twin{flowKey{kind: f.kind, partition: f.partition}, f.from, f.to, f.records}
		if f.kind == trailing {
			key.from, key.records = 0, 0
		}
		if earliest := twins[key]; earliest != nil && (f.first.time-earliest.first.time).Abs() < lasting {
			earliest.brokers = append(earliest.brokers, f.broker)
			if f.kind == trailing && f.first.order > earliest.first.order {
				earliest.first = f.first // it is told once it is true of them all
			}
			earliest.last.time = max(earliest.last.time, f.last.time)
			return true
		}
		twins[key] = f
		return false
	})
	for _, f := range flows {
		n.add(f.line())
	}
	clear(n.flows)
}

// placeTrailing makes a follower's HW a matter of where it ends up, told after the leader's last step.
func placeTrailing(flows []*flow) {
	leaders, acks, copied := map[kafka.TopicPartition]*flow{}, map[kafka.TopicPartition]moment{}, map[event.Replica]int64{}
	for _, f := range flows {
		switch f.kind {
		case committing:
			leaders[f.partition] = f
		case acknowledging:
			acks[f.partition] = f.first
		case copying:
			copied[event.Replica{Partition: f.partition, Broker: f.broker}] = f.to
		}
	}
	for _, f := range flows {
		if f.kind != trailing {
			continue
		}
		f.first = f.last
		leader := leaders[f.partition]
		if end, copies := copied[event.Replica{Partition: f.partition, Broker: f.broker}]; leader == nil || leader.to <= f.to || copies && end < leader.to {
			continue
		}
		f.leadersHW = leader.to
		for _, step := range []moment{leader.last, acks[f.partition]} {
			if step.order >= f.first.order {
				f.first = moment{step.order + 1, step.time}
			}
		}
	}
}

// bulkSentences take a number of records and of partitions. The HW, which moves with them, needs none.
var bulkSentences = map[flowKind]string{
	sending:        "producers send %s to %s with acks=0",
	appending:      "leaders append %s to %s",
	copying:        "followers copy %s of %s",
	committing:     "",
	trailing:       "",
	expiring:       "retention removes %s from the replicas of %s",
	deleting:       "followers drop %s of %s",
	cleaning:       "compaction removes %s from the replicas of %s",
	acknowledging:  "leaders acknowledge %s of %s",
	reading:        "consumers read %s of %s",
	processing:     "consumers process %s of %s",
	storingOffsets: "",
}

// sumUp makes one line of each kind of traffic if there is some on many partitions, and returns the other flows.
func (n *Narrator) sumUp(flows []*flow) []*flow {
	type sum struct {
		first      *flow
		until      time.Duration
		records    int64
		slowest    time.Duration
		partitions map[kafka.TopicPartition]bool
	}
	sums, many := map[flowKind]*sum{}, false
	for _, f := range flows {
		if sums[f.kind] == nil {
			sums[f.kind] = &sum{first: f, partitions: map[kafka.TopicPartition]bool{}}
		}
		s := sums[f.kind]
		s.records, s.slowest, s.partitions[f.partition] = s.records+f.records, max(s.slowest, f.max), true
		s.until = max(s.until, f.last.time)
		many = many || len(s.partitions) > alikeShown
	}
	return slices.DeleteFunc(flows, func(f *flow) bool {
		format, bulk := bulkSentences[f.kind]
		if s := sums[f.kind]; many && format != "" && f == s.first {
			text := fmt.Sprintf(format, phrase.Count(s.records, "record"), phrase.Count(len(s.partitions), "partition"))
			if f.kind == acknowledging {
				text += ", the slowest after " + brief(s.slowest)
			}
			n.add(line{f.first.order, f.first.time, text + until(f.first.time, s.until), Plain})
		}
		return many && bulk
	})
}

func until(from, to time.Duration) string {
	if to-from < lasting {
		return ""
	}
	return untilMark + phrase.Time(to) + "]"
}

func (f *flow) line() line {
	l := line{f.first.order, f.first.time, f.String() + until(f.first.time, f.last.time), Plain}
	if f.kind == failing || f.kind == retrying {
		l.style = Trouble
	}
	return l
}

func (f *flow) String() string {
	who, copies := "broker "+f.broker.String(), "copies"
	if len(f.brokers) > 0 {
		who, copies = "brokers "+kafka.FormatBrokers(slices.Sorted(slices.Values(append(f.brokers, f.broker)))), "copy"
	}
	offsets := f.offsets()
	switch f.kind {
	case sending:
		return fmt.Sprintf("a producer sends %s to %v with acks=0, and will get no answer", phrase.Count(f.records, "record"), f.partition)
	case appending:
		return fmt.Sprintf("leader %v appends %s", f.broker, offsets)
	case copying:
		return fmt.Sprintf("%s %s %s", who, copies, offsets)
	case committing:
		return fmt.Sprintf("leader %v raises the HW of %v from %d to %d", f.broker, f.partition, f.from, f.to)
	case trailing:
		if f.leadersHW > 0 {
			return fmt.Sprintf("the HW of %v is still %d on %s: a follower hears of %d in the answer to a later fetch", f.partition, f.to, who, f.leadersHW)
		}
		return fmt.Sprintf("the HW of %v reaches %d on %s", f.partition, f.to, who)
	case expiring:
		return fmt.Sprintf("retention removes %s from %s", offsets, who)
	case deleting:
		return fmt.Sprintf("the deletion of %s reaches %s", offsets, who)
	case cleaning:
		return fmt.Sprintf("compaction removes %s from %s", offsets, who)
	case acknowledging:
		level := ack.Level(f.detail)
		latency := brief(f.max)
		if least := brief(f.least); least != latency {
			latency = least + " to " + latency + " each"
		}
		return fmt.Sprintf("%s acknowledges %s of %v (acks=%v), after %s", who, phrase.Count(f.records, "record"), f.partition, level, latency)
	case failing:
		return fmt.Sprintf("writing %s to %v fails with %s", phrase.Count(f.records, "record"), f.partition, explain(kafka.Error(f.detail)))
	case retrying:
		return fmt.Sprintf("a producer retries %s for %v, sent to %s, after %s", phrase.Count(f.records, "request"), f.partition, who, explain(kafka.Error(f.detail)))
	case reading:
		return fmt.Sprintf("%s reads %s", strings.TrimSpace(f.consumer), offsets)
	case processing:
		return fmt.Sprintf("%s processes %s", f.consumer, offsets)
	}
	if f.from != f.to {
		return fmt.Sprintf("%s commits offset %d of %v, and in the end offset %d", f.consumer, f.from, f.partition, f.to)
	}
	return fmt.Sprintf("%s commits offset %d of %v", f.consumer, f.to, f.partition)
}
