package outcome

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Totals counts records, as of now.
type Totals struct {
	// Sent were accepted by a producer.
	Sent int64
	// Acked and Failed are those whose producer was told of success, or gave up.
	// Records sent with acks=0 are in neither.
	Acked, Failed int64
	// Lost were acknowledged, and are not in the log of the leader that the
	// metadata store names or, where there is none, in any replica's log. What
	// retention, compaction or a deletion removed is not lost, nor is what a transaction aborted.
	Lost int64
	// Duplicated counts the extra copies of records in the leaders' logs.
	Duplicated int64
	// Diverged counts offsets at which two ISR members hold different records below both their HWs.
	Diverged int64
	// Reordered stand in a leader's log after a record that their producer sent later.
	Reordered int64
}

// Consumer counts what one consumer group made of one partition, as of now.
type Consumer struct {
	Group     string
	Partition kafka.TopicPartition
	// Read and Processed count a record each time.
	Read, Processed int64
	// Skipped are behind its position, yet neither processed nor waiting to be.
	// What came before its first position is not skipped.
	Skipped int64
	// Repeated counts the times that it processed a record again, after a rewind or because the log has two copies.
	Repeated int64
	// Lost are records that it read and the cluster has lost.
	Lost int64
}

// String returns the counts as a sentence.
func (c Consumer) String() string {
	return fmt.Sprintf("consumer %s processed %s of %v: %d skipped, %d repeated, %d read and then lost",
		c.Group, phrase.Count(c.Processed, "record"), c.Partition, c.Skipped, c.Repeated, c.Lost)
}

// Latency is the time from a producer accepting a batch to hearing of its success.
// The percentiles are within 1% of the true ones, and the rest are exact.
type Latency struct {
	Acks                ack.Level
	Count               int64 // batches
	Min, Mean, Max      time.Duration
	P50, P95, P99, P999 time.Duration
}
