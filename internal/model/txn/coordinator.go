package txn

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Broker is what a coordinator needs of its broker besides a [coordinator.Host].
type Broker interface {
	// TransactionsPartitions returns over how many partitions the broker spreads the ids.
	TransactionsPartitions() int
	// OffsetsPartition returns the partition of the offsets topic that holds a group.
	OffsetsPartition(group string) kafka.TopicPartition
}

// Coordinator is one broker's part in transactions.
type Coordinator struct {
	*coordinator.Runtime[*shard]
	host   *coordinator.Host
	broker Broker
	config kafka.TransactionConfig

	markers       channel[markerJob]
	retries       retries
	verifications channel[verification]
}

// New returns a coordinator that has no transactions yet.
func New(host *coordinator.Host, broker Broker) *Coordinator {
	c := &Coordinator{host: host, broker: broker, config: host.Config().Transactions}
	c.markers = channel[markerJob]{host: host, build: markerRequest, done: markersAnswered}
	c.verifications = channel[verification]{host: host, build: verificationRequest, done: verificationsAnswered}
	c.Runtime = coordinator.New(host, coordinator.Options{
		Topic: kafka.TransactionsTopic, LoadBytes: c.config.LoadBufferSize, WriteTimeout: host.Config().RequestTimeout, ReloadsEachEpoch: true,
		AwaitsHW: func() bool { return c.has(rule.CureUncommittedLoad) },
	}, func(p *coordinator.Partition) *shard {
		return &shard{Coordinator: c, log: p, ids: map[string]*transaction{}}
	})
	return c
}

func (c *Coordinator) has(r kafka.Rule) bool { return c.host.Profile.Has(r) }

// Close forgets every transaction, and sends nothing more.
func (c *Coordinator) Close() {
	c.Runtime.Close()
	c.markers.close()
	c.verifications.close()
}

func (c *Coordinator) partitionOf(id string) int32 {
	return kafka.TransactionsPartition(id, c.broker.TransactionsPartitions()).Partition
}

// Serves reports whether a request is for [Coordinator.Serve].
func Serves(m node.Message) bool {
	switch r := m.(type) {
	case *protocol.FindCoordinator:
		return r.TransactionalID != ""
	case *protocol.InitProducerID, *protocol.AddPartitionsToTxn, *protocol.AddOffsetsToTxn, *protocol.EndTxn,
		*protocol.DescribeTransaction, *protocol.ListTransactions, *verifications:
		return true
	}
	return false
}

// Serve takes a request, and calls answer once, now or later.
func (c *Coordinator) Serve(m node.Message, answer func(node.Message)) {
	switch r := m.(type) {
	case *protocol.FindCoordinator:
		if r.Coordinator, r.Err = kafka.NoBroker, kafka.ErrUnsupportedVersion; c.has(rule.Transactions) {
			r.Coordinator, r.Err = c.Find(c.partitionOf(r.TransactionalID), c.shape)
		}
		answer(r)
	case *protocol.InitProducerID:
		c.initProducer(r, func(next protocol.Identity, err kafka.Error) {
			r.Next, r.Err = next, err
			answer(r)
		})
	case *protocol.AddPartitionsToTxn:
		c.addPartitions(r, func() { answer(r) })
	case *protocol.AddOffsetsToTxn:
		c.add(r.Transactor, []kafka.TopicPartition{c.broker.OffsetsPartition(r.Group)}, func(err kafka.Error) {
			r.Err = err
			answer(r)
		})
	case *protocol.EndTxn:
		c.endTxn(r, func(next protocol.Identity, err kafka.Error) {
			r.Next, r.Err = next, err
			answer(r)
		})
	case *verifications:
		c.serveVerifications(r, answer)
	case *protocol.DescribeTransaction:
		r.Transaction, r.Err = c.Look(r.TransactionalID)
		answer(r)
	case *protocol.ListTransactions:
		if r.Transactions, r.Err = nil, kafka.ErrCoordinatorLoadInProgress; !c.Loading() {
			r.Transactions, r.Err = c.List(), kafka.NoError
		}
		answer(r)
	}
}

// shardOf returns the shard that has an id, or the error that sends its client elsewhere.
func (c *Coordinator) shardOf(id string) (*shard, kafka.Error) {
	if id == "" || len(id) > maxID {
		return nil, kafka.ErrInvalidRequest
	}
	return c.Shard(c.partitionOf(id))
}

// find returns an id that its producer has taken, or why there is none.
func (c *Coordinator) find(id string) (*transaction, kafka.Error) {
	s, err := c.shardOf(id)
	if s == nil {
		return nil, err
	}
	if t := s.ids[id]; t != nil {
		return t, kafka.NoError
	}
	return nil, kafka.ErrInvalidProducerIDMapping
}

func (c *Coordinator) shape() coordinator.Shape {
	return coordinator.Shape{
		Partitions: c.config.TopicPartitions, ReplicationFactor: c.config.TopicReplicationFactor, MinISR: c.config.TopicMinISR,
		Settings: kafka.Settings{
			"cleanup.policy": "compact", "segment.bytes": strconv.Itoa(c.config.TopicSegmentBytes), "unclean.leader.election.enable": "false",
		},
		Fit: !c.config.ReplicationFactorGiven, FitMinISR: !c.config.MinISRGiven,
	}
}

// Look returns an id as the coordinator has it, without the partitions that have their marker. With an error it is [kafka.TxnDead].
func (c *Coordinator) Look(id string) (event.Transaction, kafka.Error) {
	t, err := c.find(id)
	if t != nil {
		return t.shown(), kafka.NoError
	}
	if err == kafka.ErrInvalidProducerIDMapping {
		err = kafka.ErrTransactionalIDNotFound
	}
	return event.Transaction{ID: id, State: kafka.TxnDead, Started: notStarted}, err
}

// List returns the ids that the broker has, in order.
func (c *Coordinator) List() (all []event.Transaction) {
	for s := range c.Shards() {
		for _, t := range s.ids {
			all = append(all, t.shown())
		}
	}
	slices.SortFunc(all, func(a, b event.Transaction) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// shard is the ids of one partition of the transactions topic.
type shard struct {
	*Coordinator
	log      *coordinator.Partition
	ids      map[string]*transaction
	unloaded bool
}

// EndRead implements [coordinator.Shard].
func (*shard) EndRead() {}

// Loaded implements [coordinator.Shard]. It finishes what the last coordinator had decided, and so may write a marker twice.
func (s *shard) Loaded(int64) {
	loaded := &event.TxnCoordinatorLoaded{Broker: s.host.ID(), Log: s.log.Name, Epoch: s.log.Epoch}
	for _, id := range slices.Sorted(maps.Keys(s.ids)) {
		loaded.Transactions = append(loaded.Transactions, s.ids[id].describe())
	}
	s.host.Emit(loaded)
	for _, found := range loaded.Transactions {
		t := s.ids[found.ID]
		if t.planCheck(); t.prepared() {
			t.beginMarkers()
		}
	}
}

// Unloaded implements [coordinator.Shard].
func (s *shard) Unloaded() {
	s.unloaded = true
	for _, t := range s.ids {
		t.check.Stop()
	}
}
