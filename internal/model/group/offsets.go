package group

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// committed is a group's offset in one partition.
type committed struct {
	offset      int64
	leaderEpoch int32
	metadata    string
	at          time.Duration
	// expires is fixed by the commit, or else is 0 and depends on what the group does.
	expires time.Duration
	record  coordinator.Place
}

var noOffset = committed{offset: -1, leaderEpoch: kafka.NoEpoch, record: coordinator.Place{Offset: -1}}

func (o committed) answer(tp kafka.TopicPartition) protocol.Offset {
	return protocol.Offset{Partition: tp, Offset: o.offset, LeaderEpoch: o.leaderEpoch, Metadata: o.metadata}
}

func (o committed) event(tp kafka.TopicPartition) event.GroupOffset {
	return event.GroupOffset{Partition: tp, Offset: o.offset, Record: o.record.ID, LogOffset: o.record.Offset}
}

func (g *group) partitions() []kafka.TopicPartition { return sortedPartitions(g.offsets) }

func sortedPartitions[V any](m map[kafka.TopicPartition]V) []kafka.TopicPartition {
	return slices.SortedFunc(maps.Keys(m), kafka.TopicPartition.Compare)
}

// stored returns the offsets of those of the partitions that have one.
func (g *group) stored(partitions []kafka.TopicPartition) (offsets []event.GroupOffset) {
	for _, tp := range partitions {
		if o, ok := g.offsets[tp]; ok {
			offsets = append(offsets, o.event(tp))
		}
	}
	return offsets
}

// commit is one request to commit, on its way through the log.
type commit struct {
	*Coordinator
	request  *protocol.OffsetCommit
	reply    reply
	producer protocol.Identity // whose transaction it is part of, or zero
	// The partitions that passed their checks.
	partitions []kafka.TopicPartition
	offsets    []committed
}

func (c *Coordinator) commit(r *protocol.OffsetCommit, producer protocol.Identity, answer reply) {
	w := &commit{Coordinator: c, request: r, reply: answer, producer: producer}
	w.checkPartitions()
	s, err := c.shardOf(r.Group)
	switch {
	case w.transactional() && r.Group == "":
		err = kafka.ErrInvalidGroupID
	case s == nil:
	case w.transactional():
		err = s.admitTxnCommit(r)
	case s.groups[r.Group] != nil:
		err = s.groups[r.Group].members.admitCommit(r)
	case r.Generation < 0:
	case c.has(rule.NewGroupCoordinator) && !r.BeforeEpochs:
		err = kafka.ErrGroupIDNotFound
	default:
		err = kafka.ErrIllegalGeneration
	}
	if err != kafka.NoError || len(w.offsets) == 0 {
		w.answer(err, kafka.NoError)
		return
	}
	w.write(s.findOrAdd(r.Group))
}

func (w *commit) checkPartitions() {
	r, now := w.request, w.host.Now().Truncate(time.Millisecond)
	stamp := committed{at: now, leaderEpoch: kafka.NoEpoch, record: noOffset.record}
	if r.Retention > 0 || !w.has(rule.OffsetsExpireWhenEmpty) {
		stamp.expires = now + min(cmp.Or(max(r.Retention, 0), w.config.Retention), kafka.Never-now)
	}
	for i := range r.Offsets {
		switch o := &r.Offsets[i]; {
		case w.host.Image().Partition(o.Partition) == nil:
			o.Err = kafka.ErrUnknownTopicOrPartition
		case len(o.Metadata) > min(w.config.MetadataMaxBytes, maxText):
			o.Err = kafka.ErrOffsetMetadataTooLarge
		default:
			o.Err, stamp.offset, stamp.leaderEpoch, stamp.metadata = kafka.NoError, o.Offset, o.LeaderEpoch, o.Metadata
			w.partitions, w.offsets = append(w.partitions, o.Partition), append(w.offsets, stamp)
		}
	}
}

