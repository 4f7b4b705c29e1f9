package clustermap

import (
	"slices"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// Look returns the map of a cluster as it is now, without the topics that were created on first use.
func Look(c *engine.Cluster) *Map {
	m, health := &Map{Partitions: []Partition{}, Groups: Groups(c)}, grades(c.Health())
	c.Inspect(func() {
		for _, machine := range c.Machines() {
			m.Brokers = append(m.Brokers, Broker{ID: machine.ID, Rack: machine.Rack, Trouble: trouble(c, machine.ID)})
		}
		image := c.UsersImage()
		for _, topic := range image.Topics() {
			for n := range int32(topic.Partitions) {
				tp := kafka.TopicPartition{Topic: topic.Name, Partition: n}
				m.Partitions = append(m.Partitions, partition(c, tp, health[tp]))
			}
		}
	})
	return m
}

// LookAt returns one partition of the map, or false if there is none such.
func LookAt(c *engine.Cluster, tp kafka.TopicPartition) (p Partition, exists bool) {
	health := grades(c.HealthOf(tp))
	c.Inspect(func() {
		if exists = c.Store().Image().Partition(tp) != nil; exists {
			p = partition(c, tp, health[tp])
		}
	})
	return p, exists
}

// Groups returns the groups of the map: all that have been heard of, whether or not they have a coordinator now.
func Groups(c *engine.Cluster) (groups []Group) {
	c.Inspect(func() {
		for _, name := range slices.Sorted(slices.Values(c.Checker().GroupNames())) {
			found := c.FindGroup(name)
			if Unasked(c, found) {
				continue
			}
			group := Group{Name: name, Coordinator: found.Coordinator}
			if found.Loaded {
				group.State, group.Members = string(found.State), len(found.Members)
			}
			groups = append(groups, group)
		}
	})
	return groups
}

// Unasked reports whether a group lacks a coordinator only because no client has yet looked for one. Call it inside Inspect.
func Unasked(c *engine.Cluster, g engine.Group) bool {
	return !g.Loaded && c.Store().Image().Partition(g.Log) == nil
}

func grades(h engine.Health) map[kafka.TopicPartition]Health {
	all := map[kafka.TopicPartition]Health{}
	for grade, partitions := range [...][]kafka.TopicPartition{UnderReplicated: h.UnderReplicated, UnderMinISR: h.UnderMinISR, Offline: h.Offline} {
		for _, tp := range partitions {
			all[tp] = Health(grade)
		}
	}
	return all
}

func trouble(c *engine.Cluster, id kafka.BrokerID) string {
	stored, registered := c.Store().Image().Broker(id)
	switch state := c.World().State(id); {
	case state == driver.Down:
		return "down"
	case state != driver.Running:
		return "frozen"
	case !registered || stored.Fenced:
		return "counted as dead"
	}
	return ""
}

func partition(c *engine.Cluster, tp kafka.TopicPartition, health Health) Partition {
	p := Partition{Name: tp.String(), Health: health, Leader: kafka.NoBroker, Replicas: []kafka.BrokerID{}, ISR: []kafka.BrokerID{}}
	state := c.Store().Image().Partition(tp)
	if state == nil {
		return p
	}
	p.Leader, p.Replicas, p.ISR = state.Leader, state.Replicas, append(p.ISR, state.ISR...)
	p.Adding, p.Removing, p.Lost = state.Adding, state.Removing, c.Checker().PartitionTotals(tp).Lost
	if start, _, end := c.Offsets(tp, state.Leader); len(state.Adding) > 0 && end > start {
		least := end
		for _, id := range state.Adding {
			_, _, leo := c.Offsets(tp, id)
			least = min(least, max(leo, start))
		}
		p.Copied = new(int(100 * float64(least-start) / float64(end-start)))
	}
	return p
}
