package wire

import (
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/batch"
)

// The timestamps that ListOffsets can ask for besides real ones.
const (
	latestTimestamp   = -1
	earliestTimestamp = -2
	maxTimestamp      = -3
	// Without tiered storage the whole log is local. The two after this ask about the other tier, and find nothing.
	earliestLocalTimestamp = -4
	// askedTwice stands for the timestamps of a partition that a request has more than once.
	askedTwice = math.MinInt64
)

// timestampsSince has the first version of the request in which each may be asked for.
var timestampsSince = map[int64]int16{latestTimestamp: 1, earliestTimestamp: 1, maxTimestamp: 7, earliestLocalTimestamp: 8, -5: 9, -6: 11}

// checkTimestamp returns the error of a question that any broker refuses.
func checkTimestamp(timestamp int64, version int16) kafka.Error {
	switch since, known := timestampsSince[timestamp]; {
	case timestamp == askedTwice:
		return kafka.ErrInvalidRequest
	case timestamp < 0 && (!known || version < since):
		return kafka.ErrUnsupportedVersion
	}
	return kafka.NoError
}

func (c *conn) listOffsets(r *kmsg.ListOffsetsRequest) *exchange {
	if refusal := c.checkIsolation(r, r.IsolationLevel); refusal != nil {
		return answered(refusal)
	}
	message := &protocol.ListOffsets{ReadCommitted: r.IsolationLevel == readCommitted}
	x := relay(message)
	for _, topic := range r.Topics {
		for _, p := range topic.Partitions {
			part := protocol.ListOffsetsPartition{
				Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition},
				Time:      protocol.Earliest, LeaderEpoch: max(p.CurrentLeaderEpoch, kafka.NoEpoch),
			}
			if p.Timestamp == latestTimestamp {
				part.Time = protocol.Latest
			} else if p.Timestamp >= 0 || p.Timestamp == maxTimestamp {
				x.done = make(chan struct{}) // the search needs the link to itself
			}
			message.Partitions = append(message.Partitions, part)
		}
	}
	x.outcome = func(answered bool) {
		for _, part := range message.Partitions {
			if answered && !message.ReadCommitted && part.Time == protocol.Latest && part.Err == kafka.NoError {
				c.s.engine.Clients().Env().Emit(&event.LatestOffsetListed{Partition: part.Partition, Broker: c.broker, Offset: part.Offset})
			}
		}
	}
	x.respond = func(*exchange) kmsg.Response { return c.listed(r, message.Partitions) }
	return x
}

func (c *conn) listed(r *kmsg.ListOffsetsRequest, parts []protocol.ListOffsetsPartition) kmsg.Response {
	response := &kmsg.ListOffsetsResponse{}
	for _, topic := range r.Topics {
		answers := kmsg.ListOffsetsResponseTopic{Topic: topic.Topic}
		for i, p := range topic.Partitions {
			part, timestamp := &parts[i], int64(-1)
			switch err := checkTimestamp(p.Timestamp, r.Version); {
			case err != kafka.NoError:
				part.Err, part.Offset, part.Epoch = err, -1, kafka.NoEpoch
			case part.Err != kafka.NoError:
			case p.Timestamp < earliestLocalTimestamp:
				part.Offset, part.Epoch = -1, kafka.NoEpoch
			case p.Timestamp >= 0 || p.Timestamp == maxTimestamp:
				timestamp = c.search(part, p.Timestamp, r.IsolationLevel == readCommitted)
			}
			answers.Partitions = append(answers.Partitions, kmsg.ListOffsetsResponseTopicPartition{
				Partition: p.Partition, ErrorCode: int16(part.Err), Timestamp: timestamp, Offset: part.Offset, LeaderEpoch: c.s.shownEpoch(part.Epoch),
			})
		}
		parts = parts[len(topic.Partitions):]
		response.Topics = append(response.Topics, answers)
	}
	return response
}

// search answers part with the first record whose timestamp is at least want, or is the largest. A simulated
// log knows only when a batch was appended, and clients ask by their own timestamps, so this reads the log.
func (c *conn) search(part *protocol.ListOffsetsPartition, want int64, stable bool) (timestamp int64) {
	next, end := part.Offset, int64(-1)
	part.Offset, part.Epoch, timestamp = -1, kafka.NoEpoch, -1
	for end < 0 || next < end {
		read := c.readOnce(part, next, stable)
		if part.Err = read.Err; read.Err != kafka.NoError {
			part.Offset = -1
			return -1
		}
		if end < 0 {
			end = read.HW
		}
		if len(read.Entries) == 0 {
			break
		}
		for _, e := range read.Entries {
			for offset, t := range batch.Timestamps(e, next, c.s.started) {
				if t < want || t <= timestamp {
					continue
				}
				if part.Offset, part.Epoch, timestamp = offset, e.Epoch, t; want != maxTimestamp {
					return t
				}
			}
			next = e.End()
		}
	}
	return timestamp
}

func (c *conn) readOnce(part *protocol.ListOffsetsPartition, offset int64, stable bool) protocol.FetchPartition {
	message := &protocol.Fetch{ReadCommitted: stable, MaxBytes: maxFetchBytes, Partitions: []protocol.FetchPartition{{
		Partition: part.Partition, Offset: offset, MaxBytes: maxFetchBytes, LeaderEpoch: part.LeaderEpoch, LastFetchedEpoch: kafka.NoEpoch,
	}}}
	if !c.call(relay(message)) {
		return protocol.FetchPartition{Err: kafka.ErrNotLeaderOrFollower}
	}
	return message.Partitions[0]
}

func (c *conn) offsetForLeaderEpoch(r *kmsg.OffsetForLeaderEpochRequest) *exchange {
	message := &protocol.OffsetForLeaderEpoch{}
	for _, topic := range r.Topics {
		for _, p := range topic.Partitions {
			message.Partitions = append(message.Partitions, protocol.EpochPartition{
				Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition},
				Epoch:     max(p.LeaderEpoch, kafka.NoEpoch), LeaderEpoch: max(p.CurrentLeaderEpoch, kafka.NoEpoch),
			})
		}
	}
	x := relay(message)
	x.respond = func(*exchange) kmsg.Response {
		response, parts := &kmsg.OffsetForLeaderEpochResponse{}, message.Partitions
		for _, topic := range r.Topics {
			answers := kmsg.OffsetForLeaderEpochResponseTopic{Topic: topic.Topic}
			for _, part := range parts[:len(topic.Partitions)] {
				answers.Partitions = append(answers.Partitions, kmsg.OffsetForLeaderEpochResponseTopicPartition{
					Partition: part.Partition.Partition, ErrorCode: int16(part.Err), LeaderEpoch: part.End.Epoch, EndOffset: part.End.Offset,
				})
			}
			parts = parts[len(topic.Partitions):]
			response.Topics = append(response.Topics, answers)
		}
		return response
	}
	return x
}
