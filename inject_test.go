package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

func (r rig) logEnd() int64 {
	replica, err := r.p.Replica(1)
	r.must(err)
	return replica.LEO
}

func TestAnInjectionComesInsteadOfTheWorkOrAfterIt(t *testing.T) {
	for name, c := range map[string]struct {
		injection kafka.Injection
		err       error
		written   int64
		takes     time.Duration
	}{
		"error":          {kafka.Injection{Err: kafka.ErrTopicAuthorizationFailed}, kafka.ErrTopicAuthorizationFailed, 0, 0},
		"error after":    {kafka.Injection{Err: kafka.ErrRequestTimedOut, After: true}, kafka.ErrRequestTimedOut, 1, 0},
		"drop":           {kafka.Injection{Drop: true}, kafka.ErrNetworkException, 0, 0},
		"drop after":     {kafka.Injection{Drop: true, After: true}, kafka.ErrNetworkException, 1, 0},
		"delay":          {kafka.Injection{Delay: time.Second}, nil, 1, time.Second},
		"delay after":    {kafka.Injection{Delay: time.Second, After: true}, nil, 1, time.Second},
		"late error":     {kafka.Injection{Delay: time.Second, Err: kafka.ErrCorruptMessage}, kafka.ErrCorruptMessage, 0, time.Second},
		"another broker": {kafka.Injection{Drop: true, Brokers: []kafka.BrokerID{2, 3}}, nil, 1, 0},
		"another topic":  {kafka.Injection{Drop: true, Topic: "u"}, nil, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			eachDriver(t, func(t *testing.T, r rig) {
				c.injection.Request = "pRoDuCe"
				r.must(r.Inject(c.injection))
				began := r.Now()
				assert.ErrorIs(t, errOf(r.p.Produce(t.Context(), isrsim.Produce{Acks: ack.All})), c.err)
				assert.Equal(t, c.takes, (r.Now() - began).Truncate(100*time.Millisecond))
				assert.Equal(t, c.written, r.logEnd())
				assert.NoError(t, errOf(r.p.Produce(t.Context(), isrsim.Produce{})), "it is used once")
			})
		})
	}
}

func TestADelayedRequestIsCarriedOutAfterItsClientHasGivenUp(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.Inject(kafka.Injection{Request: "produce", Delay: time.Minute}))
	require.ErrorIs(t, errOf(r.p.Produce(t.Context(), isrsim.Produce{Records: isrsim.Values("late")})), kafka.ErrRequestTimedOut)
	r.must(errOf(r.p.Produce(t.Context(), isrsim.Produce{Records: isrsim.Values("next")})))
	assert.EqualValues(t, 1, r.logEnd())
	r.wait(time.Minute)
	assert.EqualValues(t, 2, r.logEnd())
}

func TestInjectionsWaitInLineUntilUsedUpOrHealed(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.Inject(kafka.Injection{Request: "produce", Err: kafka.ErrCorruptMessage, Count: 2}),
		r.Inject(kafka.Injection{Request: "produce", Err: kafka.ErrInvalidRecord, Count: kafka.UntilHealed}))
	produce := func(c *isrsim.Cluster) kafka.Error {
		return kafka.CodeOf(errOf(c.Partition(r.p.ID()).Produce(t.Context(), isrsim.Produce{})))
	}
	require.Equal(t, kafka.ErrCorruptMessage, produce(r.Cluster))
	fork, err := r.Fork(t.Context())
	require.NoError(t, err)
	defer fork.Close()
	for _, c := range []*isrsim.Cluster{r.Cluster, fork} {
		assert.Equal(t, []kafka.Error{kafka.ErrCorruptMessage, kafka.ErrInvalidRecord, kafka.ErrInvalidRecord}, []kafka.Error{produce(c), produce(c), produce(c)})
		assert.Len(t, c.Injections(), 1)
		r.must(c.Heal())
		assert.Equal(t, kafka.NoError, produce(c))
	}
}

