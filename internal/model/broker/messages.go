package broker

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// followerFetch is a fetcher's request, and comes back as its answer.
//
// It stands for a fetch of every partition that the fetcher has, but lists only what
// differs from the last one on its connection, and the answer only what is news. Kafka
// does the same from 1.1; here every version does, because no outcome depends on it.
type followerFetch struct {
	maxWait            time.Duration
	minBytes, maxBytes int
	brokerEpoch        int64
	// incremental is false for the first fetch of a session, which lists everything.
	incremental bool
	changed     []fetchChange
	forgotten   []kafka.TopicPartition

	answers []fetchAnswer
	bytes   int
	// sessionLost refuses an incremental fetch on a connection that has no session.
	sessionLost bool
}

type fetchChange struct {
	name    kafka.TopicPartition
	topicID int64
	request replica.FetchRequest
}

type fetchAnswer struct {
	name     kafka.TopicPartition
	response replica.FetchResponse
}

// Size implements node.Sized.
func (f *followerFetch) Size() int { return f.bytes }

// rangeRequest asks a leader for its log start and LEO. Kafka sends a ListOffsets for each.
type rangeRequest struct {
	partitions []rangePartition
}

type rangePartition struct {
	name        kafka.TopicPartition
	leaderEpoch int32

	// The answer.
	start, end int64
	err        kafka.Error
}
