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
	"github.com/isrsim/isrsim/log"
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

// produce is one Produce request. What is no batch at all is refused here, and the rest goes to the broker.
type produce struct {
	c        *conn
	request  *kmsg.ProduceRequest
	response *kmsg.ProduceResponse
	batches  []producedBatch
	refused  []producedBatch  // here, without the broker
	message  protocol.Produce // has a partition for each of batches
}

type producedBatch struct {
	topic    *kmsg.ProduceRequestTopic
	header   batch.Header
	wire     []byte
	answer   *kmsg.ProduceResponseTopicPartition
	entry    *ledger.Batch // nil if the topic's id is unknown, the topic is internal or the batch is unsound
	internal bool
	unsound  error // what a leader will find wrong with it
}

// produce returns nil for a bad request that expects no answer.
func (c *conn) produce(r *kmsg.ProduceRequest) *exchange {
	p := &produce{c: c, request: r, response: &kmsg.ProduceResponse{Topics: make([]kmsg.ProduceResponseTopic, len(r.Topics))}}
	p.message.Timeout, p.message.TransactionalID, p.message.V2 = millis(r.TimeoutMillis), text(r.TransactionID), r.Version >= produceV2Since
	var badAcks error
	p.message.Acks, badAcks = ack.FromWire(r.Acks)
	refusal := p.check()
	for i := range r.Topics {
		topic := &r.Topics[i]
		answers := make([]kmsg.ProduceResponseTopicPartition, len(topic.Partitions))
		p.response.Topics[i] = kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: answers}
		for j, part := range topic.Partitions {
			answer := &answers[j]
			answer.Default()
			answer.Partition, answer.BaseOffset = part.Partition, -1
			if answer.ErrorCode, answer.ErrorMessage = explain(refusal); refusal == nil {
				p.add(producedBatch{topic: topic, answer: answer}, part.Records, badAcks)
			}
		}
	}
	// Clients list partitions in the order of a map, which must not decide the order of events.
	slices.SortStableFunc(p.batches, func(a, b producedBatch) int {
		return cmp.Or(cmp.Compare(a.topic.Topic, b.topic.Topic), bytes.Compare(a.topic.TopicID[:], b.topic.TopicID[:]), cmp.Compare(a.answer.Partition, b.answer.Partition))
	})
	x := &exchange{request: p.send, outcome: p.recordOutcome, respond: p.respond, oneWay: r.Acks == 0}
	if x.oneWay && (refusal != nil || p.refused != nil || slices.ContainsFunc(p.batches, func(b producedBatch) bool { return b.unsound != nil })) {
		return nil
	}
	return x
}

// check returns why nothing of the request may be written.
func (p *produce) check() error {
	switch r := p.request; {
	case r.Version < produceBatchesSince:
		return refuse(kafka.ErrUnsupportedVersion, "only message format v2 is accepted")
	case r.TransactionID != nil && !p.c.s.Profile().Has(rule.Transactions):
		return refuse(kafka.ErrUnsupportedVersion, noTransactions)
	case r.TransactionID == nil && hasTransactionalBatch(r):
		return refuse(kafka.ErrTransactionalIDAuthorizationFailed, "a transactional batch needs the request to have a transactional id")
	}
	for _, topic := range p.request.Topics {
		if slices.ContainsFunc(topic.Partitions, func(p kmsg.ProduceRequestTopicPartition) bool { return p.Records == nil }) {
			return refuse(kafka.ErrInvalidRecord, "the records of a partition are null")
		}
	}
	return nil
}

func hasTransactionalBatch(r *kmsg.ProduceRequest) bool {
	for _, topic := range r.Topics {
		for _, part := range topic.Partitions {
			if _, header, _ := batch.Find(part.Records); batch.IsTransactional(&header.RecordBatch) { // it has no header after most errors
				return true
			}
		}
	}
	return false
}

func (p *produce) add(b producedBatch, records []byte, badAcks error) {
	const requestOverhead = 1000 // so that tiny requests fill the socket's buffer too
	var err error
	if b.wire, b.header, err = batch.Find(records); err == nil && batch.IsZstd(&b.header.RecordBatch) && p.request.Version < produceZstdSince {
		err = refuse(errUnsupportedCodec, "zstd needs version %d of Produce", produceZstdSince)
	}
	if err = cmp.Or(err, badAcks); err != nil {
		b.answer.ErrorCode, b.answer.ErrorMessage = explain(err)
		p.refused = append(p.refused, b)
		return
	}
	if p.request.Acks == 0 {
		p.c.unanswered += len(b.wire) + requestOverhead
	}
	b.unsound = p.c.batches.Check(b.wire, &b.header)
	p.batches = append(p.batches, b)
}

