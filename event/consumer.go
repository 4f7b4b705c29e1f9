package event

import (
	"fmt"

	"github.com/isrsim/isrsim/kafka"
)

// Read is a client receiving consecutive records of one batch from a fetch.
type Read struct {
	At
	Consumer  string // the group; empty for a single fetch
	Partition kafka.TopicPartition
	Broker    kafka.BrokerID
	Offset    int64
	Count     int
	First     kafka.RecordID
	HW        int64 // as the answer gave it
}

func (e *Read) String() string {
	return fmt.Sprintf("a consumer reads %s of %v", offsets(e.Offset, e.Offset+int64(e.Count)), e.Partition)
}

// Processed is a consumer finishing its work on consecutive records of one batch.
type Processed struct {
	At
	Consumer  string
	Partition kafka.TopicPartition
	Offset    int64
	Count     int
	First     kafka.RecordID
}

func (e *Processed) String() string {
	return fmt.Sprintf("consumer %s processes %s of %v", e.Consumer, offsets(e.Offset, e.Offset+int64(e.Count)), e.Partition)
}

// ConsumerPositioned is a consumer starting to read at Offset: after a start, a restart or a reset.
// Whatever it had read and not processed is forgotten if Restarted is set.
type ConsumerPositioned struct {
	At
	Consumer  string
	Partition kafka.TopicPartition
	Offset    int64
	Restarted bool
	// Reason completes "because", as in "that is its committed offset".
	Reason string
}

func (e *ConsumerPositioned) String() string {
	return fmt.Sprintf("consumer %s reads %v from offset %d: %s", e.Consumer, e.Partition, e.Offset, e.Reason)
}

// OffsetCommitted is a consumer storing the offset from which it would restart.
type OffsetCommitted struct {
	At
	Consumer  string
	Partition kafka.TopicPartition
	Offset    int64
}

func (e *OffsetCommitted) String() string {
	return fmt.Sprintf("consumer %s commits offset %d of %v", e.Consumer, e.Offset, e.Partition)
}

// LatestOffsetListed is a client being told a partition's latest offset.
type LatestOffsetListed struct {
	At
	Partition kafka.TopicPartition
	Broker    kafka.BrokerID
	Offset    int64
}

func (e *LatestOffsetListed) String() string {
	return fmt.Sprintf("broker %v says that the latest offset of %v is %d", e.Broker, e.Partition, e.Offset)
}

// ConsumerStopped is a consumer's process ending.
type ConsumerStopped struct {
	At
	Consumer string
	// Crashed means that it had no chance to commit.
	Crashed bool
	// Reason completes "because". It is empty if the user ended the process.
	Reason string
}

func (e *ConsumerStopped) String() string {
	s := "consumer " + e.Consumer + " stops"
	if e.Crashed {
		s = "consumer " + e.Consumer + " crashes"
	}
	if e.Reason != "" {
		s += ": " + e.Reason
	}
	return s
}
