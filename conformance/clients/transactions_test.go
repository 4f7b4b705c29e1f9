package clients

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

const transactionalID = "pay"

// transactor is one client library. transact writes two values to partition 0 in one
// transaction, and calls between when the first is in the log. read returns that partition's committed values.
type transactor struct {
	transact func(first, second string, between func(), commit bool)
	read     func(n int) []string
}

func partitionState(t *testing.T, s *wire.Server, tp kafka.TopicPartition) isrsim.PartitionState {
	t.Helper()
	state, err := s.Partition(tp).State()
	require.NoError(t, err)
	return state
}

// crashLeader crashes a partition's leader, and returns when another has taken over and the first is back.
func crashLeader(ctx context.Context, t *testing.T, s *wire.Server, tp kafka.TopicPartition) {
	t.Helper()
	id := partitionState(t, s, tp).Leader
	require.NoError(t, s.Crash(id))
	require.NoError(t, s.WaitUntil(ctx, 0, func() bool { return partitionState(t, s, tp).Leader != id }))
	require.NoError(t, s.Start(id))
	require.NoError(t, s.AwaitRecovery(ctx, 0))
}

// throughCrashes crashes the leader in the middle of one transaction, and the coordinator in the middle of another.
func throughCrashes(ctx context.Context, t *testing.T, s *wire.Server, c transactor) {
	c.transact("a", "b", func() {}, true)
	c.transact("c", "d", func() { crashLeader(ctx, t, s, kafka.TopicPartition{Topic: topic}) }, true)
	c.transact("aborted", "too", func() {}, false)
	c.transact("e", "f", func() { crashLeader(ctx, t, s, kafka.TransactionsPartition(transactionalID, 50)) }, true)
	assert.Equal(t, []string{"a", "b", "c", "d", "e", "f"}, c.read(6))
	assert.Empty(t, s.Report().Violations)
}

func onOldAndNew(t *testing.T, test func(context.Context, *testing.T, *wire.Server)) {
	for _, version := range []string{"2.8", "4.4"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s := wire.ForTest(t, isrsim.Config{Kafka: version})
			test(createTopic(t, s), t, s)
		})
	}
}

func TestSaramasTransactions(t *testing.T) {
	onOldAndNew(t, func(ctx context.Context, t *testing.T, s *wire.Server) {
		config := sarama.NewConfig()
		config.Version, config.Net.MaxOpenRequests = sarama.V2_8_0_0, 1
		config.Producer.Idempotent, config.Producer.Transaction.ID, config.Producer.Partitioner = true, transactionalID, sarama.NewManualPartitioner
		config.Producer.RequiredAcks, config.Producer.Return.Successes, config.Producer.Retry.Max = sarama.WaitForAll, true, 20
		config.Consumer.IsolationLevel, config.Consumer.MaxWaitTime = sarama.ReadCommitted, 100*time.Millisecond
		producer, err := sarama.NewSyncProducer(s.Addrs(), config)
		require.NoError(t, err)
		defer func() { assert.NoError(t, producer.Close()) }()
		send := func(value string) {
			_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value)})
			require.NoError(t, err)
		}

		throughCrashes(ctx, t, s, transactor{
			transact: func(first, second string, between func(), commit bool) {
				require.NoError(t, producer.BeginTxn())
				send(first)
				between()
				if send(second); commit {
					require.NoError(t, producer.CommitTxn())
				} else {
					require.NoError(t, producer.AbortTxn())
				}
			},
			read: func(n int) (values []string) {
				consumer, err := sarama.NewConsumer(s.Addrs(), config)
				require.NoError(t, err)
				defer func() { assert.NoError(t, consumer.Close()) }()
				partition, err := consumer.ConsumePartition(topic, 0, sarama.OffsetOldest)
				require.NoError(t, err)
				defer func() { assert.NoError(t, partition.Close()) }()
				for len(values) < n && ctx.Err() == nil {
					select {
					case m := <-partition.Messages():
						values = append(values, string(m.Value))
					case <-ctx.Done():
					}
				}
				return values
			},
		})
	})
}

// kcat makes one transaction of its whole input, and aborts it if it is interrupted.
func TestLibrdkafkasTransactions(t *testing.T) {
	need(t, "kcat")
	onOldAndNew(t, func(ctx context.Context, t *testing.T, s *wire.Server) {
		orders := kafka.TopicPartition{Topic: topic}
		throughCrashes(ctx, t, s, transactor{
			transact: func(first, second string, between func(), commit bool) {
				args := kcat(s, "-P", "-t", topic, "-p0", "-m30", "-X", "transactional.id="+transactionalID)
				cmd := exec.CommandContext(ctx, args[0], args[1:]...)
				cmd.Stderr = t.Output()
				stdin, err := cmd.StdinPipe()
				require.NoError(t, err)
				require.NoError(t, cmd.Start())
				send := func(value string) {
					acked := s.Report().Acked
					_, err := io.WriteString(stdin, value+strings.Repeat("\n", 4096)) // it reads whole blocks, and skips empty lines
					require.NoError(t, err)
					require.Eventually(t, func() bool { return s.Report().Acked > acked }, time.Minute, 10*time.Millisecond)
				}
				send(first)
				between()
				if send(second); !commit {
					require.NoError(t, cmd.Process.Signal(os.Interrupt))
					time.Sleep(200 * time.Millisecond) // for it to hear that before the end of its input
				}
				require.NoError(t, stdin.Close())
				require.NoError(t, cmd.Wait())
			},
			read: func(int) []string {
				require.NoError(t, s.Wait(ctx, time.Second)) // for the last marker
				return strings.Fields(run(ctx, t, "", kcat(s, "-C", "-t", orders.Topic, "-p0", "-e", "-q", "-X", "isolation.level=read_committed")...))
			},
		})
	})
}

// franz-go's own test chains groups of transactional jobs, which keep joining and leaving, and requires every record exactly once.
func TestFranzGosTxnEtl(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds franz-go's tests")
	}
	t.Parallel()
	s := wire.ForTest(t, isrsim.Config{})
	records := cmp.Or(os.Getenv("KGO_TEST_RECORDS"), "20000") // its own default is 500000
	cmd := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-v", "-run", "^TestTxnEtl$", "github.com/twmb/franz-go/pkg/kgo")
	cmd.Env = append(os.Environ(), "KGO_SEEDS="+strings.Join(s.Addrs(), ","), "KGO_LOG_LEVEL=none", "KGO_TEST_RECORDS="+records)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "--- PASS: TestTxnEtl/sticky/848/static")
	assert.Empty(t, s.Report().Violations)
}
