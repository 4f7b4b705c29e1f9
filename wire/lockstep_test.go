package wire_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim"
)

// plain is a client with franz-go's default settings.
func (r *rig) plain(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.Addrs()...), kgo.Dialer(r.Dial))...)
	r.must(err)
	r.t.Cleanup(client.Close)
	return client
}

func keyed(topic string, n int) (records []*kgo.Record) {
	for i := range n {
		records = append(records, &kgo.Record{Topic: topic, Key: fmt.Append(nil, "key-", i), Value: fmt.Append(nil, i)})
	}
	return records
}

// franz-go holds a mutex across InitProducerID, and each leader's goroutine waits for it.
func TestDefaultClientProducesToSeveralLeadersInABubble(t *testing.T) {
	for _, latency := range []time.Duration{0, isrsim.NoLatency, 200 * time.Millisecond} {
		inBubble(t, isrsim.Config{Latency: latency}, func(t *testing.T, r *rig) {
			_, err := r.CreateTopic(r.ctx, "wide", isrsim.Topic{Partitions: 6, ReplicationFactor: 3})
			r.must(err, r.plain().ProduceSync(r.ctx, keyed("wide", 6)...).FirstErr())
			assert.EqualValues(t, 6, r.Report().Acked)
		})
	}
}

// underMutex has several goroutines do something many times, one at a time.
func underMutex(times int, do func()) {
	var mu sync.Mutex
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() {
			for range times {
				mu.Lock()
				do()
				mu.Unlock()
			}
		})
	}
	all.Wait()
}

func TestAnswersComeWhileAMutexStopsTheClock(t *testing.T) {
	for name, test := range map[string]func(*rig, *kgo.Client){
		"more produces than a streak": func(r *rig, client *kgo.Client) { underMutex(200, func() { r.produce(client, "a") }) },
		"a slow link": func(r *rig, client *kgo.Client) {
			r.must(r.Link(2, isrsim.Link{Delay: 2 * time.Second}))
			underMutex(1, func() { r.produce(client, "a") })
		},
		"a dead follower": func(r *rig, client *kgo.Client) {
			r.must(r.Crash(3), r.Wait(r.ctx, 5*time.Second)) // it is fenced before the produce times out
			underMutex(1, func() { r.produce(client, "a") })
		},
		"a new topic": func(r *rig, client *kgo.Client) {
			n := 0
			underMutex(1, func() {
				n++
				_, err := kadm.NewClient(client).CreateTopic(r.ctx, 1, 3, nil, fmt.Sprint("new-", n))
				r.must(err)
			})
		},
		"the first commit": func(r *rig, client *kgo.Client) {
			var offsets kadm.Offsets
			offsets.AddOffset(topic, 0, 1, -1)
			underMutex(1, func() { r.must(kadm.NewClient(client).CommitAllOffsets(r.ctx, "billing", offsets)) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
				client := r.plain(kgo.DefaultProduceTopic(topic))
				r.produce(client, "first")
				test(r, client)
				assert.Zero(t, r.Report().Failed)
			})
		})
	}
}

func TestClientThatNeverPausesLetsTheClockMove(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		client, stop := r.client(), time.Now().Add(time.Second)
		for time.Now().Before(stop) {
			r.produce(client, "a")
		}
		assert.InDelta(t, 730, r.Report().Acked, 30) // a streak, and then one in every 2.1 ms
	})
}

func TestDelayStillTakesItsTimeInABubble(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		client := r.client()
		r.produce(client, "first")
		r.must(r.Link(2, isrsim.Link{Delay: 300 * time.Millisecond}))
		began := time.Now()
		r.produce(client, "slow")
		assert.Greater(t, time.Since(began), 300*time.Millisecond)
	})
}

func TestStuckBubbleFailsWithTheCause(t *testing.T) {
	if os.Getenv("ISRSIM_TEST_STUCK") != "" {
		inBubble(t, isrsim.Config{}, func(_ *testing.T, _ *rig) {
			underMutex(1, func() { time.Sleep(time.Second) })
			synctest.Wait()
		})
		return
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	child.Env = append(os.Environ(), "ISRSIM_TEST_STUCK=1")
	output, err := child.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "isrsim: the synctest bubble is stuck. A goroutine waits for a mutex")
	assert.Contains(t, string(output), "Do not hold that mutex")
	assert.Contains(t, string(output), "wire_test.underMutex")
}

// twoProducersAndAGroupOfTwo has default settings, and a failover in the middle.
func twoProducersAndAGroupOfTwo(t *testing.T) (digest string) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		_, err := r.CreateTopic(r.ctx, "wide", isrsim.Topic{Partitions: 6, ReplicationFactor: 3})
		r.must(err)
		ctx, stop := context.WithCancel(r.ctx)
		var all sync.WaitGroup
		for _, name := range []string{"a", "b"} {
			producer := r.plain(kgo.ClientID("producer-" + name))
			member := r.plain(kgo.ClientID("member-"+name), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("wide"))
			all.Go(func() {
				for producer.ProduceSync(ctx, keyed("wide", 6)...).FirstErr() == nil {
					time.Sleep(2 * time.Second)
				}
			})
			all.Go(func() {
				for ctx.Err() == nil {
					member.PollFetches(ctx)
				}
			})
		}
		time.Sleep(7 * time.Second)
		r.must(r.Crash(r.Group("g").State().Coordinator%3 + 1))
		time.Sleep(20 * time.Second)
		synctest.Wait()
		report := r.Report()
		require.Greater(t, report.Acked, int64(60))
		require.Len(t, report.Consumers, 6)
		digest = report.Digest
		stop()
		all.Wait()
	})
	return digest
}

func TestRunsRepeatInABubble(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector, which CI runs with -short, shuffles goroutines on purpose")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	counts := map[string]int{}
	for range 6 {
		counts[twoProducersAndAGroupOfTwo(t)]++
	}
	assert.GreaterOrEqual(t, slices.Max(slices.Collect(maps.Values(counts))), 4, counts) // the scheduler can still preempt a client
}

func TestAnswersComeWhileOtherTestsKeepTheProcessBusy(t *testing.T) {
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			runtime.Gosched()
		}
	}()
	TestDefaultClientProducesToSeveralLeadersInABubble(t)
}
