package zk

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// cache is what a controller has read from ZooKeeper, and what only it remembers.
type cache struct {
	// image has the registered brokers, and the partitions as brokers are to be told of them.
	image        metadata.Draft
	shuttingDown map[kafka.BrokerID]bool
	topics       map[string]*topic
	listed       server.Listing    // the last listing of topics of which it has read every one
	toDelete     map[string]*topic // those of them that are doomed
	moving       map[kafka.TopicPartition]*partition
}

type topic struct {
	name       string
	id         int64
	partitions []*partition

	doomed   bool                    // it is listed for deletion
	deleting map[kafka.BrokerID]bool // once that has begun, the brokers that have yet to confirm it
}

type partition struct {
	id    kafka.TopicPartition
	topic *topic
	assignment
	target []kafka.BrokerID // of a running reassignment
	newOn  []kafka.BrokerID // the replicas that the next role tells to create a log

	stateNode
	version int32
	offline bool                  // it needs an election, even if the leader that its state names is back
	state   *kafka.PartitionState // joins the above; nil until the partition has had a leader
}

func newCache() cache {
	return cache{
		shuttingDown: map[kafka.BrokerID]bool{},
		toDelete:     map[string]*topic{}, topics: map[string]*topic{}, moving: map[kafka.TopicPartition]*partition{},
	}
}

func (c *cache) registered(id kafka.BrokerID) bool {
	_, ok := c.image.Broker(id)
	return ok
}

// online reports whether a broker may be given leadership.
func (c *cache) online(id kafka.BrokerID) bool { return c.registered(id) && !c.shuttingDown[id] }

// alive reports whether a replica's broker is registered, and has not lost the replica's log directory.
func (c *cache) alive(p *partition, id kafka.BrokerID) bool {
	b, ok := c.image.Broker(id)
	return ok && !b.Offline.Has(p.id)
}

// onlineFor is online for the replicas of one partition.
func (c *cache) onlineFor(p *partition) func(kafka.BrokerID) bool {
	return func(id kafka.BrokerID) bool { return c.alive(p, id) && !c.shuttingDown[id] }
}

func (c *cache) onlineReplicas(p *partition) []kafka.BrokerID {
	return brokers.Keep(p.replicas, c.onlineFor(p))
}

func allReplicas(p *partition) []kafka.BrokerID { return p.replicas }

// partition returns a partition, or nil.
func (c *cache) partition(tp kafka.TopicPartition) *partition {
	t := c.topics[tp.Topic]
	if t == nil || tp.Partition < 0 || int(tp.Partition) >= len(t.partitions) {
		return nil
	}
	return t.partitions[tp.Partition]
}

// find returns a partition that an operator may act on, or else an error.
func (c *cache) find(tp kafka.TopicPartition) (*partition, error) {
	switch p := c.partition(tp); {
	case p == nil:
		return nil, fmt.Errorf("%w: there is no partition %v", kafka.ErrUnknownTopicOrPartition, tp)
	case p.topic.doomed:
		return nil, fmt.Errorf("%w: topic %s is being deleted", kafka.ErrUnknownTopicOrPartition, tp.Topic)
	case p.state == nil:
		return nil, fmt.Errorf("%w: %v has never had a leader", kafka.ErrLeaderNotAvailable, tp)
	default:
		return p, nil
	}
}

func sorted(topics map[string]*topic) []*topic {
	return slices.SortedFunc(maps.Values(topics), func(a, b *topic) int { return strings.Compare(a.name, b.name) })
}

// partitions returns, in order, the partitions of the topics whose deletion has not begun.
func (c *cache) partitions() []*partition {
	var all []*partition
	for _, t := range sorted(c.topics) {
		if t.deleting == nil {
			all = append(all, t.partitions...)
		}
	}
	return all
}

func (c *cache) partitionsOn(ids ...kafka.BrokerID) []*partition {
	return filter(c.partitions(), func(p *partition) bool {
		return slices.ContainsFunc(p.replicas, func(id kafka.BrokerID) bool { return slices.Contains(ids, id) })
	})
}

func (c *cache) movingPartitions() []*partition {
	return slices.SortedFunc(maps.Values(c.moving), byName)
}

func byName(a, b *partition) int { return a.id.Compare(b.id) }

// hosts returns the brokers that have a replica of any of some partitions, by id.
func hosts(partitions []*partition) []kafka.BrokerID {
	seen := map[kafka.BrokerID]bool{}
	for _, p := range partitions {
		for _, id := range p.replicas {
			seen[id] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func (c *cache) offlineHosts() []kafka.BrokerID {
	return brokers.Without(hosts(c.partitions()), brokerIDs(c.image.Brokers())...)
}

func (c *cache) setState(p *partition, s stateNode, version int32) {
	p.stateNode, p.version = s, version
	p.state = join(p.assignment, s, version)
	if p.topic.deleting == nil {
		c.image.SetPartition(p.id, p.state)
	}
}

func (c *cache) setAssignment(p *partition, a assignment) {
	if p.assignment = a; p.state != nil {
		c.setState(p, p.stateNode, p.version)
	}
}

// grow adds the partitions that a topic's znode has and the cache lacks, and returns them.
func (c *cache) grow(t *topic, assignments topicNode, settings kafka.Settings) []*partition {
	known := len(t.partitions)
	t.partitions = slices.Grow(t.partitions, max(len(assignments)-known, 0))
	for n := known; n < len(assignments); n++ {
		p := &partition{id: kafka.TopicPartition{Topic: t.name, Partition: int32(n)}, topic: t, assignment: assignments[n]}
		if p.moving() {
			p.target, c.moving[p.id] = p.assignment.target(), p
		}
		t.partitions = append(t.partitions, p)
	}
	c.image.SetTopic(&metadata.Topic{Name: t.name, ID: t.id, Partitions: len(t.partitions), Settings: settings})
	return t.partitions[known:]
}
