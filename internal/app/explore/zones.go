package explore

import (
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// The faults that strike more than one broker.
const (
	Zone   Fault = "zone"
	Quorum Fault = "quorum"
)

const selectorSetting = "replica.selector.class"

var drawnRacks = []string{"a", "b", "c"}

// giveRacks deals a drawn cluster's brokers out to three racks, and lets consumers read from their own.
func (s *Space) giveRacks(cluster *script.Cluster) {
	if !s.has(Zone) {
		return
	}
	for i := range cluster.Brokers {
		cluster.Racks = append(cluster.Racks, drawnRacks[i%len(drawnRacks)])
	}
	if s.Profile.Has(rule.FollowerReads) {
		cluster.Settings = merged(kafka.Settings{selectorSetting: kafka.RackAwareSelector}, cluster.Settings)
	}
}

// withoutRacks undoes giveRacks.
func (s *Space) withoutRacks(cluster *script.Cluster) {
	cluster.Racks, cluster.Settings = nil, merged(cluster.Settings, nil)
	if _, given := s.cluster.Settings[selectorSetting]; !given {
		delete(cluster.Settings, selectorSetting)
	}
}

// placeConsumer puts a group in a rack, if zones may fail and its leaders would heed that.
func (g *Generator) placeConsumer(settings kafka.Settings) {
	if g.run.space.has(Zone) && g.run.Cluster().Settings()[selectorSetting] == kafka.RackAwareSelector {
		settings["client.rack"] = pick(g.source, g.run.Cluster().Brokers()...).Rack
	}
}

// loseZone strikes a broker together with the others of its rack or, if it is alone there, with any other.
func (g *Generator) loseZone(id kafka.BrokerID) bool {
	own, _ := g.run.Cluster().Broker(id)
	var zone, others []kafka.BrokerID
	for _, b := range g.run.Cluster().Brokers() {
		switch {
		case b.Status != isrsim.Running:
		case b.ID == id || b.Rack == own.Rack && b.Rack != "":
			zone = append(zone, b.ID)
		default:
			others = append(others, b.ID)
		}
	}
	if len(zone) == 1 && len(others) > 0 {
		zone = brokers.Sorted(zone, []kafka.BrokerID{pick(g.source, others...)})
	}
	if len(zone) < 2 {
		return false
	}
	nodes := script.Nodes{IDs: zone}
	return g.run.Do(pick[script.Command](g.source,
		&script.Cut{Broker: kafka.NoBroker, Nodes: nodes},
		&script.Fault{Kind: event.Crash, Broker: kafka.NoBroker, Nodes: nodes},
		&script.Cut{Broker: kafka.NoBroker, Nodes: nodes, From: []kafka.BrokerID{kafka.Quorum}}))
}

// loseQuorum takes the metadata store down, has a broker fail while nothing can be done about that, and brings the store back.
func (g *Generator) loseQuorum(id kafka.BrokerID) bool {
	if !g.run.Do(&script.Fault{Kind: event.Crash, Broker: kafka.Quorum}) {
		return false
	}
	g.mayWrite()
	disabled := g.disable(id)
	g.mayWrite()
	g.idle()
	if disabled && chance(g.source, g.mending) {
		g.run.revive(id)
	}
	g.run.reviveQuorum()
	return disabled
}

func (r *Run) reviveQuorum() {
	switch r.Cluster().StoreStatus() {
	case isrsim.Down:
		r.Do(&script.Fault{Kind: event.Start, Broker: kafka.Quorum})
	case isrsim.Paused:
		r.Do(&script.Fault{Kind: event.Resume, Broker: kafka.Quorum})
	}
}

// mayStop avoids stopping a broker that has a bad way to the metadata store, since nothing can heal while a stop is waiting.
// Under ZooKeeper that might be for ever. Under KRaft it is five minutes of redialling, which is worth a rare try.
func (g *Generator) mayStop(id kafka.BrokerID) (reaches bool) {
	e := g.run.engine()
	e.Inspect(func() {
		reaches = e.World().Reachable(id, kafka.Quorum) && e.World().State(kafka.Quorum) == driver.Running
	})
	delayed := slices.ContainsFunc(g.run.network, func(command script.Command) bool {
		link, ok := command.(*script.Link)
		ends := []kafka.BrokerID{kafka.Quorum, g.controller()}
		return ok && (link.Broker == id && (link.To == nil || brokers.Within(link.To, ends) != nil) || slices.Contains(ends, link.Broker) && slices.Contains(link.To, id))
	})
	return reaches && !delayed || g.run.space.Profile.Metadata() == kafka.KRaft && chance(g.source, 5)
}

// eachAlone returns a fault of several brokers as the same fault of each single one.
func eachAlone(command script.Command) (single []script.Command) {
	switch c := command.(type) {
	case *script.Fault:
		for _, id := range c.Nodes.IDs {
			single = append(single, &script.Fault{Kind: c.Kind, Broker: id})
		}
	case *script.Cut:
		for _, id := range c.Nodes.IDs {
			single = append(single, &script.Cut{Broker: id, From: c.From})
		}
	}
	return single
}
