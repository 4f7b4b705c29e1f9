package wire_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/wire"
)

func (r *rig) configure(settings kafka.Settings) { r.must(r.Topic(topic).Configure(r.ctx, settings)) }

func (r *rig) produceAt(client *kgo.Client, timestamp time.Time) error {
	return client.ProduceSync(r.ctx, &kgo.Record{Value: []byte("v"), Timestamp: timestamp}).FirstErr()
}

func TestAClientReadsBatchesWithHoles(t *testing.T) {
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		serve := inBubble
		if codec == kgo.ZstdCompression() { // a finalizer closes the client's decoder, which is fatal if that was made in a bubble
			serve = func(t *testing.T, config isrsim.Config, test func(*testing.T, *rig)) { test(t, overTCP(t, config)) }
		}
		serve(t, isrsim.Config{}, func(t *testing.T, r *rig) {
			r.configure(kafka.Settings{"cleanup.policy": "compact", "segment.ms": "1000"})
			long := strings.Repeat("v", 200)
			send := func(keys ...string) (sent []*kgo.Record) {
				client := r.client(kgo.ProducerBatchCompression(codec), kgo.ManualFlushing())
				for i, key := range keys {
					record := &kgo.Record{
						Key: []byte(key), Value: []byte(long), Timestamp: time.Now().Add(time.Duration(-i) * time.Millisecond),
						Headers: []kgo.RecordHeader{{Key: "h", Value: []byte(key)}},
					}
					client.Produce(r.ctx, record, func(_ *kgo.Record, err error) { assert.NoError(t, err) })
					sent = append(sent, record)
				}
				r.must(client.Flush(r.ctx))
				return sent
			}
			first := send("a", "b", "a", "c", "d", "c")
			send("d") // all of it goes, and it stays as its producer's last batch
			last := send("c", "d")
			r.must(r.Wait(r.ctx, 2*time.Second))
			last = append(last, send("a")...)
			r.must(r.Wait(r.ctx, time.Minute))

			want := append(first[1:3], last...)
			for i, got := range r.poll(r.consumer(), len(want)) {
				assert.Equal(t, []any{want[i].Offset, want[i].Key, want[i].Headers, want[i].Timestamp.UnixMilli(), long, want[i].Attrs.CompressionType()},
					[]any{got.Offset, got.Key, got.Headers, got.Timestamp.UnixMilli(), string(got.Value), got.Attrs.CompressionType()})
			}
			require.ErrorIs(t, r.client().ProduceSync(r.ctx, kgo.StringRecord("keyless")).FirstErr(), kerr.InvalidRecord)
			assert.Empty(t, r.Report().Violations)

			replay, err := r.Scenario(r.ctx)
			require.NoError(t, err)
			assert.Contains(t, replay.String(), "keys=a,b,a,c,d,c")
		})
	}
}

func TestHeadersAndTimestampsPassBetweenGoAndClients(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		then := time.UnixMilli(time.Now().Add(-time.Hour).UnixMilli())
		headers := []log.Header{{Key: "trace", Value: []byte("1")}, {Key: "trace"}}
		_, err := r.orders.Produce(r.ctx, isrsim.Produce{Records: []log.Record{{Key: []byte("k"), Headers: headers, Timestamp: then}}})
		r.must(err)
		read := r.poll(r.consumer(), 1)[0]
		assert.Equal(t, []kgo.RecordHeader{{Key: "trace", Value: []byte("1")}, {Key: "trace"}}, read.Headers)
		r.must(r.client().ProduceSync(r.ctx, &kgo.Record{Key: read.Key, Headers: read.Headers, Timestamp: read.Timestamp}).FirstErr())

		records, err := r.orders.Records(2)
		r.must(err)
		require.Len(t, records, 2)
		for _, record := range records {
			assert.Equal(t, []any{headers, then, true}, []any{record.Headers, record.Timestamp, record.Tombstone})
		}
	})
}

func TestTheLeaderStampsRecordsWithLogAppendTime(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.configure(kafka.Settings{"message.timestamp.type": "LogAppendTime"})
		sent := &kgo.Record{Value: []byte("v"), Timestamp: time.Now().Add(48 * time.Hour)}
		r.must(r.client().ProduceSync(r.ctx, sent).FirstErr())
		read := r.poll(r.consumer(), 1)[0]
		assert.WithinDuration(t, time.Now(), read.Timestamp, time.Second)
		assert.EqualValues(t, 1, read.Attrs.TimestampType())
		listed, err := r.admin().ListMaxTimestampOffsets(r.ctx, topic)
		r.must(err)
		assert.Equal(t, read.Timestamp.UnixMilli(), listed[topic][0].Timestamp)
	})
}

func TestTimestampsAreJudgedByTheWallClockAfterAJump(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		client := r.acksOne()
		require.ErrorIs(t, r.produceAt(client, time.Now().Add(2*time.Hour)), kerr.InvalidTimestamp)
		r.configure(kafka.Settings{"message.timestamp.before.max.ms": "600000", "retention.ms": "1800000"})
		require.ErrorIs(t, r.produceAt(client, time.Now().Add(-time.Hour)), kerr.InvalidTimestamp)

		r.must(r.Wait(r.ctx, 2*time.Hour), r.produceAt(client, time.Now()), r.Wait(r.ctx, 10*time.Minute))
		assert.Zero(t, r.state().LogStart, "the record is ten minutes old")

		_, err := r.orders.Produce(r.ctx, isrsim.Produce{})
		r.must(err, r.produceAt(client, r.poll(r.consumer(), 2)[1].Timestamp)) // a pipeline copies the brokers' time
	})
}

