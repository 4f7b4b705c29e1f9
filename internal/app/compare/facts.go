package compare

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/observe/implicit"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

const (
	// fleeting is the longest that a state can last and still be only a step in a controller's work.
	fleeting = 100 * time.Millisecond
	// established is how long before a command a fact must hold for the two not to be a race.
	established = 5 * time.Second
)

// A subject is something whose history is a matter of substance. Sessions, fencing,
// epochs and the like are not: they are how a version gets there.
type subject struct {
	aspect    string
	partition kafka.TopicPartition
	broker    kafka.BrokerID
	step      int
	// consequence is set for the checker's findings and for commands that fail.
	consequence bool
}

// A fact is one entry in a subject's history.
type fact struct {
	value string // what is compared
	step  int    // the index of the scenario's line
	time  time.Duration
	// text tells it, and otherwise tells of a run in which it does not happen.
	text, otherwise string
	// passing is set if it left no mark, and so need not happen in the other run.
	passing bool
	// standsAt is the first step, other than a wait, at which it is established; or 0.
	standsAt int
}

// facts gathers the substance of a run from its events.
type facts struct {
	subjects []subject // as they first came up
	about    map[subject][]*fact
	recent   []*fact // not yet established

	step      int
	producing bool        // the line is a produce that waits for its answers
	awaited   event.Batch // what it sent last

	implicit implicit.Topics
	served   map[kafka.TopicPartition]*servedISR
	logs     map[event.Replica]*replicaLog
}

func newFacts() *facts {
	return &facts{about: map[subject][]*fact{}, served: map[kafka.TopicPartition]*servedISR{}, logs: map[event.Replica]*replicaLog{}}
}

func (f *facts) add(s subject, at time.Duration, value, text, otherwise string) *fact {
	if f.about[s] == nil {
		f.subjects = append(f.subjects, s)
	}
	added := &fact{value: value, step: f.step, time: at, text: text, otherwise: otherwise}
	f.about[s], f.recent = append(f.about[s], added), append(f.recent, added)
	return added
}

// act notes that the step, which begins now, does something to the cluster.
func (f *facts) act(now time.Duration) {
	f.recent = slices.DeleteFunc(f.recent, func(recent *fact) bool {
		if now-recent.time >= established {
			recent.standsAt = f.step
		}
		return recent.standsAt > 0
	})
}

func (f *facts) last(s subject) *fact {
	if history := f.about[s]; len(history) > 0 {
		return history[len(history)-1]
	}
	return nil
}

// become adds a state that replaces the last one.
func (f *facts) become(s subject, e event.Event, value, otherwise string) {
	if last := f.last(s); last != nil && e.Stamp().Time-last.time < fleeting {
		last.passing = true
	}
	added := f.add(s, e.Stamp().Time, value, narrate.Sentence(e), otherwise)
	if history := f.about[s]; len(history) > 2 && history[len(history)-2].passing && history[len(history)-3].value == value {
		added.passing = true // it is back as it was
	}
}

func (f *facts) observe(e event.Event) {
	if f.implicit.Hides(e) {
		return
	}
	switch e := e.(type) {
	case *event.PartitionChanged:
		f.partitionChanged(e)
	case *event.Appended:
		f.log(e.Replica).append(e)
	case *event.Truncated:
		f.dropped(e, e.Replica, e.To, e.Cause != event.PowerLoss)
	case *event.LogDiscarded:
		f.dropped(e, e.Replica, e.Start, e.Start < e.End && e.Cause == event.TruncatedBelowStart)
	case *event.Sent:
		if f.producing {
			f.awaited = e.Batch
		}
	case *event.Acked:
		f.answered(e, e.Batch, "is acknowledged")
	case *event.Failed:
		f.answered(e, e.Batch, "fails")
	case *event.BrokerExited:
		f.add(subject{aspect: "exit", broker: e.Broker}, e.Time, "", e.String(), fmt.Sprintf("broker %v does not exit", e.Broker))
	}
}

