package log_test

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/log"
)

func TestTruncationInsideABatch(t *testing.T) {
	for version, left := range map[string]int64{"0.10.2": 5, "0.11": 3, "4.4": 3} {
		l := newLog(t, version)
		l.Append(0, sized(3), 0)
		l.Append(0, sized(4), 0)
		l.TruncateTo(5)
		entries := l.Read(0, l.End(), math.MaxInt, false).Entries
		assert.Equal(t, left, entries[len(entries)-1].End(), version)
		assert.Equal(t, int64(5), l.End(), "the LEO is the target")
		l.Recover()
		assert.Equal(t, left, l.End(), "until a restart looks at the file")
	}
}

func TestCopiedRecordsExpire(t *testing.T) {
	for version, start := range map[string]int64{"0.10.0": 0, "0.10.1": 1} {
		profile, config := release(t, version)
		config.Retention = time.Hour
		l := log.New(profile, config)
		require.NoError(t, l.AppendCopy(2*time.Hour, log.Entry{Batch: sized(1)}))
		l.DeleteOldSegments(2 * time.Hour)
		assert.Equal(t, start, l.Start(), version)
	}
}

func TestRetentionAboveTheHW(t *testing.T) {
	for version, start := range map[string]int64{"0.11.0.0": 4, "0.11.0.1": 2} {
		profile, config := release(t, version)
		config.SegmentBytes, config.RetentionBytes = 340, 0
		l := log.New(profile, config)
		for range 4 {
			l.Append(0, sized(1), 0)
		}
		l.SetHighWatermark(3)
		l.DeleteOldSegments(0)
		assert.Equal(t, start, l.Start(), version)
	}
}

func TestRetentionFreesBatches(t *testing.T) {
	profile, config := release(t, "4.4")
	config.SegmentBytes, config.RetentionBytes = 170, 170
	l := log.New(profile, config)
	first := weak.Make(l.Append(0, sized(1), 0).Batch)
	for range 3 {
		l.Append(0, sized(1), 0)
	}
	l.SetHighWatermark(1)
	l.DeleteOldSegments(0)
	runtime.GC()
	assert.Nil(t, first.Value())
	assert.Equal(t, int64(3*170), l.Size())
}

func TestReadOutlivesTruncation(t *testing.T) {
	l := newLog(t, "4.4")
	for range 10 {
		l.Append(0, sized(1), 0)
	}
	read := l.Read(0, 10, math.MaxInt, false).Entries
	want := slices.Clone(read)
	var reader sync.WaitGroup
	reader.Go(func() { assert.Equal(t, want, read) })
	l.TruncateTo(4)
	l.Append(0, sized(2), 1)
	reader.Wait()
	assert.Equal(t, want, read)
}

func TestHotPathAllocatesOnlyForGrowth(t *testing.T) {
	for _, version := range []string{"0.8.2", "4.4"} {
		leader, follower, b := newLog(t, version), newLog(t, version), stamped(0, 0, 5)
		assert.Zero(t, testing.AllocsPerRun(1000, func() {
			_, _, _ = leader.Check(b)
			leader.Append(0, b, 0)
			replicate(t, leader, follower)
		}), version)
	}
}

func replicate(t testing.TB, leader, follower *log.Log) {
	for _, e := range leader.Read(follower.End(), leader.End(), 1<<20, true).Entries {
		if err := follower.AppendCopy(0, e); err != nil {
			t.Fatal(err)
		}
	}
}
