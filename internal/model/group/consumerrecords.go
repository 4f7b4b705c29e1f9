package group

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/binfmt"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func memberKey(kind int16, group, member string) []byte {
	w := newKey(kind, group)
	w.Text(member)
	return w.Data
}

// write adds a record to those of the present operation. fields ends the value itself, since some have a tagged field.
func (c *consumers) write(key []byte, fields func(*binfmt.Writer)) {
	w := &binfmt.Writer{Flexible: true}
	w.Int16(0)
	fields(w)
	c.records = append(c.records, log.Record{Key: key, Value: w.Data})
}

func (c *consumers) writeEpoch() {
	c.write(groupKey(epochType, c.name), func(w *binfmt.Writer) {
		w.Int32(c.epoch)
		w.EndWithTags(func(w *binfmt.Writer) { w.Int64(c.hash) })
	})
}

func (c *consumers) writeTargetEpoch() {
	c.write(groupKey(targetEpochType, c.name), func(w *binfmt.Writer) {
		w.Int32(c.targetEpoch)
		w.EndWithTags(func(w *binfmt.Writer) { c.writeTime(w, c.targetedAt) })
	})
}

func (c *consumers) writeMember(m *consumer) {
	c.write(memberKey(memberType, c.name, m.id), func(w *binfmt.Writer) {
		w.TextOrNull(m.instance)
		w.TextOrNull(m.rack)
		writeClient(w, m.client)
		w.Len(len(m.names))
		for _, name := range m.names {
			w.Text(name)
		}
		w.TextOrNull(m.regex)
		writeTimeout(w, m.rebalanceTimeout)
		w.TextOrNull(m.assignor)
		w.End()
	})
}

func (c *consumers) writeTarget(m *consumer) {
	c.write(memberKey(targetType, c.name, m.id), func(w *binfmt.Writer) {
		c.writePartitions(w, m.target, nil)
		w.End()
	})
}

func (c *consumers) writeAssignment(m *consumer) {
	c.write(memberKey(assignmentType, c.name, m.id), func(w *binfmt.Writer) {
		w.Int32(m.epoch)
		w.Int32(m.previousEpoch)
		w.Int8(int8(m.progress))
		c.writePartitions(w, sortedPartitions(m.assigned), m.assigned)
		c.writePartitions(w, sortedPartitions(m.revoking), m.revoking)
		w.End()
	})
}

// writePartitions lists partitions by topic id, with their epochs if there are any.
func (c *consumers) writePartitions(w *binfmt.Writer, partitions []kafka.TopicPartition, epochs map[kafka.TopicPartition]int32) {
	body, topics := &binfmt.Writer{Flexible: true}, 0
	for name, numbers := range protocol.ByTopic(partitions) {
		topic := c.host.Image().Topic(name)
		if topic == nil {
			continue
		}
		topics++
		body.UUID(metadata.UUID(name, topic.ID))
		if body.Int32s(numbers); epochs == nil {
			body.End()
			continue
		}
		for i, n := range numbers {
			numbers[i] = epochs[kafka.TopicPartition{Topic: name, Partition: n}]
		}
		body.EndWithTags(func(w *binfmt.Writer) { w.Int32s(numbers) })
	}
	w.Len(topics)
	w.Data = append(w.Data, body.Data...)
}

// readPartitions leaves out the topics that no longer exist.
func (s *shard) readPartitions(r *binfmt.Reader) map[kafka.TopicPartition]int32 {
	if s.topicNames == nil {
		s.topicNames = map[[16]byte]string{}
		for _, topic := range s.host.Image().Topics() {
			s.topicNames[metadata.UUID(topic.Name, topic.ID)] = topic.Name
		}
	}
	partitions := map[kafka.TopicPartition]int32{}
	for range r.Len() {
		name, numbers := s.topicNames[r.UUID()], r.Int32s()
		epochs := make([]int32, len(numbers))
		r.End(func(tag *binfmt.Reader) { copy(epochs, tag.Int32s()) })
		for i := 0; name != "" && i < len(numbers); i++ {
			partitions[kafka.TopicPartition{Topic: name, Partition: numbers[i]}] = epochs[i]
		}
	}
	return partitions
}

// replayConsumer applies a record of a KIP-848 group. After compaction they come in any order, so each makes what it needs.
func (g *group) replayConsumer(kind int16, id string, r *binfmt.Reader, tombstone bool) {
	c, ok := g.members.(*consumers)
	switch {
	case tombstone && ok && kind == memberType:
		delete(c.byID, id)
	case tombstone && ok && kind == epochType:
		g.members = newClassic(g)
	case !tombstone && slices.Contains([]int16{epochType, memberType, targetEpochType, targetType, assignmentType}, kind):
		if !ok {
			c = newConsumers(g)
			g.members = c
		}
		c.replay(kind, id, r)
	}
}

func (c *consumers) replay(kind int16, id string, r *binfmt.Reader) {
	m := c.byID[id]
	if m == nil && id != "" {
		m = &consumer{id: id, assigned: map[kafka.TopicPartition]int32{}}
		c.byID[id] = m
	}
	switch {
	case kind == epochType:
		c.epoch = r.Int32()
		r.End(func(tag *binfmt.Reader) { c.hash = tag.Int64() })
	case kind == targetEpochType:
		c.targetEpoch = r.Int32()
		r.End(func(tag *binfmt.Reader) { c.targetedAt = c.readTime(tag) })
	case m == nil:
	case kind == memberType:
		m.instance, m.rack, m.client, m.names = r.Text(), r.Text(), readClient(r), nil
		for range r.Len() {
			m.names = append(m.names, r.Text())
		}
		m.regex, m.rebalanceTimeout, m.assignor = r.Text(), readTimeout(r), r.Text()
	case kind == targetType:
		m.target = sortedPartitions(c.readPartitions(r))
	default:
		m.epoch, m.previousEpoch, m.progress = r.Int32(), r.Int32(), progress(r.Int8())
		m.assigned, m.revoking = c.readPartitions(r), c.readPartitions(r)
	}
}
