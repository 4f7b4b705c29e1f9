package event

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/phrase"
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
	// Member is empty for a consumer that has not joined its group.
	Member string
	// Real means that it is a real client, whose processing cannot be seen.
	Real bool
	// ReadCommitted means that it asked with isolation.level=read_committed. What it drops as aborted is not read, and no marker ever is.
	ReadCommitted bool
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
	Member    string
}

func (e *Processed) String() string {
	return fmt.Sprintf("%s processes %s of %v", phrase.Consumer(e.Consumer, e.Member), offsets(e.Offset, e.Offset+int64(e.Count)), e.Partition)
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
	Member string
	// Reset means that auto.offset.reset chose the offset. A real client does not say so.
	Reset, Real bool
}

func (e *ConsumerPositioned) String() string {
	return fmt.Sprintf("%s reads %v from offset %d: %s", phrase.Consumer(e.Consumer, e.Member), e.Partition, e.Offset, e.Reason)
}

// OffsetCommitted is a consumer hearing that the offset from which it would restart is stored, and is a new one.
type OffsetCommitted struct {
	At
	Consumer  string
	Partition kafka.TopicPartition
	Offset    int64
	Member    string
}

func (e *OffsetCommitted) String() string {
	return fmt.Sprintf("%s commits offset %d of %v", phrase.Consumer(e.Consumer, e.Member), e.Offset, e.Partition)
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
	Member string
}

func (e *ConsumerStopped) String() string {
	s := phrase.Consumer(e.Consumer, e.Member) + " stops"
	if e.Crashed {
		s = phrase.Consumer(e.Consumer, e.Member) + " crashes"
	}
	if e.Reason != "" {
		s += ": " + e.Reason
	}
	return s
}
