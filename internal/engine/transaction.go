package engine

import (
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
