package exchange

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// batch is a record batch as a step has it. What is left out of a request is filled in as a sound client would.
type batch struct {
	FirstOffset          int64
	PartitionLeaderEpoch int32
	Magic                int8
	Attributes           int16
	LastOffsetDelta      *int32
	FirstTimestamp       int64
	MaxTimestamp         *int64
	ProducerID           int64
	ProducerEpoch        int16
	FirstSequence        int32
	NumRecords           *int32
	Records              []record
	BadCRC               bool
	// Cut is how many of its last bytes are missing.
	Cut int
	// Unread is in an answer, and is how many bytes are no whole batch or record.
	Unread int
}

type record struct {
	Key, Value []byte
	Headers    []kmsg.Header
	// Later is added to the batch's first timestamp, and Skip to the offset that the record's place gives it.
	Later int64
	Skip  int32
	// Padding is how many bytes follow the value.
	Padding int
}

type batches []batch

// Default gives a batch no producer, and no timestamps.
func (b *batch) Default() {
	*b = batch{PartitionLeaderEpoch: -1, Magic: 2, FirstTimestamp: -1, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1}
}

const (
	lengthEnd, crcEnd = 12, 21
	codecBits         = 7
)

// codecs lacks zstd, for which kgo keeps channels that may not leave a synctest bubble.
var codecs = map[int16]kgo.CompressionCodec{1: kgo.GzipCompression(), 2: kgo.SnappyCompression(), 3: kgo.Lz4Compression()}

// compress cannot fail with these options.
func compress(codec int16, records []byte) []byte {
	if known, ok := codecs[codec]; ok {
		compressor, _ := kgo.DefaultCompressor(known)
		records, _ = compressor.Compress(new(bytes.Buffer), records)
	} else if codec == int16(kgo.CodecZstd) {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
		records = encoder.EncodeAll(records, nil)
	}
	return records
}

func decompress(codec int16, records []byte) ([]byte, error) {
	if codec != int16(kgo.CodecZstd) {
		return kgo.DefaultDecompressor().Decompress(records, kgo.CompressionCodecType(codec))
	}
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	return decoder.DecodeAll(records, nil)
}

func checksum(encoded []byte) uint32 {
	return crc32.Checksum(encoded[crcEnd:], crc32.MakeTable(crc32.Castagnoli))
}

func (all *batches) AppendTo(to []byte) []byte {
	for _, b := range *all {
		to = append(to, b.encode()...)
	}
	return to
}

func (b *batch) encode() []byte {
	var records []byte
	latest, count := int64(0), int32(len(b.Records))
	for i, r := range b.Records {
		one := kmsg.Record{Key: r.Key, Value: r.Value, Headers: r.Headers, TimestampDelta64: r.Later, OffsetDelta: int32(i) + r.Skip}
		one.Value = append(one.Value, strings.Repeat("x", max(r.Padding, 0))...)
		one.Length = int32(len(one.AppendTo(nil)) - 1)
		records, latest = one.AppendTo(records), max(latest, r.Later)
	}
	records = compress(b.Attributes&codecBits, records)
	encoded := (&kmsg.RecordBatch{
		FirstOffset: b.FirstOffset, PartitionLeaderEpoch: b.PartitionLeaderEpoch, Magic: b.Magic, Attributes: b.Attributes,
		LastOffsetDelta: *cmp.Or(b.LastOffsetDelta, new(count-1)), NumRecords: *cmp.Or(b.NumRecords, &count), Records: records,
		FirstTimestamp: b.FirstTimestamp, MaxTimestamp: *cmp.Or(b.MaxTimestamp, new(b.FirstTimestamp+latest)),
		ProducerID: b.ProducerID, ProducerEpoch: b.ProducerEpoch, FirstSequence: b.FirstSequence,
	}).AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[lengthEnd-4:], uint32(len(encoded)-lengthEnd))
	if !b.BadCRC {
		binary.BigEndian.PutUint32(encoded[crcEnd-4:], checksum(encoded))
	}
	return encoded[:len(encoded)-min(max(b.Cut, 0), len(encoded))]
}

// decodeBatches reads those of a fetch's answer.
func decodeBatches(encoded []byte) batches {
	all := batches{}
	for len(encoded) > 0 {
		var b batch
		var h kmsg.RecordBatch
		if b.Default(); h.ReadFrom(encoded) != nil {
			b.Unread = len(encoded)
			return append(all, b)
		}
		size := lengthEnd + int(h.Length)
		b = batch{
			FirstOffset: h.FirstOffset, PartitionLeaderEpoch: h.PartitionLeaderEpoch, Magic: h.Magic, Attributes: h.Attributes,
			FirstTimestamp: h.FirstTimestamp, MaxTimestamp: &h.MaxTimestamp, BadCRC: uint32(h.CRC) != checksum(encoded[:size]),
			ProducerID: h.ProducerID, ProducerEpoch: h.ProducerEpoch, FirstSequence: h.FirstSequence,
		}
		b.decodeRecords(&h)
		all, encoded = append(all, b), encoded[size:]
	}
	return all
}

func (b *batch) decodeRecords(h *kmsg.RecordBatch) {
	rest, err := decompress(h.Attributes&codecBits, h.Records)
	if err != nil {
		b.Unread = len(h.Records)
		return
	}
	for r := new(kmsg.Record); len(rest) > 0 && r.ReadFrom(rest) == nil; r = new(kmsg.Record) {
		value := bytes.TrimRight(r.Value, "x")
		if len(value) == 0 {
			value = r.Value[:0] // which keeps an empty one apart from null
		}
		b.Records = append(b.Records, record{
			Key: r.Key, Value: value, Padding: len(r.Value) - len(value), Headers: r.Headers, Later: r.TimestampDelta64, Skip: r.OffsetDelta - int32(len(b.Records)),
		})
		rest = rest[min(len(r.AppendTo(nil)), len(rest)):]
	}
	count := int32(len(b.Records))
	if b.Unread = len(rest); h.NumRecords != count || h.LastOffsetDelta != count-1 {
		b.NumRecords, b.LastOffsetDelta = &h.NumRecords, &h.LastOffsetDelta
	}
}
