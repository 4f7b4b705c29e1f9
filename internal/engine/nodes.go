package engine

import (
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Nodes is whom a fault strikes. It is not changed once it is made, so the journal can keep it.
type Nodes struct {
	IDs []kafka.BrokerID
	// Rack, unless it is empty, is what the nodes are. A fault then passes over those to which it does not apply.
	Rack string
	// Err says why there are none.
	Err error
}

// One is a single node.
func One(id kafka.BrokerID) Nodes { return Nodes{IDs: []kafka.BrokerID{id}} }

// Rack finds the brokers of a rack.
func (c *Cluster) Rack(name string) Nodes {
	nodes := Nodes{Rack: name}
	nodes.Err = c.Look(func() error {
		racks := map[string][]kafka.BrokerID{}
		for _, m := range c.machines {
			racks[m.Rack] = append(racks[m.Rack], m.ID)
		}
		delete(racks, "")
		switch nodes.IDs = racks[name]; {
		case len(racks) == 0:
			return Invalid("there is no rack %.80q: no broker was given a rack", name)
		case nodes.IDs == nil:
			return Invalid("there is no rack %.80q: the racks are %.200s", name, phrase.Few(slices.Sorted(maps.Keys(racks))))
		}
		return nil
	})
	return nodes
}

// Leader finds a partition's leader, as the store has it.
func (c *Cluster) Leader(tp kafka.TopicPartition) Nodes {
	return c.holder(func() (kafka.BrokerID, error) {
		state, err := c.Partition(tp)
		if err != nil {
			return kafka.NoBroker, asInvalid(err)
		}
		return state.Leader, Invalid("%v has no leader now", tp)
	})
}

// Coordinator finds a group's coordinator.
func (c *Cluster) Coordinator(group string) Nodes {
	return c.holder(func() (kafka.BrokerID, error) {
		g := c.FindGroup(group)
		if c.store.Image().Partition(g.Log) == nil {
			return kafka.NoBroker, Invalid("group %.80q has no coordinator yet: %s is created when a client first asks for one", group, kafka.OffsetsTopic)
		}
		return g.Coordinator, Invalid("group %.80q has no coordinator now: %v has no leader", group, g.Log)
	})
}

// Controller finds the controller's node, which under KRaft is the quorum.
func (c *Cluster) Controller() Nodes {
	if c.setup.Profile.Metadata() == kafka.KRaft {
		return One(kafka.Quorum)
	}
	return c.holder(func() (kafka.BrokerID, error) {
		id, _ := c.store.Controller()
		return id, Invalid("no broker is the controller now")
	})
}

// holder finds who has a role. find's error counts only if nobody has.
func (c *Cluster) holder(find func() (kafka.BrokerID, error)) (nodes Nodes) {
	nodes.Err = c.Look(func() error {
		id, vacant := find()
		if id == kafka.NoBroker {
			return vacant
		}
		nodes = One(id)
		return nil
	})
	return nodes
}

func (n Nodes) check() error {
	switch {
	case n.Err != nil:
		return n.Err
	case len(n.IDs) == 0:
		return Invalid("a fault needs at least one node")
	case len(n.IDs) > 1 && len(brokers.Sorted(n.IDs)) < len(n.IDs):
		return Invalid("%.80s names a node twice", kafka.FormatBrokers(n.IDs))
	}
	return nil
}

// struckAmong returns the nodes to which something can be done that makes sense in some states, or in all for nil.
func (c *Cluster) struckAmong(nodes Nodes, verb string, states []driver.State) (chosen []kafka.BrokerID, err error) {
	if err := nodes.check(); err != nil {
		return nil, err
	}
	for _, id := range nodes.IDs {
		if id != kafka.Quorum && c.FindMachine(id) == nil {
			_, err := c.Machine(id)
			return nil, err
		}
		if err := c.checkState(id, verb, states); err == nil {
			chosen = append(chosen, id)
		} else if nodes.Rack == "" {
			return nil, err
		}
	}
	if chosen == nil {
		return nil, Invalid("rack %.80q cannot %s: none of its brokers is %v", nodes.Rack, verb, states[0])
	}
	return chosen, nil
}

func (c *Cluster) checkState(id kafka.BrokerID, verb string, states []driver.State) error {
	if state := c.world.State(id); states != nil && !slices.Contains(states, state) {
		return Invalid("%s cannot %s: it is %v, and must be %v", nodeName(id), verb, state, states[0])
	}
	return nil
}

// RackWarning says so if a consumer names its rack to brokers that take no notice, and is otherwise empty.
func RackWarning(consumer *kafka.ConsumerConfig, broker *kafka.BrokerConfig) string {
	if consumer.Rack == "" || broker.ReplicaSelector == kafka.RackAwareSelector {
		return ""
	}
	return "client.rack has no effect unless the cluster has replica.selector.class=" + kafka.RackAwareSelector
}
