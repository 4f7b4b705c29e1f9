package event

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Replica names one partition's copy on one broker.
type Replica struct {
	Partition kafka.TopicPartition
	Broker    kafka.BrokerID
}

// Name returns the replica as a scenario spells it, such as "orders-0@2".
func (r Replica) Name() string { return fmt.Sprintf("%v@%v", r.Partition, r.Broker) }

// offsets spells the range [from, to).
func offsets(from, to int64) string {
	if to-from == 1 {
		return fmt.Sprintf("offset %d", from)
	}
	return fmt.Sprintf("offsets %d to %d", from, to-1)
}

// Appended is a batch reaching a replica's log, in the page cache. The copy of a batch with holes
// is one Appended for each run of records, and one with no Count if the batch ends in a hole.
type Appended struct {
	At
	Replica
	Leader bool // appended for a producer, not copied from a leader
	// Filled is set for data that was there before the run. It comes all at once, however much it is, and is on disk.
	Filled bool
	Offset int64
	Count  int
	Bytes  int
	Epoch  int32 // the leader epoch in which the batch was first appended
	First  kafka.RecordID
}

func (e *Appended) String() string {
	if e.Count == 0 {
		return fmt.Sprintf("broker %v passes over what was compacted, to offset %d of %v", e.Broker, e.Offset, e.Partition)
	}
	if e.Filled {
		return fmt.Sprintf("broker %v has %s of %v from before: %s", e.Broker, phrase.Size(int64(e.Bytes)), e.Partition, offsets(e.Offset, e.Offset+int64(e.Count)))
	}
	verb := "copies"
	if e.Leader {
		verb = "appends"
	}
	return fmt.Sprintf("broker %v %s %s of %v", e.Broker, verb, offsets(e.Offset, e.Offset+int64(e.Count)), e.Partition)
}

// HighWatermarkMoved is a change of one replica's HW. On a leader it commits the records below To.
type HighWatermarkMoved struct {
	At
	Replica
	Leader   bool  // the broker believes that it leads
	Epoch    int32 // the leader epoch that it believes in
	From, To int64
}

func (e *HighWatermarkMoved) String() string {
	if e.Leader {
		return fmt.Sprintf("leader %v raises the HW of %v to %d", e.Broker, e.Partition, e.To)
	}
	return fmt.Sprintf("the HW of %v on broker %v moves from %d to %d", e.Partition, e.Broker, e.From, e.To)
}

// TruncationCause is why a replica lost the end of its log.
type TruncationCause string

// The causes of a [Truncated].
const (
	ToHighWatermark TruncationCause = "to-hw"
	ToEpochEnd      TruncationCause = "to-epoch-end"
	ToLeaderEnd     TruncationCause = "to-leader-end"
	PowerLoss       TruncationCause = "power-loss"
	FailedRecovery  TruncationCause = "failed-recovery"
)

// Reason returns the cause in words that complete "because".
func (c TruncationCause) Reason() string {
	switch c {
	case ToHighWatermark:
		return "a follower cuts back to its own HW when it has no leader epoch to go by"
	case ToEpochEnd:
		return "its log differs from the leader's from there on, by their leader epochs"
	case ToLeaderEnd:
		return "its log is longer than the leader's"
	case PowerLoss:
		return "the power went before the page cache was flushed"
	case FailedRecovery:
		return "its disk has no room for a producer snapshot, and log recovery takes that error for a corrupt segment"
	}
	return string(c)
}

// Truncated is the end of a log being cut off: its LEO falls from From to To. A cut
// inside a batch takes the whole batch, which To starts, and leaves the LEO at the cut.
type Truncated struct {
	At
	Replica
	From, To int64
	Cause    TruncationCause
}

func (e *Truncated) String() string {
	verb := "truncates"
	if e.Cause == PowerLoss {
		verb = "loses"
	}
	return fmt.Sprintf("broker %v %s %s of %v: %s", e.Broker, verb, offsets(e.To, e.From), e.Partition, e.Cause.Reason())
}

// DiscardCause is why a replica lost its whole log.
type DiscardCause string

// The causes of a [LogDiscarded].
const (
	DiskLost            DiscardCause = "disk-lost"
	ReplicaDeleted      DiscardCause = "replica-deleted"
	BehindLogStart      DiscardCause = "behind-log-start"
	TruncatedBelowStart DiscardCause = "truncated-below-start"
	Recreated           DiscardCause = "recreated"
)

// Reason returns the cause in words that complete "because".
func (c DiscardCause) Reason() string {
	switch c {
	case DiskLost:
		return "its disk is gone"
	case Recreated:
		return "its log directory is offline, and the broker starts an empty log in another (only an operator could rescue the old files)"
	case ReplicaDeleted:
		return "it is no longer a replica"
	case BehindLogStart:
		return "it is out of the leader's range, and starts again at the leader's first offset"
	case TruncatedBelowStart:
		return "it must truncate to before its own first offset"
	}
	return string(c)
}

// LogDiscarded is a whole log, Start to End, being thrown away. The replica's
// next log is empty at offset Restart, with its HW there.
type LogDiscarded struct {
	At
	Replica
	Start, End int64
	Restart    int64
	Cause      DiscardCause
}

