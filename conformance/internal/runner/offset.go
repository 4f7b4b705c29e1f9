package runner

import (
	"cmp"
	"context"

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
	store, err := s.kafka.Store(ctx)
	if err != nil {
		return err
	}
	code := kafka.ErrLeaderNotAvailable
	s.latest = -1
	if state, known := store.Partitions[o.Partition]; !known {
		code = kafka.ErrUnknownTopicOrPartition
	} else if target := *cmp.Or(o.Via, &state.Leader); target != kafka.NoBroker {
		s.latest, code = latestOffset(ctx, s.broker(target).Address(), o.Partition)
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
