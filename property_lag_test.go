package isrsim_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// lagCase has broker 1 lead under a steady load. Broker 2 is far away and keeps up. Broker 3 falls behind.
type lagCase struct {
	Kafka       string
	Metadata    kafka.MetadataMode
	Seed        uint64
	MaxLag      time.Duration
	MaxMessages int // 0 leaves that rule as the version has it
	Distance    time.Duration
	FaultAt     time.Duration
	Stuck       bool // cut from the leader, or else its disk is too slow
}

const (
	lagRate = 10 // records a second
	// lagSlack covers the time between two records, and a round trip.
	lagSlack = 150 * time.Millisecond
)

func TestPropertyOnlyALaggingFollowerIsEvictedAndInTime(t *testing.T) {
	millis := func(t *rapid.T, name string, least, most int) time.Duration {
		return time.Duration(rapid.IntRange(least, most).Draw(t, name)) * time.Millisecond
	}
	checkOnBothDrivers(t, rapid.Custom(func(t *rapid.T) (c lagCase) {
		c.Kafka, c.Metadata = anyRelease(t)
		c.Seed = rapid.Uint64Range(1, 1000).Draw(t, "seed")
		// Both limits exceed a fetch backoff of 1s. Broker 2 truly lags by that much
		// when a shrink raises the leader epoch and fences its fetch.
		c.MaxLag, c.Distance, c.FaultAt = millis(t, "lag", 2000, 8000), millis(t, "distance", 0, 100), millis(t, "at", 500, 8000)
		c.Stuck = rapid.Bool().Draw(t, "stuck")
		// By time alone 0.8.2 keeps a slow follower for as long as it fetches.
		if rapid.Bool().Draw(t, "by messages") || strings.HasPrefix(c.Kafka, "0.8") && !c.Stuck {
			c.MaxMessages = rapid.IntRange(20, 60).Draw(t, "messages")
		}
		return c
	}), func(t require.TestingT, d propertyDriver, c lagCase) {
		var appended, copied []time.Duration // when each record reached brokers 1 and 3
		var evictions []*event.ISRProposed
		faultAt, events := c.play(t, d)
		for _, e := range events {
			switch e := e.(type) {
			case *event.Appended:
				times := slices.Repeat([]time.Duration{e.Time}, e.Count)
				switch e.Broker {
				case 1:
					appended = append(appended, times...)
				case 3:
					copied = append(copied, times...)
				}
			case *event.ISRProposed:
				require.Contains(t, e.To, kafka.BrokerID(2), "%v", e)
				if len(e.Evictions) > 0 {
					evictions = append(evictions, e)
				}
			}
		}
		require.NotEmpty(t, evictions)
		earliest, latest := c.bounds(faultAt, appended, copied)
		require.GreaterOrEqual(t, evictions[0].Time, earliest-lagSlack, "%v", evictions[0])
		require.LessOrEqual(t, evictions[0].Time, latest+lagSlack, "%v", evictions[0])
	})
}

// bounds works out from the records' times when broker 3 may first be evicted, and when it must have been.
func (c lagCase) bounds(faultAt time.Duration, appended, copied []time.Duration) (earliest, latest time.Duration) {
	old := strings.HasPrefix(c.Kafka, "0.8")
	interval := c.MaxLag / 2
	if old {
		interval = c.MaxLag
	}
	lacksAt := func(offset int, at time.Duration) bool { return offset >= len(copied) || copied[offset] > at }
	earliest, latest = faultAt+c.MaxLag, kafka.Never-time.Hour
	if c.Stuck {
		latest = faultAt + c.MaxLag + interval
	}
	if c.MaxMessages > 0 {
		earliest = min(earliest, faultAt+time.Duration(c.MaxMessages)*time.Second/lagRate)
	}
	for offset, at := range appended {
		if !old && lacksAt(offset, at+c.MaxLag+interval) {
			latest = min(latest, at+c.MaxLag+interval)
		}
		// It is too many behind from this record until the leader has looked.
		if behind := offset - c.MaxMessages; c.MaxMessages > 0 && behind >= 0 && lacksAt(behind, at+interval) {
			latest = min(latest, at+interval)
		}
	}
	return earliest, latest
}

func (c lagCase) play(t require.TestingT, d propertyDriver) (faultAt time.Duration, events []event.Event) {
	ctx := context.Background()
	var mu sync.Mutex
	settings := kafka.Settings{"replica.lag.time.max.ms": strconv.FormatInt(c.MaxLag.Milliseconds(), 10)}
	if c.MaxMessages > 0 {
		settings["replica.lag.max.messages"] = strconv.Itoa(c.MaxMessages)
	}
	cluster, err := d.start(isrsim.Config{Kafka: c.Kafka, Metadata: c.Metadata, Seed: c.Seed, Settings: settings, Listener: func(e event.Event) {
		mu.Lock()
		defer mu.Unlock()
		events = append(events, e)
	}})
	require.NoError(t, err)
	defer func() { require.NoError(t, cluster.Close()) }()
	_, err = cluster.CreateTopic(ctx, "orders", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	require.NoError(t, err)
	require.NoError(t, cluster.Link(2, isrsim.Link{To: []kafka.BrokerID{1}, Delay: c.Distance}))
	const size = 1000
	_, err = cluster.StartProducer(isrsim.Load{Topic: "orders", Rate: lagRate, Size: size, Settings: kafka.Settings{"acks": "1"}})
	require.NoError(t, err)
	require.NoError(t, cluster.Wait(ctx, c.FaultAt))

	faultAt = cluster.Now()
	if c.Stuck {
		require.NoError(t, cluster.Cut(3, 1))
	} else {
		require.NoError(t, cluster.LimitDisk(3, lagRate*size/10))
	}
	require.NoError(t, cluster.Wait(ctx, 3*c.MaxLag+8*time.Second))
	d.quiesce()
	mu.Lock()
	defer mu.Unlock()
	return faultAt, slices.Clone(events)
}