// write appends the commit. The group has the new offsets only once the followers do.
func (w *commit) write(g *group) {
	records := make([]log.Record, len(w.offsets))
	for i, tp := range w.partitions {
		records[i] = log.Record{Key: offsetKey(g.name, tp), Value: g.offsetValue(w.offsets[i])}
		g.watchTopic(tp.Topic)
	}
	if w.transactional() {
		w.writePending(g, records)
		return
	}
	if g.writing == nil {
		g.writing = map[kafka.TopicPartition]int{}
	}
	for _, tp := range w.partitions {
		g.writing[tp]++
	}
	g.log.Write(coordinator.Write{
		Records: records,
		Appended: func(first coordinator.Place) {
			for i := range w.offsets {
				w.offsets[i].record = first.Plus(i)
			}
			w.host.Emit(&event.CommitAppended{Commit: w.event()})
		},
		Settled: func(counts bool) {
			for i, tp := range w.partitions {
				g.settle(tp, w.offsets[i], counts)
			}
		},
		Done: w.written,
	})
}

func (w *commit) written(cause kafka.Error) {
	if w.has(rule.NewGroupCoordinator) {
		w.answer(w.operationError(cause), cause)
	} else {
		w.answer(w.writeError(cause, kafka.ErrRequestTimedOut, kafka.ErrInvalidCommitOffsetSize), cause)
	}
}

func (g *group) settle(tp kafka.TopicPartition, o committed, counts bool) {
	if g.dead || g.writing[tp] == 0 {
		return // a tombstone has followed it into the log
	}
	if g.writing[tp]--; g.writing[tp] == 0 {
		delete(g.writing, tp)
	}
	if counts {
		g.offsets[tp] = o
		at, _ := g.expiry(tp, o)
		g.checkBy(at)
	} else {
		g.checkSoon()
	}
}

func (w *commit) event() event.Commit {
	r := w.request
	log := kafka.TopicPartition{Topic: kafka.OffsetsTopic, Partition: w.partitionOf(r.Group)}
	e := event.Commit{
		Coordinated: event.Coordinated{Group: r.Group, Broker: w.host.ID(), Log: log},
		Member:      r.MemberID, Offsets: make([]event.GroupOffset, len(w.offsets)),
	}
	for i, tp := range w.partitions {
		e.Offsets[i] = w.offsets[i].event(tp)
	}
	return e
}

func (w *commit) answer(err, cause kafka.Error) {
	r := w.request
	r.Err = kafka.NoError
	for i := range r.Offsets {
		r.Offsets[i].Err = cmp.Or(r.Offsets[i].Err, err)
		r.Err = cmp.Or(r.Err, r.Offsets[i].Err)
	}
	if len(w.offsets) > 0 && (err != kafka.NoError || !w.transactional()) {
		w.host.Emit(&event.CommitAnswered{Commit: w.event(), Err: err, Cause: cause})
	}
	w.reply(r)
}

// fetch answers with the offsets that have counted. For a consumer the new coordinator first waits for those on their way.
func (s *shard) fetch(r *protocol.OffsetFetch, answer reply) {
	if r.Unstable || !s.has(rule.NewGroupCoordinator) || s.log.Committed() {
		s.fetchNow(r)
		answer(r)
		return
	}
	s.log.Write(coordinator.Write{Done: func(err kafka.Error) {
		now, moved := s.shardOf(r.Group)
		if r.Err = cmp.Or(s.writeError(err, kafka.ErrNotCoordinator, err), moved); r.Err == kafka.NoError {
			now.fetchNow(r)
		}
		answer(r)
	}})
}

func (s *shard) fetchNow(r *protocol.OffsetFetch) {
	offsets := s.view(nil).offsets(r.Group)
	if g := s.groups[r.Group]; g != nil {
		if r.Err = g.members.admitFetch(r); r.Err != kafka.NoError {
			return
		}
	}
	if r.All {
		r.Offsets = nil
		for _, tp := range sortedPartitions(offsets) {
			r.Offsets = append(r.Offsets, protocol.Offset{Partition: tp})
		}
	}
	fetched := &event.OffsetsFetched{Coordinated: s.about(r.Group), All: r.All}
	for i, asked := range r.Offsets {
		if r.RequireStable && s.unstable(r.Group, asked.Partition) {
			r.Offsets[i] = noOffset.answer(asked.Partition)
			r.Offsets[i].Err = kafka.ErrUnstableOffsetCommit
			continue
		}
		o, ok := offsets[asked.Partition]
		if !ok {
			o = noOffset
		}
		r.Offsets[i], fetched.Offsets = o.answer(asked.Partition), append(fetched.Offsets, o.event(asked.Partition))
	}
	if len(fetched.Offsets) > 0 || len(r.Offsets) == 0 {
		s.host.Emit(fetched)
	}
}