func (e *LogDiscarded) String() string {
	if e.Start == e.End {
		return fmt.Sprintf("broker %v drops its empty log of %v: %s", e.Broker, e.Partition, e.Cause.Reason())
	}
	return fmt.Sprintf("broker %v drops its log of %v, %s: %s", e.Broker, e.Partition, offsets(e.Start, e.End), e.Cause.Reason())
}

// LogStartMoved is a replica giving up its records below To: by retention, at a client's request, or because its leader has.
type LogStartMoved struct {
	At
	Replica
	From, To  int64
	Requested bool // a client asked this leader to delete them
	Followed  bool // this follower takes over its leader's log start
}

func (e *LogStartMoved) String() string {
	switch {
	case e.Requested:
		return fmt.Sprintf("leader %v deletes %s of %v, as a client has asked", e.Broker, offsets(e.From, e.To), e.Partition)
	case e.Followed:
		return fmt.Sprintf("broker %v drops %s of %v, as its leader has", e.Broker, offsets(e.From, e.To), e.Partition)
	}
	return fmt.Sprintf("retention removes %s of %v from broker %v", offsets(e.From, e.To), e.Partition, e.Broker)
}

// LogStartForgotten is a broker ending before it has checkpointed a log start. Its replica starts at To again.
type LogStartForgotten struct {
	At
	Replica
	From, To int64
	Records  []Run // that are back, in order
}

// Run is records of one leader epoch, with consecutive offsets and ids.
type Run struct {
	Offset, Count int64
	Epoch         int32
	First         kafka.RecordID
}

func (e *LogStartForgotten) String() string {
	return fmt.Sprintf("broker %v has %s of %v again, because it had not yet written the new log start to disk", e.Broker, offsets(e.To, e.From), e.Partition)
}

// Flushed is a log being written from the page cache to the disk, below To.
type Flushed struct {
	At
	Replica
	To int64
}

func (e *Flushed) String() string {
	return fmt.Sprintf("broker %v flushes %v up to offset %d", e.Broker, e.Partition, e.To)
}

// RoleChanged is a broker acting on a new leader or leader epoch. It leads if Leader is its own id.
type RoleChanged struct {
	At
	Replica
	Leader  kafka.BrokerID
	Epoch   int32
	ISR     []kafka.BrokerID
	LEO, HW int64
}

func (e *RoleChanged) String() string {
	switch e.Leader {
	case e.Broker:
		return fmt.Sprintf("broker %v leads %v in epoch %d, from LEO %d and HW %d", e.Broker, e.Partition, e.Epoch, e.LEO, e.HW)
	case kafka.NoBroker:
		return fmt.Sprintf("broker %v hears that %v has no leader", e.Broker, e.Partition)
	}
	return fmt.Sprintf("broker %v follows broker %v for %v in epoch %d", e.Broker, e.Leader, e.Partition, e.Epoch)
}

// FetchFailed is a follower's fetch of one partition ending in an error.
type FetchFailed struct {
	At
	Replica
	Leader kafka.BrokerID
	Err    kafka.Error
}

func (e *FetchFailed) String() string {
	return fmt.Sprintf("broker %v cannot fetch %v from broker %v: %v", e.Broker, e.Partition, e.Leader, e.Err)
}

// FetcherChanged is a broker starting or stopping a fetcher.
type FetcherChanged struct {
	At
	Broker, Source kafka.BrokerID
	Started        bool
}

func (e *FetcherChanged) String() string {
	if e.Started {
		return fmt.Sprintf("broker %v starts a fetcher for broker %v", e.Broker, e.Source)
	}
	return fmt.Sprintf("broker %v stops a fetcher for broker %v", e.Broker, e.Source)
}

// FetcherFailed is a fetcher's connection timing out or being reset, which fails all its partitions.
type FetcherFailed struct {
	At
	Broker, Source kafka.BrokerID
	Err            kafka.Error // ErrRequestTimedOut or ErrNetworkException
}

func (e *FetcherFailed) String() string {
	if e.Err == kafka.ErrRequestTimedOut {
		return fmt.Sprintf("broker %v's fetch from broker %v times out", e.Broker, e.Source)
	}
	return fmt.Sprintf("broker %v cannot connect to broker %v to fetch", e.Broker, e.Source)
}

// Stalled is the user keeping a broker from fetching some partitions, or ending that.
type Stalled struct {
	At
	Broker kafka.BrokerID
	// Partitions is empty if all the broker's stalls have Ended.
	Partitions []kafka.TopicPartition
	Ended      bool
}

func (e *Stalled) String() string {
	what := "every partition"
	if n := len(e.Partitions); n == 1 {
		what = e.Partitions[0].String()
	} else if n > 1 {
		what = fmt.Sprintf("%v and %s", e.Partitions[0], phrase.Count(n-1, "other partition"))
	}
	if e.Ended {
		return fmt.Sprintf("broker %v is free to fetch %s again", e.Broker, what)
	}
	return fmt.Sprintf("broker %v is kept from fetching %s", e.Broker, what)
}
