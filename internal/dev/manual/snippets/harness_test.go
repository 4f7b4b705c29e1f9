package snippets_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/isrtest"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func init() { seeded.Rapid() }

func TestOurTopicIsNotSafeOnKafka39(t *testing.T) {
	output := seeded.Failure(t, false, func(t testing.TB) {
		rapid.Check(t, func(t *rapid.T) {
			isrtest.Explore(t, isrtest.Config{
				Kafka:    "3.9",
				Settings: kafka.Settings{"min.insync.replicas": "2"},
				Faults:   []string{"default", "poweroff"},
			})
		})
	})
	assert.Contains(t, output, "record-lost")
	assert.Contains(t, output, "poweroff")
}

func TestARealClientLosesARecord(t *testing.T) {
	ctx := t.Context()

	s := wire.ForTest(t, isrsim.Config{Brokers: 3}) // free loopback ports, closed when the test ends
	_, err := s.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	require.NoError(t, err)
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Addrs()...), kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	require.NoError(t, err)
	defer client.Close()

	require.NoError(t, s.Cut(1, 2, 3))
	require.NoError(t, client.ProduceSync(ctx, &kgo.Record{Topic: "orders", Value: []byte("paid")}).FirstErr())
	require.NoError(t, s.Crash(1))
	require.NoError(t, s.Wait(ctx, 30*time.Second)) // takes milliseconds
	assert.EqualValues(t, 1, s.Report().Lost)
}
