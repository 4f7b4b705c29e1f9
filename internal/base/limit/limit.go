// Package limit has the limits that every way into a cluster shares. They lie well above real
// use, and refuse what would never end, exhaust memory or overflow. docs/reference/limits.md lists them.
package limit

import (
	"fmt"
	"math"
	"time"
)

// What one cluster may have.
const (
	Brokers    = 1000
	Partitions = 1_000_000
	Replicas   = 3_000_000
	Dirs       = 64 // on each broker
	// Batches counts those in all logs at one time, each once for every replica that holds it.
	Batches = 30_000_000
	// Injections counts those that have not been used up.
	Injections = 10_000
)

// What one produce or load may send.
const (
	Records  = 2_000_000_000
	Requests = 10_000_000
	// BatchBytes keeps a batch within the 32 bits that Kafka has for its size,
	// counting each record with the most overhead that it can have.
	BatchBytes     = 1 << 30
	recordOverhead = 32
	RecordBytes    = BatchBytes - recordOverhead

	// Rate and LeastRate are records a second, and RequestRate is batches a second.
	Rate        = 1_000_000_000
	LeastRate   = 0.001
	RequestRate = 1_000_000
)

// What one fill may give a partition.
const (
	FillBytes   = 1 << 50
	FillRecords = 1 << 40 // as many as the ids of one source
)

// Unpacked is the most records that one call returns. In a log they may be only a count.
const Unpacked = 5_000_000

// What a cluster's journal keeps, so that it can be forked.
const (
	JournalCalls = 100_000
	JournalBytes = 64 << 20 // of keys and values
)

// Simulated time.
const (
	Wait = 366 * 24 * time.Hour
	// Timeout is the longest that Kafka's protocol can carry. It also bounds delays and processing times.
	Timeout = math.MaxInt32 * time.Millisecond
	Latency = time.Second
)

// Files.
const (
	FileBytes  = 64 << 20 // a scenario or a plan
	PasteBytes = 512 << 20
	LineBytes  = 16 << 20 // a topic of 200,000 partitions is one line
	Lines      = 2_000_000
)

// The least memory that a partition takes, and each of its replicas.
const (
	PartitionBytes = 600
	ReplicaBytes   = 800
	SegmentBytes   = 300 // of filler
)

// CheckProduce refuses so many records, sent in batches of so many, if that takes too many requests.
func CheckProduce(count, batch int) error {
	if requests := count / batch; requests > Requests {
		return fmt.Errorf("that is %d requests, and the limit is %d: lower count or raise batch", requests, Requests)
	}
	return nil
}

// CheckBatch refuses batches that could not be built. Whether one is too large for a topic is for the broker to say.
func CheckBatch(batch, size int) error {
	switch {
	case batch < 1:
		return fmt.Errorf("batch must be 1 or more records, not %d", batch)
	case size < 0 || size > RecordBytes:
		return fmt.Errorf("size must be from 1 byte to the limit of just under 1 GiB, not %d", size)
	case batch > BatchBytes/(size+recordOverhead):
		return fmt.Errorf("a batch of %d records of %d bytes is over the limit of 1 GiB: set a smaller batch or size", batch, size)
	}
	return nil
}

// CheckRate refuses a load of so many records a second, handed over in batches of so many. Zero is no load.
func CheckRate(rate float64, batch int) error {
	most := min(RequestRate*float64(batch), Rate)
	if inRange := rate == 0 || rate >= LeastRate && rate <= most; !inRange {
		return fmt.Errorf("rate must be 0, or from %v to the limit of %.0f records a second with a batch of %d, not %v", LeastRate, most, batch, rate)
	}
	return nil
}

// CheckSize refuses a cluster that would have so many partitions and replicas in all.
func CheckSize(partitions, replicas int64) error {
	switch {
	case partitions > Partitions:
		return fmt.Errorf("the cluster would have %d partitions, and the limit is %d", partitions, Partitions)
	case replicas > Replicas:
		return fmt.Errorf("the cluster would have %d replicas, and the limit is %d", replicas, Replicas)
	}
	return nil
}

// CheckFill refuses so many bytes of filler in batches of so many.
func CheckFill(bytes int64, batchBytes int) error {
	switch {
	case bytes < 1 || bytes > FillBytes:
		return fmt.Errorf("a fill must be from 1 byte to the limit of 1024 TiB, not %d", bytes)
	case batchBytes < 1 || batchBytes > BatchBytes:
		return fmt.Errorf("a fill's batches must be from 1 byte to the limit of 1 GiB, not %d", batchBytes)
	case bytes/int64(batchBytes) >= FillRecords:
		return fmt.Errorf("that fill has more than the limit of %d batches: make them larger", int64(FillRecords))
	}
	return nil
}
