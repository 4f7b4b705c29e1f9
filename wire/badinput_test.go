package wire_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

func framed(body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

func TestABadRequestClosesItsConnectionAndNoOther(t *testing.T) {
	produce := frame(produceRequest(1, batchOf("a")), 1)[4:]
	for name, bad := range map[string][]byte{
		"empty":           framed(nil),
		"negative size":   {0xff, 0xff, 0xff, 0xff},
		"oversized":       frame(produceRequest(1, batchOf(strings.Repeat("x", 5000))), 1)[:100],
		"http":            []byte("GET / HTTP/1.1\r\n\r\n"),
		"short header":    framed(produce[:6]),
		"short body":      framed(produce[:len(produce)-10]),
		"unknown key":     framed(append([]byte{0x7f, 0}, produce[2:]...)),
		"unknown version": framed(append([]byte{0, 0, 0, 99}, produce[4:]...)),
		"not served":      frame(&kmsg.ShareGroupHeartbeatRequest{}, 1),
		"huge array":      framed(append(frame(&kmsg.MetadataRequest{Version: 1}, 1)[4:17], 0x7f, 0xff, 0xff, 0xff)),
		"corrupt, acks=0": frame(produceRequest(0, []byte("not a batch")), 1),
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, isrsim.Config{Settings: kafka.Settings{"socket.request.max.bytes": "4096"}}, func(t *testing.T, r *rig) {
				good, c, first := r.dial(1), r.dial(1), &kmsg.ApiVersionsRequest{}
				_, err := c.Write(append(frame(first, 1), bad...))
				r.must(err)
				c.receive(first)
				_, err = c.next()
				require.ErrorIs(t, err, io.EOF)
				assert.Equal(t, int64(0), good.produce(produceRequest(1, batchOf("a"))).BaseOffset)
			})
		})
	}
}

func TestABadProduceGetsKafkasErrorAndWritesNothing(t *testing.T) {
	inBubble(t, isrsim.Config{Settings: kafka.Settings{"max.message.bytes": "1000"}}, func(t *testing.T, r *rig) {
		c := r.dial(1)
		for want, spoil := range map[*kerr.Error]func(*kmsg.ProduceRequest, *kmsg.ProduceRequestTopicPartition){
			kerr.CorruptMessage: func(_ *kmsg.ProduceRequest, p *kmsg.ProduceRequestTopicPartition) { p.Records[len(p.Records)-2]++ },
			kerr.InvalidRecord: func(_ *kmsg.ProduceRequest, p *kmsg.ProduceRequestTopicPartition) {
				p.Records = bytes.Repeat(p.Records, 2)
			},
			kerr.MessageTooLarge: func(_ *kmsg.ProduceRequest, p *kmsg.ProduceRequestTopicPartition) {
				p.Records = batchOf(strings.Repeat("x", 1000))
			},
			kerr.UnknownTopicOrPartition: func(_ *kmsg.ProduceRequest, p *kmsg.ProduceRequestTopicPartition) { p.Partition = -1 },
			kerr.InvalidRequiredAcks:     func(r *kmsg.ProduceRequest, _ *kmsg.ProduceRequestTopicPartition) { r.Acks = -2 },
		} {
			request := produceRequest(1, batchOf("a"))
			spoil(request, &request.Topics[0].Partitions[0])
			assert.Equal(t, want, kerr.ErrorForCode(c.produce(request).ErrorCode))
		}
		assert.Zero(t, r.state().LEO)
	})
}

func TestOnlyKafka4HangsUpAtTheOldestVersions(t *testing.T) {
	inBubble(t, isrsim.Config{Kafka: "3.9"}, func(t *testing.T, r *rig) {
		old := produceRequest(1, batchOf("a"))
		old.Version = 2
		assert.Equal(t, kerr.UnsupportedVersion.Code, r.dial(1).produce(old).ErrorCode)
		created := ask[*kmsg.CreateTopicsResponse](r.dial(1), &kmsg.CreateTopicsRequest{
			Topics: []kmsg.CreateTopicsRequestTopic{{Topic: "new", NumPartitions: 1, ReplicationFactor: 1}},
		})
		assert.Zero(t, created.Topics[0].ErrorCode)
	})
}

func TestAClientThatIsTooNewLearnsTheVersions(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		c := r.dial(1)
		c.send(&kmsg.ApiVersionsRequest{Version: 99})
		answer := c.receive(&kmsg.ApiVersionsRequest{}).(*kmsg.ApiVersionsResponse)
		assert.Equal(t, kerr.UnsupportedVersion.Code, answer.ErrorCode)
		assert.NotEmpty(t, answer.ApiKeys)
	})
}

func TestWhatALengthClaimsIsNotAllocated(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 10 {
			_, err := r.dial(1).Write(append(binary.BigEndian.AppendUint32(nil, 100<<20), "and little more"...))
			r.must(err)
		}
		time.Sleep(time.Second)
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(10<<20))
	})
}

func TestAClientThatStopsReadingBlocksNobody(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		deaf := r.dial(1)
		_, err := deaf.Write(bytes.Repeat(frame(fetchRequest(), 1), 1000))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded, "in the end nothing more is read from it")

		r.produce(r.client(), "a")
		began := time.Now()
		r.must(r.Wait(r.ctx, time.Minute), r.Close())
		assert.Zero(t, time.Since(began))
	})
}

func TestAProducerWithAcksZeroCannotFloodAFrozenBroker(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.must(r.Pause(1))
		written, err := r.dial(1).Write(bytes.Repeat(frame(produceRequest(0, batchOf(strings.Repeat("x", 500_000))), 1), 150))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Less(t, written, 60<<20)
	})
}

func TestWhatIsLeftOutIsRefusedClearly(t *testing.T) {
	r := overTCP(t, isrsim.Config{})
	require.ErrorIs(t, r.client(kgo.SASL(plain.Auth{User: "u", Pass: "p"}.AsMechanism())).Ping(r.ctx), kerr.IllegalSaslState)
	require.ErrorIs(t, overTCP(t, isrsim.Config{Kafka: "0.10.2"}).client(kgo.TransactionalID("id")).BeginTransaction(), kerr.UnsupportedVersion)
	overTLS := func(ctx context.Context, network, addr string) (net.Conn, error) {
		return new(tls.Dialer).DialContext(ctx, network, addr)
	}
	require.ErrorContains(t, r.client(kgo.Dialer(overTLS)).Ping(r.ctx), "tls: handshake failure")
}
