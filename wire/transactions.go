package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// readCommitted is the isolation level as requests have it.
const readCommitted = 1

// The versions that changed the requests' rules.
const (
	initEpochBumpSince     = 3 // KIP-360
	initFencedSince        = 4
	fencedSince            = 2 // of EndTxn and the two that add to a transaction
	txnCommitLoadingSince  = 2
	txnCommitMemberSince   = 3 // KIP-447
	txnCommitAbortingSince = 4
	v2Since                = 5 // of EndTxn and TxnOffsetCommit
	txnCommitTopicIDsSince = 6 // KIP-1319
)

// understood replaces an error that is newer than the version of a request with the one that it grew out of.
func understood(err kafka.Error, version, knowsFenced, knowsAbortable int16) kafka.Error {
	switch {
	case err == kafka.ErrProducerFenced && version < knowsFenced:
		return kafka.ErrInvalidProducerEpoch
	case err == kafka.ErrTransactionAbortable && version < knowsAbortable:
		return kafka.ErrInvalidTxnState
	}
	return err
}

// firstUseOf returns a request at which a broker creates one of Kafka's own topics.
func firstUseOf(topic string) *protocol.FindCoordinator {
	if topic == kafka.TransactionsTopic {
		return &protocol.FindCoordinator{TransactionalID: topic}
	}
	return &protocol.FindCoordinator{}
}

// coordinates reports whether a broker has loaded the partition that holds a transactional id.
func (s *Server) coordinates(broker kafka.BrokerID, id string) (loaded bool) {
	_ = s.do(func(*driver.World) { // a closed cluster coordinates nothing
		if m := s.engine.FindMachine(broker); m != nil && m.Process != nil {
			_, err := m.Process.Transactions().Look(id)
			loaded = err != kafka.ErrNotCoordinator && err != kafka.ErrCoordinatorLoadInProgress
		}
	})
	return loaded
}

func transactor(id string, producerID int64, epoch int16, v2 bool) protocol.Transactor {
	return protocol.Transactor{TransactionalID: id, Identity: protocol.Identity{ProducerID: producerID, Epoch: epoch}, V2: v2}
}

// shownIdentity has -1 for none.
func shownIdentity(identity protocol.Identity) (producerID int64, epoch int16) {
	if identity.ProducerID <= 0 {
		return -1, -1
	}
	return identity.ProducerID, identity.Epoch
}

func (c *conn) initProducerID(r *kmsg.InitProducerIDRequest) *exchange {
	response := &kmsg.InitProducerIDResponse{ProducerID: -1, ProducerEpoch: -1}
	if (r.ProducerID == -1) != (r.ProducerEpoch == -1) {
		response.ErrorCode = int16(kafka.ErrInvalidRequest)
		return answered(response)
	}
	if r.TransactionalID != nil && c.s.Profile().Has(rule.Transactions) {
		m := &protocol.InitProducerID{Transactor: transactor(*r.TransactionalID, r.ProducerID, r.ProducerEpoch, false), Timeout: millis(r.TransactionTimeoutMillis)}
		return relayOne(m, func() kmsg.Response {
			response.ErrorCode = int16(understood(m.Err, r.Version, initFencedSince, 0))
			response.ProducerID, response.ProducerEpoch = shownIdentity(m.Next)
			return response
		})
	}
	return &exchange{respond: func(*exchange) kmsg.Response {
		// As in Kafka, a producer without transactions gets a new id each time that it asks.
		issue := func(*driver.World) {
			response.ProducerID, response.ProducerEpoch = c.s.engine.Clients().NewProducerID(), 0
		}
		if r.TransactionalID != nil {
			response.ErrorCode = c.refuseTransactions()
		} else if c.s.do(issue) != nil {
			return nil
		}
		return response
	}}
}

func appendPartitions(to []protocol.TxnPartition, topic string, numbers []int32) []protocol.TxnPartition {
	for _, n := range numbers {
		to = append(to, protocol.TxnPartition{Partition: kafka.TopicPartition{Topic: topic, Partition: n}})
	}
	return to
}

