package metrics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

type ids = []kafka.BrokerID

func TestValues(t *testing.T) {
	m := New()
	states := map[string]*kafka.PartitionState{}
	lead := func(topic string, leader kafka.BrokerID, how event.Election) {
		state := &kafka.PartitionState{Leader: leader, Replicas: ids{1, 2, 3}}
		m.Observe(&event.PartitionChanged{Partition: kafka.TopicPartition{Topic: topic}, Old: states[topic], New: state, Election: how})
		states[topic] = state
	}
	for _, topic := range []string{"a", "b", "c", "gone"} {
		lead(topic, 1, "")
	}
	lead("a", 1, "")
	lead("a", 2, event.CleanElection)
	lead("a", 3, event.ELRElection)
	lead("b", kafka.NoBroker, "")
	lead("c", kafka.NoBroker, "")
	lead("c", 1, event.UncleanElection)
	lead("gone", kafka.NoBroker, "")
	for _, e := range []event.Event{
		&event.TopicDeleted{Topic: "gone"},
		&event.ISRConfirmed{From: ids{1, 2, 3}, To: ids{1}},
		&event.ISRConfirmed{From: ids{1}, To: ids{1, 2}},
		&event.ISRConfirmed{From: ids{1, 2}, To: ids{1, 2, 3}},
		&event.ISRRejected{},
		&event.Appended{Leader: true, Count: 5, Bytes: 500},
		&event.Appended{Count: 5, Bytes: 500},
		&event.Appended{Count: 5, Bytes: 500},
	} {
		m.Observe(e)
	}
	assert.Equal(t, map[string]int64{
		"IsrShrinksPerSec": 1, "IsrExpandsPerSec": 2, "FailedIsrUpdatesPerSec": 1,
		"LeaderElectionRateAndTimeMs": 3, "UncleanLeaderElectionsPerSec": 1, "ElectionFromEligibleLeaderReplicasPerSec": 1,
		"GlobalTopicCount": 3, "GlobalPartitionCount": 3, "OfflinePartitionsCount": 1, "PreferredReplicaImbalanceCount": 2,
		"MessagesInPerSec": 5, "BytesInPerSec": 500, "ReplicationBytesInPerSec": 1000,
	}, m.Values())
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for scale := 1; scale < 63; scale++ {
		m, samples := New(), make([]time.Duration, 1000)
		for i := range samples {
			samples[i] = time.Duration(random.Int64N(1 << scale))
			m.Observe(&event.Acked{Latency: samples[i]})
		}
		slices.Sort(samples)
		got := m.AckLatencies()[0]
		require.Equal(t, []time.Duration{samples[0], samples[999]}, []time.Duration{got.Min, got.Max})
		for rank, d := range map[int]time.Duration{500: got.P50, 950: got.P95, 990: got.P99, 999: got.P999} {
			want := float64(samples[rank-1])
			require.InDelta(t, want, float64(d), want/100, "rank %d below 2^%d", rank, scale)
		}
	}
}

func TestLatenciesAreByAcksLevel(t *testing.T) {
	m := New()
	const longest = time.Duration(math.MaxInt64)
	for range 3 {
		m.Observe(&event.Acked{Batch: event.Batch{Acks: ack.All}, Latency: longest})
	}
	m.Observe(&event.Acked{Batch: event.Batch{Acks: ack.Leader}, Latency: 10})
	m.Observe(&event.Acked{Batch: event.Batch{Acks: ack.Leader}, Latency: 30})
	assert.Equal(t, []outcome.Latency{
		{Acks: ack.Leader, Count: 2, Min: 10, Mean: 20, Max: 30, P50: 10, P95: 30, P99: 30, P999: 30},
		{Acks: ack.All, Count: 3, Min: longest, Mean: longest, Max: longest, P50: longest, P95: longest, P99: longest, P999: longest},
	}, m.AckLatencies())
}
