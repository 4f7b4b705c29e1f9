package wire_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/wire"
)

func producing(b *testing.B, options ...kgo.Opt) (*wire.Server, *kgo.Client) {
	s, err := wire.New(isrsim.Config{Latency: isrsim.NoLatency}, wire.Options{})
	require.NoError(b, err)
	_, err = s.CreateTopic(b.Context(), topic, isrsim.Topic{ReplicationFactor: 3})
	require.NoError(b, err)
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.Addrs()...), kgo.DefaultProduceTopic(topic))...)
	require.NoError(b, err)
	return s, client
}

// BenchmarkProduce is one record of 100 bytes among many, with acks=all on three replicas. It includes the client's work.
func BenchmarkProduce(b *testing.B) {
	s, client := producing(b)
	defer s.Close()
	defer client.Close()
	value := make([]byte, 100)
	for range b.N {
		client.Produce(b.Context(), kgo.SliceRecord(value), nil)
	}
	require.NoError(b, client.Flush(b.Context()))
	require.Equal(b, int64(b.N), s.Totals().Acked)
}

func BenchmarkStartCreateProduceClose(b *testing.B) {
	for b.Loop() {
		s, client := producing(b, kgo.ProducerLinger(0))
		require.NoError(b, client.ProduceSync(b.Context(), kgo.StringRecord("a")).FirstErr())
		client.Close()
		require.NoError(b, s.Close())
	}
}
