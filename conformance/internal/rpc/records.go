package rpc

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/log"
)

// RecordBatch returns records as a batch in the format of Kafka 0.11 and later. All have the timestamp of the first.
func RecordBatch(records []log.Record) []byte {
	now := records[0].Timestamp.UnixMilli()
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, LastOffsetDelta: int32(len(records) - 1), FirstTimestamp: now, MaxTimestamp: now,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: int32(len(records)),
	}
	for i, r := range records {
		record := kmsg.Record{OffsetDelta: int32(i), Key: r.Key, Value: r.Value}
		record.Length = int32(len(record.AppendTo(nil)) - 1) // a length of 0 takes one byte
		batch.Records = record.AppendTo(batch.Records)
	}
	const lengthAt, crcAt = 8, 17
	data := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(data[lengthAt:], uint32(len(data)-lengthAt-4))
	binary.BigEndian.PutUint32(data[crcAt:], crc32.Checksum(data[crcAt+4:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}
