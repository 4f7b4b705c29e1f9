package isrsim_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/outcome"
)

var (
	retrying   = kafka.Settings{"acks": "all", "retries": "1000", "enable.idempotence": "false"}
	idempotent = kafka.Settings{"enable.idempotence": "true"}
)

func TestLoadKeepsItsRateAndSpreads(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		r.must(r.topic.Grow(t.Context(), 2))
		// A request takes 2 ms, so this rate is met only by letting batches grow.
		producer := r.load(5000, kafka.Settings{"acks": "all"})
		r.wait(time.Second - 1)
		assert.Equal(t, outcome.Totals{Sent: 5000, Acked: 5000}, r.drain(producer))
		half, err := r.p.Totals()
		r.must(err)
		assert.Equal(t, outcome.Totals{Sent: 2500, Acked: 2500}, half)
	})
}

func TestLoadFindsNewPartitionsWhenItsMetadataAges(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.load(10, kafka.Settings{"metadata.max.age.ms": "10000"})
	r.wait(time.Second)
	r.must(r.topic.Grow(t.Context(), 2))
	r.wait(7 * time.Second)
	assert.Zero(t, r.Topics()[0].Partitions[1].LEO)
	r.wait(5 * time.Second)
	assert.Positive(t, r.Topics()[0].Partitions[1].LEO)
}

func TestProducerFollowsTheLeader(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		producer := r.load(50, kafka.Settings{"acks": "all", "retries": "1000"})
		r.wait(time.Second)
		r.must(r.Crash(1))
		r.wait(30*time.Second - 1)
		totals := r.drain(producer)
		assert.Equal(t, []int64{1550, 1550, 0}, []int64{totals.Sent, totals.Acked, totals.Lost})
	})
}

func TestUnreachableLeaderCostsNoRetries(t *testing.T) {
	r := newRig(t, isrsim.Config{Kafka: "0.10.2"}) // retries=0
	r.must(r.Crash(1))
	producer := r.load(0, nil)
	r.must(producer.Send(0, isrsim.Values("a")...))
	assert.Equal(t, outcome.Totals{Sent: 1, Acked: 1}, r.drain(producer))
}

// loseAnswers has the leader take requests whose answers never arrive, until the producer has timed out.
func loseAnswers(r rig, settings kafka.Settings) outcome.Totals {
	producer := r.load(20, settings)
	r.wait(time.Second)
	r.must(r.Link(1, isrsim.Link{To: []kafka.BrokerID{kafka.Clients}, Loss: 1, OneWay: true}))
	r.wait(31 * time.Second)
	r.must(r.Heal())
	r.wait(30 * time.Second)
	return r.drain(producer)
}

func TestRetriesDuplicateUnlessIdempotent(t *testing.T) {
	for _, version := range []string{"0.11", "1.1", "2.8", "4.4"} {
		t.Run(version, func(t *testing.T) {
			plain := loseAnswers(newRig(t, isrsim.Config{Kafka: version}), retrying)
			assert.EqualValues(t, 5, plain.Duplicated, "one for each request in flight")

			r := newRig(t, isrsim.Config{Kafka: version})
			retries := collect[*event.Retried](r)
			safe := loseAnswers(r, idempotent)
			assert.NotEmpty(t, *retries)
			assert.Equal(t, outcome.Totals{Sent: safe.Sent, Acked: safe.Sent - safe.Failed, Failed: safe.Failed}, safe)
			assert.Equal(t, safe.Acked, r.state().LEO)
		})
	}
}

func TestRetriesReorderUnlessIdempotentOrSerial(t *testing.T) {
	// Requests pile up on a frozen leader, and fail together when it dies.
	reordered := func(version string, settings kafka.Settings) int64 {
		r := newRig(t, isrsim.Config{Kafka: version})
		producer := r.load(20, settings)
		r.wait(time.Second + 10*time.Millisecond)
		r.must(r.Pause(1))
		r.wait(time.Second)
		r.must(r.Crash(1))
		totals := r.drain(producer)
		assert.Equal(t, totals.Sent, totals.Acked)
		return totals.Reordered
	}
	for _, version := range []string{"1.1", "4.4"} {
		assert.EqualValues(t, 4, reordered(version, retrying), version)
		assert.Zero(t, reordered(version, idempotent), version)
		assert.Zero(t, reordered(version, kafka.Settings{
			"retries": "1000", "enable.idempotence": "false", "max.in.flight.requests.per.connection": "1",
		}), version)
	}
}