func TestAnInjectionWakesAConsumerAndSparesTheFollowers(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(errOf(r.StartConsumer(isrsim.Consume{Topic: "t"})))
	r.wait(time.Minute)
	struck := 0
	r.Listen(func(e event.Event) {
		if _, ok := e.(*event.RequestStruck); ok {
			struck++
		}
	})
	r.must(r.Inject(kafka.Injection{Request: "fetch", Drop: true, Count: kafka.UntilHealed}))
	r.wait(time.Second)
	assert.Positive(t, struck)
	assert.NoError(t, errOf(r.p.Produce(t.Context(), isrsim.Produce{Acks: ack.All})))
	assert.Len(t, r.state().ISR, 3)
}

func TestInjectRefusesWhatMakesNoSense(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	for want, injection := range map[string]kafka.Injection{
		"did you mean produce?":      {Request: "prodce", Drop: true},
		"use one of Produce, Fetch":  {Drop: true},
		"an error, a drop or a":      {Request: "fetch"},
		"both an error and a drop":   {Request: "fetch", Drop: true, Err: 1},
		"count must be":              {Request: "fetch", Drop: true, Count: -2},
		"delay":                      {Request: "fetch", Delay: -1},
		"no broker 9":                {Request: "fetch", Drop: true, Brokers: []kafka.BrokerID{9}},
		"Heartbeat has no answer fo": {Request: "heartbeat", Drop: true, Topic: "t"},
		"a b":                        {Request: "fetch", Drop: true, Topic: "a b"},
	} {
		err := r.Inject(injection)
		assert.ErrorIs(t, err, isrsim.ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, r.Injections())
}

// With any error the clients may give up, but the run must go on. With those that real Kafka gives they must get everything through, once.
func TestPropertyClientsOutliveInjections(t *testing.T) {
	requests := []string{
		"Produce", "Fetch", "ListOffsets", "Metadata", "OffsetCommit", "OffsetFetch", "FindCoordinator", "JoinGroup", "SyncGroup", "Heartbeat", "ConsumerGroupHeartbeat",
	}
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, isrsim.Config{Settings: kafka.Settings{"offsets.topic.num.partitions": "1"}})
		anyError := rapid.Bool().Draw(t, "any error")
		for range rapid.IntRange(1, 6).Draw(t, "injections") {
			i := kafka.Injection{Request: rapid.SampledFrom(requests).Draw(t, "request"), Count: rapid.IntRange(1, 3).Draw(t, "count"), After: rapid.Bool().Draw(t, "after")}
			switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
			case kind == 0:
				i.Drop = true
			case kind == 1:
				i.Delay = rapid.SampledFrom([]time.Duration{time.Second, 40 * time.Second}).Draw(t, "delay")
			case anyError:
				i.Err = kafka.Error(rapid.Int16Range(1, 133).Draw(t, "error"))
			default:
				mishap := rapid.SampledFrom(protocol.Mishaps(i.Request)).Draw(t, "mishap")
				i.Err, i.After = mishap.Err, mishap.After
			}
			r.must(r.Inject(i))
		}
		group := kafka.Settings{"group.protocol": rapid.SampledFrom([]string{"classic", "consumer"}).Draw(t, "protocol")}
		r.must(errOf(r.StartConsumer(isrsim.Consume{Topic: "t", Group: "app", Member: "a", Settings: group})))
		producer, err := r.StartProducer(isrsim.Load{Topic: "t", Settings: kafka.Settings{"delivery.timeout.ms": "3600000"}})
		r.must(err, producer.Send(0, isrsim.Values("a", "b", "c")...))
		r.wait(time.Minute)
		r.must(r.Heal())
		r.wait(2 * time.Minute)
		if report := r.Report(); !anyError {
			assert.Equal(t, []int64{3, 3, 0}, []int64{r.logEnd(), report.Acked, report.Duplicated})
			assert.Equal(t, map[kafka.TopicPartition]int64{r.p.ID(): 3}, r.Group("app").State().Committed)
			assert.Empty(t, report.Violations)
		}
	})
}
