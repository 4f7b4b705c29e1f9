package wire

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// ageOrigin returns the wall time from which the cluster's times have the right age.
// Tools look for old transactions by their own clock, which has not jumped.
func (s *Server) ageOrigin() time.Time { return time.Now().Add(-s.Now()) }

func (c *conn) describeProducers(r *kmsg.DescribeProducersRequest) *exchange {
	var messages []*protocol.DescribeProducers
	for _, topic := range r.Topics {
		for _, n := range topic.Partitions {
			messages = append(messages, &protocol.DescribeProducers{Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: n}})
		}
	}
	return relayEach(c, messages, func(*exchange) kmsg.Response {
		response, answers, origin := &kmsg.DescribeProducersResponse{}, messages, c.s.ageOrigin()
		for _, asked := range r.Topics {
			topic := kmsg.DescribeProducersResponseTopic{Topic: asked.Topic}
			for _, m := range answers[:len(asked.Partitions)] {
				part := kmsg.DescribeProducersResponseTopicPartition{Partition: m.Partition.Partition, ErrorCode: int16(m.Err)}
				if err := kafka.CheckTopicName(asked.Topic); err != nil {
					part.ErrorCode, part.ErrorMessage = explain(err)
				} else if m.Err != kafka.NoError {
					part.ErrorMessage = new(m.Err.Error())
				}
				for _, p := range m.Producers {
					part.ActiveProducers = append(part.ActiveProducers, kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
						ProducerID: p.ID, ProducerEpoch: int32(p.Epoch), LastSequence: p.LastSequence, LastTimestamp: origin.Add(p.LastTime).UnixMilli(),
						CoordinatorEpoch: p.CoordinatorEpoch, CurrentTxnStartOffset: p.TransactionStart,
					})
				}
				topic.Partitions = append(topic.Partitions, part)
			}
			response.Topics, answers = append(response.Topics, topic), answers[len(asked.Partitions):]
		}
		return response
	})
}

func (c *conn) describeTransactions(r *kmsg.DescribeTransactionsRequest) *exchange {
	messages := make([]*protocol.DescribeTransaction, len(r.TransactionalIDs))
	for i, id := range r.TransactionalIDs {
		messages[i] = &protocol.DescribeTransaction{TransactionalID: id}
	}
	return relayEach(c, messages, func(*exchange) kmsg.Response {
		response := &kmsg.DescribeTransactionsResponse{}
		for _, m := range messages {
			state := kmsg.DescribeTransactionsResponseTransactionState{TransactionalID: m.TransactionalID, ErrorCode: int16(m.Err)}
			if m.Err == kafka.NoError {
				c.s.describeTransaction(&state, &m.Transaction)
			}
			response.TransactionStates = append(response.TransactionStates, state)
		}
		return response
	})
}

func (s *Server) describeTransaction(state *kmsg.DescribeTransactionsResponseTransactionState, t *event.Transaction) {
	state.State, state.ProducerID, state.ProducerEpoch = string(t.State), t.ProducerID, t.ProducerEpoch
	if state.TimeoutMillis, state.StartTimestamp = int32(t.Timeout.Milliseconds()), -1; t.Started >= 0 {
		state.StartTimestamp = s.ageOrigin().Add(t.Started).UnixMilli()
	}
	for i, tp := range t.Partitions {
		if i == 0 || tp.Topic != t.Partitions[i-1].Topic {
			state.Topics = append(state.Topics, kmsg.DescribeTransactionsResponseTransactionStateTopic{Topic: tp.Topic})
		}
		last := &state.Topics[len(state.Topics)-1]
		last.Partitions = append(last.Partitions, tp.Partition)
	}
}

// listableStates is those that Kafka knows, though no id is ever seen in the last two.
var listableStates = []kafka.TxnState{
	kafka.TxnEmpty, kafka.TxnOngoing, kafka.TxnPrepareCommit, kafka.TxnPrepareAbort, kafka.TxnCompleteCommit, kafka.TxnCompleteAbort,
	kafka.TxnDead, "PrepareEpochFence",
}

