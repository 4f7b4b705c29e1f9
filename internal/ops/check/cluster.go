// Package check answers an operator's questions by trying them on the engine: may these brokers stop,
// what if they lose their disks, what is fragile, and in which order may all of them restart.
//
// Kafka decides each partition by itself. So partitions that are alike in all that a question
// can tell apart fare alike, and on a large cluster one of each kind is run for all.
// The package uses neither files nor the network.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const (
	uncleanSetting = "unclean.leader.election.enable"
	policySetting  = "cleanup.policy"
)

type (
	brokerList = []kafka.BrokerID
	partition  = snapshot.Partition
)

// cluster is a snapshot with all that a run needs decided.
type cluster struct {
	known   *snapshot.Snapshot
	profile *kafka.Profile
	// ids are in order. takenDown are those of down of which that is a guess.
	ids, down, takenDown brokerList
	// partitions are those whose replicas are shown, in order.
	partitions []*partition
	topics     []*topic
	byName     map[string]*topic
	targets    map[kafka.TopicPartition]brokerList // of the running moves
}

// topic has the settings that decide what a failure does.
type topic struct {
	name       string
	partitions []*partition
	// minISR is 0 if it is unknown, and unclean is empty for the release's default.
	minISR    int
	unclean   string
	compacted bool
}

func newCluster(s *snapshot.Snapshot) (*cluster, error) {
	c := &cluster{known: s, profile: s.Releases[len(s.Releases)-1], byName: map[string]*topic{}, targets: map[kafka.TopicPartition]brokerList{}}
	named, placed := map[kafka.BrokerID]bool{}, map[kafka.BrokerID]bool{}
	for _, p := range s.Partitions {
		if len(p.Replicas) == 0 {
			continue
		}
		t := c.byName[p.ID.Topic]
		if t == nil {
			t = c.newTopic(p.ID.Topic)
			c.byName[t.name], c.topics = t, append(c.topics, t)
		}
		t.partitions, t.minISR, c.partitions = append(t.partitions, p), max(t.minISR, p.MinISR), append(c.partitions, p)
		for _, id := range p.Replicas {
			named[id], placed[id] = true, placed[id] || p.HasState && !slices.Contains(p.Adding, id)
		}
	}
	if c.partitions == nil {
		return nil, errors.New(`the input shows no partition's replicas: add the output of "kafka-topics.sh --describe"`)
	}
	for id, b := range s.Brokers {
		named[id] = named[id] || b.Up != snapshot.Unknown
	}
	c.ids = brokers.Where(slices.Sorted(maps.Keys(named)), func(id kafka.BrokerID) bool { return named[id] })
	for _, id := range c.ids {
		switch up, _ := s.Up(id); {
		case up == snapshot.No:
			c.down = append(c.down, id)
		case up == snapshot.Unknown && placed[id]: // it would be known to be up if it were in an ISR
			c.down, c.takenDown = append(c.down, id), append(c.takenDown, id)
		}
	}
	for _, move := range s.Moves() {
		c.targets[move.ID] = move.Target
	}
	return c, nil
}

func (c *cluster) newTopic(name string) *topic {
	var own kafka.Settings
	if t := c.known.Topics[name]; t != nil {
		own = t.Settings
	}
	policy := cmp.Or(own[policySetting], c.brokerSetting("log."+policySetting))
	return &topic{name: name, unclean: strings.ToLower(cmp.Or(own[uncleanSetting], c.brokerSetting(uncleanSetting))), compacted: strings.Contains(policy, "compact")}
}

// brokerSetting returns what a topic inherits. Where brokers differ it takes the last in the alphabet, and so true before false.
func (c *cluster) brokerSetting(name string) (value string) {
	for _, b := range c.known.Brokers {
		value = max(value, b.Settings[name])
	}
	return cmp.Or(value, c.known.BrokerDefaults[name], c.known.ServerSettings[name])
}

func (t *topic) settings() kafka.Settings {
	settings := kafka.Settings{snapshot.MinISRSetting: strconv.Itoa(max(t.minISR, 1))}
	if t.unclean != "" {
		settings[uncleanSetting] = t.unclean
	}
	return settings
}

func (c *cluster) rack(id kafka.BrokerID) string {
	if b := c.known.Brokers[id]; b != nil {
		return b.Rack
	}
	return ""
}

func (c *cluster) inRack(ids brokerList, rack string) brokerList {
	return brokers.Where(ids, func(id kafka.BrokerID) bool { return c.rack(id) == rack })
}

// racks returns the names of those that are shown, in order.
func (c *cluster) racks() (names []string) {
	for _, id := range c.ids {
		if rack := c.rack(id); rack != "" && !slices.Contains(names, rack) {
			names = append(names, rack)
		}
	}
	slices.Sort(names)
	return names
}

// awaited returns the replicas that a partition is short of.
func (c *cluster) awaited(p *partition) brokerList {
	if !p.HasState {
		return brokers.Within(p.Replicas, c.down)
	}
	return brokers.Where(p.Replicas, func(id kafka.BrokerID) bool { return !slices.Contains(p.ISR, id) || slices.Contains(c.down, id) })
}

// settled reports whether a partition is as it was designed to be.
func (c *cluster) settled(p *partition) bool {
	return c.awaited(p) == nil && c.targets[p.ID] == nil && (!p.HasState || p.Leader != kafka.NoBroker)
}

// design returns the replicas that a partition has once its move is over.
func (c *cluster) design(p *partition) brokerList {
	if target := c.targets[p.ID]; target != nil {
		return target
	}
	return p.Replicas
}

// recovered returns the cluster with every broker up, and some partitions in sync at the end of their moves.
func (c *cluster) recovered(partitions []*partition) (*cluster, []*partition) {
	whole, healed := *c, make([]*partition, len(partitions))
	whole.down, whole.targets = nil, nil
	for i, p := range partitions {
		replicas := c.design(p)
		healed[i] = &partition{ID: p.ID, HasState: true, PartitionState: kafka.PartitionState{Leader: replicas[0], Replicas: replicas, ISR: replicas}}
	}
	return &whole, healed
}

// kind returns a key that is equal for partitions that differ only in their names and in which brokers play which role.
func (c *cluster) kind(p *partition, role func(kafka.BrokerID) byte) string {
	t := c.byName[p.ID.Topic]
	key := fmt.Appendf(nil, "%d %s %t ", t.minISR, t.unclean, p.HasState)
	for _, id := range p.Replicas {
		var flags byte
		for bit, set := range [...]brokerList{{p.Leader}, p.ISR, p.ELR, p.LastKnownELR, p.Adding, p.Removing, p.Offline, c.down} {
			if slices.Contains(set, id) {
				flags |= 1 << bit
			}
		}
		key = append(key, flags, role(id))
	}
	return string(key)
}

// around returns the brokers that it takes to run one partition, in order.
func (c *cluster) around(p *partition) brokerList {
	return slices.Compact(brokers.Sorted(p.Replicas, p.ISR, p.ELR))
}
