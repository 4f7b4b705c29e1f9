package log_test

import (
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// model is a log written the slow and obvious way. It keeps no running total and searches nothing.
type model struct {
	has    func(kafka.Rule) bool
	config *kafka.TopicConfig

	files                             []*file
	start, end, hw, flushed, hwOnDisk int64
	lastFlush                         *time.Duration
	epochs                            []log.EpochStart
	producers                         map[int64][]stored // oldest first
}

type file struct {
	base              int64
	batches           []stored
	index             []log.IndexEntry
	unindexed         int
	created, modified time.Duration
}

type stored struct {
	First    kafka.RecordID
	Records  []log.Record
	Sized    bool // the log holds only the sizes of Records
	Producer log.Producer
	Offset   int64
	Time     time.Duration
	Epoch    int32
}

func (s stored) end() int64 { return s.Offset + int64(len(s.Records)) }
func (s stored) size() int  { return encodedSize(s.Records) }

func (s stored) part(from, to int64) stored {
	s.Records = s.Records[from-s.Offset : to-s.Offset]
	s.First += kafka.RecordID(from - s.Offset)
	s.Offset = from
	return s
}

func (f *file) size() (n int) {
	for _, b := range f.batches {
		n += b.size()
	}
	return n
}

// newest returns the largest timestamp of the batches that start below offset.
func (f *file) newest(offset int64) (t time.Duration) {
	for _, b := range f.batches {
		if b.Offset < offset {
			t = max(t, b.Time)
		}
	}
	return t
}

func (f *file) timeIndexEntries() int {
	times := map[int64]bool{}
	for _, e := range f.index {
		times[f.newest(e.Offset+1).Milliseconds()] = true
	}
	return len(times)
}

func (m *model) active() *file { return m.files[len(m.files)-1] }

func (m *model) size() (n int64) {
	for _, f := range m.files {
		n += int64(f.size())
	}
	return n
}

func (m *model) batches() (all []stored) {
	for _, f := range m.files {
		all = append(all, f.batches...)
	}
	return all
}

func (m *model) wipe(start int64) {
	m.files, m.epochs, m.producers = []*file{{base: start}}, nil, map[int64][]stored{}
	m.start, m.end, m.flushed = start, start, start
}

func (m *model) check(b stored) (original *stored, err kafka.Error) {
	for i := range b.Records {
		message := b.Records[i : i+1]
		if m.has(rule.RecordBatches) {
			message = b.Records
		}
		if encodedSize(message) > m.config.MaxMessageBytes {
			return nil, kafka.ErrMessageTooLarge
		}
	}
	if b.size() > m.config.SegmentBytes {
		return nil, kafka.ErrRecordListTooLarge
	}
	if b.Producer.ID == 0 || !m.has(rule.Idempotence) {
		return nil, kafka.NoError
	}
	known, want := m.producers[b.Producer.ID], int32(0)
	for _, k := range slices.Backward(known) {
		if k.Producer == b.Producer && len(k.Records) == len(b.Records) {
			return &k, kafka.NoError
		}
	}
	if len(known) > 0 {
		last := known[len(known)-1]
		if b.Producer.Epoch < last.Producer.Epoch {
			return nil, kafka.ErrInvalidProducerEpoch
		}
		if b.Producer.Epoch == last.Producer.Epoch {
			want = last.Producer.Sequence + int32(len(last.Records))
		}
	}
	switch {
	case b.Producer.Sequence == want, len(known) == 0 && m.has(rule.UnknownProducerAccepted):
		return nil, kafka.NoError
	case len(known) == 0 && m.has(rule.UnknownProducerError):
		return nil, kafka.ErrUnknownProducerID
	}
	return nil, kafka.ErrOutOfOrderSequenceNumber
}

func (m *model) track(b stored) {
	if b.Producer.ID == 0 || !m.has(rule.Idempotence) {
		return
	}
	known := append(m.producers[b.Producer.ID], b)
	known = slices.DeleteFunc(known, func(k stored) bool { return k.Producer.Epoch != b.Producer.Epoch })
	if len(known) > 5 || len(known) > 1 && !m.has(rule.FiveBatchesRemembered) {
		known = known[1:]
	}
	m.producers[b.Producer.ID] = known
}

func (m *model) expireProducers() {
	for id, known := range m.producers {
		if !m.has(rule.ProducersOutliveRetention) {
			m.producers[id] = slices.DeleteFunc(known, func(k stored) bool { return k.end() <= m.start })
		}
	}
}

func (m *model) append(now time.Duration, b stored) {
	m.flush(now, 0)
	f := m.active()
	if len(f.batches) > 0 {
		age, full := now-f.created, len(f.index) >= m.config.SegmentIndexBytes/8
		if m.has(rule.MessageTimestamps) {
			age, full = b.Time-f.batches[0].Time, full || f.timeIndexEntries()+1 >= m.config.SegmentIndexBytes/12
		}
		if full || age > m.config.SegmentAge || f.size()+b.size() > m.config.SegmentBytes {
			m.roll(now, b.Offset)
		}
	}
	if f = m.active(); len(f.batches) == 0 {
		f.created = now
	}
	f.modified = now
	m.write(b)
	m.assign(b.Epoch, b.Offset)
	m.track(b)
	if m.end = b.end(); m.end-m.flushed >= m.config.FlushMessages {
		m.flush(now, m.end)
	}
}

func (m *model) write(b stored) {
	f := m.active()
	if f.unindexed > m.config.IndexIntervalBytes {
		f.index, f.unindexed = append(f.index, log.IndexEntry{Offset: b.end() - 1, Position: int64(f.size())}), 0
	}
	f.unindexed += b.size()
	f.batches = append(f.batches, b)
}

func (m *model) roll(now time.Duration, base int64) {
	m.files = append(m.files, &file{base: base})
	m.flush(now, base)
}

func (m *model) flush(now time.Duration, offset int64) {
	if offset > m.flushed || m.lastFlush == nil {
		m.flushed, m.lastFlush = max(m.flushed, offset), &now
	}
}

func (m *model) assign(epoch int32, offset int64) {
	last := log.EpochStart{Epoch: -1, Offset: -1}
	if len(m.epochs) > 0 {
		last = m.epochs[len(m.epochs)-1]
	}
	add := epoch > last.Epoch && offset >= last.Offset
	if m.has(rule.EpochCachedAtElection) && (epoch != last.Epoch || offset < last.Offset) {
		add = true
		m.dropEpochs(func(e log.EpochStart) bool { return e.Epoch >= epoch || e.Offset >= offset })
	}
	if add && m.has(rule.LeaderEpochs) {
		m.epochs = append(m.epochs, log.EpochStart{Epoch: epoch, Offset: offset})
	}
}

func (m *model) dropEpochs(f func(log.EpochStart) bool) { m.epochs = slices.DeleteFunc(m.epochs, f) }

func (m *model) epochAt(offset int64) int32 {
	epoch := int32(kafka.NoEpoch)
	for _, e := range m.epochs {
		if e.Offset <= offset {
			epoch = e.Epoch
		}
	}
	return epoch
}

func (m *model) cut(offset int64) {
	before := m.batches()
	m.files = slices.DeleteFunc(m.files, func(f *file) bool { return f.base > offset })
	f := m.active()
	f.batches = slices.DeleteFunc(f.batches, func(b stored) bool { return b.end() > offset })
	f.index = slices.DeleteFunc(f.index, func(e log.IndexEntry) bool { return e.Offset >= offset })
	f.unindexed = 0
	for _, gone := range before[len(m.batches()):] {
		if gone.Offset < offset && !m.has(rule.RecordBatches) {
			m.write(gone.part(gone.Offset, offset))
		}
		delete(m.producers, gone.Producer.ID)
		for _, b := range m.batches() {
			if b.Producer.ID == gone.Producer.ID {
				m.track(b)
			}
		}
	}
	m.expireProducers()
	m.end, m.flushed = offset, min(m.flushed, offset)
}

func (m *model) truncate(offset int64) {
	switch {
	case offset >= m.end:
		if m.has(rule.EmptyTruncationDropsEpoch) {
			m.dropEpochs(func(e log.EpochStart) bool { return e.Offset >= m.end })
		}
		return
	case offset < m.files[0].base:
		m.wipe(offset)
	default:
		m.cut(offset)
		m.start = min(m.start, offset)
		m.dropEpochs(func(e log.EpochStart) bool { return e.Offset >= offset })
	}
	if m.has(rule.TruncationLowersHW) {
		m.hw = min(m.hw, offset)
	}
}

func (m *model) restart(powerLoss bool) {
	if powerLoss && m.flushed < m.end {
		m.cut(m.flushed)
	}
	m.end = m.active().base
	for _, b := range m.active().batches {
		m.end = b.end()
	}
	if m.end < m.start {
		m.wipe(m.start)
	}
	m.flushed, m.lastFlush, m.active().unindexed = min(m.flushed, m.end), nil, 0
	m.dropEpochs(func(e log.EpochStart) bool { return e.Offset >= m.end })
	m.hw = max(m.start, min(m.hwOnDisk, m.end))
}

func (m *model) raiseStart(offset int64) {
	if offset <= m.start {
		return
	}
	m.start = offset
	m.expireProducers()
	if epoch := m.epochAt(offset); epoch != kafka.NoEpoch {
		m.dropEpochs(func(e log.EpochStart) bool { return e.Offset <= offset })
		m.epochs = slices.Insert(m.epochs, 0, log.EpochStart{Epoch: epoch, Offset: offset})
	}
}

func (m *model) fileEnd(n int) int64 {
	if n+1 < len(m.files) {
		return m.files[n+1].base
	}
	return m.end
}

func (m *model) retain(now time.Duration) {
	for m.size() > 0 {
		f := m.files[0]
		since := f.modified
		if m.has(rule.MessageTimestamps) {
			since = f.newest(math.MaxInt64)
		}
		due := len(m.files) > 1 && m.fileEnd(0) <= m.start ||
			m.size()-int64(f.size()) >= m.config.RetentionBytes ||
			now-since > m.config.Retention
		if !due || m.has(rule.RetentionStopsAtHW) && m.hw < m.fileEnd(0) {
			return
		}
		if len(m.files) == 1 {
			m.roll(now, m.end)
		}
		m.files = m.files[1:]
		m.raiseStart(m.files[0].base)
	}
}

func (m *model) read(offset, end int64, limit int, wholeFirst bool) (batches []stored, bytes int, more bool) {
	end = min(end, m.end)
	after := func(b stored) bool { return b.end() > offset }
	n := slices.IndexFunc(m.files, func(f *file) bool { return slices.ContainsFunc(f.batches, after) })
	if offset < m.start || offset >= end || n < 0 {
		return nil, 0, false
	}
	whole := m.has(rule.RecordBatches)
	for _, b := range m.files[n].batches {
		if !after(b) || b.Offset >= end || whole && b.end() > end {
			continue
		}
		least := b
		if !whole {
			b = b.part(max(b.Offset, offset), min(b.end(), end))
			least = b.part(b.Offset, b.Offset+1)
		}
		if wholeFirst && bytes == 0 {
			limit = max(limit, least.size())
		}
		fits := b
		for !whole && len(fits.Records) > 1 && bytes+fits.size() > limit {
			fits = fits.part(fits.Offset, fits.end()-1)
		}
		if bytes+fits.size() <= limit {
			batches = append(batches, fits)
		}
		bytes += b.size()
	}
	if len(batches) == 0 && m.has(rule.FetchResponseLimit) {
		bytes = 0
	}
	return batches, min(bytes, limit), end > m.fileEnd(n)
}

func (m *model) offsetForTime(t time.Duration) (int64, bool) {
	for _, b := range m.batches() {
		if b.Time >= t && b.end() > m.start {
			return max(b.Offset, m.start), true
		}
	}
	return 0, false
}
