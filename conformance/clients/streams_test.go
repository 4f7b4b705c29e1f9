package clients

import (
	"context"
	"encoding/binary"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

// slow begins a test that starts JVMs.
func slow(t *testing.T) context.Context {
	if testing.Short() {
		t.Skip("it starts JVMs")
	}
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func franzGo(t *testing.T, s *wire.Server, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.Addrs()...), kgo.MetadataMinAge(100*time.Millisecond))...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// Kafka's own WordCountDemo has no cache, so each word's committed counts must be 1, 2, 3 and so on.
func TestKafkaStreamsCountsExactlyOnce(t *testing.T) {
	ctx := slow(t)
	java := javaWith(ctx, t, "streams-examples", "4.3.1") // those of 4.4 are not published
	const input, output = "streams-plaintext-input", "streams-wordcount-output"
	s := wire.ForTest(t, isrsim.Config{Settings: kafka.Settings{
		"default.replication.factor": "3", "min.insync.replicas": "2", "transaction.state.log.num.partitions": "1",
	}})
	for _, name := range []string{input, output} {
		_, err := s.CreateTopic(ctx, name, isrsim.Topic{Partitions: 2})
		require.NoError(t, err)
	}
	written := make(chan struct{}, 1)
	s.Listen(func(e event.Event) {
		if e, ok := e.(*event.TxnAppended); ok && e.Partition.Topic == output && !e.Marker {
			select {
			case written <- struct{}{}:
			default:
			}
		}
	})

	// With its own timeout of 10 s, an outage can abort the transaction, and on 4.x the commit that follows kills the application (KAFKA-20785).
	settings := strings.Join([]string{
		"bootstrap.servers=" + strings.Join(s.Addrs(), ","), "state.dir=" + t.TempDir(),
		"processing.guarantee=exactly_once_v2", "commit.interval.ms=1000", "producer.transaction.timeout.ms=120000",
	}, "\n")
	app := exec.CommandContext(ctx, java[0], append(java[1:], "org.apache.kafka.streams.examples.wordcount.WordCountDemo", write(t, settings))...)
	app.Stderr = t.Output()
	require.NoError(t, app.Start())
	defer func() {
		assert.NoError(t, app.Process.Kill())
		assert.Error(t, app.Wait())
	}()

	client := franzGo(t, s, kgo.DefaultProduceTopic(input), kgo.ConsumeTopics(output), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	want, got, words := map[string]uint64{}, map[string]uint64{}, 0
	for _, victim := range []string{"", output, kafka.TransactionsTopic, ""} {
		select {
		case <-written:
		default:
		}
		for range 20 {
			const line = "all streams lead to kafka hello kafka streams"
			require.NoError(t, client.ProduceSync(ctx, kgo.StringRecord(line)).FirstErr())
			for word := range strings.FieldsSeq(line) {
				want[word]++
				words++
			}
		}
		if victim != "" {
			select { // so that the crash is in the middle of a transaction
			case <-written:
			case <-ctx.Done():
			}
			crashLeader(ctx, t, s, kafka.TopicPartition{Topic: victim})
		}
		for words > 0 {
			fetches := client.PollFetches(ctx)
			require.NoError(t, fetches.Err())
			for _, record := range fetches.Records() {
				got[string(record.Key)]++
				require.Equal(t, got[string(record.Key)], binary.BigEndian.Uint64(record.Value), "the count of %s", record.Key)
				words--
			}
		}
		require.Equal(t, want, got)
	}
	assert.Empty(t, s.Report().Violations)
}

func TestKafkaTransactionsFindsAndAbortsOneThatHangs(t *testing.T) {
	ctx := slow(t)
	s := wire.ForTest(t, isrsim.Config{Kafka: "3.5"})
	createTopic(t, s)
	java := tools(ctx, t, s.Addrs()[0])
	tool := func(args string) string { return run(ctx, t, "", java("TransactionsCommand", args)...) }
	// The second write comes after an abort that its producer has not heard of.
	producer := franzGo(t, s, kgo.TransactionalID(transactionalID), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, producer.BeginTransaction())
	require.NoError(t, producer.ProduceSync(ctx, kgo.StringRecord("a")).FirstErr())
	id, epoch, err := producer.ProducerID(ctx)
	require.NoError(t, err)
	_, err = producer.Request(ctx, &kmsg.EndTxnRequest{TransactionalID: transactionalID, ProducerID: id, ProducerEpoch: epoch})
	require.NoError(t, err)
	require.NoError(t, s.Wait(ctx, time.Second))
	require.NoError(t, producer.ProduceSync(ctx, kgo.StringRecord("late")).FirstErr())
	require.NoError(t, franzGo(t, s, kgo.RecordPartitioner(kgo.ManualPartitioner())).ProduceSync(ctx, &kgo.Record{Topic: topic, Value: []byte("b")}).FirstErr())
	require.NoError(t, s.Wait(ctx, 20*time.Minute))
	crashLeader(ctx, t, s, kafka.TopicPartition{Topic: topic})
	crashLeader(ctx, t, s, kafka.TransactionsPartition(transactionalID, 50))

	assert.Regexp(t, fmt.Sprintf(`pay\s+\d\s+%d\s+CompleteAbort`, id), tool("list"))
	assert.Regexp(t, fmt.Sprintf(`pay\s+%d\s+0\s+CompleteAbort\s+40000`, id), tool("describe --transactional-id pay"))
	assert.Regexp(t, fmt.Sprintf(`\n%d\s+0\s+0\s+1\s+\d+\s+2\s`, id), tool("describe-producers --topic orders --partition 0"))
	assert.Regexp(t, fmt.Sprintf(`orders\s+0\s+%d\s+0\s+0\s+2\s+\d+\s+2\d`, id), tool("find-hanging --topic orders"))
	tool("abort --topic orders --partition 0 --start-offset 2")
	fetches := franzGo(t, s, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted())).PollFetches(ctx)
	require.NoError(t, fetches.Err())
	assert.Equal(t, "b", string(fetches.Records()[0].Value))
}
