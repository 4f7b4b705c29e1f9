package wire_test

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

var fewPartitions = kafka.Settings{"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1", "min.insync.replicas": "2"}

var committedOnly = kgo.FetchIsolationLevel(kgo.ReadCommitted())

func (r *rig) transact(client *kgo.Client, end kgo.TransactionEndTry, values ...string) {
	r.t.Helper()
	r.must(client.BeginTransaction())
	r.produce(client, values...)
	r.must(client.EndTransaction(r.ctx, end))
}

func (r *rig) leaderOf(topic string) kafka.BrokerID {
	state, err := r.Topic(topic).Partition(0).State()
	r.must(err)
	return state.Leader
}

func TestAConsumerSeesOnlyWhatIsCommitted(t *testing.T) {
	for version, epoch := range map[string]int16{"0.11": 0, "2.8": 0, "3.9": 0, "4.4": 3} {
		inBubble(t, isrsim.Config{Kafka: version}, func(t *testing.T, r *rig) {
			producer := r.client(kgo.TransactionalID("pay"))
			r.transact(producer, kgo.TryCommit, "a")
			r.transact(producer, kgo.TryAbort, "b")
			r.transact(producer, kgo.TryCommit, "c")
			r.must(producer.BeginTransaction())
			r.produce(producer, "d")
			r.produce(r.client(), "e")

			assert.Equal(t, []string{"a", "c"}, values(r.poll(r.consumer(committedOnly), 2)))
			all := r.poll(r.consumer(), 5)
			assert.Equal(t, []string{"a", "b", "c", "d", "e"}, values(all))
			assert.Equal(t, epoch, all[3].ProducerEpoch, "only the second version takes an epoch for each transaction")
			stable, err := r.admin().ListCommittedOffsets(r.ctx, topic)
			r.must(err)
			assert.EqualValues(t, 6, stable[topic][0].Offset)
			assert.Empty(t, r.Report().Violations)
		})
	}
}

func TestAZombieIsFenced(t *testing.T) {
	for _, version := range []string{"2.4", "2.8", "4.4"} {
		inBubble(t, isrsim.Config{Kafka: version, Settings: fewPartitions}, func(t *testing.T, r *rig) {
			zombie := r.client(kgo.TransactionalID("pay"))
			r.must(zombie.BeginTransaction())
			r.produce(zombie, "a")
			r.transact(r.client(kgo.TransactionalID("pay")), kgo.TryCommit, "b")
			require.ErrorIs(t, zombie.EndTransaction(r.ctx, kgo.TryCommit), kerr.ProducerFenced)
			assert.Equal(t, []string{"b"}, values(r.poll(r.consumer(committedOnly), 1)))
		})
	}
}

// copyAll is an exactly-once job. It calls midway inside each transaction, after its first write.
func (r *rig) copyAll(ctx context.Context, to string, midway func()) {
	session, err := kgo.NewGroupTransactSession(
		kgo.SeedBrokers(r.Addrs()...), kgo.Dialer(r.Dial), kgo.FetchMaxWait(100*time.Millisecond), kgo.DefaultProduceTopic(to),
		kgo.TransactionalID("copier"), kgo.ConsumerGroup("copiers"), kgo.ConsumeTopics(topic), committedOnly,
	)
	r.must(err)
	defer session.Close()
	for ctx.Err() == nil {
		records := session.PollRecords(ctx, 5).Records()
		if len(records) == 0 {
			continue
		}
		r.must(session.Begin())
		end := kgo.TryCommit
		for i, record := range records {
			if session.ProduceSync(ctx, &kgo.Record{Value: record.Value}).FirstErr() != nil {
				end = kgo.TryAbort
			}
			if i == 0 {
				midway()
			}
		}
		if _, err := session.End(ctx, end); ctx.Err() == nil {
			r.must(err)
		}
	}
}

