package recorded

import (
	"cmp"
	"errors"
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Observe returns the model's state.
func Observe(c *isrsim.Cluster, history History) (State, error) {
	s := State{History: history}
	s.count(c.Totals(), 1)
	for _, name := range history.Groups {
		s.Groups = append(s.Groups, observeGroup(c, name))
	}
	for _, id := range history.Transactions {
		s.Transactions = append(s.Transactions, observeTransaction(c, id))
	}
	for _, b := range c.Brokers() {
		s.Brokers = append(s.Brokers, Broker{ID: b.ID, Status: b.Status, Live: b.Registered && !b.Fenced, Fetchers: b.Fetchers})
	}
	topics := c.Topics()
	for _, name := range internalTopics {
		if topic, err := c.Topic(name).State(); err == nil && history.Drawn(name) {
			topics = append(topics, topic) // the list leaves out what was created on first use
		}
	}
	for _, topic := range topics {
		for _, state := range topic.Partitions {
			if err := s.observePartition(c, state); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

func (s *State) observePartition(c *isrsim.Cluster, state isrsim.PartitionState) (err error) {
	p, handle := Partition{ID: state.Partition, PartitionState: state.PartitionState}, c.Partition(state.Partition)
	if slices.Contains(s.History.Uncounted(), p.ID.Topic) {
		totals, err := handle.Totals()
		if err != nil {
			return err
		}
		s.count(totals, -1)
	}
	for _, b := range s.Brokers {
		replica, err := handle.Replica(b.ID)
		if err != nil || len(replica.Segments) == 0 {
			continue // it holds no copy
		}
		l := Log{Broker: b.ID, Start: replica.LogStart, LEO: replica.LEO, HW: -1, Epochs: replica.Epochs}
		if dirs, _ := c.LogDirs(b.ID); len(dirs) > 1 {
			l.Dir = replica.Dir
		}
		if _, closed := handle.Advertised(b.ID); b.Status == isrsim.Running && replica.Believes != nil && !errors.Is(closed, kafka.ErrBrokerNotAvailable) {
			l.HW = replica.HW
		}
		if l.Records, err = records(c.Profile(), handle, b.ID); err != nil {
			return err
		}
		l.Records = append(l.Records, markers(replica)...)
		slices.SortFunc(l.Records, func(a, b Record) int { return cmp.Compare(a.Offset, b.Offset) })
		p.Logs = append(p.Logs, l)
	}
	if len(s.History.Transactions) > 0 && !kafka.IsInternalTopic(p.ID.Topic) {
		p.Stable, err = observeStable(c, state)
	}
	s.Partitions = append(s.Partitions, p)
	return err
}

func (s *State) count(t outcome.Totals, sign int64) {
	s.Acked += sign * t.Acked
	s.Failed += sign * t.Failed
	s.Lost += sign * t.Lost
	s.Duplicated += sign * t.Duplicated
	s.Diverged += sign * t.Diverged
}

// running reports whether there is such a broker, and it could be asked.
func running(c *isrsim.Cluster, id kafka.BrokerID) bool {
	broker, err := c.Broker(id)
	return err == nil && broker.Status == isrsim.Running
}

func records(profile *kafka.Profile, p *isrsim.Partition, id kafka.BrokerID) ([]Record, error) {
	held, err := p.Records(id)
	all := make([]Record, len(held))
	for i, r := range held {
		if all[i] = spell(r); kafka.IsInternalTopic(p.ID().Topic) {
			err = cmp.Or(err, all[i].Decode(p.ID().Topic))
		}
		if !profile.Has(rule.RecordBatches) {
			all[i].Epoch = kafka.NoEpoch // the old formats do not store it
		}
	}
	return all, err
}

func spell(r isrsim.Record) Record {
	record := Record{Offset: r.Offset, Epoch: r.Epoch, Key: string(r.Key), Value: string(r.Value), Tombstone: r.Tombstone}
	if r.Value == nil && !r.Tombstone {
		record.Value = Counted
	}
	return record
}
