package txn_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// The partitions of a rig. Broker 1 first coordinates transactions, 2 groups, and 4 leads orders.
var (
	states  = kafka.TopicPartition{Topic: kafka.TransactionsTopic}
	offsets = kafka.TopicPartition{Topic: kafka.OffsetsTopic}
	orders  = kafka.TopicPartition{Topic: "orders"}
	audit   = kafka.TopicPartition{Topic: "audit"}
)

var releases = []string{"0.11", "2.8", "3.9", "4.4"}

// rig is a cluster of five brokers, to which a test sends requests by hand.
type rig struct {
	*isrsim.Cluster
	t       *testing.T
	engine  *engine.Cluster
	events  []event.Event
	batches int64
}

// newRig takes names and values of settings in turn.
func newRig(t *testing.T, version string, settings ...string) *rig {
	t.Helper()
	config := isrsim.Config{Kafka: version, Brokers: 5, Seed: 1, Settings: kafka.Settings{
		"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1", "min.insync.replicas": "2", "auto.leader.rebalance.enable": "false",
	}}
	if strings.HasPrefix(version, "2.") {
		config.Dirs = 2 // so that a broker outlives a directory
	}
	for i := 0; i < len(settings); i += 2 {
		config.Settings[settings[i]] = settings[i+1]
	}
	c, err := isrsim.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	r := &rig{Cluster: c, t: t, engine: (*engine.Cluster)(c)}
	c.Listen(func(e event.Event) { r.events = append(r.events, e) })
	for i, replicas := range [][]kafka.BrokerID{{1, 2, 3}, {2, 3, 1}, {4, 5}, {1, 2, 3}} {
		_, err := c.CreateTopic(t.Context(), []kafka.TopicPartition{states, offsets, orders, audit}[i].Topic, isrsim.Topic{Replicas: [][]kafka.BrokerID{replicas}})
		require.NoError(t, err)
	}
	r.wait(2 * time.Second)
	return r
}

func onEach(t *testing.T, versions []string, test func(*testing.T, *rig)) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) { test(t, newRig(t, version)) })
	}
}

func (r *rig) wait(d time.Duration) {
	r.t.Helper()
	require.NoError(r.t, r.Wait(r.t.Context(), d))
}

func (r *rig) until(holds func() bool) {
	r.t.Helper()
	for start := r.Now(); !holds(); r.wait(max((r.Now()-start)/8, 100*time.Microsecond)) {
		require.Less(r.t, r.Now()-start, 10*time.Minute, "the condition never held")
	}
}

// send sends a request to a partition's leader, and returns whether it has been answered.
func (r *rig) send(to kafka.TopicPartition, request node.Message) (answered func() bool) {
	r.t.Helper()
	state, err := r.Partition(to).State()
	require.NoError(r.t, err)
	var done bool
	require.NoError(r.t, r.engine.Look(func() error {
		r.engine.Clients().Request(state.Leader, request, time.Hour, func(err kafka.Error) { done = err == kafka.NoError })
		return nil
	}))
	return func() bool { return done }
}

func ask[R node.Message](r *rig, to kafka.TopicPartition, request R) R {
	r.t.Helper()
	r.until(r.send(to, request))
	return request
}

func (r *rig) described() event.Transaction {
	r.t.Helper()
	return ask(r, states, &protocol.DescribeTransaction{TransactionalID: "pay"}).Transaction
}

// crash crashes a broker, and waits until the others have taken its place.
func (r *rig) crash(id kafka.BrokerID) {
	r.t.Helper()
	require.NoError(r.t, r.Crash(id))
	r.wait(40 * time.Second)
}

// read returns what a read_committed consumer gets, and the last stable offset.
func (r *rig) read(tp kafka.TopicPartition) (values string, stable int64) {
	r.t.Helper()
	answer := &ask(r, tp, &protocol.Fetch{ReadCommitted: true, MaxBytes: 1 << 20, Partitions: []protocol.FetchPartition{
		{Partition: tp, MaxBytes: 1 << 20, LeaderEpoch: kafka.NoEpoch, LastFetchedEpoch: kafka.NoEpoch},
	}}).Partitions[0]
	require.Equal(r.t, kafka.NoError, answer.Err)
	for e := range answer.Delivered() {
		values += string(e.Batch.Values()[0])
	}
	return values, answer.LSO
}

func (r *rig) visible(tp kafka.TopicPartition) string {
	r.t.Helper()
	r.wait(time.Second)
	values, _ := r.read(tp)
	return values
}

func eventsOf[E event.Event](r *rig) (found []E) {
	for _, e := range r.events {
		if e, ok := e.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// producer is one instance of the transactional id pay.
type producer struct {
	*rig
	protocol.Transactor
	next map[kafka.TopicPartition]int32
}

func (r *rig) initProducer(claimed protocol.Identity) *protocol.InitProducerID {
	r.t.Helper()
	return ask(r, states, &protocol.InitProducerID{Transactor: protocol.Transactor{TransactionalID: "pay", Identity: claimed}, Timeout: 2 * time.Minute})
}

func (r *rig) newProducer() *producer {
	r.t.Helper()
	p := &producer{rig: r, Transactor: protocol.Transactor{TransactionalID: "pay", V2: r.Profile().Has(rule.TransactionsV2)}, next: map[kafka.TopicPartition]int32{}}
	r.until(func() bool {
		p.Identity = r.initProducer(protocol.Identity{}).Next
		return p.ProducerID > 0
	})
	return p
}

func (p *producer) add(tp kafka.TopicPartition) kafka.Error {
	p.t.Helper()
	return ask(p.rig, states, &protocol.AddPartitionsToTxn{Transactor: p.Transactor, Partitions: []protocol.TxnPartition{{Partition: tp}}}).Err
}

// produce returns the request for the producer's next batch, to be sent now or later.
func (p *producer) produce(tp kafka.TopicPartition, value string) *protocol.Produce {
	p.batches++
	batch := log.NewBatch(kafka.NewRecordID(1000, p.batches), isrsim.Values(value))
	batch = batch.WithProducer(log.Producer{ID: p.ProducerID, Epoch: p.Epoch, Sequence: p.next[tp]}).WithTransaction()
	p.next[tp]++
	return &protocol.Produce{
		Acks: ack.All, Timeout: time.Minute, TransactionalID: "pay", V2: p.V2, Partitions: []protocol.ProducePartition{{Partition: tp, Batch: batch}},
	}
}

func (r *rig) deliver(request *protocol.Produce) kafka.Error {
	r.t.Helper()
	return ask(r, request.Partitions[0].Partition, request).Partitions[0].Err
}

func (p *producer) write(tp kafka.TopicPartition, value string) {
	p.t.Helper()
	if !p.V2 {
		p.until(func() bool { return p.add(tp) == kafka.NoError })
	}
	require.Equal(p.t, kafka.NoError, p.deliver(p.produce(tp, value)))
}

func (p *producer) end(commit bool) kafka.Error {
	p.t.Helper()
	answer := ask(p.rig, states, &protocol.EndTxn{Transactor: p.Transactor, Commit: commit})
	if p.V2 && answer.Err == kafka.NoError {
		p.Identity = answer.Next
		clear(p.next)
	}
	return answer.Err
}

func (p *producer) mustEnd(commit bool) {
	p.t.Helper()
	require.Equal(p.t, kafka.NoError, p.end(commit))
}
