package group

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// expiry returns when an offset will have expired if its group stays as it is, or [kafka.Never].
func (g *group) expiry(tp kafka.TopicPartition, o committed) (time.Duration, event.OffsetRemoval) {
	if !g.has(rule.OffsetsExpireWhenEmpty) {
		return o.expires, event.CommitTooOld
	}
	from, cause := g.members.retainedFrom(tp.Topic, o.at)
	if o.expires != 0 && from != kafka.Never {
		return o.expires, event.CommitTooOld
	}
	return min(from+g.config.Retention, kafka.Never), cause
}

// checkSoon follows a change of the members, which may have changed when offsets expire.
func (g *group) checkSoon() { g.checkBy(0) }

// checkBy has the group looked at by the first check at or after a time.
func (g *group) checkBy(at time.Duration) {
	if !g.dead {
		g.check.By(g.host, g.config.RetentionCheckInterval, at, g)
	}
}

// Checked implements [coordinator.Checked]. It removes the offsets that have expired.
func (g *group) Checked() {
	next, expired := kafka.Never, map[event.OffsetRemoval][]kafka.TopicPartition{}
	for _, tp := range g.partitions() {
		switch at, cause := g.expiry(tp, g.offsets[tp]); {
		case g.writing[tp] > 0 || g.isPending(g.name, tp):
		case at <= g.host.Now():
			expired[cause] = append(expired[cause], tp)
		default:
			next = min(next, at)
		}
	}
	var tombstones []log.Record
	for _, cause := range []event.OffsetRemoval{event.CommitTooOld, event.GroupEmptyTooLong} {
		tombstones = append(tombstones, g.remove(expired[cause], cause)...)
	}
	g.bury(append(tombstones, g.dropIfUnused()...), nil)
	g.checkBy(next)
}

// remove forgets offsets, and the commits on their way that would bring them back. It returns their tombstones.
func (g *group) remove(partitions []kafka.TopicPartition, cause event.OffsetRemoval) (tombstones []log.Record) {
	if had := g.stored(partitions); len(had) > 0 {
		g.host.Emit(&event.OffsetsRemoved{Coordinated: g.about(g.name), Offsets: had, Cause: cause, Members: g.members.size()})
	}
	for _, tp := range partitions {
		o, ok := g.offsets[tp]
		if g.dropPending(g.name, tp) || ok || g.writing[tp] > 0 {
			tombstones = append(tombstones, log.Record{Key: offsetKey(g.name, tp)})
		}
		if ok && g.has(rule.NewGroupCoordinator) {
			g.fading, g.unwritten = append(g.fading, removedOffset{g.name, tp, o}), g.unwritten+1
		}
		delete(g.offsets, tp)
		delete(g.writing, tp)
	}
	return tombstones
}

// mentioned returns the partitions that have an offset, or a commit on its way.
func (g *group) mentioned() []kafka.TopicPartition {
	all := append(g.partitions(), sortedPartitions(g.writing)...)
	all = append(all, g.pendingPartitions()...)
	slices.SortFunc(all, kafka.TopicPartition.Compare)
	return slices.Compact(all)
}

// dropIfUnused ends a group that has neither members nor offsets, and returns its tombstones.
func (g *group) dropIfUnused() []log.Record {
	if g.members.size() > 0 || len(g.offsets) > 0 || len(g.writing) > 0 || len(g.pendingPartitions()) > 0 {
		return nil
	}
	g.drop()
	tombstones := g.members.tombstones()
	if len(tombstones) == 0 && g.has(rule.NewGroupCoordinator) {
		// It writes one even for a group that had only commits, and so no record of its own.
		return []log.Record{{Key: groupKey(classicType, g.name)}}
	}
	return tombstones
}

type removedOffset struct {
	group     string
	partition kafka.TopicPartition
	committed
}

// bury writes tombstones, and calls done if it is not nil. Only the new coordinator waits for the followers.
func (s *shard) bury(tombstones []log.Record, done func(kafka.Error)) {
	if done == nil {
		done = func(kafka.Error) {}
	}
	if !s.has(rule.NewGroupCoordinator) || len(tombstones) == 0 {
		s.log.WriteAndForget(tombstones)
		done(kafka.NoError)
		return
	}
	count := s.unwritten
	s.unwritten = 0
	s.log.Write(coordinator.Write{
		Records: tombstones,
		Settled: func(bool) { s.fading = s.fading[count:] },
		Done:    func(err kafka.Error) { done(s.operationError(err)) },
	})
}

func (s *shard) deleteGroup(r *protocol.DeleteGroup, answer reply) {
	switch g := s.groups[r.Group]; {
	case g == nil:
		r.Err = kafka.ErrGroupIDNotFound
	case g.members.size() > 0:
		r.Err = kafka.ErrNonEmptyGroup
	default:
		tombstones := g.remove(g.mentioned(), event.GroupDeleted)
		s.bury(append(tombstones, g.dropIfUnused()...), func(err kafka.Error) {
			r.Err = err
			answer(r)
		})
		return
	}
	answer(r)
}

func (s *shard) deleteOffsets(r *protocol.OffsetDelete, answer reply) {
	g := s.groups[r.Group]
	if g == nil {
		r.Err = kafka.ErrGroupIDNotFound
	} else if g.members.guards("") == kafka.ErrNonEmptyGroup {
		r.Err = kafka.ErrNonEmptyGroup
	}
	if r.Err != kafka.NoError {
		answer(r)
		return
	}
	var free []kafka.TopicPartition
	for i := range r.Offsets {
		o := &r.Offsets[i]
		if s.host.Image().Partition(o.Partition) == nil {
			o.Err = kafka.ErrUnknownTopicOrPartition
		} else if o.Err = g.members.guards(o.Partition.Topic); o.Err == kafka.NoError {
			free = append(free, o.Partition)
		}
	}
	g.checkSoon()
	s.bury(g.remove(free, event.OffsetsDeleted), func(err kafka.Error) {
		r.Err = err
		answer(r)
	})
}

func (c *Coordinator) watchTopic(name string) {
	if _, ok := c.topics[name]; ok || !c.has(rule.OffsetsGoWithTopic) {
		return
	}
	if topic := c.host.Image().Topic(name); topic != nil {
		c.topics[name] = topic.ID
	}
}

// forgetDeletedTopics removes the offsets of topics that have gone, so that none applies to a later topic of the same name.
func (c *Coordinator) forgetDeletedTopics() {
	var gone []string
	for name, id := range c.topics {
		if topic := c.host.Image().Topic(name); topic == nil || topic.ID != id {
			gone = append(gone, name)
			delete(c.topics, name)
		}
	}
	if gone == nil {
		return
	}
	for s := range c.Shards() {
		for _, name := range s.names() {
			g := s.groups[name]
			doomed := slices.DeleteFunc(g.mentioned(), func(tp kafka.TopicPartition) bool { return !slices.Contains(gone, tp.Topic) })
			if len(doomed) > 0 {
				s.bury(g.remove(doomed, event.TopicGone), nil)
				g.checkSoon()
			}
		}
	}
}
