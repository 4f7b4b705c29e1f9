package wire_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

const topic = "orders"

// rig is a served cluster, with the topic on brokers 1, 2 and 3.
type rig struct {
	*wire.Server
	t      seeded.T
	ctx    context.Context
	orders *isrsim.Partition
}

func newRig(t seeded.T, s *wire.Server) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	created, err := s.CreateTopic(ctx, topic, isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}}})
	require.NoError(t, err)
	return &rig{s, t, ctx, created.Partition(0)}
}

// overTCP serves on loopback, in real time.
func overTCP(t *testing.T, config isrsim.Config) *rig { return newRig(t, wire.ForTest(t, config)) }

// inBubble serves in memory, where the clients' timeouts take no real time and a busy host changes nothing.
func inBubble(t *testing.T, config isrsim.Config, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, wire.ForSynctest(t, config))) })
}

func (r *rig) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(r.Addrs()...), kgo.Dialer(r.Dial), kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(0), kgo.FetchMaxWait(100 * time.Millisecond),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}, options...)...)
	require.NoError(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

func (r *rig) admin() *kadm.Client { return kadm.NewClient(r.client()) }

func (r *rig) acksOne() *kgo.Client {
	return r.client(kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
}

func (r *rig) consumer(options ...kgo.Opt) *kgo.Client {
	return r.client(append(options, kgo.ConsumeTopics(topic), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()))...)
}

func (r *rig) must(errs ...error) {
	r.t.Helper()
	for _, err := range errs {
		require.NoError(r.t, err)
	}
}

func (r *rig) produce(client *kgo.Client, values ...string) {
	r.t.Helper()
	for _, value := range values {
		r.must(client.ProduceSync(r.ctx, kgo.StringRecord(value)).FirstErr())
	}
}

// poll returns at least n records, and allows no error.
func (r *rig) poll(client *kgo.Client, n int) (records []*kgo.Record) {
	r.t.Helper()
	for len(records) < n {
		fetches := client.PollFetches(r.ctx)
		r.must(fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func (r *rig) state() isrsim.PartitionState {
	state, err := r.orders.State()
	r.must(err)
	return state
}

// until jumps to the moment at which the partition is as wanted.
func (r *rig) until(holds func(isrsim.PartitionState) bool) {
	r.t.Helper()
	r.must(r.WaitUntil(r.ctx, 0, func() bool { return holds(r.state()) }))
}

func (r *rig) untilLeader(id kafka.BrokerID) {
	r.t.Helper()
	r.until(func(s isrsim.PartitionState) bool { return s.Leader == id })
	r.must(r.Wait(r.ctx, time.Second)) // the brokers hear of it
}

func values(records []*kgo.Record) (values []string) {
	for _, record := range records {
		values = append(values, string(record.Value))
	}
	return values
}

func lostValues(report isrsim.Report) (values []string) {
	for _, loss := range report.Losses {
		for _, value := range loss.Values {
			values = append(values, string(value))
		}
	}
	return values
}