func TestAGroupTransactSessionIsExactThroughCrashes(t *testing.T) {
	for _, version := range []string{"2.8", "3.9", "4.4"} {
		inBubble(t, isrsim.Config{Kafka: version, Settings: fewPartitions}, func(t *testing.T, r *rig) {
			_, err := r.CreateTopic(r.ctx, "copies", isrsim.Topic{ReplicationFactor: 3})
			r.must(err)
			var want []string
			for i := range 25 {
				want = append(want, strconv.Itoa(i))
			}
			r.produce(r.client(), want...)

			victims := []string{"copies", kafka.TransactionsTopic, kafka.OffsetsTopic}
			var job sync.WaitGroup
			ctx, stop := context.WithCancel(r.ctx)
			job.Go(func() {
				r.copyAll(ctx, "copies", func() {
					if len(victims) == 0 {
						return
					}
					r.must(r.AwaitRecovery(r.ctx, 0))
					id := r.leaderOf(victims[0])
					r.must(r.Crash(id))
					time.AfterFunc(25*time.Second, func() { assert.NoError(t, r.Start(id)) })
					victims = victims[1:]
				})
			})
			reader := r.client(kgo.ConsumeTopics("copies"), committedOnly)
			got := r.poll(reader, len(want))
			time.Sleep(30 * time.Second)
			stop()
			job.Wait()
			assert.Empty(t, victims)
			assert.Equal(t, want, values(append(got, reader.PollFetches(nil).Records()...))) //nolint:staticcheck // nil takes only what is buffered
			assert.Equal(t, map[kafka.TopicPartition]int64{r.orders.ID(): 25}, r.Group("copiers").State().Committed)
			assert.Empty(t, r.Report().Violations)
		})
	}
}

func TestAnOperatorFindsAndAbortsATransaction(t *testing.T) {
	inBubble(t, isrsim.Config{Settings: fewPartitions}, func(t *testing.T, r *rig) {
		r.transact(r.client(kgo.TransactionalID("done")), kgo.TryCommit, "a")
		producer, admin := r.client(kgo.TransactionalID("pay")), r.admin()
		r.must(producer.BeginTransaction())
		began := time.Now()
		r.produce(producer, "b")
		r.produce(r.client(), "c")
		time.Sleep(5 * time.Second)

		list := func(edit func(*kmsg.ListTransactionsRequest)) (ids []string) {
			request := kmsg.NewPtrListTransactionsRequest()
			edit(request)
			response, err := request.RequestWith(r.ctx, producer)
			r.must(err)
			for _, state := range response.TransactionStates {
				ids = append(ids, state.TransactionalID)
			}
			return append(ids, response.UnknownStateFilters...)
		}
		assert.Equal(t, []string{"done", "pay"}, list(func(*kmsg.ListTransactionsRequest) {}))
		assert.Equal(t, []string{"pay", "Hung"}, list(func(l *kmsg.ListTransactionsRequest) { l.StateFilters = []string{"Ongoing", "Hung"} }))
		assert.Equal(t, []string{"done"}, list(func(l *kmsg.ListTransactionsRequest) { l.TransactionalIDPattern = new("pa|d|d.*") }))
		assert.Empty(t, list(func(l *kmsg.ListTransactionsRequest) { l.DurationFilterMillis = 10_000 }))

		described, err := admin.DescribeTransactions(r.ctx, "pay", "none")
		r.must(err)
		require.ErrorIs(t, described["none"].Err, kerr.TransactionalIDNotFound)
		open := described["pay"]
		assert.True(t, open.Topics.Lookup(topic, 0))
		assert.WithinDuration(t, began, time.UnixMilli(open.StartTimestamp), time.Second)

		producers, err := admin.DescribeProducers(r.ctx, open.Topics)
		r.must(err)
		found := producers[topic].Partitions[0].ActiveProducers[open.ProducerID]
		assert.EqualValues(t, 2, found.CurrentTxnStartOffset)
		_, err = admin.WriteTxnMarkers(r.ctx, kadm.TxnMarkers{ProducerID: found.ProducerID, ProducerEpoch: found.ProducerEpoch, Topics: open.Topics})
		r.must(err)
		assert.Equal(t, []string{"a", "c"}, values(r.poll(r.consumer(committedOnly), 2)))
	})
}

func TestTheVersionsFitTheReleasesTransactions(t *testing.T) {
	// The last versions of InitProducerId, TxnOffsetCommit and EndTxn, and then the transaction version.
	for version, want := range map[string][]int16{"0.10.2": {2}, "2.4": {2, 2, 4}, "3.9": {5, 4, 4}, "4.0": {5, 6, 5, 2}} {
		inBubble(t, isrsim.Config{Kafka: version}, func(t *testing.T, r *rig) {
			response, err := kmsg.NewPtrApiVersionsRequest().RequestWith(r.ctx, r.client())
			r.must(err)
			var got []int16
			for _, key := range []kmsg.Key{kmsg.InitProducerID, kmsg.TxnOffsetCommit, kmsg.EndTxn} {
				for _, offered := range response.ApiKeys {
					if offered.ApiKey == key.Int16() {
						got = append(got, offered.MaxVersion)
					}
				}
			}
			for _, feature := range response.FinalizedFeatures {
				if feature.Name == "transaction.version" {
					got = append(got, feature.MaxVersionLevel)
				}
			}
			assert.Equal(t, want, got, version)
		})
	}
}
