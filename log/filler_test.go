package log_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// idsRead returns the offset and id of every record of a read, and the bytes that it sends.
func idsRead(read log.Slice) (all [][2]int64) {
	for _, e := range read.Entries {
		for n := range int64(e.Batch.Count()) {
			all = append(all, [2]int64{e.Offset + n, int64(e.Batch.First()) + n})
		}
	}
	return append(all, [2]int64{-1, int64(read.Bytes)})
}

func TestFillerActsAsItsBatchesWouldOneByOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		profile, config := release(t, oneOf(t, "release", "0.9.0", "0.10.2", "4.4"))
		config.SegmentBytes = rapid.IntRange(1000, 20_000).Draw(t, "segment.bytes")
		filled, plain, copied := log.New(profile, config), log.New(profile, config), log.New(profile, config)
		var id kafka.RecordID
		for step := range rapid.IntRange(1, 8).Draw(t, "steps") {
			now, count := time.Duration(step)*time.Second, rapid.IntRange(1, 60).Draw(t, "count")
			switch size := oneOf(t, "size", 10, 700); oneOf(t, "step", "fill", "fill", "append", "truncate") {
			case "fill":
				unit := log.NewSizedBatch(0, 1, size).Size()
				filled.Fill(now, id, int64(count*unit), int32(unit), 0)
				for n := range count {
					plain.Append(now, log.NewSizedBatch(id+kafka.RecordID(n), 1, size), 0)
				}
			case "append":
				filled.Append(now, log.NewSizedBatch(id, 1+count%3, 10), 0)
				plain.Append(now, log.NewSizedBatch(id, 1+count%3, 10), 0)
			default:
				filled.TruncateTo(filled.End() - int64(count))
				plain.TruncateTo(plain.End() - int64(count))
			}
			id += 100
			require.Equal(t, []int64{plain.End(), plain.Size()}, []int64{filled.End(), filled.Size()})
			require.Len(t, filled.Segments(), len(plain.Segments()))

			offset := rapid.Int64Range(0, plain.End()).Draw(t, "offset")
			end, limit, whole := rapid.Int64Range(offset, plain.End()).Draw(t, "end"), rapid.IntRange(0, 9000).Draw(t, "limit"), rapid.Bool().Draw(t, "whole")
			require.Equal(t, idsRead(plain.Read(offset, end, limit, whole)), idsRead(filled.Read(offset, end, limit, whole)))
		}
		for read := filled.Read(0, math.MaxInt64, 1000, true); len(read.Entries) > 0; read = filled.Read(copied.End(), math.MaxInt64, 1000, true) {
			for _, e := range read.Entries {
				require.NoError(t, copied.AppendFetched(0, e, &read))
			}
		}
		require.Equal(t, filled.Size(), copied.Size())
	})
}

func TestFillerTakesOneEntryForEachSegmentEvenWhenCopied(t *testing.T) {
	leader, follower := newLog(t, "4.4"), newLog(t, "4.4")
	leader.Fill(0, 0, 3<<30, 16<<10, 0)
	fetches := 0
	for ; follower.End() < leader.End(); fetches++ {
		read := leader.Read(follower.End(), leader.End(), 1<<20, true)
		require.NoError(t, follower.AppendFetched(0, read.Entries[0], &read))
	}
	assert.Equal(t, []int{3, 3, 3 << 10}, []int{leader.Batches(), follower.Batches(), fetches})
	assert.Equal(t, leader.End(), leader.RecoveryPoint())
}
