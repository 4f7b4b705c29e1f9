package clients

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/IBM/sarama"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/isrtest/apptest"
	"github.com/isrsim/isrsim/outcome"
)

// kafkaGoService has a writer and a group of two, with kafka-go's default timeouts.
func kafkaGoService(acks kafkago.RequiredAcks) func(*apptest.Case) {
	return func(c *apptest.Case) {
		var written, read sync.Map
		transport := &kafkago.Transport{Dial: c.Dial}
		c.Cleanup(transport.CloseIdleConnections)
		writer := &kafkago.Writer{Addr: kafkago.TCP(c.Addrs()...), Transport: transport, Topic: topic, RequiredAcks: acks}
		c.Cleanup(func() { assert.NoError(c, writer.Close()) })
		c.Action("write", func(s *apptest.Step) {
			if value := strconv.Itoa(s.ID()); writer.WriteMessages(s.Context(), kafkago.Message{Value: []byte(value)}) == nil {
				written.Store(value, true)
			}
		})
		for _, name := range []string{"a", "b"} {
			c.Process(name, func(ctx context.Context, dial apptest.Dialer) error {
				reader := kafkago.NewReader(kafkago.ReaderConfig{Brokers: c.Addrs(), Dialer: &kafkago.Dialer{DialFunc: dial}, GroupID: group, Topic: topic})
				defer func() { assert.NoError(c, reader.Close()) }()
				for {
					m, err := reader.FetchMessage(ctx)
					if err != nil {
						return err
					}
					read.Store(string(m.Value), true)
					_ = reader.CommitMessages(ctx, m) // if it fails, the message may come again
				}
			})
		}
		c.Eventually("all-are-read", func() error {
			for value := range written.Range {
				if _, ok := read.Load(value); !ok {
					return fmt.Errorf("%v has not been read", value)
				}
			}
			return nil
		})
	}
}

// atLeastOnce is all that a client without idempotence can promise.
var atLeastOnce = []outcome.Invariant{outcome.RecordDuplicated, outcome.RecordReordered}

func TestKafkaGoUnderGeneratedFaults(t *testing.T) {
	apptest.Check(t, apptest.Config{Topics: []string{topic}, Tolerate: atLeastOnce}, kafkaGoService(kafkago.RequireAll))
}

func TestKafkaGoIsCaught(t *testing.T) {
	failure := apptest.Find(t, apptest.Config{Topics: []string{topic}, Tolerate: atLeastOnce}, kafkaGoService(kafkago.RequireOne))
	require.NotNil(t, failure)
	assert.Equal(t, outcome.AckedRecordLost, failure.Invariant, failure)

	failure = apptest.Find(t, apptest.Config{Topics: []string{topic}}, kafkaGoService(kafkago.RequireAll))
	require.NotNil(t, failure)
	assert.Equal(t, outcome.RecordDuplicated, failure.Invariant, failure)
}

// sarama cannot live in a bubble.
func TestSaramaUnderGeneratedFaultsOverTCP(t *testing.T) {
	t.Parallel()
	apptest.Check(t, apptest.Config{Topics: []string{topic}, Tolerate: atLeastOnce, TCP: true, Cases: 3}, func(c *apptest.Case) {
		config := sarama.NewConfig()
		config.Producer.RequiredAcks, config.Producer.Return.Successes = sarama.WaitForAll, true
		producer, err := sarama.NewSyncProducer(c.Addrs(), config)
		require.NoError(c, err)
		c.Cleanup(func() { assert.NoError(c, producer.Close()) })
		var written sync.Map
		c.Action("write", func(s *apptest.Step) {
			value := strconv.Itoa(s.ID())
			if _, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value)}); err == nil {
				written.Store(value, true)
			}
		})
		c.Eventually("all-are-stored", func() error {
			values, err := c.Values(topic)
			for value := range written.Range {
				if err == nil && !slices.Contains(values, value.(string)) {
					err = fmt.Errorf("%v is not in the topic", value)
				}
			}
			return err
		})
	})
}
