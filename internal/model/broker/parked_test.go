package broker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func TestDeletionAnswersParkedProduces(t *testing.T) {
	for version, want := range map[string]kafka.Error{"2.3": kafka.ErrRequestTimedOut, "2.4": kafka.ErrUnknownTopicOrPartition} {
		r := ledBy1(t, version, nil)
		r.cutLeader(2, 3)
		request, _ := r.produce(1, ack.All, 100, t0)
		r.wait(time.Second)
		r.do(func(*driver.World) { r.brokers[1].Delete(t0) })
		r.wait(5 * time.Second)
		assert.Equal(t, want, request.Partitions[0].Err, version)
	}
}

func TestANewEpochLeavesFetchesParked(t *testing.T) {
	r := ledBy1(t, "2.8", nil)
	r.elect(t0, 1, ids, 1)
	r.wait(10 * time.Millisecond)
	r.tell(t0, 2, 3)
	r.wait(10 * time.Millisecond)
	_, c := r.produce(1, ack.All, 100, t0)
	r.wait(900 * time.Millisecond)
	assert.False(t, c.done, "the old fetches were fenced, and the fetchers back off")
	r.wait(time.Second)
	assert.True(t, c.done)
}

func TestAFailedAppendStopsAnOldFetchersOtherPartitions(t *testing.T) {
	for version, want := range map[string]int64{"2.2": 0, "2.3": 1} {
		r := ledBy1(t, version, nil)
		r.do(func(*driver.World) { r.log(t0, 2).Append(0, log.NewSizedBatch(50, 1, 100), 0) })
		r.do(func(*driver.World) {
			r.log(t0, 1).Append(0, log.NewSizedBatch(60, 2, 100), 0)
			r.brokers[1].wakeFetches(r.brokers[1].partitions.Get(t0))
		})
		r.wait(2 * time.Second)
		r.produce(1, ack.Leader, 100, t1)
		r.wait(2 * time.Second)
		require.EqualValues(t, 1, r.log(t0, 2).End(), version)
		assert.Equal(t, want, r.log(t1, 2).End(), version)
	}
}

func TestAnExceededThrottleDelaysAnOldISR(t *testing.T) {
	for version, prompt := range map[string]bool{"0.11": false, "1.1.1": true} {
		r := ledBy1(t, version, nil)
		r.do(func(*driver.World) {
			r.brokers[1].SetBrokerSettings(kafka.Settings{"leader.replication.throttled.rate": "1000"})
			r.brokers[1].SetTopicSettings("t", kafka.Settings{"leader.replication.throttled.replicas": "*"})
		})
		r.produce(1, ack.All, 100_000, t0)
		r.wait(700 * time.Millisecond)
		_, c := r.produce(1, ack.All, 100, t0)
		r.wait(50 * time.Millisecond)
		assert.Equal(t, prompt, c.done, version)
		r.wait(time.Second)
		assert.True(t, c.done, version)
	}
}

func TestConsumersWaitForALeaderThatIsWritingZooKeeper(t *testing.T) {
	for version, answered := range map[string]bool{"2.0": true, "2.1": false, "2.8": true} {
		r := ledBy1(t, version, kafka.Settings{"replica.lag.time.max.ms": "2000"})
		r.cutLeader(2, 3, kafka.Quorum)
		r.produce(1, ack.Leader, 100, t0)
		r.wait(4 * time.Second)
		c := r.send(1, &protocol.Fetch{Partitions: []protocol.FetchPartition{{Partition: t0, LastFetchedEpoch: kafka.NoEpoch}}})
		r.wait(time.Second)
		assert.Equal(t, answered, c.done, version)
		r.do((*driver.World).Heal)
		r.wait(2 * time.Second)
		assert.True(t, c.done, version)
	}
}

func TestAFetchFromAnEarlierRunThanTheMetadataHas(t *testing.T) {
	for version, want := range map[string]int64{"3.6": 1, "3.7": 0} {
		r := ledBy1(t, version, nil)
		r.do(func(*driver.World) {
			r.brokers[1].SetImage(r.brokers[1].Image().WithBroker(metadata.Broker{ID: 2, Epoch: 2}))
		})
		r.produce(1, ack.All, 100, t0)
		r.wait(time.Second)
		assert.Equal(t, want, r.log(t0, 1).HighWatermark(), version)
	}
}
