package broker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

var (
	t0 = kafka.TopicPartition{Topic: "t", Partition: 0}
	t1 = kafka.TopicPartition{Topic: "t", Partition: 1}
)

// ledBy1 returns a rig in which broker 1 leads t0 and t1, and the followers' fetches are parked.
func ledBy1(t *testing.T, version string, settings kafka.Settings) *rig {
	r := newRig(t, version, settings, time.Millisecond, false)
	t.Cleanup(r.d.Close)
	r.elect(t0, 1, ids, ids...)
	r.elect(t1, 1, ids, ids...)
	r.wait(100 * time.Millisecond)
	return r
}

func (r *rig) cutLeader(peers ...kafka.BrokerID) {
	r.do(func(w *driver.World) { w.Cut(1, peers...) })
}

func TestFollowerHWTrailsByOneFetch(t *testing.T) {
	for version, wantHW := range map[string]int64{"0.8.2": 0, "2.5": 1, "4.4": 0} {
		r := ledBy1(t, version, nil)
		_, c := r.produce(1, ack.All, 100, t0)
		r.wait(50 * time.Millisecond)
		require.True(t, c.done, version)
		assert.Equal(t, wantHW, r.log(t0, 2).HighWatermark(), version)
		r.wait(500 * time.Millisecond)
		assert.EqualValues(t, 1, r.log(t0, 2).HighWatermark(), version)
	}
}

func TestProduceIsAnsweredWhenEveryPartitionHasItsOutcome(t *testing.T) {
	r := ledBy1(t, "4.4", nil)
	r.elect(t1, 1, ids[:2], ids...)
	r.cutLeader(3)
	request, c := r.produce(1, ack.All, 100, t0, t1, kafka.TopicPartition{Topic: "nowhere"})
	r.wait(4 * time.Second)
	require.False(t, c.done)
	assert.Equal(t, 1, r.brokers[1].Gauges().ProducePurgatorySize)
	r.wait(2 * time.Second)
	require.True(t, c.done)
	assert.Equal(t, kafka.ErrRequestTimedOut, request.Partitions[0].Err)
	assert.Equal(t, kafka.NoError, request.Partitions[1].Err)
	assert.Equal(t, kafka.ErrUnknownTopicOrPartition, request.Partitions[2].Err)
}

func TestDemotionAnswersParkedProduces(t *testing.T) {
	for version, want := range map[string]kafka.Error{"0.8.2": kafka.ErrRequestTimedOut, "0.10.2": kafka.ErrNotLeaderOrFollower} {
		r := ledBy1(t, version, nil)
		r.cutLeader(2, 3)
		request, _ := r.produce(1, ack.All, 100, t0)
		r.wait(time.Second)
		r.elect(t0, 2, ids, ids...)
		r.wait(5 * time.Second)
		assert.Equal(t, want, request.Partitions[0].Err, version)
	}
}

type recorder struct {
	answers []node.Message
	closed  bool
}

func (h *recorder) Receive(_ node.Conn, m node.Message) { h.answers = append(h.answers, m) }
func (h *recorder) Closed(node.Conn)                    { h.closed = true }

func (r *rig) pipeline(to kafka.BrokerID, requests ...node.Message) *recorder {
	h := &recorder{}
	r.do(func(*driver.World) {
		conn := r.client.Dial(to, h)
		for _, request := range requests {
			conn.Send(request)
		}
	})
	return h
}

func TestAParkedProduceHoldsUpItsConnection(t *testing.T) {
	r := ledBy1(t, "4.4", nil)
	r.cutLeader(3)
	first, second := r.request(ack.All, 100, t0), r.request(ack.Leader, 100, t1)
	h := r.pipeline(1, first, second)
	r.wait(time.Second)
	assert.Zero(t, r.log(t1, 1).End())
	r.do((*driver.World).Heal)
	r.wait(time.Second)
	assert.Equal(t, []node.Message{first, second}, h.answers)
}

func TestAnErrorWithoutAcksClosesTheConnection(t *testing.T) {
	r := ledBy1(t, "4.4", nil)
	leader, follower := r.pipeline(1, r.request(ack.None, 100, t0)), r.pipeline(2, r.request(ack.None, 100, t0))
	r.wait(time.Second)
	assert.Equal(t, &recorder{}, leader)
	assert.Equal(t, &recorder{closed: true}, follower)
}

func TestConsumerLongPollEndsWhenTheHWMoves(t *testing.T) {
	r := ledBy1(t, "4.4", nil)
	r.cutLeader(3)
	r.produce(1, ack.Leader, 100, t0)
	fetch := &protocol.Fetch{MaxWait: time.Minute, MinBytes: 1, MaxBytes: 1 << 20, Partitions: []protocol.FetchPartition{
		{Partition: t0, MaxBytes: 1 << 20, LeaderEpoch: kafka.NoEpoch, LastFetchedEpoch: kafka.NoEpoch},
	}}
	c := r.send(1, fetch)
	r.wait(time.Second)
	require.False(t, c.done)
	r.do((*driver.World).Heal)
	r.wait(time.Second)
	require.True(t, c.done)
	assert.Len(t, fetch.Partitions[0].Entries, 1)
	assert.Empty(t, r.brokers[1].partitions.Get(t0).consumers)
}

