package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func (s *session) offset(ctx context.Context, o *script.Offset, step *recorded.Step) error {
	if !s.site.Profile.Has(rule.OffsetNotAvailable) {
		return release.Skip("the runner asks for offsets only as Kafka 2.2 and later are asked")
	}
	s.latest = -1
	return s.askLeader(ctx, o.Partition, o.Via, step, func(address string) (code kafka.Error) {
		s.latest, code = latestOffset(ctx, address, o.Partition)
		return code
	})
}

func (s *session) deleteRecords(ctx context.Context, d *script.DeleteRecords, step *recorded.Step) error {
	if !s.site.Profile.Has(rule.RecordBatches) {
		return release.Skip("only Kafka 0.11 and later delete records on request")
	}
	return s.askLeader(ctx, d.Partition, d.Via, step, func(address string) kafka.Error {
		code, err := rpc.DeleteRecords(ctx, address, d.Partition, d.Before, 30*time.Second)
		if err != nil {
			return unanswered(err)
		}
		return code
	})
}

// askLeader sends a request to via, or else to the leader that the store names, and notes the answer.
func (s *session) askLeader(ctx context.Context, tp kafka.TopicPartition, via *kafka.BrokerID, step *recorded.Step, ask func(address string) kafka.Error) error {
	store, err := s.stored(ctx)
	if err != nil {
		return err
	}
	code := kafka.ErrLeaderNotAvailable
	if state, known := store.Partitions[tp]; !known {
		code = kafka.ErrUnknownTopicOrPartition
	} else if target := *cmp.Or(via, &state.Leader); target != kafka.NoBroker {
		code = ask(s.broker(target).Address())
	}
	step.Error, s.answer = code.Error(), &code
	return ctx.Err()
}

func latestOffset(ctx context.Context, address string, tp kafka.TopicPartition) (int64, kafka.Error) {
	const latest = -1
	response, err := rpc.Ask[*kmsg.ListOffsetsResponse](ctx, address, &kmsg.ListOffsetsRequest{
		Version: 5, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{{Topic: tp.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{
			{Partition: tp.Partition, CurrentLeaderEpoch: kafka.NoEpoch, Timestamp: latest},
		}}},
	})
	if err != nil {
		return -1, unanswered(err)
	}
	answer := response.Topics[0].Partitions[0]
	return answer.Offset, kafka.Error(answer.ErrorCode)
}
