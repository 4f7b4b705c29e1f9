package clients

import (
	"testing"
	"testing/synctest"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/wire"
)

func TestKafkaGo(t *testing.T) {
	t.Parallel()
	testKafkaGo(t, wire.ForTest(t, isrsim.Config{}), &kafkago.Transport{}, &kafkago.Dialer{})
}

func TestKafkaGoInSynctest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := wire.ForSynctest(t, isrsim.Config{})
		testKafkaGo(t, s, &kafkago.Transport{Dial: s.Dial}, &kafkago.Dialer{DialFunc: s.Dial})
	})
}

func testKafkaGo(t *testing.T, s *wire.Server, transport *kafkago.Transport, dialer *kafkago.Dialer) {
	ctx := createTopic(t, s)
	transport.MetadataTTL = 200 * time.Millisecond
	defer transport.CloseIdleConnections()
	writer := &kafkago.Writer{
		Addr: kafkago.TCP(s.Addrs()...), Transport: transport, Topic: topic, RequiredAcks: kafkago.RequireAll,
		Compression: kafkago.Snappy, BatchTimeout: time.Millisecond, MaxAttempts: 30,
	}
	defer func() { assert.NoError(t, writer.Close()) }()

	throughFailovers(ctx, t, s, client{
		produce: func(all []message) {
			var batch []kafkago.Message
			for _, m := range all {
				batch = append(batch, kafkago.Message{Key: []byte(m.key), Value: []byte(m.value), Headers: []kafkago.Header{{Key: "trace", Value: []byte(m.header)}}})
			}
			require.NoError(t, writer.WriteMessages(ctx, batch...))
		},
		consume: func(n int) (got []message) {
			reader := kafkago.NewReader(kafkago.ReaderConfig{Brokers: s.Addrs(), Dialer: dialer, GroupID: group, Topic: topic, MaxWait: 200 * time.Millisecond})
			defer func() { assert.NoError(t, reader.Close()) }()
			for range n {
				m, err := reader.ReadMessage(ctx)
				require.NoError(t, err)
				got = append(got, message{string(m.Key), string(m.Value), string(m.Headers[0].Value)})
			}
			return got
		},
	})
}