func (f *facts) partitionChanged(e *event.PartitionChanged) {
	tp, old, now := e.Partition, e.Old, e.New
	if old == nil {
		old = &kafka.PartitionState{Leader: kafka.NoBroker}
	}
	if now.Leader != old.Leader {
		otherwise := fmt.Sprintf("broker %v stays the leader of %v", old.Leader, tp)
		if old.Leader == kafka.NoBroker {
			otherwise = fmt.Sprintf("%v stays without a leader", tp)
		}
		f.become(subject{aspect: "leader", partition: tp}, e, now.Leader.String(), otherwise)
	}
	if replicas := brokerSet(now.Replicas); replicas != brokerSet(old.Replicas) {
		f.become(subject{aspect: "replicas", partition: tp}, e, replicas, fmt.Sprintf("%v keeps replicas %s", tp, kafka.FormatBrokers(old.Replicas)))
	}
	f.isrChanged(e)
}

// A servedISR is a partition's last ISR with a leader, and the burst of changes that led to it.
type servedISR struct {
	members, beforeBurst []kafka.BrokerID
	burst                []subject
	since                time.Duration
}

// isrChanged leaves out the ISR of a partition with no leader, and the steps by which a controller
// gets there when several brokers go at once. That is bookkeeping, and shows in who is elected.
func (f *facts) isrChanged(e *event.PartitionChanged) {
	tp, now, served := e.Partition, e.New.ISR, f.served[e.Partition]
	if served == nil {
		served = &servedISR{members: now, beforeBurst: now}
		f.served[tp] = served
	}
	if e.Time-served.since >= fleeting {
		served.beforeBurst, served.burst = served.members, nil
	}
	if served.since = e.Time; e.New.Leader == kafka.NoBroker {
		for _, member := range served.burst {
			f.about[member] = f.about[member][:len(f.about[member])-1]
		}
		served.members, served.burst = served.beforeBurst, nil
		return
	}
	for _, id := range slices.Concat(served.members, now) {
		was, member := slices.Contains(served.members, id), subject{aspect: "isr", partition: tp, broker: id}
		switch {
		case was == slices.Contains(now, id):
			continue
		case was:
			f.become(member, e, "out", fmt.Sprintf("broker %v stays in the ISR of %v", id, tp))
		default:
			f.become(member, e, "in", fmt.Sprintf("broker %v stays out of the ISR of %v", id, tp))
		}
		served.burst = append(served.burst, member)
	}
	served.members = now
}

func brokerSet(ids []kafka.BrokerID) string {
	return kafka.FormatBrokers(slices.Sorted(slices.Values(ids)))
}

// answered keeps each change between success and failure. Which error it is depends on timing.
func (f *facts) answered(e event.Event, batch event.Batch, how string) {
	tp := batch.Partition
	s := subject{aspect: "writes", partition: tp}
	if f.producing && tp == f.awaited.Partition && batch.First == f.awaited.First {
		s.step = f.step
	}
	if last := f.last(s); last == nil || last.value != how {
		f.add(s, e.Stamp().Time, how, e.String(), fmt.Sprintf("no write to %v %s there", tp, how))
	}
}

// dropped notes that a replica has lost its records from an offset on. That is a fact if it was Kafka's choice.
func (f *facts) dropped(e event.Event, r event.Replica, from int64, chosen bool) {
	l := f.log(r)
	if first, held := l.truncate(from); held && chosen {
		s := subject{aspect: "truncation", partition: r.Partition, broker: r.Broker}
		added := f.add(s, e.Stamp().Time, "", e.String(), fmt.Sprintf("broker %v does not truncate its log of %v", r.Broker, r.Partition))
		l.missing = append(l.missing, missing{first, added})
	}
}

// violated adds what the checker has found during the line.
func (f *facts) violated(violations []outcome.Violation) {
	for _, v := range violations {
		if s := finding(v); f.last(s) == nil {
			// A danger that comes to nothing leaves no mark. See [facts.harmed].
			f.add(s, v.Time, "", v.Text, "that does not happen").passing = v.Warning
		}
	}
}

func finding(v outcome.Violation) subject {
	return subject{aspect: string(v.Name), partition: v.Partition, consequence: true}
}

// harmed makes the warnings about a partition count.
func (f *facts) harmed(violations []outcome.Violation) {
	for _, warning := range violations {
		if slices.ContainsFunc(violations, func(v outcome.Violation) bool { return !v.Warning && v.Partition == warning.Partition }) {
			f.last(finding(warning)).passing = false
		}
	}
}

func (f *facts) log(r event.Replica) *replicaLog {
	if f.logs[r] == nil {
		f.logs[r] = &replicaLog{}
	}
	return f.logs[r]
}