func TestAClientDeletesRecords(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.produce(r.client(), "a", "b", "c")
		before := func(offset int64) kadm.DeleteRecordsResponse {
			answers, err := r.admin().DeleteRecords(r.ctx, kadm.Offsets{topic: {0: {Topic: topic, At: offset}}})
			r.must(err)
			return answers[topic][0]
		}
		require.ErrorIs(t, before(4).Err, kerr.OffsetOutOfRange)
		assert.Equal(t, kadm.DeleteRecordsResponse{Topic: topic, LowWatermark: 2}, before(2))
		assert.Equal(t, []string{"c"}, values(r.poll(r.consumer(), 1)))
		replay, err := r.Scenario(r.ctx)
		require.NoError(t, err)
		assert.Contains(t, replay.String(), "delete-records orders-0 before=2")
	})
}

func TestSettingsAreValidatedAsKafkaDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var logged []string
		s, err := wire.New(isrsim.Config{}, wire.Options{InMemory: true, Logf: func(format string, args ...any) {
			mu.Lock()
			defer mu.Unlock()
			logged = append(logged, fmt.Sprintf(format, args...))
		}})
		require.NoError(t, err)
		t.Cleanup(func() { s.Close() })
		r := newRig(t, s)
		admin := r.admin()
		create := func(settings ...string) error {
			configs := map[string]*string{}
			for _, setting := range settings {
				name, value, _ := strings.Cut(setting, "=")
				configs[name] = &value
			}
			answers, err := admin.ValidateCreateTopics(r.ctx, 1, 1, configs, "new")
			r.must(err)
			return answers["new"].Err
		}
		for _, bad := range []string{
			"cleanup.policy=banana", "cleanup.policy=Compact", "delete.retention.ms=abc", "retention.ms=", "message.format.version=2.8", "Retention.ms=1",
			"compression.type=zip", "segment.jitter.ms=-1", "message.timestamp.type=createtime", "message.timestamp.difference.max.ms=1", "remote.nothing=1",
		} {
			require.ErrorIs(t, create(bad), kerr.InvalidConfig, bad)
		}
		require.ErrorIs(t, create("min.compaction.lag.ms=2", "max.compaction.lag.ms=1"), kerr.InvalidConfig)
		r.must(create("compression.type=lz4"), create("compression.type=zstd", "cleanup.policy=compact, delete"))
		mu.Lock()
		assert.Equal(t, []string{"warning: compression.type is a Kafka setting that isrsim does not model, so it has no effect"}, logged)
		mu.Unlock()

		alter := func(op kadm.IncrementalOp, name, value string) error {
			answers, err := admin.AlterTopicConfigs(r.ctx, []kadm.AlterConfig{{Op: op, Name: name, Value: &value}}, topic)
			r.must(err)
			return answers[0].Err
		}
		policy := func() string {
			request := kmsg.NewPtrDescribeConfigsRequest()
			request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic}}
			response, err := request.RequestWith(r.ctx, r.client())
			r.must(err)
			configs := response.Resources[0].Configs
			assert.Len(t, configs, 37)
			for _, c := range configs {
				assert.NotZero(t, c.ConfigType, c.Name)
			}
			return fmt.Sprint(configs[0].Name, "=", *configs[0].Value, " ", configs[0].ConfigType)
		}
		require.ErrorIs(t, alter(kadm.AppendConfig, "retention.ms", "1"), kerr.InvalidConfig)
		r.must(alter(kadm.AppendConfig, "cleanup.policy", "compact,delete"))
		assert.Equal(t, "cleanup.policy=delete,compact LIST", policy())
		r.must(alter(kadm.SubtractConfig, "cleanup.policy", "compact,delete"))
		assert.Equal(t, "cleanup.policy= LIST", policy())

		for name, want := range map[string]error{"log.dirs": kerr.InvalidRequest, "replica.fetch.min.bytes": kerr.InvalidRequest, "num.io.threads": nil, "log.roll.jitter.ms": nil} {
			answers, err := admin.AlterBrokerConfigs(r.ctx, []kadm.AlterConfig{{Name: name, Value: new("9")}}, 1)
			r.must(err)
			assert.Equal(t, want, answers[0].Err, name)
		}
	})
}

func TestARequestThatNamesSomethingTwiceIsRefused(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		twice := kmsg.CreateTopicsRequestTopic{Topic: "twice", NumPartitions: 1, ReplicationFactor: 1}
		created, err := (&kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{twice, twice}}).RequestWith(r.ctx, r.client())
		r.must(err)
		require.Len(t, created.Topics, 1)
		assert.Equal(t, kerr.InvalidRequest.Code, created.Topics[0].ErrorCode)
		for _, replicas := range [][]int32{{1, 2, 2}, {1, 2, 9}} {
			grown, err := (&kmsg.CreatePartitionsRequest{ValidateOnly: true, Topics: []kmsg.CreatePartitionsRequestTopic{{
				Topic: topic, Count: 2, Assignment: []kmsg.CreatePartitionsRequestTopicAssignment{{Replicas: replicas}},
			}}}).RequestWith(r.ctx, r.client())
			r.must(err)
			assert.Equal(t, kerr.InvalidReplicaAssignment.Code, grown.Topics[0].ErrorCode)
		}
	})
}
