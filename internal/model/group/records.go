package group

import (
	"math"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/binfmt"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// The types of record, with which a key begins. The group's name follows. A value begins with its version.
const (
	oldOffsetType    = 0
	offsetType       = 1
	classicType      = 2
	epochType        = 3
	memberType       = 5
	targetEpochType  = 6
	targetType       = 7
	assignmentType   = 8
	firstFlexVersion = 4 // of the values of the first three types. The others are all flexible
)

// maxText is the longest string that the formats can hold.
const maxText = math.MaxInt16

func newKey(kind int16, group string) binfmt.Writer {
	w := binfmt.Writer{Data: make([]byte, 0, 32+len(group))}
	w.Int16(kind)
	w.Text(group)
	return w
}

func groupKey(kind int16, group string) []byte { return newKey(kind, group).Data }

func offsetKey(group string, tp kafka.TopicPartition) []byte {
	w := newKey(offsetType, group)
	w.Text(tp.Topic)
	w.Int32(tp.Partition)
	return w.Data
}

func (c *Coordinator) writeTime(w *binfmt.Writer, t time.Duration) {
	w.Int64(c.host.Timestamp(t))
}

func (c *Coordinator) readTime(r *binfmt.Reader) time.Duration {
	return c.host.TimeOf(r.Int64())
}

func writeTimeout(w *binfmt.Writer, d time.Duration) {
	w.Int32(int32(min(d.Milliseconds(), math.MaxInt32)))
}

func readTimeout(r *binfmt.Reader) time.Duration { return time.Duration(r.Int32()) * time.Millisecond }

// writeClient writes an id and a host. Kafka puts a slash before an address, and only a real client has one.
func writeClient(w *binfmt.Writer, client protocol.Client) {
	if w.Text(client.ID); client.Real {
		client.Host = "/" + client.Host
	}
	w.Text(client.Host)
}

func readClient(r *binfmt.Reader) (client protocol.Client) {
	client.ID = r.Text()
	client.Host, client.Real = strings.CutPrefix(r.Text(), "/")
	return client
}

// offsetValue is version 1 for an offset with a time of expiry, and otherwise 3, which has the leader epoch.
func (c *Coordinator) offsetValue(o committed) []byte {
	w := binfmt.Writer{Data: make([]byte, 0, 32+len(o.metadata))}
	if o.expires != 0 {
		w.Int16(1)
		w.Int64(o.offset)
	} else {
		w.Int16(3)
		w.Int64(o.offset)
		w.Int32(o.leaderEpoch)
	}
	w.Text(o.metadata)
	if c.writeTime(&w, o.at); o.expires != 0 {
		c.writeTime(&w, o.expires)
	}
	return w.Data
}

func (c *Coordinator) readOffset(r *binfmt.Reader, version int16) committed {
	o := committed{offset: r.Int64(), leaderEpoch: kafka.NoEpoch}
	if version >= 3 {
		o.leaderEpoch = r.Int32()
	}
	if o.metadata, o.at = r.Text(), c.readTime(r); version == 1 {
		o.expires = c.readTime(r)
	}
	if o.expires == 0 && !c.has(rule.OffsetsExpireWhenEmpty) {
		o.expires = min(o.at+c.config.Retention, kafka.Never)
	}
	return o
}

// value is version 3, the first with static members.
func (c *classic) value(assignments func(*member) []byte) []byte {
	var w binfmt.Writer
	w.Int16(3)
	w.Text(c.protocolType)
	w.Int32(c.generation)
	w.TextOrNull(c.protocol)
	w.TextOrNull(c.leader)
	c.writeTime(&w, c.since)
	w.Len(len(c.joined))
	for _, m := range c.joined {
		w.Text(m.id)
		w.TextOrNull(m.instance)
		writeClient(&w, m.client)
		writeTimeout(&w, m.rebalanceTimeout)
		writeTimeout(&w, m.sessionTimeout)
		w.Bytes(m.metadata(c.protocol))
		w.Bytes(assignments(m))
	}
	return w.Data
}

// readClassic returns a group that is stable or empty, since no other state is written. Members keep only the chosen protocol.
func readClassic(g *group, r *binfmt.Reader, version int16) *classic {
	c := newClassic(g)
	c.inLog, c.protocolType, c.generation, c.protocol, c.leader = true, r.Text(), r.Int32(), r.Text(), r.Text()
	if version >= 2 {
		c.since = g.readTime(r)
	}
	if version < 2 || g.has(rule.LoadForgetsEmptyTime) {
		c.since = unknownTime
	}
	for range r.Len() {
		m := &member{id: r.Text()}
		if version >= 3 {
			m.instance = r.Text()
		}
		if m.client = readClient(r); version >= 1 {
			m.rebalanceTimeout = readTimeout(r)
		}
		m.sessionTimeout, m.protocols, m.assignment = readTimeout(r), []protocol.Protocol{{Name: c.protocol, Metadata: r.Bytes()}}, r.Bytes()
		if r.End(); c.byID[m.id] == nil {
			c.add(m)
		}
		c.state = kafka.GroupStable
	}
	return c
}

// Replay implements [coordinator.Shard].
func (s *shard) Replay(place coordinator.Place, batch *log.Batch, record log.Record) {
	if marker, ok := batch.Marker(); ok {
		s.endTransaction(batch.Producer().ID, marker.Commit, place.Offset)
		return
	}
	key, value := &binfmt.Reader{Data: record.Key}, &binfmt.Reader{Data: record.Value}
	kind, name := key.Int16(), key.Text()
	if key.Failed {
		return
	}
	g, version := s.findOrAdd(name), value.Int16()
	value.Flexible = kind > classicType || version >= firstFlexVersion
	if kind >= classicType {
		g.loadedAt = place.Offset
	}
	switch tombstone := record.Value == nil; {
	case g.sealed:
	case kind == offsetType || kind == oldOffsetType:
		tp, o := kafka.TopicPartition{Topic: key.Text(), Partition: key.Int32()}, s.readOffset(value, version)
		if o.record = place; tombstone {
			delete(g.offsets, tp)
			s.dropPending(name, tp)
		} else if sound := !key.Failed && !value.Failed; sound && batch.Transactional() {
			s.pending = append(s.pending, &pendingOffset{producer: batch.Producer().ID, group: name, partition: tp, committed: o})
		} else if sound {
			g.offsets[tp] = o
		}
	case kind != classicType:
		g.replayConsumer(kind, key.Text(), value, tombstone)
	case !tombstone:
		if c := readClassic(g, value, version); !value.Failed {
			g.members = c
		}
	case s.classicGroup(name) != nil:
		g.members = newClassic(g)
	}
}
