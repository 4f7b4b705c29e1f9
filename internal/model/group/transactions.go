package group

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// pendingOffset is an offset that is in the log, and counts only if its producer's next marker commits.
type pendingOffset struct {
	producer      int64
	group, member string
	partition     kafka.TopicPartition
	committed
}

// CommitInTransaction takes a request that the broker has verified. It calls answer once, now or later.
func (c *Coordinator) CommitInTransaction(r *protocol.TxnOffsetCommit, answer func(node.Message)) {
	c.commit(&r.OffsetCommit, r.Identity, func(node.Message) { answer(r) })
}

func (w *commit) transactional() bool { return w.producer.ProducerID > 0 }

// admitTxnCommit lets any producer commit for a group, unless it names a member (KIP-447). That is how a group fences a zombie.
func (s *shard) admitTxnCommit(r *protocol.OffsetCommit) kafka.Error {
	switch g := s.groups[r.Group]; {
	case r.Generation < 0 && r.MemberID == "" && r.InstanceID == "", !s.has(rule.StableOffsets):
		return kafka.NoError
	case g != nil:
		return g.members.admitTxnCommit(r)
	case r.MemberID != "" && !s.has(rule.NewGroupCoordinator):
		return kafka.ErrUnknownMemberID
	case r.Generation >= 0 && r.ExactErrors:
		return kafka.ErrGroupIDNotFound
	case r.Generation >= 0:
		return kafka.ErrIllegalGeneration
	}
	return kafka.NoError
}

// admitTxnCommit differs from admitCommit in that it is allowed throughout a rebalance, and is no heartbeat.
func (c *classic) admitTxnCommit(r *protocol.OffsetCommit) kafka.Error {
	if r.Generation < 0 && c.state == kafka.GroupEmpty {
		return kafka.NoError
	}
	_, err := c.current(r.Member)
	return err
}

func (c *consumers) admitTxnCommit(r *protocol.OffsetCommit) kafka.Error {
	err := c.admitCommit(r)
	if err == kafka.ErrStaleMemberEpoch && !r.ExactErrors {
		return kafka.ErrIllegalGeneration
	}
	return err
}

func (w *commit) writePending(g *group, records []log.Record) {
	s := g.shard
	var added []*pendingOffset
	s.log.Write(coordinator.Write{
		Records: records, Producer: log.Producer{ID: w.producer.ProducerID, Epoch: w.producer.Epoch, Sequence: log.NoSequence},
		Appended: func(first coordinator.Place) {
			for i, tp := range w.partitions {
				w.offsets[i].record = first.Plus(i)
				added = append(added, &pendingOffset{w.producer.ProducerID, g.name, w.request.MemberID, tp, w.offsets[i]})
			}
			s.pending = append(s.pending, added...)
			w.host.Emit(&event.TxnOffsetsAppended{Commit: w.event(), ProducerID: w.producer.ProducerID})
		},
		Settled: func(counts bool) {
			if !counts {
				s.pending = slices.DeleteFunc(s.pending, func(o *pendingOffset) bool { return slices.Contains(added, o) })
				g.checkSoon()
			}
		},
		Done: w.written,
	})
}

// WriteMarker appends a marker to a partition of the offsets topic, and calls done once, now or later.
// The offsets of its transaction count from when the followers have it.
func (c *Coordinator) WriteMarker(partition int32, batch *log.Batch, done func(kafka.Error)) {
	s, _ := c.Shard(partition)
	if s == nil {
		done(kafka.ErrNotLeaderOrFollower)
		return
	}
	marker, _ := batch.Marker()
	var offset int64
	s.log.Write(coordinator.Write{
		Marker: batch, Done: done,
		Appended: func(at coordinator.Place) { offset = at.Offset },
		Settled: func(counts bool) {
			if now, _ := c.Shard(partition); counts && now == s {
				s.announce(s.endTransaction(batch.Producer().ID, marker.Commit, offset))
			}
		},
	})
}

// endTransaction applies a producer's marker to the offsets that it wrote before it, and returns them.
// An offset whose record is later in the log wins, as it would after compaction.
func (s *shard) endTransaction(producer int64, commit bool, marker int64) (ended []*pendingOffset) {
	s.pending = slices.DeleteFunc(s.pending, func(o *pendingOffset) bool {
		if o.producer != producer || o.record.Offset > marker {
			return false
		}
		g := s.findOrAdd(o.group)
		if had, ok := g.offsets[o.partition]; commit && (!ok || had.record.Offset < o.record.Offset) {
			g.offsets[o.partition] = o.committed
		}
		ended = append(ended, o)
		return true
	})
	return ended
}

// announce tells of those of the offsets that their groups now have, with one event for each group.
func (s *shard) announce(ended []*pendingOffset) {
	var commits []*event.CommitAnswered
	for _, o := range ended {
		g := s.groups[o.group]
		if g.checkSoon(); g.offsets[o.partition] != o.committed {
			continue
		}
		at := slices.IndexFunc(commits, func(c *event.CommitAnswered) bool { return c.Group == o.group })
		if at < 0 {
			at, commits = len(commits), append(commits, &event.CommitAnswered{Commit: event.Commit{Coordinated: s.about(o.group), Member: o.member}})
		}
		commits[at].Offsets = append(commits[at].Offsets, o.event(o.partition))
	}
	for _, c := range commits {
		s.host.Emit(c)
	}
}

func (s *shard) isPending(group string, tp kafka.TopicPartition) bool {
	return slices.ContainsFunc(s.pending, func(o *pendingOffset) bool { return o.group == group && o.partition == tp })
}

// dropPending forgets a partition's pending offsets, and reports whether there were any.
func (s *shard) dropPending(group string, tp kafka.TopicPartition) bool {
	had := len(s.pending)
	s.pending = slices.DeleteFunc(s.pending, func(o *pendingOffset) bool { return o.group == group && o.partition == tp })
	return len(s.pending) < had
}

func (g *group) pendingPartitions() (partitions []kafka.TopicPartition) {
	for _, o := range g.pending {
		if o.group == g.name {
			partitions = append(partitions, o.partition)
		}
	}
	return partitions
}

// unstable reports whether a consumer must wait for an offset. The new coordinator has already waited for plain commits.
func (s *shard) unstable(group string, tp kafka.TopicPartition) bool {
	g := s.groups[group]
	return g != nil && s.has(rule.StableOffsets) && (s.isPending(group, tp) || g.writing[tp] > 0 && !s.has(rule.NewGroupCoordinator))
}
