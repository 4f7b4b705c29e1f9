package isrsim_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func TestNewReturnsWithEveryBrokerRegistered(t *testing.T) {
	for _, version := range []string{"0.8.2", "2.8", "4.4"} {
		heard := 0
		c, err := isrsim.New(isrsim.Config{
			Kafka: version, IDs: []kafka.BrokerID{7, 0}, Racks: []string{"a", "b"},
			Listener: func(e event.Event) {
				if e, ok := e.(*event.MembershipChanged); ok && e.Membership == event.Registered {
					heard++
				}
			},
		})
		require.NoError(t, err)
		assert.Equal(t, 2, heard, version)
		brokers := c.Brokers()
		require.Len(t, brokers, 2)
		assert.Equal(t, []any{kafka.BrokerID(0), "b"}, []any{brokers[0].ID, brokers[0].Rack})
		assert.Equal(t, c.Profile().Metadata() == kafka.ZooKeeper, brokers[0].Controller, version)
		for _, b := range brokers {
			assert.True(t, b.Status == isrsim.Running && b.Registered && !b.Fenced, "%s: %+v", version, b)
		}
		require.NoError(t, c.Close())
	}
}

func TestSeedDecidesTheDigest(t *testing.T) {
	digest := func(seed uint64) string {
		r := newRig(t, isrsim.Config{Seed: seed})
		r.load(100, nil)
		_, err := r.StartConsumer(isrsim.Consume{Topic: "t"})
		r.must(err, r.Link(1, isrsim.Link{Loss: 0.3}))
		r.wait(20 * time.Second)
		return r.Report().Digest
	}
	first := digest(1)
	assert.Equal(t, first, digest(1))
	assert.NotEqual(t, first, digest(2))
}

func TestLatencyAndBandwidth(t *testing.T) {
	latency := func(config isrsim.Config) time.Duration {
		return newRig(t, config).produce(isrsim.Produce{Size: 100_000}).Latency
	}
	assert.Zero(t, latency(isrsim.Config{Latency: isrsim.NoLatency}))
	// To the leader, to a follower, its next fetch, and back.
	assert.InDelta(t, 42, latency(isrsim.Config{Latency: 10 * time.Millisecond}).Milliseconds(), 2)
	// The leader takes in one copy and then sends two.
	assert.GreaterOrEqual(t, latency(isrsim.Config{Bandwidth: 100_000}), 3*time.Second)
}

func TestWaitUntilStopsAtTheMoment(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	changes := collect[*event.PartitionChanged](r)
	r.must(r.Crash(1))
	r.until(func() bool { return r.state().Leader == 2 })
	assert.Equal(t, (*changes)[0].Time, r.Now())

	before := r.Now()
	require.ErrorIs(t, r.WaitUntil(t.Context(), time.Minute, func() bool { return false }), isrsim.ErrTimeout)
	assert.Equal(t, before+time.Minute, r.Now())
}

func TestListenerMayInjectFaultsButNotWait(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	var nested error
	r.Listen(func(e event.Event) {
		if e, ok := e.(*event.Appended); ok && e.Leader {
			_, nested = r.p.Produce(t.Context(), isrsim.Produce{})
			r.must(r.Crash(e.Broker))
		}
	})
	_, err := r.p.Produce(t.Context(), isrsim.Produce{})
	require.ErrorIs(t, err, kafka.ErrNetworkException)
	require.ErrorIs(t, nested, isrsim.ErrReentrant)
	assert.EqualValues(t, 1, r.Totals().Sent)
}

func TestWarningsNameSettingsWithoutEffect(t *testing.T) {
	r := newRig(t, isrsim.Config{Settings: kafka.Settings{"num.io.threads": "8"}})
	r.load(0, kafka.Settings{"compression.type": "lz4"})
	r.load(0, kafka.Settings{"compression.type": "gzip"})
	warnings := r.Warnings()
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[0], "num.io.threads")
	assert.Contains(t, warnings[1], "compression.type")
}

