package film

import (
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/observe/implicit"
	"github.com/isrsim/isrsim/kafka"
)

// followed is what events have told of a partition that is drawn.
type followed struct {
	id        kafka.TopicPartition
	name      string
	mirrors   map[kafka.BrokerID]*mirror
	consumers []Consumer
	slowest   time.Duration // of the acknowledgements since the last frame, or -1
	compacted bool
	moved     bool // it is moving, or may have left a throttle
	markers   markers
	transactions
	lives
	shown *Partition
}

// named returns the first partitions that a scenario's commands name, after focus.
func named(s *script.Scenario, focus string) (partitions []kafka.TopicPartition) {
	add := func(word string) {
		word, _, _ = strings.Cut(word, "@")
		if tp, err := kafka.ParseTopicPartition(word); err == nil && len(partitions) < maxPartitions && !slices.Contains(partitions, tp) {
			partitions = append(partitions, tp)
		}
	}
	add(focus)
	for _, line := range s.Lines {
		if _, creates := line.Command.(*script.Topic); !creates {
			for word := range strings.FieldsSeq(script.Line{Command: line.Command}.String()) {
				add(word)
			}
		}
	}
	return partitions
}

func (r *recorder) find(tp kafka.TopicPartition) *followed {
	for _, f := range r.followed {
		if f.id == tp {
			return f
		}
	}
	return nil
}

// adopt follows a new partition if the scenario names it, or if that leaves a place for all that it names.
func (r *recorder) adopt(tp kafka.TopicPartition) {
	if r.find(tp) != nil {
		return
	}
	if !slices.Contains(r.wanted, tp) {
		if len(r.wanted) == maxPartitions {
			return
		}
		r.wanted = append(r.wanted, tp)
	}
	f := &followed{id: tp, name: tp.String(), mirrors: map[kafka.BrokerID]*mirror{}, slowest: -1}
	if f.records = map[kafka.RecordID]*Life{}; r.options.Story != nil && f.name == r.options.Focus {
		f.keep(engineID(*r.options.Story))
	}
	r.followed = append(r.followed, f)
	slices.SortFunc(r.followed, func(a, b *followed) int { return slices.Index(r.wanted, a.id) - slices.Index(r.wanted, b.id) })
}

func (r *recorder) follow(e event.Event) {
	switch e := e.(type) {
	case *event.PartitionChanged:
		if e.Old == nil {
			r.adopt(e.Partition)
		}
	case *event.RoleChanged:
		if e.Broker != e.Leader {
			delete(r.lastLabel, [2]kafka.BrokerID{e.Broker, e.Leader})
		}
	case *event.ConsumerStopped:
		r.stopped[memberName{e.Consumer, e.Member}] = true
		for _, f := range r.followed {
			if at := f.findConsumer(e.Consumer); at >= 0 && (f.consumers[at].Member == e.Member || f.consumers[at].Member == "") {
				f.consumers[at].Running = false
			}
		}
	case *event.MemberJoined:
		delete(r.stopped, memberName{e.Group, e.ClientID})
	case *event.CommitAppended:
		if f := r.find(e.Log); f != nil {
			f.nameCommit(e.Commit)
		}
	case *event.TxnOffsetsAppended:
		if f := r.find(e.Log); f != nil {
			f.nameCommit(e.Commit)
		}
	}
	if tp, ok := implicit.PartitionOf(e); ok {
		if f := r.find(tp); f != nil {
			f.order = r.work
			f.witness(e)
			f.observe(e)
		}
	}
}

func (f *followed) observe(e event.Event) {
	switch e := e.(type) {
	case *event.PartitionChanged:
		for _, id := range e.New.Replicas {
			if f.mirrors[id] == nil && len(f.mirrors) < maxReplicas {
				f.mirrors[id] = &mirror{}
			}
		}
	case *event.Appended:
		f.mirror(e.Broker).append(Run{Offset: e.Offset, Count: int64(e.Count), Epoch: e.Epoch, First: e.First})
	case *event.Truncated:
		f.mirror(e.Broker).truncate(e.To, e.Cause.Reason())
	case *event.LogDiscarded:
		m := f.mirror(e.Broker)
		if m.truncate(0, e.Cause.Reason()); e.Cause == event.ReplicaDeleted {
			m.removed = nil
		}
	case *event.LogStartMoved:
		m := f.mirror(e.Broker)
		_, m.runs = split(m.runs, e.To)
	case *event.LogStartForgotten:
		m := f.mirror(e.Broker)
		kept := m.runs
		m.runs = nil
		for _, r := range e.Records {
			m.append(Run{Offset: r.Offset, Count: r.Count, Epoch: r.Epoch, First: r.First})
		}
		m.runs = append(m.runs, kept...)
	case *event.Compacted:
		f.mirror(e.Broker).punch(e.Removed)
		f.compacted = true
	case *event.TxnAppended:
		f.markers.appended(e)
		f.noteAppended(e)
	case *event.TxnSent:
		f.noteSent(e)
	case *event.Acked:
		f.slowest = max(f.slowest, e.Latency)
	case *event.ConsumerPositioned:
		c := f.consumer(e.Consumer)
		c.Running, c.Read, c.Member = true, e.Offset, e.Member
	case *event.ConsumerUnassigned:
		if c := f.consumer(e.Consumer); c.Member == e.Member {
			c.Member = ""
		}
	case *event.Read:
		c := f.consumer(e.Consumer)
		c.Read, c.ReadCommitted = e.Offset+int64(e.Count), e.ReadCommitted
	case *event.Processed:
		c, from := f.consumer(e.Consumer), e.Offset
		if f.isHole(c.Processed, from) || f.markers.hides(c.Processed, from) {
			from = c.Processed // it has skipped nothing
		}
		c.process(from, e.Offset+int64(e.Count))
	case *event.OffsetCommitted:
		f.consumer(e.Consumer).Committed = e.Offset
	}
}

// isHole reports whether some replica's cleaner has left no record at the offsets [from, to).
func (f *followed) isHole(from, to int64) bool {
	for _, m := range f.mirrors {
		if f.compacted && 0 <= from && from < to && m.next(from) == to {
			return true
		}
	}
	return false
}

// mirror returns a throwaway for a replica that is not drawn, as consumer does for a group.
func (f *followed) mirror(id kafka.BrokerID) *mirror {
	if m := f.mirrors[id]; m != nil {
		return m
	}
	return &mirror{}
}

func (f *followed) findConsumer(group string) int {
	return slices.IndexFunc(f.consumers, func(c Consumer) bool { return c.Group == group })
}

func (f *followed) consumer(group string) *Consumer {
	if at := f.findConsumer(group); at >= 0 {
		return &f.consumers[at]
	}
	if group == "" || len(f.consumers) == maxConsumers {
		return &Consumer{}
	}
	f.consumers = append(f.consumers, Consumer{Group: group, Running: true, Read: -1, Processed: -1, Committed: -1})
	return &f.consumers[len(f.consumers)-1]
}

func (c *Consumer) process(from, to int64) {
	// Frames share the list, so it is never changed in place.
	done := slices.Clone(c.Done)
	if n := len(done); n > 0 && done[n-1][1] == from {
		done[n-1][1] = to
	} else {
		done = append(done[max(0, n-maxDone+1):], [2]int64{from, to})
	}
	c.Processed, c.Done = to, done
}
