package clients

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/wire"
)

func TestSarama(t *testing.T) {
	for name, configure := range map[string]func(*sarama.Config){
		"default": func(*sarama.Config) {},
		"newest, idempotent, zstd": func(c *sarama.Config) {
			c.Version, c.Producer.Compression = sarama.MaxVersion, sarama.CompressionZSTD
			c.Producer.Idempotent, c.Net.MaxOpenRequests = true, 1
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := wire.ForTest(t, isrsim.Config{})
			ctx := createTopic(t, s)
			config := sarama.NewConfig()
			config.Producer.RequiredAcks, config.Producer.Return.Successes, config.Producer.Retry.Max = sarama.WaitForAll, true, 20
			config.Consumer.Offsets.Initial, config.Consumer.MaxWaitTime = sarama.OffsetOldest, 100*time.Millisecond
			configure(config)
			producer, err := sarama.NewSyncProducer(s.Addrs(), config)
			require.NoError(t, err)
			defer func() { assert.NoError(t, producer.Close()) }()

			throughFailovers(ctx, t, s, client{
				produce: func(all []message) {
					for _, m := range all {
						_, _, err := producer.SendMessage(&sarama.ProducerMessage{
							Topic: topic, Key: sarama.StringEncoder(m.key), Value: sarama.StringEncoder(m.value),
							Headers: []sarama.RecordHeader{{Key: []byte("trace"), Value: []byte(m.header)}},
						})
						require.NoError(t, err)
					}
				},
				consume: func(n int) []message {
					member, err := sarama.NewConsumerGroup(s.Addrs(), group, config)
					require.NoError(t, err)
					ctx, enough := context.WithCancel(ctx)
					h := &saramaHandler{want: n, enough: enough}
					for ctx.Err() == nil {
						require.NoError(t, member.Consume(ctx, []string{topic}, h))
					}
					require.NoError(t, member.Close())
					return h.got
				},
			})
		})
	}
}

type saramaHandler struct {
	want   int
	enough func()
	mu     sync.Mutex
	got    []message
}

func (*saramaHandler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*saramaHandler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h *saramaHandler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for m := range claim.Messages() {
		session.MarkMessage(m, "")
		h.mu.Lock()
		if h.got = append(h.got, message{string(m.Key), string(m.Value), string(m.Headers[0].Value)}); len(h.got) == h.want {
			h.enough()
		}
		h.mu.Unlock()
	}
	return nil
}
