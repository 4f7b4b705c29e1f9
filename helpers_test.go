package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// rig is a cluster with the topic "t", whose one partition is on brokers 1, 2 and 3.
// Under ZooKeeper broker 3 is the controller. Its methods fail the test on any error.
type rig struct {
	*isrsim.Cluster
	t     seeded.T
	topic *isrsim.TopicHandle
	p     *isrsim.Partition
}

func newRig(t seeded.T, config isrsim.Config) rig {
	t.Helper()
	config.Controller = 3
	c, err := isrsim.New(config)
	require.NoError(t, err)
	return rigOn(t, c)
}

func rigOn(t seeded.T, c *isrsim.Cluster) rig {
	t.Helper()
	t.Cleanup(func() { require.NoError(t, c.Close()) })
	topic, err := c.CreateTopic(t.Context(), "t", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	require.NoError(t, err)
	return rig{c, t, topic, topic.Partition(0)}
}

// eachVersion runs a test on the oldest and newest releases, and on some between.
func eachVersion(t *testing.T, test func(*testing.T, rig)) {
	for _, version := range []string{"0.8.2", "0.11", "2.8", "4.4"} {
		t.Run(version, func(t *testing.T) { test(t, newRig(t, isrsim.Config{Kafka: version})) })
	}
}

func (r rig) must(errs ...error) {
	r.t.Helper()
	for _, err := range errs {
		require.NoError(r.t, err)
	}
}

func (r rig) wait(d time.Duration) {
	r.t.Helper()
	r.must(r.Wait(r.t.Context(), d))
}

func (r rig) until(holds func() bool) {
	r.t.Helper()
	r.must(r.WaitUntil(r.t.Context(), 0, holds))
}

func (r rig) untilLeader(id kafka.BrokerID) {
	r.t.Helper()
	r.until(func() bool { return r.state().Leader == id })
	r.wait(100 * time.Millisecond) // for the brokers to hear
}

func (r rig) produce(produce isrsim.Produce) isrsim.ProduceResult {
	r.t.Helper()
	result, err := r.p.Produce(r.t.Context(), produce)
	r.must(err)
	return result
}

func (r rig) state() isrsim.PartitionState {
	r.t.Helper()
	state, err := r.p.State()
	r.must(err)
	return state
}

func (r rig) replica(id kafka.BrokerID) isrsim.ReplicaState {
	r.t.Helper()
	state, err := r.p.Replica(id)
	r.must(err)
	return state
}

func (r rig) values(id kafka.BrokerID) []string {
	r.t.Helper()
	records, err := r.p.Records(id)
	r.must(err)
	return valuesOf(records)
}

func valuesOf(records []isrsim.Record) (values []string) {
	for _, record := range records {
		values = append(values, string(record.Value))
	}
	return values
}

func (r rig) load(rate float64, settings kafka.Settings) *isrsim.Producer {
	r.t.Helper()
	producer, err := r.StartProducer(isrsim.Load{Topic: "t", Rate: rate, Settings: settings})
	r.must(err)
	return producer
}

// drain stops a producer, and returns the totals once all its records have their outcome.
func (r rig) drain(producer *isrsim.Producer) outcome.Totals {
	r.t.Helper()
	r.must(producer.Stop(), producer.Flush(r.t.Context()))
	return r.Totals()
}

// collect gathers the later events of one type.
func collect[E event.Event](r rig) *[]E {
	var events []E
	r.Listen(func(e event.Event) {
		if e, ok := e.(E); ok {
			events = append(events, e)
		}
	})
	return &events
}