func (c *conn) listTransactions(r *kmsg.ListTransactionsRequest) *exchange {
	m := &protocol.ListTransactions{}
	return relayOne(m, func() kmsg.Response {
		pattern, err := regexp.Compile(text(r.TransactionalIDPattern))
		if m.Err != kafka.NoError || err != nil {
			return &kmsg.ListTransactionsResponse{ErrorCode: int16(cmp.Or(m.Err, kafka.ErrInvalidRegularExpression))}
		}
		pattern.Longest()
		response, now := &kmsg.ListTransactionsResponse{}, c.s.Now()
		for _, state := range r.StateFilters {
			if !slices.Contains(listableStates, kafka.TxnState(state)) {
				response.UnknownStateFilters = append(response.UnknownStateFilters, state)
			}
		}
		for _, t := range m.Transactions {
			switch {
			case len(r.ProducerIDFilters) > 0 && !slices.Contains(r.ProducerIDFilters, t.ProducerID):
			case len(r.StateFilters) > 0 && !slices.Contains(r.StateFilters, string(t.State)):
			case t.Started >= 0 && (now-t.Started).Milliseconds() <= r.DurationFilterMillis:
			case pattern.String() != "" && pattern.FindString(t.ID) != t.ID:
			default:
				response.TransactionStates = append(response.TransactionStates, kmsg.ListTransactionsResponseTransactionState{
					TransactionalID: t.ID, ProducerID: t.ProducerID, TransactionState: string(t.State),
				})
			}
		}
		return response
	})
}

func (*conn) writeTxnMarkers(r *kmsg.WriteTxnMarkersRequest) *exchange {
	m := &protocol.WriteTxnMarkers{Markers: make([]protocol.TxnMarker, len(r.Markers))}
	for i, asked := range r.Markers {
		m.Markers[i] = protocol.TxnMarker{
			Identity: protocol.Identity{ProducerID: asked.ProducerID, Epoch: asked.ProducerEpoch},
			Marker:   log.Marker{Commit: asked.Committed, CoordinatorEpoch: asked.CoordinatorEpoch}, V2: asked.TransactionVersion >= 2,
		}
		for _, topic := range asked.Topics {
			m.Markers[i].Partitions = appendPartitions(m.Markers[i].Partitions, topic.Topic, topic.Partitions)
		}
	}
	return relayOne(m, func() kmsg.Response {
		response, places := &kmsg.WriteTxnMarkersResponse{}, map[int64]int{}
		for i, asked := range r.Markers {
			marker, answers := kmsg.WriteTxnMarkersResponseMarker{ProducerID: asked.ProducerID}, m.Markers[i].Partitions
			for _, askedTopic := range asked.Topics {
				topic := kmsg.WriteTxnMarkersResponseMarkerTopic{Topic: askedTopic.Topic}
				for j, n := range askedTopic.Partitions {
					topic.Partitions = append(topic.Partitions, kmsg.WriteTxnMarkersResponseMarkerTopicPartition{Partition: n, ErrorCode: int16(answers[j].Err)})
				}
				marker.Topics, answers = append(marker.Topics, topic), answers[len(askedTopic.Partitions):]
			}
			if at, listed := places[asked.ProducerID]; listed { // an answer has each producer once
				response.Markers[at].Topics = append(response.Markers[at].Topics, marker.Topics...)
			} else if marker.Topics != nil {
				places[asked.ProducerID], response.Markers = len(response.Markers), append(response.Markers, marker)
			}
		}
		for i, marker := range response.Markers {
			response.Markers[i].Topics = distinct(marker.Topics, func(t *kmsg.WriteTxnMarkersResponseMarkerTopic) (topicKey, *[]kmsg.WriteTxnMarkersResponseMarkerTopicPartition) {
				return topicKey{name: t.Topic}, &t.Partitions
			}, func(p *kmsg.WriteTxnMarkersResponseMarkerTopicPartition) int32 { return p.Partition }, nil)
		}
		return response
	})
}
