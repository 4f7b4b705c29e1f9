package wire

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/batch"
	"github.com/isrsim/isrsim/wire/internal/ledger"
)

// The versions of Produce that changed what it carries.
const (
	produceBatchesSince   = 3
	produceZstdSince      = 7
	produceAbortableSince = 11
	produceV2Since        = 12
	produceTopicIDsSince  = 13
)

func millis(n int32) time.Duration { return time.Duration(max(n, 0)) * time.Millisecond }

// produce is one Produce request. A batch that is not sound is refused here, and the others go to the broker.
type produce struct {
	c        *conn
	request  *kmsg.ProduceRequest
	response *kmsg.ProduceResponse
	batches  []producedBatch
	message  protocol.Produce // has a partition for each of batches
}

type producedBatch struct {
	topic    *kmsg.ProduceRequestTopic
	header   batch.Header
	wire     []byte
	answer   *kmsg.ProduceResponseTopicPartition
	entry    *ledger.Batch // nil if the topic's id is unknown, or the topic is internal
	internal bool
}

// produce returns nil for a bad request that expects no answer.
func (c *conn) produce(r *kmsg.ProduceRequest) *exchange {
	p := &produce{c: c, request: r, response: &kmsg.ProduceResponse{Topics: make([]kmsg.ProduceResponseTopic, len(r.Topics))}}
	p.message.Timeout, p.message.TransactionalID, p.message.V2 = millis(r.TimeoutMillis), text(r.TransactionID), r.Version >= produceV2Since
	var refused error
	switch p.message.Acks, refused = ack.FromWire(r.Acks); {
	case r.Version < produceBatchesSince:
		refused = refuse(kafka.ErrUnsupportedVersion, "only message format v2 is accepted")
	case r.TransactionID != nil && !c.s.Profile().Has(rule.Transactions):
		refused = refuse(kafka.ErrUnsupportedVersion, noTransactions)
	}
	sound := true
	for i := range r.Topics {
		topic := &r.Topics[i]
		answers := make([]kmsg.ProduceResponseTopicPartition, len(topic.Partitions))
		p.response.Topics[i] = kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: answers}
		for j, part := range topic.Partitions {
			answer, err := &answers[j], refused
			answer.Default()
			answer.Partition, answer.BaseOffset = part.Partition, -1
			if err == nil {
				err = p.add(topic, part.Records, answer)
			}
			answer.ErrorCode, answer.ErrorMessage = explain(err)
			sound = sound && err == nil
		}
	}
	// Clients list partitions in the order of a map, which must not decide the order of events.
	slices.SortStableFunc(p.batches, func(a, b producedBatch) int {
		return cmp.Or(cmp.Compare(a.topic.Topic, b.topic.Topic), bytes.Compare(a.topic.TopicID[:], b.topic.TopicID[:]), cmp.Compare(a.answer.Partition, b.answer.Partition))
	})
	x := &exchange{request: p.send, outcome: p.recordOutcome, respond: p.respond, oneWay: r.Acks == 0}
	if x.oneWay && !sound {
		return nil
	}
	return x
}

func (p *produce) add(topic *kmsg.ProduceRequestTopic, wire []byte, answer *kmsg.ProduceResponseTopicPartition) error {
	const requestOverhead = 1000 // so that tiny requests fill the socket's buffer too
	header, err := p.c.batches.Check(wire)
	if err != nil {
		return err
	}
	if batch.IsZstd(&header.RecordBatch) && p.request.Version < produceZstdSince {
		return refuse(errUnsupportedCodec, "zstd needs version %d of Produce", produceZstdSince)
	}
	if batch.IsTransactional(&header.RecordBatch) && p.message.TransactionalID == "" {
		return refuse(kafka.ErrTransactionalIDAuthorizationFailed, "a transactional batch needs the request to have a transactional id")
	}
	if p.request.Acks == 0 {
		p.c.unanswered += len(wire) + requestOverhead
	}
	p.batches = append(p.batches, producedBatch{topic: topic, header: header, wire: wire, answer: answer})
	return nil
}

func (p *produce) send(believes *metadata.Image) node.Message {
	s := p.c.s
	p.message.Partitions = make([]protocol.ProducePartition, len(p.batches))
	for i := range p.batches {
		b, part := &p.batches[i], &p.message.Partitions[i]
		part.Partition = kafka.TopicPartition{Topic: b.topic.Topic, Partition: b.answer.Partition}
		if p.request.Version >= produceTopicIDsSince {
			part.Partition.Topic = s.topicIDs.name(believes, b.topic.TopicID)
		}
		if b.internal = kafka.IsInternalTopic(part.Partition.Topic); b.internal || part.Partition.Topic == "" {
			part.Partition.Topic = "" // which no broker has
			part.Batch = batch.None
			continue
		}
		oldest, newest := s.skews(&b.header, s.engine.Clients().Env().Now())
		b.entry, part.Batch = s.ledger.Send(&p.c.sources, part.Partition, p.message.Acks, p.message.TransactionalID, &b.header.RecordBatch, b.wire, oldest, newest)
	}
	return &p.message
}

func (p *produce) recordOutcome(answered bool) {
	s := p.c.s
	for i, b := range p.batches {
		switch part := &p.message.Partitions[i]; {
		case b.entry == nil:
		case answered:
			s.ledger.Answer(b.entry, p.c.broker, part.Offset, part.Err)
			s.transcript.Answered(p.c.broker, p.message.Acks, part)
		default:
			s.ledger.Answer(b.entry, p.c.broker, -1, kafka.ErrNetworkException)
		}
	}
}

// recordErrors explains the refusals that a topic's settings cause.
var recordErrors = map[kafka.Error]string{
	kafka.ErrInvalidRecord:    "a compacted topic takes no record without a key",
	kafka.ErrInvalidTimestamp: "a record's timestamp is further from the broker's clock than the topic's message.timestamp settings allow",
}

func (p *produce) respond(x *exchange) kmsg.Response {
	hints := leaderHints{s: p.c.s, image: x.image}
	for i, b := range p.batches {
		part := &p.message.Partitions[i]
		part.Err = understood(part.Err, p.request.Version, 0, produceAbortableSince)
		b.answer.ErrorCode, b.answer.LogStartOffset = codeFor(part.Partition, part.Err, p.request.Version >= produceTopicIDsSince), part.LogStart
		if part.Err == kafka.NoError {
			b.answer.BaseOffset = part.Offset
		}
		if part.Err == kafka.NoError && part.Stamped {
			b.answer.LogAppendTime = p.c.s.started.Add(part.Time).UnixMilli()
		}
		if b.internal {
			b.answer.ErrorCode, b.answer.ErrorMessage = int16(kafka.ErrInvalidTopic), new("only the brokers write to Kafka's internal topics")
		}
		if why, ok := recordErrors[part.Err]; ok {
			b.answer.ErrorMessage = new(why)
		}
		b.answer.CurrentLeader.LeaderID, b.answer.CurrentLeader.LeaderEpoch = hints.after(part.Partition, part.Err)
	}
	for _, b := range hints.brokers {
		p.response.Brokers = append(p.response.Brokers, kmsg.ProduceResponseBroker(b))
	}
	return p.response
}
