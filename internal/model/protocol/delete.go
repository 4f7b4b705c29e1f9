package protocol

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// DeleteRecords has leaders raise their log start. It is answered when every live replica has followed.
type DeleteRecords struct {
	Timeout    time.Duration
	Partitions []DeleteRecordsPartition
}

// DeleteRecordsPartition is one partition of a [DeleteRecords].
type DeleteRecordsPartition struct {
	Partition kafka.TopicPartition
	Before    int64 // -1 is the HW

	// The answer. LowWatermark is the lowest log start among the live replicas.
	Err          kafka.Error
	LowWatermark int64
}
