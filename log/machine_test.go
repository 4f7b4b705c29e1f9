package log_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func TestLogFollowsModel(t *testing.T) {
	for _, version := range []string{"0.8.2", "0.10.2", "0.11", "2.0.0", "2.0.1", "2.8", "4.4"} {
		t.Run(version, rapid.MakeCheck(func(t *rapid.T) {
			profile, config := release(t, version)
			drawConfig(t, config)
			m := &machine{log: log.New(profile, config), model: model{has: profile.Has, config: config}}
			m.model.wipe(0)
			t.Repeat(rapid.StateMachineActions(m))
		}))
	}
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func drawConfig(t *rapid.T, c *kafka.TopicConfig) {
	c.MaxMessageBytes = oneOf(t, "max.message.bytes", 1000, 125)
	c.SegmentBytes = oneOf(t, "segment.bytes", 700, 1<<20, 200)
	c.SegmentAge = oneOf(t, "segment.ms", kafka.Never, 8*time.Second)
	c.SegmentIndexBytes = oneOf(t, "segment.index.bytes", 1<<20, 48)
	c.IndexIntervalBytes = oneOf(t, "index.interval.bytes", 150, 0, 4096)
	c.FlushMessages = oneOf(t, "flush.messages", kafka.Unlimited, 7)
	c.FlushInterval = oneOf(t, "flush.ms", kafka.Never, 4*time.Second)
	c.RetentionBytes = oneOf(t, "retention.bytes", kafka.Unlimited, 600, 0)
	c.Retention = oneOf(t, "retention.ms", kafka.Never, 6*time.Second)
}

// machine does everything to a log and to the model, and compares them.
type machine struct {
	log   *log.Log
	model model
	now   time.Duration
	epoch int32
	sent  []stored
	held  [][2][]log.Entry // what a read returned, and a copy of it
}

func (m *machine) offset(t *rapid.T) int64 {
	return max(m.model.end+1-rapid.Int64Range(0, m.model.end-m.model.files[0].base+2).Draw(t, "below the end"), 0)
}

// batch draws a new batch that is usually in sequence, or else a retry.
func (m *machine) batch(t *rapid.T) (stored, *log.Batch) {
	m.now += oneOf(t, "wait", 0, time.Second, 2*time.Second)
	s := stored{First: kafka.RecordID(100 * len(m.sent)), Sized: rapid.Bool().Draw(t, "sized")}
	valueSize := 0
	for i := range rapid.IntRange(1, 4).Draw(t, "count") {
		if i == 0 || !s.Sized {
			valueSize = oneOf(t, "value size", 0, 10, 70)
		}
		s.Records = append(s.Records, log.Record{Value: bytes.Repeat([]byte{byte(len(m.sent) + i)}, valueSize)})
	}
	if id := oneOf[int64](t, "producer", 2, 1, 0); id > 0 && m.model.has(rule.Idempotence) {
		s.Producer.ID = id
		for _, k := range m.model.producers[id] {
			s.Producer.Epoch, s.Producer.Sequence = k.Producer.Epoch, k.Producer.Sequence+int32(len(k.Records))
		}
		switch rapid.IntRange(0, 11).Draw(t, "mishap") {
		case 8:
			s.Producer.Sequence++
		case 9:
			s.Producer.Epoch, s.Producer.Sequence = s.Producer.Epoch+1, 0
		case 10, 11:
			s = m.retry(t, s)
		}
	}
	m.sent = append(m.sent, s)
	s.Offset, s.Time, s.Epoch = m.model.end, m.now, m.epoch
	return s, s.batch()
}

func (m *machine) retry(t *rapid.T, otherwise stored) stored {
	if len(m.sent) == 0 {
		return otherwise
	}
	return m.sent[len(m.sent)-rapid.IntRange(1, len(m.sent)).Draw(t, "retry")]
}

func (s stored) batch() *log.Batch {
	if s.Sized {
		return log.NewSizedBatch(s.First, len(s.Records), len(s.Records[0].Value)).WithProducer(s.Producer)
	}
	return log.NewBatch(s.First, s.Records).WithProducer(s.Producer)
}

func (m *machine) accepts(t *rapid.T, s stored) bool {
	want, wantErr := m.model.check(s)
	original, duplicate, err := m.log.Check(s.batch())
	require.Equal(t, wantErr, err)
	require.Equal(t, want != nil, duplicate)
	if duplicate {
		if want.Offset < m.model.files[0].base { // retention has deleted it, so only its place is known
			want.First, want.Records, want.Sized = s.First, s.Records, s.Sized
		}
		requireEntries(t, []stored{*want}, []log.Entry{original})
	}
	return err == kafka.NoError && !duplicate
}

func (m *machine) Produce(t *rapid.T) {
	for range rapid.IntRange(1, 8).Draw(t, "batches") {
		if s, b := m.batch(t); m.accepts(t, s) {
			requireEntries(t, []stored{s}, []log.Entry{m.log.Append(m.now, b, m.epoch)})
			m.model.append(m.now, s)
		}
	}
}

func (m *machine) Replicate(t *rapid.T) {
	for range rapid.IntRange(1, 4).Draw(t, "batches") {
		s, b := m.batch(t)
		s.Offset += oneOf[int64](t, "gap", 0, 0, 0, 2, -1)
		s.Time = max(s.Time-oneOf(t, "age", 0, 7*time.Second), 0)
		s.Epoch = max(s.Epoch-oneOf[int32](t, "older epoch", 0, 0, 1), 0)
		err := m.log.AppendCopy(m.now, log.Entry{Batch: b, Offset: s.Offset, Time: s.Time, Epoch: s.Epoch})
		if s.Offset < m.model.end {
			require.ErrorContains(t, err, "below the log end offset")
			continue
		}
		require.NoError(t, err)
		m.model.append(m.now, s)
	}
}

func (m *machine) Elect(t *rapid.T) {
	m.epoch += oneOf[int32](t, "epochs", 1, 2)
	if rapid.Bool().Draw(t, "leads") {
		m.log.AssignEpoch(m.epoch)
		m.model.assign(m.epoch, m.model.end)
	}
}

func (m *machine) Commit(t *rapid.T) {
	m.model.hw = min(m.offset(t), m.model.end)
	m.log.SetHighWatermark(m.model.hw)
	if rapid.Bool().Draw(t, "checkpoint") {
		m.log.CheckpointHighWatermark()
		m.model.hwOnDisk = m.model.hw
	}
}

func (m *machine) Truncate(t *rapid.T) {
	offset := m.offset(t)
	if rapid.IntRange(0, 9).Draw(t, "reset") == 7 {
		m.log.Reset(offset)
		m.model.wipe(offset)
		m.model.hw = offset
		return
	}
	m.log.TruncateTo(offset)
	m.model.truncate(offset)
}

func (m *machine) Flush(t *rapid.T) {
	m.model.flush(m.now, 0)
	if rapid.Bool().Draw(t, "forced") {
		m.log.Flush(m.now)
		m.model.flush(m.now, m.model.end)
	} else if m.log.FlushIfDue(m.now); m.now-*m.model.lastFlush >= m.model.config.FlushInterval {
		m.model.flush(m.now, m.model.end)
	}
}

func (m *machine) Restart(t *rapid.T) {
	powerLoss := rapid.Bool().Draw(t, "power loss")
	if powerLoss {
		m.log.DropUnflushed()
	}
	m.log.Recover()
	m.model.restart(powerLoss)
}

func (m *machine) Retain(t *rapid.T) {
	if offset := m.offset(t); rapid.Bool().Draw(t, "raise") {
		if m.log.RaiseStart(offset); offset <= m.model.hw && offset <= m.model.end {
			m.model.raiseStart(offset)
		}
		return
	}
	m.log.DeleteOldSegments(m.now)
	m.model.retain(m.now)
}

func (m *machine) Reconfigure(t *rapid.T) {
	config := *m.model.config
	drawConfig(t, &config)
	m.log.SetConfig(&config)
	m.model.config = &config
}

func (m *machine) Read(t *rapid.T) {
	for range 4 {
		offset, end := m.offset(t), oneOf(t, "end", math.MaxInt64, m.offset(t))
		limit, wholeFirst := oneOf(t, "limit", rapid.IntRange(0, 600).Draw(t, "bytes"), 250, math.MaxInt), rapid.Bool().Draw(t, "whole first")
		want, size, more := m.model.read(offset, end, limit, wholeFirst)
		got := m.log.Read(offset, end, limit, wholeFirst)
		requireEntries(t, want, got.Entries)
		require.Equal(t, size, got.Bytes)
		require.Equal(t, more, got.More)
		require.Equal(t, m.model.epochAt(offset), m.log.EpochAt(offset))
		m.held = append(m.held, [2][]log.Entry{got.Entries, slices.Clone(got.Entries)})

		since := m.now - time.Duration(rapid.IntRange(-1, 20).Draw(t, "seconds ago"))*time.Second
		wantOffset, wantOK := m.model.offsetForTime(since)
		offset, ok := m.log.OffsetForTime(since)
		require.Equal(t, []any{wantOffset, wantOK}, []any{offset, ok})
	}
}

func (m *machine) Check(t *rapid.T) {
	l, want := m.log, &m.model
	require.Equal(t,
		[]int64{want.start, want.end, want.hw, want.flushed, want.hwOnDisk, want.size()},
		[]int64{l.Start(), l.End(), l.HighWatermark(), l.RecoveryPoint(), l.Checkpoint(), l.Size()},
		"start, LEO, HW, recovery point, checkpoint, size")
	requireSame(t, want.epochs, l.Epochs())
	require.Equal(t, want.epochAt(math.MaxInt64), l.LatestEpoch())

	segments := l.Segments()
	require.Len(t, segments, len(want.files))
	for n, f := range want.files {
		require.Equal(t, [2]int64{f.base, int64(f.size())}, [2]int64{segments[n].BaseOffset, segments[n].Bytes})
		requireSame(t, f.index, segments[n].Index)
		requireEntries(t, f.batches, segments[n].Entries)
	}
	for _, pair := range m.held {
		requireSame(t, pair[1], pair[0])
	}
	m.accepts(t, m.retry(t, stored{Records: recordsOf("")}))
}

func requireSame[T comparable](t *rapid.T, want, got []T) {
	if !slices.Equal(want, got) {
		t.Fatalf("want %v, got %v", want, got)
	}
}

func requireEntries(t *rapid.T, want []stored, got []log.Entry) {
	if len(want) != len(got) {
		t.Fatalf("want %+v, got %+v", want, got)
	}
	for i, w := range want {
		g := got[i]
		requireSame(t,
			[]any{w.Offset, w.end(), w.Time, w.Epoch, w.First, w.size(), w.Producer},
			[]any{g.Offset, g.End(), g.Time, g.Epoch, g.Batch.First(), g.Batch.Size(), g.Batch.Producer()})
		if !w.Sized && !slices.EqualFunc(w.Records, g.Batch.Values(), func(r log.Record, v []byte) bool { return bytes.Equal(r.Value, v) }) {
			t.Fatalf("want %v, got %v", w.Records, g.Batch.Records())
		}
	}
}
