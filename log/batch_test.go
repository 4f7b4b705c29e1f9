package log_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func TestBatchKeepsItsRecords(t *testing.T) {
	field := rapid.Map(rapid.SampledFrom([]int{-1, 0, 1, 57, 58, 63, 64, 126, 127, 8192}), func(n int) []byte {
		if n < 0 {
			return nil
		}
		return slices.Repeat([]byte{byte(n)}, n)
	})
	record := rapid.Custom(func(t *rapid.T) log.Record {
		return log.Record{Key: field.Draw(t, "key"), Value: field.Draw(t, "value")}
	})
	rapid.Check(t, func(t *rapid.T) {
		records := rapid.SliceOfN(record, 1, 80).Draw(t, "records")
		b := log.NewBatch(7, records)
		require.Equal(t, records, b.Records())
		require.Equal(t, len(records), b.Count())
		require.Equal(t, encodedSize(records), b.Size())
	})
}

func TestBatchIsImmutable(t *testing.T) {
	records := recordsOf("ab", "cd")
	b := log.NewBatch(0, records)
	records[0].Value[0] = 'x'
	values := b.Values()
	values[0][1] = 'y'
	_ = append(values[0], "zzz"...)
	assert.Equal(t, "cd", string(values[1]))
	assert.Equal(t, recordsOf("ab", "cd"), b.Records())

	stamp := log.Producer{ID: 1, Epoch: 2, Sequence: 3}
	assert.Equal(t, stamp, b.WithProducer(stamp).Producer())
	assert.Zero(t, b.Producer())
	assert.Nil(t, b.Wire())
}

func TestSizedBatchIsAsLargeAsARealOne(t *testing.T) {
	for _, count := range []int{1, 63, 64, 65, 8192, 8193} {
		for _, valueSize := range []int{0, 56, 57, 58, 64, 100} {
			records := slices.Repeat([]log.Record{{Value: make([]byte, valueSize)}}, count)
			b := log.NewSizedBatch(0, count, valueSize)
			assert.Equal(t, encodedSize(records), b.Size(), "%d records of %d bytes", count, valueSize)
			assert.Equal(t, valueSize, b.ValueSize())
			assert.Nil(t, b.Values())
		}
	}
}

func splitWords(wire []byte) []log.Record { return recordsOf(strings.Fields(string(wire))...) }

func TestOpaqueBatch(t *testing.T) {
	wire := []byte("a b c")
	b := log.NewOpaqueBatch(10, 3, wire, splitWords)
	wire[0] = 'x'
	assert.Equal(t, "a b c", string(b.Wire()))
	assert.Equal(t, 5, b.Size())
	assert.Equal(t, recordsOf("a", "b", "c"), b.Records())
	assert.Nil(t, log.NewOpaqueBatch(10, 3, wire, nil).Records())
}

func TestOldFormatCutsOpaqueBatches(t *testing.T) {
	l := newLog(t, "0.8.2")
	l.Append(0, log.NewOpaqueBatch(10, 3, []byte("a b c"), splitWords), 0)
	l.Append(0, log.NewOpaqueBatch(13, 3, []byte("d e f"), nil), 0)
	read := l.Read(1, 5, math.MaxInt, false).Entries
	require.Len(t, read, 2)
	assert.Equal(t, kafka.RecordID(11), read[0].Batch.First())
	assert.Equal(t, recordsOf("b", "c"), read[0].Batch.Records())
	assert.Equal(t, int64(5), read[1].End())
}

func TestImpossibleBatchesAreRefused(t *testing.T) {
	profile, config := release(t, "4.4")
	config.MaxMessageBytes, config.SegmentBytes = math.MaxInt32, math.MaxInt32
	l := log.New(profile, config)
	for b, want := range map[*log.Batch]kafka.Error{
		log.NewBatch(0, nil):                           kafka.ErrCorruptMessage,
		log.NewSizedBatch(0, -1, -1):                   kafka.ErrCorruptMessage,
		log.NewOpaqueBatch(0, 0, nil, nil):             kafka.ErrCorruptMessage,
		log.NewSizedBatch(0, 5000, 1<<20):              kafka.ErrRecordListTooLarge,
		log.NewSizedBatch(0, math.MaxInt, math.MaxInt): kafka.ErrRecordListTooLarge,
	} {
		_, _, err := l.Check(b)
		assert.Equal(t, want, err)
	}
	l.Append(0, log.NewBatch(0, nil), 0)
	assert.Zero(t, l.Size())
}

func TestStructsStaySmall(t *testing.T) {
	assert.LessOrEqual(t, int(reflect.TypeFor[log.Batch]().Size()), 64)
	assert.LessOrEqual(t, int(reflect.TypeFor[log.Entry]().Size()), 32)
	assert.LessOrEqual(t, int(reflect.TypeFor[log.Log]().Size()), 256)
}
