package checker

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func init() { seeded.Rapid() }

type records = map[kafka.RecordID]bool

// naive is the definitions, applied to every record after every event.
type naive struct {
	*stream
	totals                    outcome.Totals
	acked, committed, retired records
	condemned                 records
	everLost                  map[outcome.Invariant]records
	holders                   map[kafka.RecordID]map[kafka.BrokerID]bool
	serving                   bool
	before                    [4][]kafka.RecordID // the logs before this event
	everDiverged              bool
}

func (n *naive) observe(e event.Event) {
	switch e := e.(type) {
	case *event.Sent:
		n.totals.Sent += int64(e.Count)
	case *event.Failed:
		n.totals.Failed += int64(e.Count)
	case *event.Acked:
		n.totals.Acked += int64(e.Count)
		for i := range e.Count {
			n.acked[e.First+kafka.RecordID(i)] = true
		}
	case *event.HighWatermarkMoved:
		if e.Leader {
			n.commit(e.Broker)
		}
	case *event.RoleChanged:
		if e.Leader == e.Broker {
			n.serving = true
			n.commit(e.Broker)
		}
	case *event.PartitionChanged:
		n.serving = n.serving && e.New.Leader == e.Old.Leader
	case *event.Truncated:
		n.serving = n.serving && (e.Cause != event.PowerLoss || e.Broker != n.state.Leader)
	case *event.LogDiscarded:
		n.serving = n.serving && (e.Cause != event.DiskLost || e.Broker != n.state.Leader)
	case *event.LogStartMoved:
		for _, id := range n.before[e.Broker][:e.To-e.From] {
			n.retired[id] = n.retired[id] || !n.condemned[id] || n.visible(id, n.before)
		}
	}
	for b, log := range n.logs {
		n.before[b] = slices.Clone(log.ids)
		for _, id := range log.ids {
			if n.holders[id] == nil {
				n.holders[id] = map[kafka.BrokerID]bool{}
			}
			n.holders[id][kafka.BrokerID(b)] = true
		}
	}
	for name, owed := range map[outcome.Invariant]records{outcome.AckedRecordLost: n.acked, outcome.CommittedRecordLost: n.committed} {
		for id := range owed {
			if n.lost(id) && (n.serving || len(n.survivors(id)) == 0) {
				n.everLost[name][id], n.condemned[id] = true, true
			}
		}
	}
	n.everDiverged = n.everDiverged || n.diverged() > 0
}

func (n *naive) commit(b kafka.BrokerID) {
	log := n.logs[b]
	for _, id := range log.ids[:log.hw-log.start] {
		n.committed[id] = true
	}
}

func (n *naive) visible(id kafka.RecordID, logs [4][]kafka.RecordID) bool {
	if n.state.Leader != kafka.NoBroker {
		return slices.Contains(logs[n.state.Leader], id)
	}
	return slices.Contains(slices.Concat(logs[:]...), id)
}

func (n *naive) lost(id kafka.RecordID) bool { return !n.retired[id] && !n.visible(id, n.before) }

func (n *naive) survivors(id kafka.RecordID) (who brokers) {
	for b, log := range n.logs {
		if slices.Contains(log.ids, id) {
			who = append(who, kafka.BrokerID(b))
		}
	}
	return who
}

func (n *naive) diverged() int64 {
	offsets := map[int64]bool{}
	for _, i := range n.state.ISR {
		for _, j := range n.state.ISR {
			a, b := n.logs[i], n.logs[j]
			for offset := max(a.start, b.start); offset < min(a.hw, b.hw); offset++ {
				if a.ids[offset-a.start] != b.ids[offset-b.start] {
					offsets[offset] = true
				}
			}
		}
	}
	return int64(len(offsets))
}

func (n *naive) check(t *rapid.T) {
	want, lost := n.totals, records{}
	for id := range n.acked {
		if n.lost(id) {
			lost[id] = true
		}
	}
	want.Lost, want.Diverged = int64(len(lost)), n.diverged()
	if n.state.Leader != kafka.NoBroker {
		ids := n.logs[n.state.Leader].ids
		for i, id := range ids {
			if slices.Contains(ids[:i], id) {
				want.Duplicated++
			} else if slices.ContainsFunc(ids[:i], func(earlier kafka.RecordID) bool { return earlier > id && earlier.Source() == id.Source() }) {
				want.Reordered++
			}
		}
	}
	require.Equal(t, want, n.Totals())
	require.Equal(t, want, n.PartitionTotals(orders))

	for b := kafka.BrokerID(1); b <= 3; b++ {
		mirror := n.Log(on(b))
		require.True(t, slices.Equal(n.logs[b].ids, flatten(published(mirror))), "the log of broker %v", b)
		if len(mirror) > 0 {
			require.Equal(t, n.logs[b].start, mirror[0].Offset)
		}
	}

	told := records{}
	for _, loss := range n.Losses() {
		ids := flatten(loss.Records)
		require.Len(t, ids, int(loss.Count))
		require.Equal(t, loss.Certain(), loss.Destroyed != nil, "%v", loss)
		for _, id := range ids {
			require.False(t, told[id], "a record is in one story")
			told[id] = true
			require.Equal(t, n.survivors(id), loss.Survivors)
			require.Equal(t, slices.Sorted(maps.Keys(n.holders[id])), loss.Holders)
			require.Equal(t, n.committed[id], loss.Committed)
			story, _ := n.Story(orders, id)
			require.Equal(t, outcome.Lost, story.Fate)
		}
	}
	require.Equal(t, lost, told)

	named := map[outcome.Invariant]records{outcome.AckedRecordLost: {}, outcome.CommittedRecordLost: {}}
	for _, v := range n.Violations() {
		if named[v.Name] != nil {
			for _, id := range flatten(v.Records) {
				named[v.Name][id] = true
			}
		}
	}
	require.Equal(t, n.everLost, named)
	require.Equal(t, n.everDiverged, slices.Contains(n.names(), outcome.LogsDiverge))
}

