package rpc

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/kafka"
)

// DescribeTransaction asks a coordinator, of Kafka 3.0 or later, about a transactional id. One that it does not know is Dead.
func DescribeTransaction(ctx context.Context, address, id string) (t recorded.TxnState, _ kafka.Error, err error) {
	response, err := Ask[*kmsg.DescribeTransactionsResponse](ctx, address, &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{id}})
	if err != nil {
		return t, 0, err
	}
	state := response.TransactionStates[0]
	if kafka.Error(state.ErrorCode) == kafka.ErrTransactionalIDNotFound {
		return recorded.TxnState{State: kafka.TxnDead}, kafka.NoError, nil
	}
	t.State, t.Epoch = kafka.TxnState(state.State), state.ProducerEpoch
	for _, topic := range state.Topics {
		t.Partitions += len(topic.Partitions)
	}
	return t, kafka.Error(state.ErrorCode), nil
}

// FetchCommitted fetches all that a broker gives a read_committed consumer at once, from an offset on.
func FetchCommitted(ctx context.Context, address string, tp kafka.TopicPartition, offset int64) (kmsg.FetchResponseTopicPartition, error) {
	const readCommitted = 1
	return fetch(ctx, address, tp, offset, maxResponse/2, readCommitted)
}