func TestALeaderWritingToUnreachableZooKeeperStopsTakingProduces(t *testing.T) {
	for version, answered := range map[string]bool{"2.0": false, "2.8": true} {
		r := ledBy1(t, version, kafka.Settings{"replica.lag.time.max.ms": "2000"})
		r.cutLeader(2, 3, kafka.Quorum)
		r.produce(1, ack.Leader, 100, t0)
		r.wait(4 * time.Second)
		_, c := r.produce(1, ack.Leader, 100, t0)
		r.wait(time.Second)
		assert.Equal(t, answered, c.done, version)
		assert.Zero(t, r.log(t0, 1).HighWatermark(), "it cannot commit alone")
		r.do((*driver.World).Heal)
		r.wait(time.Second)
		assert.True(t, c.done, version)
	}
}

func TestAnOversizedBatchStallsOnlyAnOldFollower(t *testing.T) {
	for version, want := range map[string]int64{"0.8.2": 0, "0.10.2": 1} {
		r := ledBy1(t, version, kafka.Settings{"replica.fetch.max.bytes": "2000", "message.max.bytes": "2000"})
		r.do(func(*driver.World) { r.brokers[1].SetTopicSettings("t", kafka.Settings{"max.message.bytes": "100000"}) })
		r.produce(1, ack.Leader, 5000, t0)
		r.wait(time.Second)
		require.EqualValues(t, 1, r.log(t0, 1).End())
		assert.Equal(t, want, r.log(t0, 2).End(), version)
	}
}

func TestASlowLeaderDropsHealthyFollowers(t *testing.T) {
	r := ledBy1(t, "4.4", nil)
	r.do(func(*driver.World) { r.disks[1].SetRate(10_000) })
	_, c := r.produce(1, ack.Leader, 900_000, t0)
	r.wait(50 * time.Second)
	assert.False(t, c.done)
	assert.Equal(t, ids[:1], r.states[t0].ISR)
	r.do(func(*driver.World) {
		r.disks[1].SetRate(0)
		r.brokers[1].DiskRateChanged()
	})
	r.wait(3 * time.Second)
	assert.True(t, c.done)
	assert.ElementsMatch(t, ids, r.states[t0].ISR)
}

func TestThrottlesHoldOnlyReplicasOutsideTheISR(t *testing.T) {
	for _, side := range []string{"leader", "follower"} {
		r := newRig(t, "4.4", nil, time.Millisecond, false)
		r.do(func(*driver.World) {
			for _, id := range ids {
				r.brokers[id].SetBrokerSettings(kafka.Settings{side + ".replication.throttled.rate": "1000000"})
				r.brokers[id].SetTopicSettings("t", kafka.Settings{side + ".replication.throttled.replicas": "*"})
			}
		})
		r.elect(t0, 1, ids[:1], 1)
		for range 100 {
			r.produce(1, ack.Leader, 500_000, t0)
		}
		r.wait(time.Second)
		r.tell(t0, 2)
		r.wait(25 * time.Second)
		assert.InDelta(t, 25e6, r.log(t0, 2).Size(), 3e6, side)
		r.wait(35 * time.Second)
		require.Equal(t, ids[:2], r.states[t0].ISR, side)
		for range 10 {
			_, c := r.produce(1, ack.All, 900_000, t0)
			r.wait(600 * time.Millisecond)
			assert.True(t, c.done, side)
		}
		r.d.Close()
	}
}

func TestRestartTakesTheHWFromTheCheckpoint(t *testing.T) {
	r := ledBy1(t, "4.4", nil)
	r.produce(1, ack.All, 100, t0)
	r.wait(6 * time.Second)
	r.produce(1, ack.All, 100, t0)
	r.wait(time.Second)
	r.do(func(w *driver.World) {
		w.Kill(1)
		r.brokers[2].Close()
		w.Kill(2)
		w.Kill(3)
		r.disks[2].PowerLoss(w.Now(), w.Emit)
		r.disks[3].PowerLoss(w.Now(), w.Emit)
	})
	for id, want := range map[kafka.BrokerID][3]int64{1: {2, 1, kafka.NoEpoch}, 2: {2, 2, 1}, 3: {0, 0, kafka.NoEpoch}} {
		r.start(id)
		assert.Equal(t, want, [3]int64{r.log(t0, id).End(), r.log(t0, id).HighWatermark(), r.brokers[id].PreviousEpoch()}, "broker %v", id)
	}
}

func TestNoBrokerRunsOnAFailedDisk(t *testing.T) {
	r := ledBy1(t, "4.4", nil)
	r.do(func(w *driver.World) {
		w.Kill(1)
		r.disks[1].Fail(AllDirs, w.Emit)
	})
	r.start(1)
	assert.Len(t, eventsOf[*event.LogDiscarded](r), 2)
	assert.Len(t, eventsOf[*event.BrokerExited](r), 1)
	r.do(func(w *driver.World) { assert.Equal(t, driver.Down, w.State(1)) })
}

func TestFetchersFollowLeadersAndTheirSetting(t *testing.T) {
	r := ledBy1(t, "4.4", nil)
	assert.Equal(t, 1, r.brokers[3].Fetchers())
	r.do(func(*driver.World) { r.brokers[3].SetBrokerSettings(kafka.Settings{"num.replica.fetchers": "2"}) })
	assert.Equal(t, 2, r.brokers[3].Fetchers())
	r.elect(t0, 3, ids, ids...)
	r.wait(time.Millisecond)
	assert.Equal(t, 1, r.brokers[3].Fetchers())
}

func TestFetcherNumberUsesJavasHash(t *testing.T) {
	// "orders".hashCode() is -1008770331, and 31 times that wraps to -1207109189.
	assert.Equal(t, 1207109189%7, fetcherNumber(kafka.TopicPartition{Topic: "orders"}, 7))
	assert.Equal(t, 1207109186%7, fetcherNumber(kafka.TopicPartition{Topic: "orders", Partition: 3}, 7))
}
