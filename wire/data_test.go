package wire_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

func TestRecordsComeBackIntact(t *testing.T) {
	for name, options := range map[string][]kgo.Opt{
		"none":          {kgo.ProducerBatchCompression(kgo.NoCompression())},
		"gzip":          {kgo.ProducerBatchCompression(kgo.GzipCompression())},
		"snappy":        {kgo.ProducerBatchCompression(kgo.SnappyCompression())},
		"lz4":           {kgo.ProducerBatchCompression(kgo.Lz4Compression())},
		"zstd":          {kgo.ProducerBatchCompression(kgo.ZstdCompression())},
		"an old client": {kgo.MaxVersions(kversion.V0_11_0())},
		"acks=0":        {kgo.RequiredAcks(kgo.NoAck()), kgo.DisableIdempotentWrite()},
	} {
		t.Run(name, func(t *testing.T) {
			r, long := overTCP(t, isrsim.Config{}), strings.Repeat("compressible ", 1000)
			sent := []*kgo.Record{
				{Key: []byte("k"), Value: []byte(long), Timestamp: time.UnixMilli(2000), Headers: []kgo.RecordHeader{{Key: "a", Value: []byte("1")}, {Key: "a"}}},
				{Key: []byte{}, Timestamp: time.UnixMilli(1000)},
			}
			r.must(r.client(options...).ProduceSync(r.ctx, sent...).FirstErr())

			for i, got := range r.poll(r.consumer(options...), len(sent)) {
				assert.Equal(t, []any{int64(i), sent[i].Key, sent[i].Value, sent[i].Timestamp}, []any{got.Offset, got.Key, got.Value, got.Timestamp})
				assert.ElementsMatch(t, sent[i].Headers, got.Headers)
			}
			stored, err := r.orders.Records(3)
			r.must(err)
			assert.Equal(t, long, string(stored[0].Value), "the simulator can read them too")
		})
	}
}

func TestARealConsumerReadsSimulatedRecords(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.must(r.Wait(r.ctx, time.Hour))
		for _, produce := range []isrsim.Produce{{Records: isrsim.Values("a", "b")}, {Count: 2, Size: 3}} {
			_, err := r.orders.Produce(r.ctx, produce)
			r.must(err)
		}
		records := r.poll(r.consumer(), 4)
		assert.Equal(t, []string{"a", "b", "xxx", "xxx"}, values(records))
		assert.WithinDuration(t, time.Now().Add(time.Hour), records[0].Timestamp, time.Second)
	})
}

func TestOffsetsAreListedByTheProducersTimestamps(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		producer, admin := r.client(kgo.ProducerLinger(time.Second)), r.admin()
		for _, times := range [][]int64{{10, 30}, {20, 50, 40}} {
			var records []*kgo.Record
			for _, at := range times {
				records = append(records, &kgo.Record{Timestamp: time.UnixMilli(at)})
			}
			r.must(producer.ProduceSync(r.ctx, records...).FirstErr())
		}
		for after, want := range map[int64]int64{0: 0, 10: 0, 15: 1, 31: 3, 51: 5, -1: 5, -2: 0, -3: 3} {
			listed, err := admin.ListOffsetsAfterMilli(r.ctx, after, topic)
			r.must(err, listed.Error())
			assert.Equal(t, want, listed[topic][0].Offset, after)
		}
	})
}

func TestRetentionGoesByVirtualAppendTime(t *testing.T) {
	inBubble(t, isrsim.Config{Settings: kafka.Settings{"retention.ms": "3600000"}}, func(t *testing.T, r *rig) {
		r.must(r.client().ProduceSync(r.ctx, &kgo.Record{Timestamp: time.UnixMilli(1)}).FirstErr(), r.Wait(r.ctx, 30*time.Minute))
		assert.Zero(t, r.state().LogStart)
		r.must(r.Wait(r.ctx, time.Hour))
		answer := ask[*kmsg.FetchResponse](r.dial(1), fetchRequest())
		assert.Equal(t, kerr.OffsetOutOfRange.Code, answer.Topics[0].Partitions[0].ErrorCode)
	})
}

func TestAnswersKeepTheirOrder(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.must(r.Link(3, isrsim.Link{To: []kafka.BrokerID{1}, Delay: time.Second}))
		create := &kmsg.CreateTopicsRequest{Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: "new", NumPartitions: 1, ReplicationFactor: 1}}}
		requests := []kmsg.Request{produceRequest(-1, batchOf("a")), &kmsg.ApiVersionsRequest{}, fetchRequest(), create, &kmsg.MetadataRequest{Version: 12}}
		c := r.dial(1)
		c.send(requests...)
		var answers []kmsg.Response
		for _, request := range requests {
			answers = append(answers, c.receive(request))
		}
		assert.Equal(t, int64(1), answers[2].(*kmsg.FetchResponse).Topics[0].Partitions[0].HighWatermark, "the fetch came after the produce")
		assert.Len(t, answers[4].(*kmsg.MetadataResponse).Topics, 2, "and the metadata after the new topic")
	})
}

func TestEachBrokerAnswersFromItsOwnMetadata(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.must(r.Cut(1))
		r.untilLeader(2)
		assert.Equal(t, int32(1), r.dial(1).leader())
		assert.Equal(t, int32(2), r.dial(3).leader())

		request := produceRequest(1, batchOf("a"))
		request.Version = 12
		assert.Zero(t, r.dial(1).produce(request).ErrorCode, "the deposed leader still accepts writes")
		refused := r.dial(3).produce(request)
		assert.Equal(t, kerr.NotLeaderForPartition.Code, refused.ErrorCode)
		assert.Equal(t, int32(2), refused.CurrentLeader.LeaderID)
	})
}

func TestTheIDOfADeletedTopicIsUnknown(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		c, produce, fetch := r.dial(1), produceRequest(1, batchOf("a")), fetchRequest()
		id := ask[*kmsg.MetadataResponse](c, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID
		produce.Version, produce.Topics[0].TopicID, fetch.Version, fetch.Topics[0].TopicID = 13, id, 17, id
		require.Zero(t, c.produce(produce).ErrorCode)

		r.must(r.Topic(topic).Delete(r.ctx))
		newRig(t, r.Server)
		assert.Equal(t, kerr.UnknownTopicID.Code, c.produce(produce).ErrorCode)
		assert.Equal(t, kerr.UnknownTopicID.Code, ask[*kmsg.FetchResponse](c, fetch).Topics[0].Partitions[0].ErrorCode)
	})
}
