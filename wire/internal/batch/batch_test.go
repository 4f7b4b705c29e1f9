package batch_test

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/wire/internal/batch"
)

var records = []log.Record{
	{Key: []byte("k"), Value: []byte(strings.Repeat("long ", 20_000)), Timestamp: time.UnixMilli(500)},
	{Value: []byte{}, Headers: []log.Header{{Key: "h", Value: []byte("v")}, {}}, Timestamp: time.UnixMilli(5)},
}

// edited returns a batch of the records that is changed, and then has the right length and CRC again.
func edited(t testing.TB, edit func(*kmsg.RecordBatch)) []byte {
	var b kmsg.RecordBatch
	require.NoError(t, b.ReadFrom(batch.Append(nil, log.Entry{Batch: log.NewBatch(0, records)}, time.UnixMilli(5))))
	edit(&b)
	wire := b.AppendTo(nil)
	batch.Seal(wire)
	return wire
}

func compressed(t testing.TB) map[string][]byte {
	all := map[string][]byte{"xerial": edited(t, func(b *kmsg.RecordBatch) { b.Attributes, b.Records = 2, xerial.Encode(nil, b.Records) })}
	for name, codec := range map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		compressor, err := kgo.DefaultCompressor(codec)
		require.NoError(t, err)
		all[name] = edited(t, func(b *kmsg.RecordBatch) {
			packed, used := compressor.Compress(new(bytes.Buffer), b.Records)
			b.Attributes, b.Records = int16(used), packed
		})
	}
	return all
}

func check(r *batch.Reader, records []byte) (batch.Header, error) {
	wire, header, err := batch.Find(records)
	if err == nil {
		err = r.Check(wire, &header)
	}
	return header, err
}

func TestEveryCodecIsReadWithinTheLimit(t *testing.T) {
	roomy, tight := batch.Reader{Limit: 1 << 20}, batch.Reader{Limit: 50_000}
	for name, wire := range compressed(t) {
		_, err := check(&roomy, wire)
		require.NoError(t, err, name)
		assert.Equal(t, records, batch.Decode(wire), name)
		_, err = check(&tight, wire)
		require.ErrorIs(t, err, kerr.MessageTooLarge, name)
	}
}

func TestASimulatedBatchIsAsLargeAsTheLogSays(t *testing.T) {
	for _, b := range []*log.Batch{log.NewBatch(0, records), log.NewSizedBatch(0, 200, 100), log.NewSizedBatch(0, 200, 50).WithKeys(7)} {
		assert.Len(t, batch.Append(nil, log.Entry{Batch: b}, time.Now()), b.Size())
	}
}

func TestAGoodCRCDoesNotExcuseBadRecords(t *testing.T) {
	for name, edit := range map[string]func(*kmsg.RecordBatch){
		"old format":       func(b *kmsg.RecordBatch) { b.Magic = 1 },
		"control":          func(b *kmsg.RecordBatch) { b.Attributes = 0x20 },
		"unknown codec":    func(b *kmsg.RecordBatch) { b.Attributes = 7 },
		"not compressed":   func(b *kmsg.RecordBatch) { b.Attributes = 1 },
		"snappy that lies": func(b *kmsg.RecordBatch) { b.Attributes, b.Records = 2, binary.AppendUvarint(nil, 1<<19) },
		"no records":       func(b *kmsg.RecordBatch) { b.NumRecords, b.LastOffsetDelta, b.Records = 0, -1, nil },
		"too few records":  func(b *kmsg.RecordBatch) { b.NumRecords, b.LastOffsetDelta = 1<<30, 1<<30-1 },
		"a gap":            func(b *kmsg.RecordBatch) { b.LastOffsetDelta = 5 },
		"repeated offsets": func(b *kmsg.RecordBatch) {
			b.Attributes, b.NumRecords, b.LastOffsetDelta, b.Records = 2, 4, 3, xerial.Encode(nil, bytes.Repeat(b.Records, 2))
		},
		"a cut record": func(b *kmsg.RecordBatch) { b.Records = b.Records[:len(b.Records)-1] },
		"no sequence":  func(b *kmsg.RecordBatch) { b.ProducerID = 1 },
	} {
		_, err := check(&batch.Reader{Limit: 1 << 20}, edited(t, edit))
		require.ErrorIs(t, err, kerr.InvalidRecord, name)
	}
}

// FuzzCheck holds that a consumer can read whatever a producer may write.
func FuzzCheck(f *testing.F) {
	for _, wire := range compressed(f) {
		f.Add(wire)
	}
	f.Add(batch.Append(nil, log.Entry{Batch: log.NewSizedBatch(0, 3, 3)}, time.UnixMilli(5)))
	reader := batch.Reader{Limit: 1 << 20}
	f.Fuzz(func(t *testing.T, wire []byte) {
		if wire = bytes.Clone(wire); len(wire) > 21 {
			batch.Seal(wire)
		}
		header, err := check(&reader, wire)
		if err != nil {
			return
		}
		stored := batch.Append(nil, log.Entry{Batch: log.NewOpaqueBatch(0, int(header.NumRecords), wire, nil)}, time.Time{})
		read, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{}, &kmsg.FetchResponseTopicPartition{RecordBatches: stored}, kgo.DefaultDecompressor(), nil)
		require.NoError(t, read.Err)
		if header.Attributes&7 != 0 { // in any other, as in Kafka, the records may have offsets at which a consumer passes them over
			assert.Len(t, read.Records, int(header.NumRecords))
		}
	})
}
