// Package metrics derives Kafka's own metrics from a cluster's events.
//
// Each is the sum over all brokers since the cluster started. Where Kafka has a
// meter or a timer, this has its Count attribute. Topics that were created on first use are left out.
package metrics

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/observe/implicit"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Counts are the metrics that are whole numbers. [Metrics.Values] has their JMX names.
type Counts struct {
	// IsrShrinks and IsrExpands count a leader's own changes, one for each however
	// many followers it moves. As in Kafka, a controller's removal of a dead broker is neither.
	IsrShrinks, IsrExpands int64
	FailedIsrUpdates       int64

	// LeaderElections counts the times that a partition was given a different leader.
	// Kafka's timer of that name counts the controller's rounds of elections instead.
	LeaderElections, UncleanLeaderElections, ELRElections int64

	Topics, Partitions int64
	OfflinePartitions  int64
	// PreferredReplicaImbalance counts the partitions that their first replica does not lead.
	PreferredReplicaImbalance int64

	MessagesIn, BytesIn, ReplicationBytesIn int64
}

// Metrics observes events. It is not safe for concurrent use.
type Metrics struct {
	counts    Counts
	topics    map[string]*census
	implicit  implicit.Topics
	latencies []*histogram // one for each acks level seen
}

// census counts one topic's partitions.
type census struct{ all, offline, imbalanced int64 }

func (c *census) add(state *kafka.PartitionState, n int64) {
	if state == nil {
		return
	}
	c.all += n
	if state.Leader == kafka.NoBroker {
		c.offline += n
	}
	if len(state.Replicas) > 0 && state.Leader != state.Replicas[0] {
		c.imbalanced += n
	}
}

// New returns metrics that are all zero.
func New() *Metrics { return &Metrics{topics: map[string]*census{}} }

// Observe takes the next event, and does not keep it.
func (m *Metrics) Observe(e event.Event) {
	switch e := e.(type) {
	case *event.Appended:
		switch {
		case e.Filled, m.implicit.Has(e.Partition.Topic):
		case e.Leader:
			m.counts.MessagesIn += int64(e.Count)
			m.counts.BytesIn += int64(e.Bytes)
		default:
			m.counts.ReplicationBytesIn += int64(e.Bytes)
		}
	case *event.Acked:
		if !m.implicit.Has(e.Partition.Topic) {
			m.histogram(e.Acks).add(e.Latency)
		}
	case *event.ISRConfirmed:
		if !m.implicit.Has(e.Partition.Topic) {
			m.isrConfirmed(e)
		}
	case *event.ISRRejected:
		if !m.implicit.Has(e.Partition.Topic) {
			m.counts.FailedIsrUpdates++
		}
	case *event.PartitionChanged:
		if m.implicit.Observe(e); !m.implicit.Has(e.Partition.Topic) {
			m.partitionChanged(e)
		}
	case *event.InternalTopicRequested:
		m.implicit.Observe(e)
	case *event.TopicDeleted:
		m.implicit.Observe(e)
		delete(m.topics, e.Topic)
	}
}

func (m *Metrics) isrConfirmed(e *event.ISRConfirmed) {
	if !brokers.Subset(e.From, e.To) {
		m.counts.IsrShrinks++
	}
	if !brokers.Subset(e.To, e.From) {
		m.counts.IsrExpands++
	}
}

func (m *Metrics) partitionChanged(e *event.PartitionChanged) {
	topic := m.topics[e.Partition.Topic]
	if topic == nil {
		if e.Old != nil {
			return // the topic is being deleted
		}
		topic = new(census)
		m.topics[e.Partition.Topic] = topic
	}
	topic.add(e.Old, -1)
	topic.add(e.New, 1)
	if e.Old == nil || e.New.Leader == e.Old.Leader || e.New.Leader == kafka.NoBroker {
		return
	}
	m.counts.LeaderElections++
	if e.Election.Unclean() {
		m.counts.UncleanLeaderElections++
	}
	if e.Election == event.ELRElection {
		m.counts.ELRElections++
	}
}

func (m *Metrics) histogram(acks ack.Level) *histogram {
	for _, h := range m.latencies {
		if h.acks == acks {
			return h
		}
	}
	h := &histogram{acks: acks}
	m.latencies = append(m.latencies, h)
	// Unsigned, all (-1) sorts last.
	slices.SortFunc(m.latencies, func(a, b *histogram) int { return cmp.Compare(uint16(a.acks.Wire()), uint16(b.acks.Wire())) })
	return h
}

// Counts returns the counts as they stand.
func (m *Metrics) Counts() Counts {
	c := m.counts
	c.Topics = int64(len(m.topics))
	for _, topic := range m.topics {
		c.Partitions += topic.all
		c.OfflinePartitions += topic.offline
		c.PreferredReplicaImbalance += topic.imbalanced
	}
	return c
}

// Values returns the counts by their JMX names.
func (m *Metrics) Values() map[string]int64 {
	c := m.Counts()
	return map[string]int64{
		"IsrShrinksPerSec":                         c.IsrShrinks,
		"IsrExpandsPerSec":                         c.IsrExpands,
		"FailedIsrUpdatesPerSec":                   c.FailedIsrUpdates,
		"LeaderElectionRateAndTimeMs":              c.LeaderElections,
		"UncleanLeaderElectionsPerSec":             c.UncleanLeaderElections,
		"ElectionFromEligibleLeaderReplicasPerSec": c.ELRElections,
		"GlobalTopicCount":                         c.Topics,
		"GlobalPartitionCount":                     c.Partitions,
		"OfflinePartitionsCount":                   c.OfflinePartitions,
		"PreferredReplicaImbalanceCount":           c.PreferredReplicaImbalance,
		"MessagesInPerSec":                         c.MessagesIn,
		"BytesInPerSec":                            c.BytesIn,
		"ReplicationBytesInPerSec":                 c.ReplicationBytesIn,
	}
}

// AckLatencies returns the latency of each acks level that has had an answer, with acks=all last.
func (m *Metrics) AckLatencies() (latencies []outcome.Latency) {
	for _, h := range m.latencies {
		latencies = append(latencies, h.summary())
	}
	return latencies
}