func TestWhenAProducerGivesUpOnASilentCluster(t *testing.T) {
	for version, want := range map[string]struct {
		after time.Duration
		err   kafka.Error
	}{
		"0.10.2": {30 * time.Second, kafka.ErrNetworkException},
		"2.8":    {2 * time.Minute, kafka.ErrRequestTimedOut},
		"0.8.2":  {},
	} {
		r := newRig(t, isrsim.Config{Kafka: version})
		failures := collect[*event.Failed](r)
		producer := r.load(0, nil)
		r.must(producer.Send(0, isrsim.Values("a")...), producer.Flush(t.Context()))
		r.must(r.Cut(kafka.Clients), producer.Send(0, isrsim.Values("b")...))
		start, err := r.Now(), producer.Flush(t.Context())
		if want.err == kafka.NoError {
			require.ErrorIs(t, err, isrsim.ErrTimeout, "0.8.2 waits for ever")
			continue
		}
		r.must(err)
		assert.Equal(t, want.after, r.Now()-start, version)
		assert.Equal(t, want.err, (*failures)[0].Err, version)
	}
}

func TestIdempotentProducerCarriesOnAfterAGap(t *testing.T) {
	gaps := map[string]func(rig, *isrsim.Producer){
		"expired": func(r rig, producer *isrsim.Producer) {
			r.must(r.Cut(kafka.Clients), producer.Send(0, isrsim.Values("gap")...), producer.Flush(r.t.Context()), r.Heal())
		},
		"refused": func(r rig, producer *isrsim.Producer) {
			r.must(producer.Send(0, log.Record{Value: make([]byte, 2<<20)}))
		},
	}
	for name, gap := range gaps {
		for _, version := range []string{"0.11", "1.1", "2.4", "4.4"} {
			t.Run(name+" "+version, func(t *testing.T) {
				r := newRig(t, isrsim.Config{Kafka: version})
				producer := r.load(0, idempotent)
				r.must(producer.Send(0, isrsim.Values("a")...), producer.Flush(t.Context()))
				gap(r, producer)
				r.must(producer.Send(0, isrsim.Values("b")...), producer.Send(0, isrsim.Values("c")...))
				assert.Equal(t, outcome.Totals{Sent: 4, Acked: 3, Failed: 1}, r.drain(producer))
				assert.Equal(t, []string{"a", "b", "c"}, r.values(1))
			})
		}
	}
}

func TestSequenceRefusedAfterDataLoss(t *testing.T) {
	for version, want := range map[string][]string{"2.4": {"a", "d"}, "2.5": {"a", "c", "d"}} {
		r := newRig(t, isrsim.Config{Kafka: version, Settings: kafka.Settings{"unclean.leader.election.enable": "true"}})
		restarts := collect[*event.SequenceRestarted](r)
		producer := r.load(0, idempotent)
		send := func(value string) { r.must(producer.Send(0, isrsim.Values(value)...), producer.Flush(t.Context())) }
		send("a")
		r.must(r.Cut(1, 2, 3))
		send("b")
		r.must(r.Crash(1))
		r.untilLeader(2)
		send("c")
		send("d")
		assert.Equal(t, want, r.values(2), version)
		assert.Len(t, *restarts, 1, version)
	}
}

func TestFullBufferHoldsTheApplicationBack(t *testing.T) {
	for _, acks := range []string{"all", "0"} {
		r := newRig(t, isrsim.Config{})
		producer := r.load(1000, kafka.Settings{"acks": acks, "buffer.memory": "110000"})
		r.wait(time.Second)
		r.must(r.Cut(kafka.Clients))
		r.wait(20 * time.Second)
		require.ErrorIs(t, producer.Send(0, log.Record{Value: make([]byte, 200)}), isrsim.ErrBufferFull, acks)
		r.must(r.Heal())
		assert.Less(t, r.drain(producer).Sent, int64(7000), "of 21,000")
	}
}

func TestSteadyLoadRunsInFlatMemory(t *testing.T) {
	r := newRig(t, isrsim.Config{Settings: kafka.Settings{
		"log.retention.ms": "30000", "log.roll.ms": "10000", "log.retention.check.interval.ms": "10000",
	}})
	r.load(100, nil)
	_, err := r.StartConsumer(isrsim.Consume{Topic: "t"})
	r.must(err)
	heapAfter := func(d time.Duration) int64 {
		r.wait(d)
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	warm := heapAfter(time.Minute)
	assert.Less(t, heapAfter(3*time.Minute)-warm, int64(18_000*8), "under 8 bytes for each record")
	assert.InDelta(t, 24_000, r.Report().Consumers[0].Processed, 2)
}
