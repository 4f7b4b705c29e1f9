// Package protocol is the requests that clients send to brokers.
//
// Each is one struct for both directions: the broker fills in the answer and sends
// the same value back, so a client that reuses it allocates nothing. A client that
// gives up waiting must leave the value alone for good. As in Kafka, a broker takes
// a connection's next request only when it has answered the last.
package protocol

import (
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Produce appends one batch to each of some partitions. With [ack.None] it is not
// answered, and an error closes the connection.
type Produce struct {
	Acks       ack.Level
	Timeout    time.Duration // how long the broker waits for the followers
	Partitions []ProducePartition
	Answered   bool // set by the broker; clear it to reuse the value

	// V2 and TransactionalID are a [Transactor]'s, and count only for transactional batches.
	V2              bool
	TransactionalID string
}

// ProducePartition is one partition of a [Produce].
type ProducePartition struct {
	Partition kafka.TopicPartition
	Batch     *log.Batch
	// Unsound is what is wrong with a real client's bytes. Only a leader reads those, so only a leader says so.
	Unsound kafka.Error

	// The answer.
	Err       kafka.Error
	Stamped   bool  // the records' timestamps were replaced with Time
	Duplicate bool  // the log had the batch already
	Offset    int64 // of the batch's first record
	LogStart  int64
	Time      time.Duration // of the append
}

// Size implements node.Sized.
func (p *Produce) Size() (bytes int) {
	if p.Answered {
		return 0
	}
	for i := range p.Partitions {
		bytes += p.Partitions[i].Batch.Size()
	}
	return bytes
}

// Fetch is a consumer's read, which sees only records below the HW.
type Fetch struct {
	MaxWait    time.Duration
	MinBytes   int
	MaxBytes   int
	Partitions []FetchPartition
	// AnyReplica says that a follower may answer, as it may from version 11 of the request. Rack is the client's, or empty.
	AnyReplica bool
	Rack       string
	// ReadCommitted reads only below the last stable offset.
	ReadCommitted bool
	// WantsCut asks for each partition's Cut, which a simulated consumer would only discard.
	WantsCut bool
}

// FetchPartition is one partition of a [Fetch].
type FetchPartition struct {
	Partition        kafka.TopicPartition
	Offset           int64
	MaxBytes         int
	LeaderEpoch      int32 // the current one as the client knows it, or kafka.NoEpoch
	LastFetchedEpoch int32 // of the record before Offset, or kafka.NoEpoch

	// The answer.
	Err          kafka.Error
	Entries      []log.Entry // shared and read-only; the first may start below Offset
	HW, LogStart int64
	LSO          int64
	Aborted      []log.Aborted // among Entries, if the fetch is ReadCommitted: see [FetchPartition.Delivered]
	Diverged     bool          // the client's last record is not in this log: see Diverging
	Diverging    log.EpochEnd
	Redirected   bool // the leader has read nothing, and says to fetch from ReadReplica
	ReadReplica  kafka.BrokerID
	// Cut is the batch after Entries, of which the limit on bytes lets only CutBytes through.
	Cut      log.Entry
	CutBytes int
}

// Size implements node.Sized.
func (f *Fetch) Size() (bytes int) {
	for i := range f.Partitions {
		for _, e := range f.Partitions[i].Entries {
			bytes += e.Batch.Size()
		}
	}
	return bytes
}

// The times that a [ListOffsets] can ask for besides real ones.
const (
	Latest   time.Duration = -1
	Earliest time.Duration = -2
)

// ListOffsets asks for the first offset appended at or after a time.
type ListOffsets struct {
	Partitions []ListOffsetsPartition
	// ReadCommitted ends each partition at its last stable offset.
	ReadCommitted bool
}

// ListOffsetsPartition is one partition of a [ListOffsets].
type ListOffsetsPartition struct {
	Partition   kafka.TopicPartition
	Time        time.Duration
	LeaderEpoch int32 // the current one as the client knows it, or kafka.NoEpoch

	// The answer. Offset is -1 if no record is that recent.
	Err    kafka.Error
	Offset int64
	Epoch  int32
}

// OffsetForLeaderEpoch asks where epochs ended in the leader's log. Followers send it too.
type OffsetForLeaderEpoch struct {
	Partitions []EpochPartition
}

// EpochPartition is one partition of an [OffsetForLeaderEpoch].
type EpochPartition struct {
	Partition   kafka.TopicPartition
	Epoch       int32
	LeaderEpoch int32 // the current one as the sender knows it, or kafka.NoEpoch

	// The answer.
	Err kafka.Error
	End log.EpochEnd
}

// Metadata asks a broker what it believes about the cluster.
type Metadata struct {
	// Topic is the one that the client wants to hear of, though it hears of all.
	Topic string
	// Handshake means that the client only tries the connection, as it does with ApiVersions.
	Handshake bool

	// The answer, which is nil after an error.
	Image *metadata.Image
}
