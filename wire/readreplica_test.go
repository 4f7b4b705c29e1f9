package wire_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func zoned(version string) isrsim.Config {
	return isrsim.Config{Kafka: version, Racks: []string{"a", "b", "c"}, Settings: kafka.Settings{"replica.selector.class": kafka.RackAwareSelector}}
}

func TestAClientReadsFromTheFollowerInItsRack(t *testing.T) {
	for version, want := range map[string]kafka.BrokerID{"2.3": 1, "2.4": 2, "4.4": 2} {
		inBubble(t, zoned(version), func(t *testing.T, r *rig) {
			sources := make(chan kafka.BrokerID, 10)
			r.Listen(func(e event.Event) {
				if read, ok := e.(*event.Read); ok {
					sources <- read.Broker
				}
			})
			producer, consumer := r.client(), r.consumer(kgo.Rack("b"))
			r.produce(producer, "a")
			assert.Equal(t, []string{"a"}, values(r.poll(consumer, 1)))
			r.produce(producer, "b")
			assert.Equal(t, []string{"b"}, values(r.poll(consumer, 1)))
			<-sources // which depends on whether the follower had fetched yet
			assert.Equal(t, want, <-sources, version)

			r.must(r.Crash(2))
			r.until(func(s isrsim.PartitionState) bool { return len(s.ISR) == 2 })
			r.produce(producer, "c")
			assert.Equal(t, []string{"c"}, values(r.poll(consumer, 1)))
			assert.Empty(t, r.Report().Violations)
		})
	}
}

// KIP-392 foresaw OFFSET_NOT_AVAILABLE between a follower's HW and its LEO. No release sends it.
func TestAFollowerAnswersFromItsOwnOffsets(t *testing.T) {
	inBubble(t, zoned("4.4"), func(t *testing.T, r *rig) {
		r.must(r.Cut(3, 1))
		r.produce(r.acksOne(), "a", "b")
		r.must(r.Wait(r.ctx, time.Second))
		fetch := func(versions *kversion.Versions, offset int64) kmsg.FetchResponseTopicPartition {
			p := kmsg.NewFetchRequestTopicPartition()
			p.FetchOffset, p.PartitionMaxBytes = offset, 1000
			request := kmsg.NewPtrFetchRequest()
			request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
			response, err := request.RequestWith(r.ctx, r.client(kgo.MaxVersions(versions)).Broker(2))
			require.NoError(t, err)
			return response.Topics[0].Partitions[0]
		}
		above := fetch(kversion.V2_4_0(), 1)
		assert.Zero(t, above.ErrorCode)
		assert.Zero(t, above.HighWatermark)
		assert.Empty(t, above.RecordBatches)
		assert.EqualValues(t, kafka.ErrOffsetOutOfRange, fetch(kversion.V2_4_0(), 3).ErrorCode)
		assert.EqualValues(t, kafka.ErrNotLeaderOrFollower, fetch(kversion.V2_2_0(), 0).ErrorCode)
	})
}
