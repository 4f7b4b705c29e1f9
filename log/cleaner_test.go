package log_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func compacted(t require.TestingT, version string, settings kafka.Settings) (*kafka.Profile, *kafka.TopicConfig) {
	profile, _ := release(t, version)
	broker, err := profile.BrokerConfig(kafka.Settings{"cleanup.policy": "compact", "segment.ms": "1000", "min.cleanable.dirty.ratio": "0"}, settings)
	require.NoError(t, err)
	return profile, &broker.TopicDefaults
}

// write appends and commits one batch. A key that ends in "!" gets a tombstone.
func write(l *log.Log, now time.Duration, keys ...string) {
	var records []log.Record
	for _, key := range keys {
		if records = append(records, log.Record{Key: []byte(key[:1])}); len(key) == 1 {
			records[len(records)-1].Value = []byte("v")
		}
	}
	l.Append(now, log.NewBatch(0, records), 0)
	l.SetHighWatermark(l.End())
}

// keysIn lists a log's records as "offset:key", by reads.
func keysIn(l *log.Log) (keys []string) {
	for offset := l.Start(); ; {
		entries := l.Read(offset, l.End(), 1<<30, true).Entries
		if len(entries) == 0 {
			return keys
		}
		for _, e := range entries {
			for at, r := range e.RecordsFrom(offset) {
				keys = append(keys, fmt.Sprintf("%d:%s", at, r.Key))
			}
		}
		offset = entries[len(entries)-1].End()
	}
}

// naiveRecord is a record of the model, which is a list that it searches again for every record.
type naiveRecord struct {
	offset, batch int64
	key           string
	tombstone     bool
	horizon       time.Duration // 0 until it is first cleaned
}

func TestPropertyTheCleanerAgreesWithANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		retention := rapid.SampledFrom([]time.Duration{0, 3 * time.Second, time.Hour}).Draw(t, "delete.retention")
		profile, config := compacted(t, rapid.SampledFrom([]string{"0.10.2", "2.8", "3.9", "4.4"}).Draw(t, "version"), nil)
		config.DeleteRetention, config.SegmentBytes = retention, rapid.SampledFrom([]int{400, 1 << 20}).Draw(t, "segment.bytes")
		l, now, sent := log.New(profile, config), time.Second, kafka.RecordID(0)
		var model []naiveRecord
		var cleanedTo int64
		modified := map[int64]time.Duration{} // by a segment's base offset
		add := func(b *log.Batch) {
			e := l.Append(now, b, 0)
			for offset, r := range e.Records() {
				model = append(model, naiveRecord{offset: offset, batch: e.Offset, key: string(r.Key), tombstone: r.Value == nil && !b.Sized()})
			}
			segments := l.Segments()
			sent, modified[segments[len(segments)-1].BaseOffset] = sent+kafka.RecordID(b.Count()), now
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				add(log.NewBatch(sent, rapid.SliceOfN(rapid.Custom(func(t *rapid.T) log.Record {
					return log.Record{
						Key:     []byte(rapid.SampledFrom([]string{"", "a", "b", log.NumberedKey(1)}).Draw(t, "key")),
						Value:   rapid.SampledFrom([][]byte{nil, {}, []byte("v")}).Draw(t, "value"),
						Headers: make([]log.Header, rapid.IntRange(0, 1).Draw(t, "headers")),
					}
				}), 1, 5).Draw(t, "records")))
			},
			"count": func(t *rapid.T) {
				add(log.NewSizedBatch(sent, rapid.IntRange(1, 9).Draw(t, "count"), 5).WithKeys(rapid.IntRange(1, 4).Draw(t, "keys")))
			},
			"wait":   func(t *rapid.T) { now += time.Duration(rapid.IntRange(1, 4).Draw(t, "seconds")) * time.Second },
			"commit": func(t *rapid.T) { l.SetHighWatermark(rapid.Int64Range(l.HighWatermark(), l.End()).Draw(t, "hw")) },
			"truncate": func(t *rapid.T) {
				to := rapid.Int64Range(l.HighWatermark(), l.End()).Draw(t, "to")
				from := to
				if holding := l.Read(to, l.End(), 1, true).Entries; len(holding) > 0 {
					from = min(to, holding[0].Offset)
				}
				if to < l.End() {
					l.TruncateTo(to)
					segments := l.Segments()
					cleanedTo = min(cleanedTo, segments[len(segments)-1].BaseOffset)
					model = slices.DeleteFunc(model, func(r naiveRecord) bool { return r.offset >= from })
				}
			},
			"clean": func(t *rapid.T) {
				segments := l.Segments()
				segmentOf := func(offset int64) (base int64) {
					for _, s := range segments {
						if s.BaseOffset <= offset {
							base = s.BaseOffset
						}
					}
					return base
				}
				end := segments[len(segments)-1].BaseOffset
				if profile.Has(rule.CleanerStopsAtHW) {
					end = segmentOf(l.HighWatermark())
				}
				due := slices.ContainsFunc(segments, func(s log.Segment) bool { return cleanedTo <= s.BaseOffset && s.BaseOffset < end && s.Bytes > 0 })
				require.Equal(t, due, l.NextCleaning(now) == now)
				if l.Clean(now); !due {
					return
				}
				var left []naiveRecord
				for _, r := range model {
					replaced := slices.ContainsFunc(model, func(later naiveRecord) bool {
						return later.key == r.key && r.offset < later.offset && later.offset < end
					})
					expired := r.horizon != 0 && r.horizon <= now
					if !profile.Has(rule.DeleteHorizon) {
						expired = cleanedTo > 0 && modified[segmentOf(r.offset)] <= modified[segmentOf(cleanedTo-1)]-retention
					}
					if r.offset < end && r.horizon == 0 {
						r.horizon = now + retention
					}
					if r.offset >= end || !replaced && (!r.tombstone || !expired) {
						left = append(left, r)
					}
				}
				model, cleanedTo = left, end
				merged := l.Segments()
				for i := range merged[1:] {
					modified[merged[i].BaseOffset] = modified[segmentOf(merged[i+1].BaseOffset-1)]
				}
			},
			"": func(t *rapid.T) {
				var want []string
				for _, r := range model {
					want = append(want, fmt.Sprintf("%d:%s", r.offset, r.key))
				}
				require.Equal(t, want, keysIn(l))
				var size int64
				for _, s := range l.Segments() {
					for _, e := range s.Entries {
						size += int64(e.Batch.Size())
					}
				}
				require.Equal(t, size, l.Size())
			},
		})
	})
}

func TestTheCleanerWaitsForItsSettings(t *testing.T) {
	const s = time.Second
	for name, test := range map[string]struct {
		settings kafka.Settings
		want     time.Duration
	}{
		"a third is dirty":        {kafka.Settings{"min.cleanable.dirty.ratio": "0.3"}, 10 * s},
		"that is not half":        {kafka.Settings{"min.cleanable.dirty.ratio": "0.5"}, kafka.Never},
		"the largest lag is over": {kafka.Settings{"min.cleanable.dirty.ratio": "0.5", "max.compaction.lag.ms": "60000"}, 62*s + 1},
		"the least lag is over":   {kafka.Settings{"min.compaction.lag.ms": "30000"}, 32 * s},
	} {
		l := log.New(compacted(t, "4.4", nil))
		write(l, 0, "a")
		write(l, 0, "b")
		write(l, 2*s, "a")
		l.Clean(3 * s)
		write(l, 4*s, "z")
		_, config := compacted(t, "4.4", test.settings)
		l.SetConfig(config)
		require.Equal(t, test.want, l.NextCleaning(10*s), name)
		if test.want > 10*s {
			l.Clean(test.want - 1)
			assert.Equal(t, []string{"0:a", "1:b", "2:a", "3:z"}, keysIn(l), name)
		}
		if test.want < kafka.Never {
			l.Clean(test.want)
			assert.Equal(t, []string{"1:b", "2:a", "3:z"}, keysIn(l), name)
		}
	}
}