// partition has no topic's name if the request's id for it is unknown.
func (p *produce) partition(b *producedBatch, believes *metadata.Image) kafka.TopicPartition {
	if p.request.Version >= produceTopicIDsSince {
		return kafka.TopicPartition{Topic: p.c.s.topicIDs.name(believes, b.topic.TopicID), Partition: b.answer.Partition}
	}
	return kafka.TopicPartition{Topic: b.topic.Topic, Partition: b.answer.Partition}
}

func (p *produce) send(believes *metadata.Image) node.Message {
	s := p.c.s
	for _, b := range p.refused { // a broker first looks whether there is such a partition
		if tp := p.partition(&b, believes); believes.Partition(tp) == nil {
			b.answer.ErrorCode, b.answer.ErrorMessage = codeFor(tp, kafka.ErrUnknownTopicOrPartition, p.request.Version >= produceTopicIDsSince), nil
		}
	}
	p.message.Partitions = make([]protocol.ProducePartition, len(p.batches))
	for i := range p.batches {
		b, part := &p.batches[i], &p.message.Partitions[i]
		part.Partition, part.Batch = p.partition(b, believes), batch.None
		switch b.internal = kafka.IsInternalTopic(part.Partition.Topic) && believes.Partition(part.Partition) != nil; {
		case b.internal || part.Partition.Topic == "":
			part.Partition.Topic = "" // which no broker has
		case b.unsound != nil:
			code, _ := explain(b.unsound)
			part.Unsound, part.Batch = kafka.Error(code), batch.StandIn(&b.header.RecordBatch)
		default:
			oldest, newest := s.skews(b.header.Oldest, b.header.Newest, s.engine.Clients().Env().Now())
			b.entry, part.Batch = s.ledger.Send(&p.c.sources, part.Partition, p.message.Acks, p.message.TransactionalID, &b.header.RecordBatch, b.wire, oldest, newest)
		}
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
			if _, ofRecords := recordErrors[part.Err]; ofRecords {
				b.answer.ErrorRecords = p.c.culprits(part)
			}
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

var producerErrors = map[kafka.Error]string{kafka.ErrInvalidTxnState: "the partition is not in an open transaction of this producer"}

// culprits asks the leader's log about each record of a batch that it has refused. A client fails the others with another error.
func (c *conn) culprits(part *protocol.ProducePartition) (all []kmsg.ProduceResponseTopicPartitionErrorRecord) {
	leader := c.s.engine.FindMachine(c.broker).Process
	if leader == nil || leader.Replica(part.Partition) == nil {
		return nil
	}
	for i, record := range part.Batch.Records() {
		alone := log.NewBatch(0, []log.Record{{Key: record.Key}})
		if t := record.Timestamp; !t.IsZero() {
			alone = alone.WithOwnTimestamps(c.s.skews(t.UnixMilli(), t.UnixMilli(), c.s.engine.Clients().Env().Now()))
		}
		if _, _, err := leader.Replica(part.Partition).Log().Check(alone); recordErrors[err] != "" {
			all = append(all, kmsg.ProduceResponseTopicPartitionErrorRecord{RelativeOffset: int32(i), ErrorMessage: new(recordErrors[err])})
		}
	}
	return all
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
		switch why := cmp.Or(recordErrors[part.Err], producerErrors[part.Err]); {
		case b.internal:
			b.answer.ErrorCode, b.answer.ErrorMessage = int16(kafka.ErrInvalidTopic), new("only the brokers write to Kafka's internal topics")
		case b.unsound != nil && part.Err == part.Unsound:
			_, b.answer.ErrorMessage = explain(b.unsound)
		case part.Err != kafka.NoError:
			b.answer.ErrorMessage = textOrNull(why)
		case part.Stamped:
			b.answer.LogAppendTime = p.c.s.started.Add(part.Time).UnixMilli()
		case part.Duplicate: // Kafka tells the time that it remembers of the batch, whoever gave it that
			b.answer.LogAppendTime = b.header.MaxTimestamp
		}
		b.answer.CurrentLeader.LeaderID, b.answer.CurrentLeader.LeaderEpoch = hints.after(part.Partition, part.Err)
	}
	for _, b := range hints.brokers {
		p.response.Brokers = append(p.response.Brokers, kmsg.ProduceResponseBroker(b))
	}
	return p.response
}