// drivers starts a cluster in each way. The paced and live ones need a synctest bubble to be quick.
var drivers = map[string]func(context.Context) (*isrsim.Cluster, error){
	"manual": func(context.Context) (*isrsim.Cluster, error) { return isrsim.New(isrsim.Config{}) },
	"paced":  func(context.Context) (*isrsim.Cluster, error) { return isrsim.New(isrsim.Config{Paced: true}) },
	"live":   func(ctx context.Context) (*isrsim.Cluster, error) { return isrsim.Start(ctx, isrsim.Config{}) },
	"live on ZooKeeper": func(ctx context.Context) (*isrsim.Cluster, error) {
		return isrsim.Start(ctx, isrsim.Config{Kafka: "2.8", Controller: 3})
	},
}

func eachDriver(t *testing.T, test func(*testing.T, rig)) {
	for name, start := range drivers {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, err := start(t.Context())
				require.NoError(t, err)
				test(t, rigOn(t, c))
			})
		})
	}
}

func TestConcurrentCallers(t *testing.T) {
	eachDriver(t, func(t *testing.T, r rig) {
		consumer, err := r.StartConsumer(isrsim.Consume{Topic: "t"})
		r.must(err)
		producer := r.load(0, nil)
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				for range 10 {
					_, err := r.p.Produce(t.Context(), isrsim.Produce{Count: 2, Batch: 1})
					assert.NoError(t, err)
					pending, err := r.p.ProduceAsync(isrsim.Produce{})
					assert.NoError(t, err)
					assert.NoError(t, producer.Send(0, isrsim.Values("x")...))
					_, err = pending.Wait(t.Context())
					assert.NoError(t, err)
					assert.NoError(t, producer.Flush(t.Context()))
					assert.Zero(t, r.Report().Lost)
				}
			})
		}
		group.Wait()
		r.must(r.Stop(t.Context(), 1))
		r.until(func() bool { return consumer.State().Partitions[0].Committed == 320 })
		assert.Equal(t, outcome.Totals{Sent: 320, Acked: 320}, r.Totals())
		assert.Empty(t, r.Report().Violations)
	})
}

func TestCloseReleasesCallersAndKeepsTheReport(t *testing.T) {
	eachDriver(t, func(t *testing.T, r rig) {
		r.produce(isrsim.Produce{Count: 3})
		r.must(r.Link(1, isrsim.Link{Delay: time.Millisecond})) // or the wait would take no time
		waited := make(chan error)
		go func() { waited <- r.Wait(t.Context(), 8000*time.Hour) }()
		r.must(r.Close())
		require.ErrorIs(t, <-waited, isrsim.ErrClosed)

		report := r.Report()
		assert.EqualValues(t, 3, report.Acked)
		time.Sleep(time.Second)
		assert.Equal(t, report, r.Report())
		assert.EqualValues(t, 3, r.Metrics().Value("MessagesInPerSec"))
	})
}

func TestLiveClusterEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		c, err := isrsim.Start(ctx, isrsim.Config{})
		require.NoError(t, err)
		r := rigOn(t, c)
		r.must(r.Pause(1))
		time.AfterFunc(time.Second, cancel)
		_, err = r.p.Produce(t.Context(), isrsim.Produce{})
		require.ErrorIs(t, err, isrsim.ErrClosed)
		assert.EqualValues(t, 1, r.Report().Sent)
	})
}

func TestMetricsFollowAStuckFollower(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.Cut(3, 1))
	pending, err := r.p.ProduceAsync(isrsim.Produce{Timeout: time.Minute})
	r.must(err)
	r.wait(time.Second)
	assert.EqualValues(t, 1, r.Metrics().Value("PurgatorySize", "delayedOperation=Produce"))
	assert.Zero(t, r.Metrics().Value("UnderReplicatedPartitions"))

	result, err := pending.Wait(t.Context())
	r.must(err)
	metrics := r.Metrics()
	assert.EqualValues(t, 1, metrics.Value("UnderReplicatedPartitions"))
	assert.EqualValues(t, 1, metrics.Value("IsrShrinksPerSec"))
	assert.EqualValues(t, 1, metrics.Value("ActiveControllerCount"))
	assert.InDelta(t, result.Latency.Milliseconds(), metrics.Value("AckLatencyMs", "acks=all,percentile=100"), 1)
	assert.Equal(t, "MaxLag,clientId=Replica,broker=3 0", metrics[len(metrics)-1].String())
}
