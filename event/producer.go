package event

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Batch names records that a producer sends together.
type Batch struct {
	Partition  kafka.TopicPartition
	First      kafka.RecordID
	Count      int
	Acks       int16 // as on the wire: -1 is all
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

func (e *Sent) String() string { return fmt.Sprintf("a producer sends %d to %v", e.Count, e.Partition) }

// Acked is a producer being told that its batch was written.
type Acked struct {
	At
	Batch
	Broker  kafka.BrokerID // who said so
	Offset  int64
	Latency time.Duration // since it was Sent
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
	return fmt.Sprintf("a producer gives up on %d for %v: %v", e.Count, e.Partition, e.Err)
}
