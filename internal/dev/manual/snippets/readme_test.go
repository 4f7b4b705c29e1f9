package snippets_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func TestAcksOneLosesAnOrder(t *testing.T) {
	ctx := t.Context()
	s := wire.ForTest(t, isrsim.Config{Brokers: 3}) // on free loopback ports, until the test ends
	_, err := s.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	require.NoError(t, err)
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Addrs()...), kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	require.NoError(t, err)
	defer client.Close()

	require.NoError(t, s.Cut(1, 2, 3)) // brokers 2 and 3 cannot reach the leader, broker 1
	require.NoError(t, client.ProduceSync(ctx, &kgo.Record{Topic: "orders", Value: []byte("paid")}).FirstErr())
	require.NoError(t, s.Crash(1))                  // it dies with the only copy
	require.NoError(t, s.Wait(ctx, 30*time.Second)) // broker 2 takes over, in milliseconds of real time
	require.EqualValues(t, 1, s.Report().Lost)      // the order was acknowledged, and it is gone
}