func (*conn) addPartitionsToTxn(r *kmsg.AddPartitionsToTxnRequest) *exchange {
	m := &protocol.AddPartitionsToTxn{Transactor: transactor(r.TransactionalID, r.ProducerID, r.ProducerEpoch, false)}
	for _, topic := range r.Topics {
		m.Partitions = appendPartitions(m.Partitions, topic.Topic, topic.Partitions)
	}
	return relayOne(m, func() kmsg.Response {
		response, answers := &kmsg.AddPartitionsToTxnResponse{}, m.Partitions
		for _, asked := range r.Topics {
			topic := kmsg.AddPartitionsToTxnResponseTopic{Topic: asked.Topic}
			for i, n := range asked.Partitions {
				code := int16(understood(answers[i].Err, r.Version, fencedSince, 0))
				topic.Partitions = append(topic.Partitions, kmsg.AddPartitionsToTxnResponseTopicPartition{Partition: n, ErrorCode: code})
			}
			response.Topics, answers = append(response.Topics, topic), answers[len(asked.Partitions):]
		}
		return response
	})
}

func (*conn) addOffsetsToTxn(r *kmsg.AddOffsetsToTxnRequest) *exchange {
	m := &protocol.AddOffsetsToTxn{Transactor: transactor(r.TransactionalID, r.ProducerID, r.ProducerEpoch, false), Group: r.Group}
	return relayOne(m, func() kmsg.Response {
		return &kmsg.AddOffsetsToTxnResponse{ErrorCode: int16(understood(m.Err, r.Version, fencedSince, 0))}
	})
}

func (*conn) txnOffsetCommit(r *kmsg.TxnOffsetCommitRequest) *exchange {
	m := &protocol.TxnOffsetCommit{Transactor: transactor(r.TransactionalID, r.ProducerID, r.ProducerEpoch, r.Version >= v2Since)}
	m.Member = protocol.Member{Group: r.Group, MemberID: r.MemberID, InstanceID: text(r.InstanceID), Generation: r.Generation}
	m.ExactErrors = r.Version >= txnCommitTopicIDsSince
	for _, topic := range r.Topics {
		for _, p := range topic.Partitions {
			m.Offsets = append(m.Offsets, protocol.Offset{
				Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: text(p.Metadata),
			})
		}
	}
	return relayOne(m, func() kmsg.Response {
		response, answers := &kmsg.TxnOffsetCommitResponse{}, m.Offsets
		for _, asked := range r.Topics {
			topic := kmsg.TxnOffsetCommitResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}
			for i, p := range asked.Partitions {
				err := understood(answers[i].Err, r.Version, 0, txnCommitAbortingSince)
				if err == kafka.ErrCoordinatorLoadInProgress && r.Version < txnCommitLoadingSince {
					err = kafka.ErrCoordinatorNotAvailable
				}
				code := codeFor(answers[i].Partition, err, r.Version >= txnCommitTopicIDsSince)
				topic.Partitions = append(topic.Partitions, kmsg.TxnOffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: code})
			}
			if answers = answers[len(asked.Partitions):]; topic.Partitions != nil {
				response.Topics = append(response.Topics, topic)
			}
		}
		return response
	})
}

func (c *conn) endTxn(r *kmsg.EndTxnRequest) *exchange {
	m := &protocol.EndTxn{Transactor: transactor(r.TransactionalID, r.ProducerID, r.ProducerEpoch, r.Version >= v2Since), Commit: r.Commit}
	x := relayOne(m, func() kmsg.Response {
		response := &kmsg.EndTxnResponse{ErrorCode: int16(understood(m.Err, r.Version, fencedSince, 0))}
		response.ProducerID, response.ProducerEpoch = shownIdentity(m.Next)
		return response
	})
	producer := event.TxnProducer{TransactionalID: r.TransactionalID, ProducerID: r.ProducerID, ProducerEpoch: r.ProducerEpoch}
	x.request = func(*metadata.Image) node.Message {
		c.s.engine.Clients().Env().Emit(&event.TxnEnding{TxnProducer: producer, Commit: r.Commit})
		return m
	}
	x.outcome = func(answered bool) {
		if answered {
			c.s.engine.Clients().Env().Emit(&event.TxnEnded{TxnProducer: producer, Commit: r.Commit, Err: m.Err})
		}
	}
	return x
}

// abortedTransactions is never nil, which would tell a client that it had not asked for read_committed.
func abortedTransactions(part *protocol.FetchPartition) []kmsg.FetchResponseTopicPartitionAbortedTransaction {
	all := make([]kmsg.FetchResponseTopicPartitionAbortedTransaction, len(part.Aborted))
	for i, a := range part.Aborted {
		all[i].ProducerID, all[i].FirstOffset = a.ProducerID, a.First
	}
	return all
}