func TestATombstoneInASlowLogGoesOnlyWithTheDeleteHorizon(t *testing.T) {
	for version, stays := range map[string]bool{"3.0": true, "3.1": false} {
		l := log.New(compacted(t, version, kafka.Settings{"delete.retention.ms": "60000"}))
		write(l, 0, "a", "a!")
		for hour := range time.Duration(5) {
			write(l, (hour+1)*time.Hour, "z")
			l.Clean((hour + 1) * time.Hour)
		}
		assert.Equal(t, stays, slices.Contains(keysIn(l), "1:a"), version)
	}
}

func TestAProducersLastBatchStaysEmpty(t *testing.T) {
	profile, config := compacted(t, "2.8", nil)
	leader, follower := log.New(profile, config), log.New(profile, config)
	batch := func(sequence int32) *log.Batch {
		return log.NewSizedBatch(0, 2, 1).WithKeys(1).WithProducer(log.Producer{ID: 7, Sequence: sequence})
	}
	leader.Append(0, batch(0), 0)
	leader.Append(0, batch(2), 0)
	leader.Append(0, log.NewSizedBatch(0, 1, 1).WithKeys(1), 0)
	write(leader, time.Minute, "z")
	_, after := leader.Clean(time.Minute)
	require.Len(t, after, 2)
	assert.Equal(t, []int{2, 0, 61}, []int{int(after[0].Offset), after[0].Batch.Len(), after[0].Batch.Size()})

	require.NoError(t, follower.AppendCopy(time.Minute, after[0]))
	for sequence, want := range map[int32]kafka.Error{4: kafka.NoError, 6: kafka.ErrOutOfOrderSequenceNumber} {
		_, _, err := follower.Check(batch(sequence))
		assert.Equal(t, want, err)
	}
}

func TestTimestampsAreBoundedAsEachReleaseHasIt(t *testing.T) {
	const difference, before = "message.timestamp.difference.max.ms", "message.timestamp.before.max.ms"
	for _, test := range []struct {
		version  string
		settings kafka.Settings
		skew     time.Duration
		accepted bool
	}{
		{"3.9", nil, 2 * time.Hour, true},
		{"4.0", nil, 2 * time.Hour, false},
		{"4.0", nil, time.Hour, true},
		{"4.0", kafka.Settings{"message.timestamp.type": "LogAppendTime"}, 2 * time.Hour, true},
		{"0.9", kafka.Settings{difference: "1000"}, -time.Minute, true},
		{"2.8", kafka.Settings{difference: "1000"}, -time.Minute, false},
		{"3.6", kafka.Settings{difference: "1000", before: "60000"}, -time.Minute, true},
		{"3.6", kafka.Settings{difference: "1000", before: "60000"}, time.Minute, false},
		{"4.0", kafka.Settings{difference: "1000"}, -time.Minute, true},
	} {
		_, _, err := log.New(compacted(t, test.version, test.settings)).Check(sized(1).WithKeys(1).WithSkew(test.skew))
		assert.Equal(t, map[bool]kafka.Error{false: kafka.ErrInvalidTimestamp}[test.accepted], err, test)
	}
}

func TestAPlainBatchFitsACacheLine(t *testing.T) {
	assert.LessOrEqual(t, int(unsafe.Sizeof(log.Batch{})), 64)
}

func BenchmarkClean(b *testing.B) {
	for b.Loop() {
		l := log.New(compacted(b, "4.4", nil))
		for n := range 10_000 {
			l.Append(0, log.NewSizedBatch(kafka.RecordID(n*1000), 1000, 100).WithKeys(1000), 0)
		}
		write(l, time.Minute, "z")
		l.Clean(time.Minute)
	}
}
