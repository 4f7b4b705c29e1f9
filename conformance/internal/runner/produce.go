package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

const tooSmall = release.Skip("records this small cannot be told apart")

func (s *session) produce(ctx context.Context, p *script.Produce, step *recorded.Step) error {
	if p.Records() == nil && cmp.Or(p.Size, 100) < serialBytes {
		return tooSmall
	}
	if p.Txn != "" {
		return s.produceInTxn(ctx, p, step)
	}
	store, err := s.stored(ctx)
	if err != nil {
		return err
	}
	target, answer := kafka.NoBroker, new(kafka.NoError)
	s.answer = answer
	if state, known := store.Partitions[p.Partition]; !known {
		*answer = kafka.ErrUnknownTopicOrPartition
	} else if target = *cmp.Or(p.Via, &state.Leader); p.Async {
		s.producers.Go(func() { s.send(s.background, p, target, answer) })
		return nil
	} else {
		began := time.Now()
		s.send(ctx, p, target, answer)
		s.latency = time.Since(began)
	}
	step.Error = answer.Error()
	return ctx.Err()
}

// send sends one request at a time, until the first failure.
func (s *session) send(ctx context.Context, p *script.Produce, target kafka.BrokerID, answer *kafka.Error) {
	total, batch := cmp.Or(len(p.Records()), p.Count, 1), cmp.Or(p.Batch, 1)
	var source any // calls that follow one another are one producer, and one that overlaps them is another
	if p.Async {
		source = p
	}
	for sent, code := 0, kafka.NoError; sent < total && code == kafka.NoError; sent += batch {
		s.mu.Lock()
		values := s.ledger.issue(source, p, sent, min(batch, total-sent), s.compacts(p.Partition.Topic))
		s.mu.Unlock()
		offset := int64(-1)
		if code = kafka.ErrLeaderNotAvailable; target != kafka.NoBroker {
			offset, code = s.request(ctx, p, target, values)
		}
		s.mu.Lock()
		if *answer = code; p.Acks != ack.None {
			s.ledger.recordAnswer(p.Partition, values, offset, code)
		}
		s.mu.Unlock()
	}
}

func (s *session) request(ctx context.Context, p *script.Produce, target kafka.BrokerID, values []log.Record) (int64, kafka.Error) {
	timeout := cmp.Or(p.Timeout, 30*time.Second)
	ctx, cancel := context.WithTimeout(ctx, timeout+client.Grace)
	defer cancel()
	version, records := s.kafka.Encode(values)
	request := &kmsg.ProduceRequest{
		Version: version, Acks: p.Acks.Wire(), TimeoutMillis: int32(timeout.Milliseconds()),
		Topics: []kmsg.ProduceRequestTopic{{
			Topic: p.Partition.Topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: p.Partition.Partition, Records: records}},
		}},
	}
	conn, err := s.borrow(ctx, target)
	if err != nil {
		return -1, kafka.ErrNetworkException
	}
	var response kmsg.Response
	if p.Acks == ack.None {
		err = conn.Send(ctx, request)
	} else {
		response, err = conn.Call(ctx, request)
	}
	if err != nil {
		_ = conn.Close()
		return -1, unanswered(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle[target] = append(s.idle[target], conn)
	if produced, ok := response.(*kmsg.ProduceResponse); ok {
		answer := produced.Topics[0].Partitions[0]
		return answer.BaseOffset, kafka.Error(answer.ErrorCode)
	}
	return -1, kafka.NoError
}

// unanswered returns what a client makes of a request that got no answer.
func unanswered(err error) kafka.Error {
	if errors.Is(err, context.DeadlineExceeded) {
		return kafka.ErrRequestTimedOut
	}
	return kafka.ErrNetworkException
}

// borrow returns the connection used last, so that no request overtakes one sent with acks=0.
func (s *session) borrow(ctx context.Context, id kafka.BrokerID) (rpc.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for idle := s.idle[id]; len(idle) > 0; idle = s.idle[id] {
		conn := idle[len(idle)-1]
		if s.idle[id] = idle[:len(idle)-1]; conn.Open() {
			return conn, nil
		}
		_ = conn.Close()
	}
	return rpc.Dial(ctx, s.broker(id).Address())
}
