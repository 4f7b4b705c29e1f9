package engine

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// LastStable is [Cluster.Offsets] for the last stable offset.
func (c *Cluster) LastStable(tp kafka.TopicPartition, id kafka.BrokerID) int64 {
	m := c.FindMachine(id)
	if m == nil {
		return -1
	}
	if l := m.Disk.Log(tp); l != nil {
		return l.LastStable()
	}
	return 0
}

// Visible returns the batches of the leader's log that a read_committed consumer would get, and where that log starts.
func (c *Cluster) Visible(tp kafka.TopicPartition) (visible []log.Entry, start int64, err error) {
	err = c.Look(func() error {
		broker, err := c.brokerToRead("look at", Target{Partition: tp})
		if err != nil {
			return err
		}
		if l := c.FindMachine(broker).Disk.Log(tp); l != nil {
			visible, start = committedEntries(l), l.Start()
		}
		return nil
	})
	return visible, start, err
}

func committedEntries(l *log.Log) (entries []log.Entry) {
	lso, aborted := l.LastStable(), map[int64][]log.Aborted{}
	for _, a := range l.Aborted(l.Start(), lso) {
		aborted[a.ProducerID] = append(aborted[a.ProducerID], a)
	}
	for _, segment := range l.Segments() {
		for _, e := range segment.Entries {
			if e.End() > lso {
				return entries
			}
			if id := e.Batch.Producer().ID; e.Batch.Transactional() {
				for len(aborted[id]) > 0 && aborted[id][0].Last < e.Offset {
					aborted[id] = aborted[id][1:]
				}
				if len(aborted[id]) > 0 && aborted[id][0].First <= e.Offset {
					continue
				}
			}
			entries = append(entries, e)
		}
	}
	return entries
}

// Transaction is a transactional id as its coordinator has it.
type Transaction struct {
	event.Transaction
	// Log is the partition of the transactions topic that holds the id, and Coordinator its leader or [kafka.NoBroker].
	Log         kafka.TopicPartition
	Coordinator kafka.BrokerID
	// Loaded is false if nobody can say what the id has, since its coordinator is missing, down or loading.
	Loaded bool
}

// FindTransaction looks at a transactional id, which need not exist. Call it inside [Cluster.Inspect].
func (c *Cluster) FindTransaction(id string) Transaction {
	t := Transaction{Log: kafka.TransactionsPartition(id, c.transactionsPartitions()), Coordinator: kafka.NoBroker}
	t.ID, t.State = id, kafka.TxnDead
	if state := c.store.Image().Partition(t.Log); state != nil {
		t.Coordinator = state.Leader
	}
	if m := c.FindMachine(t.Coordinator); m != nil && c.world.State(m.ID) != driver.Down {
		var err kafka.Error
		t.Transaction, err = m.Process.Transactions().Look(id)
		t.Loaded = err == kafka.NoError || err == kafka.ErrTransactionalIDNotFound
	}
	return t
}

// transactionsPartitions returns over how many partitions the brokers spread the transactional ids.
func (c *Cluster) transactionsPartitions() int {
	for _, m := range c.machines {
		if c.world.State(m.ID) != driver.Down {
			return m.Process.TransactionsPartitions()
		}
	}
	return c.setup.Broker.Transactions.TopicPartitions
}

// Transactions looks at every transactional id that has been used, in order.
func (c *Cluster) Transactions() (all []Transaction) {
	c.Inspect(func() {
		for _, id := range slices.Sorted(slices.Values(c.checker.TransactionalIDs())) {
			all = append(all, c.FindTransaction(id))
		}
	})
	return all
}

// TxnCoordinator finds a transactional id's coordinator.
func (c *Cluster) TxnCoordinator(id string) Nodes {
	return c.holder(func() (kafka.BrokerID, error) {
		t := c.FindTransaction(id)
		if c.store.Image().Partition(t.Log) == nil {
			return kafka.NoBroker, Invalid("producer %.80q has no coordinator yet: %s is created when a client first asks for one", id, kafka.TransactionsTopic)
		}
		return t.Coordinator, Invalid("producer %.80q has no coordinator now: %v has no leader", id, t.Log)
	})
}

// OpenTransactions returns the producers that have a transaction open in the log of a partition's leader. Call it inside [Cluster.Inspect].
func (c *Cluster) OpenTransactions(tp kafka.TopicPartition, state *kafka.PartitionState) []log.ProducerState {
	m := c.FindMachine(state.Leader)
	if m == nil || m.Disk.Log(tp) == nil {
		return nil
	}
	return slices.DeleteFunc(m.Disk.Log(tp).Producers(), func(p log.ProducerState) bool { return p.TransactionStart < 0 })
}