func flatten(ranges outcome.Ranges) (ids []kafka.RecordID) {
	for _, r := range ranges {
		for i := range r.Count {
			ids = append(ids, r.First+kafka.RecordID(i))
		}
	}
	return ids
}

// The streams are lawless: any broker may append, commit or truncate anything.
func TestAgreesWithARecordByRecordLedger(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStream()
		n := &naive{
			stream: s, serving: true, acked: records{}, committed: records{}, retired: records{}, condemned: records{},
			everLost: map[outcome.Invariant]records{outcome.AckedRecordLost: {}, outcome.CommittedRecordLost: {}},
			holders:  map[kafka.RecordID]map[kafka.BrokerID]bool{},
		}
		s.also = n.observe
		broker := rapid.SampledFrom(brokers{1, 2, 3})
		offsetIn := func(t *rapid.T, b kafka.BrokerID) int64 {
			return rapid.Int64Range(s.logs[b].start, s.logs[b].end()).Draw(t, "offset")
		}
		type pending struct {
			event.Batch
			broker kafka.BrokerID
		}
		var waiting []pending
		pick := func(t *rapid.T) int {
			if len(waiting) == 0 {
				t.Skip()
			}
			return rapid.IntRange(0, len(waiting)-1).Draw(t, "batch")
		}
		send := func(t *rapid.T) pending {
			p := pending{s.batch(rapid.Int32Range(0, 2).Draw(t, "source"), rapid.IntRange(1, 3).Draw(t, "count"), 1), broker.Draw(t, "to")}
			s.emit(&event.Sent{Batch: p.Batch})
			s.append(p.broker, p.First, p.Count)
			return p
		}
		t.Repeat(map[string]func(*rapid.T){
			"":          n.check,
			"ack fresh": func(t *rapid.T) { p := send(t); s.ack(p.broker, p.Batch) },
			"append":    func(t *rapid.T) { waiting = append(waiting, send(t)) },
			"answer": func(t *rapid.T) {
				i := pick(t)
				if p := waiting[i]; rapid.Bool().Draw(t, "success") {
					s.ack(p.broker, p.Batch)
				} else {
					s.emit(&event.Failed{Batch: p.Batch})
				}
				waiting = slices.Delete(waiting, i, i+1)
			},
			"retry": func(t *rapid.T) { p := waiting[pick(t)]; s.append(broker.Draw(t, "to"), p.First, p.Count) },
			"fetch": func(t *rapid.T) { s.fetch(broker.Draw(t, "from"), broker.Draw(t, "follower")) },
			"commit": func(t *rapid.T) {
				b := broker.Draw(t, "broker")
				to := offsetIn(t, b)
				s.moveHW(b, to, to > s.logs[b].hw && rapid.Bool().Draw(t, "leads"))
			},
			"commit all": func(t *rapid.T) { b := broker.Draw(t, "broker"); s.moveHW(b, s.logs[b].end(), true) },
			"elect": func(t *rapid.T) {
				s.store(rapid.SampledFrom(brokers{1, 2, 3, kafka.NoBroker}).Draw(t, "leader"),
					rapid.SliceOfDistinct(broker, rapid.ID).Draw(t, "isr")...)
			},
			"hear": func(t *rapid.T) { b := broker.Draw(t, "broker"); s.register(b); s.hear(b) },
			"truncate": func(t *rapid.T) {
				b := broker.Draw(t, "broker")
				s.truncate(b, offsetIn(t, b), rapid.SampledFrom([]event.TruncationCause{event.PowerLoss, event.ToEpochEnd}).Draw(t, "cause"))
			},
			"wipe": func(t *rapid.T) {
				s.discard(broker.Draw(t, "broker"), rapid.Int64Range(0, 2).Draw(t, "restart"),
					rapid.SampledFrom([]event.DiscardCause{event.DiskLost, event.BehindLogStart}).Draw(t, "cause"))
			},
			"retain": func(t *rapid.T) { b := broker.Draw(t, "broker"); s.retain(offsetIn(t, b), b) },
		})
	})
}

func TestSetAgreesWithABitMask(t *testing.T) {
	const limit = 24
	spans := rapid.Custom(func(t *rapid.T) span {
		from := rapid.Int64Range(0, limit-1).Draw(t, "from")
		return span{from, min(limit, from+rapid.Int64Range(1, 8).Draw(t, "size"))}
	})
	build := func(t *rapid.T) (s set, bits uint32) {
		for _, a := range rapid.SliceOf(spans).Draw(t, "spans") {
			mask := uint32(1)<<a.to - 1<<a.from
			require.Equal(t, bits&mask == mask, s.contains(a))
			require.Equal(t, bits&mask != 0, s.overlaps(a))
			if rapid.Bool().Draw(t, "add") {
				s.add(a)
				bits |= mask
			} else {
				s.remove(a)
				bits &^= mask
			}
		}
		return s, bits
	}
	bitsOf := func(t *rapid.T, s set) (bits uint32) {
		for i, a := range s {
			require.True(t, a.from < a.to && (i == 0 || s[i-1].to < a.from), "%v is not in normal form", s)
			bits |= 1<<a.to - 1<<a.from
		}
		return bits
	}
	rapid.Check(t, func(t *rapid.T) {
		a, x := build(t)
		b, y := build(t)
		require.Equal(t, []uint32{x & y, x &^ y, x | y, x, y},
			[]uint32{bitsOf(t, a.and(b)), bitsOf(t, a.minus(b)), bitsOf(t, a.or(b)), bitsOf(t, a), bitsOf(t, b)})
	})
}
