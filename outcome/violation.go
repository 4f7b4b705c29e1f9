package outcome

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Invariant names something that should always hold, by how it is broken.
type Invariant string

// The invariants. For the three about loss, a record is lost once no replica has
// it, or once the leader that the metadata store names is serving without it.
const (
	// AckedRecordLost is the loss of a record whose producer was told of success, with any acks.
	AckedRecordLost Invariant = "acked-record-lost"
	// CommittedRecordLost is the loss of a record that a leader's HW had passed.
	CommittedRecordLost Invariant = "committed-record-lost"
	// ReadRecordLost is the loss of a record that a consumer had read.
	ReadRecordLost Invariant = "read-record-lost"
	// LogsDiverge is two ISR members with different records at an offset below both their HWs.
	LogsDiverge Invariant = "logs-diverge"
	// ISRLacksCommitted is a running follower in the ISR without a committed record.
	// It is a warning: the follower may fetch the record before it is elected.
	ISRLacksCommitted Invariant = "isr-lacks-committed"
	// IdempotenceBroken is an idempotent producer's record committed twice, or out of order.
	IdempotenceBroken Invariant = "idempotence-broken"
	// OffsetsOutOfOrder is an append that is not at the end of its log, or a leader's
	// HW, the latest offset or a consumer's position going backwards.
	OffsetsOutOfOrder Invariant = "offsets-out-of-order"
	// UncommittedRead is a consumer being given a record at or above the HW.
	UncommittedRead Invariant = "uncommitted-read"
	// TombstoneMissed is a consumer or a follower that has a key's value, and passes the
	// offset of its tombstone after a cleaner has removed that.
	TombstoneMissed Invariant = "tombstone-missed"
	// CompactionWrong is a cleaner removing a key's last value, or keeping one whose tombstone it removes.
	CompactionWrong Invariant = "compaction-wrong"
	// PartitionShared is a simulated member of a group starting to read a partition that another has yet to give up.
	PartitionShared Invariant = "partition-shared"
)

// Violation is an invariant being broken. It gathers all the records that break
// it in the same way between two elections.
type Violation struct {
	Name      Invariant
	Time      time.Duration // when it was first broken
	Partition kafka.TopicPartition
	Text      string // a sentence
	Records   Ranges
	// Warning is set if no harm is done yet.
	Warning bool
	// Undone is set for a loss if all its records have come back, as when a replica that has them leads again.
	Undone bool
}

// String returns the time, the name and the sentence.
func (v Violation) String() string {
	s := fmt.Sprintf("%v %s: %s", phrase.Time(v.Time), v.Name, v.Text)
	switch {
	case v.Warning:
		s += " (a warning)"
	case v.Undone:
		s += " (since undone)"
	}
	return s
}
