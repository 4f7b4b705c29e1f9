package event

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/kafka"
)

// Batch names records that a producer sends together.
type Batch struct {
	Partition  kafka.TopicPartition
	First      kafka.RecordID
	Count      int
	Acks       ack.Level
	Idempotent bool
}

// Values gives access to a batch's payload.
type Values interface {
	// Values returns each record's value, or nil if the batch is only a count and a size.
	Values() [][]byte
}

// Sent is a producer accepting a batch. However often it is retried, a batch
// is Sent once, and then Acked or Failed at most once. With acks=0 it is neither.
type Sent struct {
	At
	Batch
	Payload Values
}

func (e *Sent) String() string {
	return fmt.Sprintf("a producer sends %s to %v", records(e.Count), e.Partition)
}

// Acked is a producer being told that its batch was written.
type Acked struct {
	At
	Batch
	Broker  kafka.BrokerID // who said so
	Offset  int64
	Latency time.Duration // since the producer was handed its first record
}

func (e *Acked) String() string {
	return fmt.Sprintf("broker %v acknowledges %s of %v", e.Broker, offsets(e.Offset, e.Offset+int64(e.Count)), e.Partition)
}

// Failed is a producer giving up on a batch, which may still be in the log.
type Failed struct {
	At
	Batch
	Broker kafka.BrokerID // where it last went, or NoBroker
	Err    kafka.Error
}

func (e *Failed) String() string {
	return fmt.Sprintf("a producer gives up on %s for %v: %v", records(e.Count), e.Partition, e.Err)
}

// Retried is a background producer deciding to send a batch again. The failed attempt may be in the log.
type Retried struct {
	At
	Batch
	Broker  kafka.BrokerID // where the failed attempt went
	Attempt int            // the number of the failed attempt, from 1
	Err     kafka.Error
}

func (e *Retried) String() string {
	return fmt.Sprintf("a producer will retry %s for %v: %v from broker %v", records(e.Count), e.Partition, e.Err, e.Broker)
}

// SequenceRestarted is an idempotent producer taking a new epoch or a new id, because
// it and a partition's leader may disagree about the next sequence number.
type SequenceRestarted struct {
	At
	Partition  kafka.TopicPartition
	ProducerID int64
	Epoch      int16
}

func (e *SequenceRestarted) String() string {
	return fmt.Sprintf("a producer starts its sequence for %v again, with id %d and epoch %d", e.Partition, e.ProducerID, e.Epoch)
}

// records spells a number of records.
func records(n int) string {
	if n == 1 {
		return "1 record"
	}
	return fmt.Sprintf("%d records", n)
}
